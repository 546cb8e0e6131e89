//! The first layer's products, which depend on a word alone and so are kept for its next time.

use super::{FORM_FEATURES, spacing_row};
use crate::{
    Model,
    document::Words,
    kernels::{Aligned, Bags, Clip, Kernel},
    memo::{Key, Memo},
};

/// The tables start afresh once they are this large.
const MAX_BYTES: usize = 8 << 20;

/// Tables with a row for each form that a thread has met, with each spacing or given tag.
#[derive(Default)]
pub struct Products {
    /// One for each direction.
    pub tables: [Vec<Aligned>; 2],
    /// For each row, the embedding row of its whole form.
    pub word_rows: Vec<u32>,
    rows: Memo<u32>,
    /// A form's embedding rows, which are small enough to outlast the tables.
    features: Memo<[u32; FORM_FEATURES]>,
    scratch: String,
}

impl Products {
    /// Each word's row in the tables. `tags` are those that came with the input, if the model reads any.
    pub fn find(&mut self, model: &Model, kernel: Kernel, words: &Words, tags: &[u16]) -> Vec<u32> {
        let panels = model.network.tagger.first().map_or(1, |layer| layer.input[0].panels());
        if 2 * self.word_rows.len() * panels * size_of::<Aligned>() > MAX_BYTES {
            self.tables.iter_mut().for_each(Vec::clear);
            self.word_rows.clear();
            self.rows.clear();
        }
        let contexts = if model.reads_tags() { tags } else { &spacings(words) };
        let key = |(word, &context)| Key::new(words.forms.locate(word), context);
        let (keys, mut new): (Vec<Key>, _) = (contexts.iter().enumerate().map(key).collect(), vec![]);
        let row = |word| {
            self.rows.next(&keys, word, || {
                new.push(word);
                (self.word_rows.len() + new.len() - 1) as u32
            })
        };
        let rows = (0..keys.len()).map(row).collect();
        self.add(model, kernel, words, contexts, &new);
        rows
    }

    /// Appends a row for each of the `new` words.
    fn add(&mut self, model: &Model, kernel: Kernel, words: &Words, contexts: &[u16], new: &[usize]) {
        let keys: Vec<Key> = new.iter().map(|&word| Key::new(words.forms.locate(word), 0)).collect();
        let mut bags = Bags::with_capacity(new.len(), FORM_FEATURES + 3);
        for (index, &word) in new.iter().enumerate() {
            match model.reads_tags() {
                true => bags.add(model.derived.tag_rows[usize::from(contexts[word])]),
                false => bags.add([contexts[word].into()]),
            }
            let form = self.features.next(&keys, index, || model.features.of(words.forms.get(word), &mut self.scratch));
            bags.push_first(form, model.features.used());
            self.word_rows.push(form[0]);
        }
        if let Some(first) = model.network.tagger.first() {
            let inputs = kernel.sum_rows(&model.embeddings, model.sizes.embedding, &bags, Clip::Symmetric);
            self.tables.iter_mut().zip(&first.input).for_each(|(table, layer)| kernel.add_rows(layer, &inputs, table));
        }
    }
}

/// The embedding row of each word's spacing.
fn spacings(words: &Words) -> Vec<u16> {
    let mut after = words.space_after.clone();
    for last in words.passages.iter().filter_map(|passage| passage.words.clone().next_back()) {
        after[last as usize] = true;
    }
    let before = std::iter::once(&true).chain(&after);
    before.zip(&after).map(|(&before, &after)| spacing_row(before, after) as u16).collect()
}

#[cfg(test)]
mod tests {
    use crate::{
        Parser,
        fixtures::{MODEL, TEXT, to_conllu},
    };

    #[test]
    fn a_parse_does_not_depend_on_what_the_tables_hold() {
        let (mut parser, mut rng) = (Parser::new(MODEL.clone()), fastrand::Rng::with_seed(1));
        let first = to_conllu(&parser.parse(TEXT));
        // Enough new forms to fill the tables more than once.
        for _ in 0..super::MAX_BYTES / 768 / 2000 + 2 {
            let forms = (0..4000).map(|_| (0..6).map(|_| rng.lowercase()).chain([' ']).collect::<String>());
            parser.parse(&forms.collect::<String>());
            assert_eq!(to_conllu(&parser.parse(TEXT)), first);
        }
    }
}
