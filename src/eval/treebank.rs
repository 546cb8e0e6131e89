//! A CoNLL-U file as the scorer sees it: words over one string of characters.

use crate::{
    Batcher, Error, Header, Markup, Model, Options, Parser,
    formats::{
        conllu::{self, Sentence, blocks},
        read_to_string,
    },
    model::UNIVERSAL_FEATURES,
    text::{is_invisible, nfc},
};
use rustc_hash::FxHashMap;
use std::{ops::Range, path::Path, sync::Arc};

const CONTENT_RELATIONS: &str = "acl advcl advmod amod appos ccomp compound conj csubj dep discourse dislocated expl \
                                 fixed flat goeswith iobj list nmod nsubj nummod obj obl orphan parataxis reparandum \
                                 root vocative xcomp";
const FUNCTION_RELATIONS: &str = "aux case cc clf cop det mark";

/// What a word shares with many others.
#[derive(Default)]
pub(super) struct Labels {
    pub upos: String,
    pub xpos: String,
    /// The universal features, sorted.
    pub feats: String,
    /// Without its subtype.
    pub deprel: String,
    pub is_content: bool,
    pub is_function: bool,
}

pub(super) struct Word {
    /// Its token's bytes among the characters.
    pub span: Range<usize>,
    /// For a word of a multiword token, its form in lower case.
    pub inner_form: Option<Box<str>>,
    pub lemma: Box<str>,
    pub labels: Arc<Labels>,
    /// An index into all the words.
    pub head: Option<usize>,
    pub line: u64,
}

/// Annotated sentences: gold ones, or a system's.
#[derive(Default)]
pub struct Treebank {
    pub(super) name: String,
    /// The tokens, without any spacing.
    pub(super) characters: String,
    pub(super) tokens: Vec<Range<usize>>,
    pub(super) sentences: Vec<Range<usize>>,
    pub(super) words: Vec<Word>,
    conllu: String,
    chunks: usize,
}

impl Treebank {
    /// Reads a CoNLL-U file, plain or compressed. Each sentence must be a tree with one root.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        Treebank::read(path.as_ref(), read_to_string(path.as_ref())?)
    }

    pub(crate) fn read(path: &Path, conllu: String) -> Result<Self, Error> {
        let mut treebank = Treebank { name: path.display().to_string(), ..Treebank::default() };
        let mut labels = FxHashMap::default();
        for (line, block) in blocks(&conllu) {
            let sentence = Sentence::read(block, line).map_err(|problem| Error::at(path, problem))?;
            let heads = sentence.heads().map_err(|problem| Error::at(path, problem))?;
            let (first_word, sentence_start) = (treebank.words.len(), treebank.characters.len());
            for token in &sentence.tokens {
                let start = treebank.characters.len();
                treebank.characters.extend(nfc(token.row.form).split(is_invisible));
                let span = start..treebank.characters.len();
                treebank.tokens.push(span.clone());
                treebank.words.extend(token.words.clone().map(|index| {
                    let row = &sentence.words[index];
                    let key = [row.upos, row.xpos, row.feats, row.deprel];
                    Word {
                        span: span.clone(),
                        inner_form: (token.words.len() > 1).then(|| nfc(row.form).to_lowercase().into()),
                        lemma: nfc(row.lemma).into(),
                        labels: Arc::clone(labels.entry(key).or_insert_with(|| Arc::new(Labels::new(key)))),
                        head: heads[index].checked_sub(1).map(|head| first_word + head),
                        line: row.line,
                    }
                }));
            }
            treebank.sentences.extend((!heads.is_empty()).then_some(sentence_start..treebank.characters.len()));
        }
        drop(labels);
        Ok(Treebank { conllu, ..treebank })
    }

    /// The model's parse of the running text, which forms, `SpaceAfter` and `newpar` give.
    pub fn parse_text(&self, model: impl Into<Arc<Model>>) -> Treebank {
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
        parse(model.into(), &text, Markup::Text)
    }

    /// The model's parse of these words and sentences.
    pub fn parse_words(&self, model: impl Into<Arc<Model>>) -> Treebank {
        parse(model.into(), &self.conllu, Markup::Conllu)
    }

    /// The summed log loss of the model's head probabilities on these words.
    pub(crate) fn probability_error(&self, model: Model) -> f64 {
        let (header, options) = (
            Header { markup: Markup::Conllu, ..Header::default() },
            Options { probabilities: true, ..Options::default() },
        );
        let parsed = Parser::new(model).parse_document(header, &self.conllu, options);
        let words =
            parsed.sentences().flat_map(|sentence| sentence.words().map(move |word| (sentence.columns().start, word)));
        let loss = |((first, word), gold): ((usize, crate::Word), &Word)| {
            let probability = f64::from(word.head_probability().unwrap_or(0.5)).clamp(5e-4, 1.0 - 5e-4);
            -(if word.head().and_then(|head| head.checked_sub(1)).map(|head| first + head) == gold.head {
                probability
            } else {
                1.0 - probability
            })
            .ln()
        };
        words.zip(&self.words).map(loss).sum()
    }

    /// For a model's parse, the mean size of its chunks.
    pub fn words_per_chunk(&self) -> f64 {
        self.words.len() as f64 / self.chunks.max(1) as f64
    }
}

fn parse(model: Arc<Model>, text: &str, markup: Markup) -> Treebank {
    let (mut parser, mut batcher) = (Parser::new(model), Batcher::new(Options::default()));
    batcher.add(Header { markup, ..Header::default() }, text.as_bytes());
    batcher.flush();
    let (mut output, mut chunks) = (String::new(), 0);
    while let Some(batch) = batcher.pop() {
        let parsed = parser.parse_batch(batch);
        chunks += parsed.sentences().map(|sentence| sentence.chunks().count()).sum::<usize>();
        conllu::write(&parsed, &mut output);
    }
    Treebank {
        chunks,
        ..Treebank::read(Path::new("the model's parse"), output).expect("our own output is well-formed")
    }
}

impl Labels {
    fn new([upos, xpos, feats, deprel]: [&str; 4]) -> Self {
        let listed = |list: &str, name: &str| list.split(' ').any(|item| item == name);
        let mut feats: Vec<_> = feats
            .split('|')
            .filter(|item| listed(UNIVERSAL_FEATURES, item.split('=').next().unwrap_or(item)))
            .collect();
        feats.sort_unstable();
        let deprel = deprel.split(':').next().unwrap_or(deprel);
        let (is_content, is_function) = (listed(CONTENT_RELATIONS, deprel), listed(FUNCTION_RELATIONS, deprel));
        Labels {
            upos: upos.into(),
            xpos: xpos.into(),
            feats: feats.join("|"),
            deprel: deprel.into(),
            is_content,
            is_function,
        }
    }
}
