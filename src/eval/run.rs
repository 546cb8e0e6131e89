//! Runs a model over a treebank's text or words.

use super::Treebank;
use crate::{
    Batcher, Error, Header, Markup, Model, Options, Parser,
    chunker::Chunk,
    formats::conllu::{self, Sentence, blocks},
};
use std::{path::Path, sync::Arc};

impl Treebank {
    /// The model's parse of the running text, which forms, `SpaceAfter` and `newpar` give.
    pub fn parse_text(&self, model: impl Into<Arc<Model>>) -> Result<Treebank, Error> {
        let mut text = String::new();
        for sentence in blocks(&self.conllu).filter_map(|(line, block)| Sentence::read(block, line).ok()) {
            text.push_str(if sentence.starts_paragraph() { "\n\n" } else { "" });
            text.extend(
                sentence
                    .tokens
                    .iter()
                    .flat_map(|token| [token.row.form, if token.row.space_after() { " " } else { "" }]),
            );
        }
        self.parse(model.into(), &text, Markup::Text)
    }

    /// The model's parse of these words and sentences.
    pub fn parse_words(&self, model: impl Into<Arc<Model>>) -> Result<Treebank, Error> {
        self.parse(model.into(), &self.conllu, Markup::Conllu)
    }

    /// For each word, the probability that the model gives its head, and whether that is right.
    pub(crate) fn head_outcomes(&self, model: Model) -> Vec<(f64, bool)> {
        let (mut outcomes, options) = (vec![], Options { probabilities: true, ..Options::default() });
        for parsed in parse_in_batches(model.into(), &self.conllu, Markup::Conllu, options) {
            for sentence in parsed.sentences() {
                let first = outcomes.len();
                outcomes.extend(sentence.words().zip(&self.words[first..]).map(|(word, gold)| {
                    let probability = f64::from(word.head_probability().unwrap_or(0.5)).clamp(5e-4, 1.0 - 5e-4);
                    (
                        probability,
                        word.head().and_then(|head| head.checked_sub(1)).map(|head| first + head) == gold.head,
                    )
                }));
            }
        }
        outcomes
    }

    fn parse(&self, model: Arc<Model>, text: &str, markup: Markup) -> Result<Treebank, Error> {
        let (mut output, mut chunks) = (String::new(), Vec::<Chunk>::new());
        for parsed in parse_in_batches(model, text, markup, Options::default()) {
            if let Some(problem) = parsed.parts().flat_map(|part| part.problems()).next() {
                return Err(if markup == Markup::Conllu {
                    Error::at(self.name.as_ref(), problem)
                } else {
                    Error::file(self.name.as_ref(), problem.cause)
                });
            }
            for chunk in parsed.sentences().flat_map(|sentence| sentence.chunks()) {
                let start = chunks.last().map_or(0, |last| last.words.end);
                chunks.push(Chunk {
                    words: start..start + chunk.words.len() as u32,
                    head: start + (chunk.head - chunk.words.start) as u32,
                });
            }
            conllu::write(&parsed, &mut output);
        }
        Ok(Treebank { chunks, ..Treebank::read(Path::new("the model's parse"), output)? })
    }
}

fn parse_in_batches(
    model: Arc<Model>,
    text: &str,
    markup: Markup,
    options: Options,
) -> impl Iterator<Item = crate::Parsed> {
    let (mut parser, document) = (Parser::new(model), (Header { markup, ..Header::default() }, text));
    Batcher::batches([document], options).map(move |batch| parser.parse_batch(batch))
}
