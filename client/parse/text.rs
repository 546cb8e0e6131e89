//! Text on its way out, which is copied only if something must go between its documents.

use bytes::Bytes;
use std::{ops::Range, sync::Arc};

/// What was copied, and after it a stretch that still lies in its batch.
#[derive(Default)]
pub struct Text {
    copied: String,
    shared: Option<Stretch>,
}

struct Stretch(Arc<String>, Range<usize>);

impl AsRef<[u8]> for Stretch {
    fn as_ref(&self) -> &[u8] {
        &self.0.as_bytes()[self.1.clone()]
    }
}

impl Text {
    pub fn len(&self) -> usize {
        self.copied.len() + self.shared.as_ref().map_or(0, |stretch| stretch.1.len())
    }

    /// Appends a `share` of a batch's text.
    pub fn share(&mut self, batch: &Arc<String>, share: Range<usize>) {
        match &mut self.shared {
            Some(Stretch(text, open)) if Arc::ptr_eq(text, batch) && open.end == share.start => open.end = share.end,
            _ => {
                self.copy();
                self.shared = Some(Stretch(batch.clone(), share));
            }
        }
    }

    /// Appends what `write` does.
    pub fn write(&mut self, write: impl FnOnce(&mut String)) {
        let mut text = String::new();
        write(&mut text);
        if !text.is_empty() {
            self.copy();
            self.copied.push_str(&text);
        }
    }

    fn copy(&mut self) {
        if let Some(Stretch(text, share)) = self.shared.take() {
            self.copied.push_str(&text[share]);
        }
    }

    /// All that was appended, in pieces that are not empty.
    pub fn take(&mut self) -> impl Iterator<Item = Bytes> + use<> {
        let next = String::with_capacity(self.copied.len() * 5 / 4);
        let copied = Bytes::from(std::mem::replace(&mut self.copied, next));
        [copied].into_iter().chain(self.shared.take().map(Bytes::from_owner)).filter(|bytes| !bytes.is_empty())
    }
}
