//! Finds where the documents of CoNLL-U start.

use super::Records;
use crate::{Batcher, Id, formats::conllu::marker_id, text::is_invisible};

/// The most comments that wait for a sentence's first word.
const MAX_HELD_BYTES: usize = 1 << 20;

impl Records {
    /// Passes on, in one piece, the whole lines of CoNLL-U that go on with the open sentence. Returns their length.
    pub(super) fn feed_rows(&mut self, bytes: &[u8], batcher: &mut Batcher) -> usize {
        let mut length = 0;
        for newline in memchr::memchr_iter(b'\n', bytes) {
            if !bytes[length].is_ascii_digit() || newline + 1 == bytes.len() {
                break;
            }
            (length, self.lines) = (newline + 1, self.lines + 1);
        }
        if batcher.in_document() {
            batcher.write(&bytes[..length]);
        }
        length
    }

    /// A document starts with the comments of a sentence, if any of them is `newdoc`.
    pub(super) fn conllu_line(&mut self, line: &[u8], blank: bool, comment: bool, batcher: &mut Batcher) {
        // A document without sentences is a document all the same.
        if comment && !self.in_sentence && newdoc_id(line).is_some() && self.begin_if_newdoc(batcher) {
            self.comments.clear();
        }
        if self.comments.is_empty() {
            self.lines_before_comments = self.lines;
        }
        let held = (comment && !self.in_sentence) || (blank && !self.comments.is_empty());
        if held && self.comments.len() < MAX_HELD_BYTES {
            return self.comments.extend_from_slice(line);
        }
        if !blank && !self.in_sentence || !self.comments.is_empty() {
            if !self.begin_if_newdoc(batcher) && !batcher.in_document() {
                let header = self.header(None, self.lines_before_comments, batcher);
                batcher.begin(header);
            }
            batcher.write(&self.comments);
            self.comments.clear();
        }
        self.in_sentence = !blank;
        if batcher.in_document() {
            batcher.write(line);
        }
    }

    /// Begins a document if the comments that are held start one.
    pub(super) fn begin_if_newdoc(&mut self, batcher: &mut Batcher) -> bool {
        let Some(id) = newdoc_id(&self.comments) else { return false };
        let header = self.header((!id.is_empty()).then_some(Id::Text(id)), self.lines_before_comments, batcher);
        batcher.begin(header);
        true
    }
}

fn newdoc_id(comments: &[u8]) -> Option<String> {
    String::from_utf8_lossy(comments)
        .lines()
        .find_map(|line| marker_id(line.trim_start_matches(is_invisible), "newdoc"))
        .map(String::from)
}
