//! Reads one sentence of CoNLL-U.
//!
//! It takes every harmless looseness (CRLF, trailing tabs, empty fields, ranges that repeat
//! annotation) and refuses whatever leaves the words in doubt.

use crate::{
    Problem,
    text::{CR_ALONE, is_invisible, tabs},
};
use std::ops::Range;

/// A line of ten columns. An empty column reads as `_`.
#[derive(Clone, Copy)]
pub struct Row<'a> {
    pub line: u64,
    pub form: &'a str,
    pub lemma: &'a str,
    pub upos: &'a str,
    pub xpos: &'a str,
    pub feats: &'a str,
    pub head: &'a str,
    pub deprel: &'a str,
    pub misc: &'a str,
}

/// A stretch of the text: one word, or a multiword token.
pub struct Token<'a> {
    pub row: Row<'a>,
    /// Indices into the sentence's words.
    pub words: Range<usize>,
}

/// Empty nodes and DEPS are left out.
#[derive(Default)]
pub struct Sentence<'a> {
    /// Whole lines, with the `#`.
    pub comments: Vec<&'a str>,
    pub tokens: Vec<Token<'a>>,
    pub words: Vec<Row<'a>>,
}

impl<'a> Row<'a> {
    /// The value of a `key=value` item of MISC.
    pub fn misc_value(&self, key: &str) -> Option<&'a str> {
        self.misc.split('|').find_map(|item| item.strip_prefix(key)?.strip_prefix('='))
    }

    pub fn space_after(&self) -> bool {
        self.misc == "_" || (self.misc != "SpaceAfter=No" && self.misc_value("SpaceAfter") != Some("No"))
    }

    pub fn problem(&self, cause: String) -> Problem {
        Problem { line: self.line, cause }
    }
}

/// If `comment` is `# key` or `# key = value`, the value.
pub fn comment_value<'a>(comment: &'a str, key: &str) -> Option<&'a str> {
    let rest = comment.strip_prefix('#')?.trim_start().strip_prefix(key)?.trim();
    if rest.is_empty() { Some(rest) } else { Some(rest.strip_prefix('=')?.trim_start()) }
}

/// If `comment` is `# key` or `# key id = value`, as for `newdoc` and `newpar`, the value.
pub fn marker_id<'a>(comment: &'a str, key: &str) -> Option<&'a str> {
    let rest = comment.strip_prefix('#')?.trim_start().strip_prefix(key)?.trim();
    if rest.is_empty() {
        Some(rest)
    } else {
        Some(rest.strip_prefix("id")?.trim_start().strip_prefix('=')?.trim_start())
    }
}

/// Whether a file is CoNLL-U: its first word has a number, and ten columns or nearly.
pub fn recognises(text: &str) -> bool {
    let mut rows = text.lines().filter(|line| !line.starts_with('#') && !line.chars().all(is_invisible));
    rows.next().is_some_and(|row| row.trim_start().starts_with('1') && row.split_whitespace().count() >= 8)
}

/// Each block of lines that are not blank, with the number of its first line.
pub fn blocks(text: &str) -> impl Iterator<Item = (u64, &str)> {
    let mut lines = (1..).zip(memchr::memchr_iter(b'\n', text.as_bytes()).map(|end| end + 1).chain([text.len()]));
    let mut offset = 0;
    std::iter::from_fn(move || {
        let mut block: Option<(u64, Range<usize>)> = None;
        for (number, end) in lines.by_ref() {
            let start = std::mem::replace(&mut offset, end);
            if !text[start..end].chars().all(is_invisible) {
                block.get_or_insert((number, start..start)).1.end = offset;
            } else if block.is_some() {
                break;
            }
        }
        block.map(|(number, bytes)| (number, &text[bytes]))
    })
}

impl<'a> Sentence<'a> {
    /// Reads a block of lines. One that has only comments gives a sentence without words.
    pub fn read(block: &'a str, first_line: u64) -> Result<Self, Problem> {
        // Few rows are shorter than this.
        let (rows, has_returns) = (block.len() / 40, memchr::memchr(b'\r', block.as_bytes()).is_some());
        let mut sentence =
            Sentence { comments: vec![], tokens: Vec::with_capacity(rows), words: Vec::with_capacity(rows) };
        let (ends, mut start) = (memchr::memchr_iter(b'\n', block.as_bytes()).chain([block.len()]), 0);
        for (line, end) in (first_line..).zip(ends) {
            // Files that were joined with `cat` have a byte order mark in the middle.
            let text = block[std::mem::replace(&mut start, end + 1)..end].trim_start_matches(['\u{FEFF}', ' ']);
            let (onwards, text) = (&block.as_bytes()[end - text.len()..], text.trim_end_matches('\r'));
            if has_returns && text.contains('\r') && text.contains('\t') {
                return Err(Problem { line, cause: CR_ALONE.into() });
            } else if text.starts_with('#') {
                sentence.comments.push(text);
            } else if !text.chars().all(is_invisible) {
                sentence.add_row(text, tabs(onwards, text.len()), line).map_err(|cause| Problem { line, cause })?;
            }
        }
        match sentence.tokens.last() {
            Some(Token { row, words }) if words.end > sentence.words.len() => {
                Err(row.problem(format!("the range {}-{} runs past the last word", words.start + 1, words.end)))
            }
            _ => Ok(sentence),
        }
    }

    fn add_row(&mut self, text: &'a str, tabs: impl Iterator<Item = usize>, line: u64) -> Result<(), String> {
        let (mut columns, mut count, mut start) = (["_"; 10], 0, 0);
        for end in tabs.chain([text.len()]) {
            let column = text[start..end].trim_ascii();
            start = end + 1;
            if count < 10 && !column.is_empty() {
                columns[count] = column;
            }
            count += usize::from(count < 10 || !column.is_empty());
            if count == 2 && column.chars().all(|c| c.is_whitespace() || c.is_control()) {
                return Err("the form is empty".into());
            }
        }
        if count != 10 {
            return Err(format!(
                "found {count} column{}, expected 10 separated by tabs",
                if count == 1 { "" } else { "s" }
            ));
        }
        let [id, form, lemma, upos, xpos, feats, head, deprel, _, misc] = columns;
        let row = Row { line, form, lemma, upos, xpos, feats, head, deprel, misc };
        let number = |digits: &str| digits.parse::<usize>().map_err(|_| format!("{id:?} is not a word id"));
        let due = self.words.len() + 1;
        let in_range = self.tokens.last().is_some_and(|token| token.words.end >= due);

        if let Ok(id) = id.parse::<usize>() {
            if id != due {
                return Err(format!("word id {id} where {due} was due"));
            }
            if !in_range {
                self.tokens.push(Token { row, words: id - 1..id });
            }
            self.words.push(row);
        } else if let Some((first, last)) = id.split_once('-') {
            let (first, last) = (number(first)?, number(last)?);
            if in_range {
                return Err(format!("the range {id} overlaps the one before it"));
            } else if first != due {
                return Err(format!("the range {id} stands where word {due} was due"));
            } else if last <= first {
                return Err(format!("the range {id} does not span two words or more"));
            }
            self.tokens.push(Token { row, words: first - 1..last });
        } else {
            let (word, node) = id.split_once('.').unwrap_or((id, ""));
            number(word).and(number(node))?;
        }
        Ok(())
    }

    /// Whether a comment marks the start of a document or paragraph.
    pub fn starts_paragraph(&self) -> bool {
        self.comments.iter().any(|comment| marker_id(comment, "newpar").or(marker_id(comment, "newdoc")).is_some())
    }

    /// Each word's head, counted from 1, with 0 for the root. Fails unless they make a tree with one root.
    pub fn heads(&self) -> Result<Vec<usize>, Problem> {
        let mut heads = Vec::with_capacity(self.words.len());
        for word in &self.words {
            match word.head.parse() {
                Ok(0) if heads.contains(&0) => return Err(word.problem("the sentence has a second root".into())),
                Ok(head) if head <= self.words.len() => heads.push(head),
                _ => return Err(word.problem(format!("the head {:?} is not a word of this sentence", word.head))),
            }
        }
        // Each word is marked with the first walk that reached it; meeting the current mark is a cycle.
        let mut walks = vec![0; heads.len() + 1];
        for walk in 1..=heads.len() {
            let mut word = walk;
            while word != 0 && walks[word] == 0 {
                walks[word] = walk;
                word = heads[word - 1];
            }
            if word != 0 && walks[word] == walk {
                return Err(self.words[word - 1].problem("the heads form a cycle".into()));
            }
        }
        Ok(heads)
    }
}
