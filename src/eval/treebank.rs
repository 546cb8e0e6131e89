//! A CoNLL-U file as the scorer sees it: words over one string of characters.

use crate::{
    Error,
    chunker::Chunk,
    formats::{
        conllu::{Row, Sentence, blocks},
        read_to_string,
    },
    model::UNIVERSAL_FEATURES,
    text::{hash, hash_all, is_invisible, is_plain_word, nfc, universal},
};
use rustc_hash::FxHashMap;
use std::{ops::Range, path::Path, sync::Arc};

const CONTENT_RELATIONS: &str = "acl advcl advmod amod appos ccomp compound conj csubj dep discourse dislocated expl \
                                 fixed flat goeswith iobj list nmod nsubj nummod obj obl orphan parataxis reparandum \
                                 root vocative xcomp";
const FUNCTION_RELATIONS: &str = "aux case cc clf cop det mark";

pub fn is_ud_relation(name: &str) -> bool {
    [CONTENT_RELATIONS, FUNCTION_RELATIONS, "punct"].iter().any(|list| listed(list, name))
}

fn listed(list: &str, name: &str) -> bool {
    list.split(' ').any(|item| item == name)
}

/// The place of the relation in [`Labels::hashes`].
pub(super) const DEPREL: usize = 3;

/// What a word shares with many others.
pub(super) struct Labels {
    pub upos: String,
    pub xpos: String,
    /// The hashes of UPOS, XPOS, the universal features in order, and the relation without its subtype.
    pub hashes: [u64; 4],
    pub is_content: bool,
    pub is_function: bool,
}

pub(super) struct Word {
    /// Its token's bytes among the characters.
    pub span: Range<usize>,
    /// For a word of a multiword token, its form in lower case.
    pub inner_form: Option<Box<str>>,
    /// A hash.
    pub lemma: u64,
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
    pub(super) conllu: String,
    /// For a model's parse, its chunks.
    pub(crate) chunks: Vec<Chunk>,
}

impl Treebank {
    /// Reads a CoNLL-U file, plain or compressed. Each sentence must be a tree with one root.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        Treebank::read(path.as_ref(), read_to_string(path.as_ref())?)
    }

    pub(crate) fn read(path: &Path, conllu: String) -> Result<Self, Error> {
        Treebank::read_with(path, conllu, |row| row.deprel)
    }

    pub(crate) fn read_with(
        path: &Path,
        conllu: String,
        relation: for<'a> fn(&Row<'a>) -> &'a str,
    ) -> Result<Self, Error> {
        let mut treebank = Treebank { name: path.display().to_string(), ..Treebank::default() };
        let mut labels = FxHashMap::default();
        for (line, block) in blocks(&conllu) {
            let sentence = Sentence::read(block, line).map_err(|problem| Error::at(path, problem))?;
            let heads = sentence.heads().map_err(|problem| Error::at(path, problem))?;
            let (first_word, sentence_start) = (treebank.words.len(), treebank.characters.len());
            for token in &sentence.tokens {
                let start = treebank.characters.len();
                match is_plain_word(token.row.form) {
                    true => treebank.characters.push_str(token.row.form),
                    false => treebank.characters.extend(nfc(token.row.form).split(is_invisible)),
                }
                let span = start..treebank.characters.len();
                treebank.tokens.push(span.clone());
                treebank.words.extend(token.words.clone().map(|index| {
                    let row = &sentence.words[index];
                    let key = [row.upos, row.xpos, row.feats, relation(row)];
                    Word {
                        span: span.clone(),
                        inner_form: (token.words.len() > 1).then(|| nfc(row.form).to_lowercase().into()),
                        lemma: hash(&nfc(row.lemma), 0),
                        labels: Arc::clone(labels.entry(hash_all(&key)).or_insert_with(|| Arc::new(Labels::new(key)))),
                        head: heads[index].checked_sub(1).map(|head| first_word + head),
                        line: row.line,
                    }
                }));
            }
            treebank.sentences.extend((!heads.is_empty()).then_some(sentence_start..treebank.characters.len()));
        }
        Ok(Treebank { conllu, ..treebank })
    }

    /// For a model's parse, the mean size of its chunks.
    pub(crate) fn words_per_chunk(&self) -> f64 {
        self.words.len() as f64 / self.chunks.len().max(1) as f64
    }

    /// How many sentences and words it has.
    pub(crate) fn size(&self) -> (usize, usize) {
        (self.sentences.len(), self.words.len())
    }

    pub(crate) fn name(&self) -> &str {
        &self.name
    }

    pub(crate) fn conllu(&self) -> &str {
        &self.conllu
    }

    /// The words that start among some characters.
    pub(super) fn words_in(&self, span: &Range<usize>) -> Range<usize> {
        let from = |start: usize| self.words.partition_point(|word| word.span.start < start);
        from(span.start)..from(span.end)
    }
}

impl Labels {
    fn new([upos, xpos, feats, deprel]: [&str; 4]) -> Self {
        let mut feats: Vec<_> = feats
            .split('|')
            .filter(|item| listed(UNIVERSAL_FEATURES, item.split('=').next().unwrap_or(item)))
            .collect();
        feats.sort_unstable();
        let deprel = universal(deprel);
        let (is_content, is_function) = (listed(CONTENT_RELATIONS, deprel), listed(FUNCTION_RELATIONS, deprel));
        Labels {
            upos: upos.into(),
            xpos: xpos.into(),
            hashes: [upos, xpos, &feats.join("|"), deprel].map(|label| hash(label, 0)),
            is_content,
            is_function,
        }
    }
}
