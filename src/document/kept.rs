//! Annotation that came with the input. Its tags and relations are numbered as they come, batch by batch.

use super::Annotation;
use crate::{
    Tag,
    model::Labels,
    text::{clean, hash_all},
};
use rustc_hash::FxHashMap;

#[derive(Default)]
pub struct Kept {
    pub annotation: Annotation,
    pub labels: Labels,
    numbers: FxHashMap<u64, u16>,
}

impl Kept {
    /// UPOS, XPOS and features.
    pub fn push_tag(&mut self, columns: [&str; 3]) {
        let number = self.number(&columns, self.labels.tags.len());
        if number == self.labels.tags.len() {
            let [upos, xpos, feats] = columns.map(|column| clean(column).into_owned());
            self.labels.tags.push(Tag { upos, xpos, feats });
        }
        self.annotation.tags.push(number as u16);
    }

    pub fn push_arc(&mut self, head: u16, deprel: &str) {
        let number = self.number(&[deprel], self.labels.deprels.len());
        if number == self.labels.deprels.len() {
            self.labels.deprels.push(clean(deprel).into_owned());
        }
        self.annotation.deprels.push(number as u16);
        self.annotation.heads.push(head);
    }

    /// Columns are told apart by their hashes, as words are everywhere.
    #[inline]
    fn number(&mut self, columns: &[&str], next: usize) -> usize {
        (*self
            .numbers
            .entry(hash_all(columns))
            .or_insert_with(|| next.try_into().expect("a batch has under 65,536 tags")))
        .into()
    }
}
