//! Annotated text, held compactly enough for tens of millions of words.

use crate::{
    Error, MAX_SENTENCE_WORDS, Problem,
    chunker::Role,
    formats::conllu::{Row, Sentence, blocks},
    model::{Labels, Tag},
    text::nfc,
};
use rustc_hash::FxHashMap;
use std::{ops::Range, path::Path};

const MAX_TRAINING_WORDS: usize = 4 * MAX_SENTENCE_WORDS;
/// How many faults of a file are listed.
const MAX_FAULTS: usize = 20;

/// Numbers strings in order of first appearance.
#[derive(Default)]
pub struct Interner {
    ids: FxHashMap<Box<str>, u32>,
    pub strings: Vec<Box<str>>,
}

impl Interner {
    fn id(&mut self, text: &str) -> u32 {
        self.ids.get(text).copied().unwrap_or_else(|| {
            self.strings.push(text.into());
            *self.ids.entry(text.into()).or_insert(self.strings.len() as u32 - 1)
        })
    }

    pub fn get(&self, id: u32) -> &str {
        &self.strings[id as usize]
    }
}

#[derive(Clone, Copy)]
pub struct Word {
    pub form: u32,
    pub lemma: u32,
    /// On the first word of a token, the token's form.
    pub token: Option<u32>,
    pub tag: u32,
    pub deprel: u16,
    /// The head's position less the word's own, so 0 for the root.
    pub head: i16,
    /// Missing in files that label no entities.
    pub entity: Option<u8>,
    pub space_after: bool,
    pub ends_sentence: bool,
    /// In its gold chunk.
    pub role: Role,
}

/// A treebank without relations still has trees to teach.
pub fn relation<'a>(row: &Row<'a>) -> &'a str {
    match row.deprel {
        "_" | "ROOT" if row.head.parse() == Ok(0) => "root",
        "_" => "dep",
        deprel => deprel,
    }
}

impl Word {
    /// The position of its head, given its own.
    pub fn head_of(&self, index: u32) -> u32 {
        index.wrapping_add_signed(self.head.into())
    }
}

pub struct Paragraph {
    pub words: Range<usize>,
    /// How many times it counts in an epoch.
    pub weight: u32,
    /// Whether it is model-labelled.
    pub silver: bool,
}

#[derive(Default)]
pub struct Corpus {
    pub words: Vec<Word>,
    pub paragraphs: Vec<Paragraph>,
    /// Forms and lemmas.
    pub strings: Interner,
    /// UPOS, XPOS and features, joined by tabs.
    pub tags: Interner,
    /// `root` is the first.
    pub deprels: Interner,
    /// `O` is the first.
    pub entities: Interner,
    /// The first sentence without UPOS tags, and the first without relations, as errors for a run that needs them.
    pub lacking: [Option<Error>; 2],
}

impl Corpus {
    /// Relations and entities keep the numbers that they have in `known`.
    pub fn new(known: Option<&Labels>) -> Self {
        let mut corpus = Corpus::default();
        corpus.deprels.id("root");
        corpus.entities.id("O");
        for Labels { deprels, entities, .. } in known.into_iter() {
            deprels.iter().for_each(|deprel| _ = corpus.deprels.id(deprel));
            entities.iter().for_each(|entity| _ = corpus.entities.id(entity));
        }
        corpus
    }

    /// Adds the text of a CoNLL-U file, and returns how many sentences and words it has.
    pub fn add(&mut self, path: &Path, text: &str, silver: bool) -> Result<(usize, usize), Error> {
        let (first, mut tag, mut faults) = (self.words.len(), String::new(), vec![]);
        for (line, block) in blocks(text) {
            let added = Sentence::read(block, line).and_then(|sentence| {
                let start = self.words.len();
                self.add_sentence(&sentence, &mut tag)?;
                let blanks = [
                    ("UPOS tags", sentence.words.iter().all(|row| row.upos == "_")),
                    ("relations", sentence.words.iter().all(|row| row.deprel == "_")),
                ];
                for (lacking, (what, _)) in
                    self.lacking.iter_mut().zip(blanks).filter(|(_, (_, blank))| *blank && start < self.words.len())
                {
                    lacking.get_or_insert_with(|| {
                        Error::at(
                            path,
                            sentence.words[0].problem(format!("the sentence has no {what}, which this run needs")),
                        )
                    });
                }
                match self.paragraphs.last_mut() {
                    _ if sentence.words.is_empty() => {}
                    Some(open) if start > first && !sentence.starts_paragraph() => open.words.end = self.words.len(),
                    _ => self.paragraphs.push(Paragraph { words: start..self.words.len(), weight: 1, silver }),
                }
                Ok(())
            });
            faults.extend(added.err());
        }
        if let Some((fault, others)) = faults.split_first() {
            let mut cause = fault.cause.clone();
            cause.extend(
                others.iter().take(MAX_FAULTS - 1).map(|other| format!("\n{}", Error::at(path, other.clone()))),
            );
            cause.extend((!others.is_empty()).then(|| format!("\n{} sentences have faults", faults.len())));
            return Err(Error::at(path, Problem { cause, ..fault.clone() }));
        }
        let words = &mut self.words[first..];
        if words.is_empty() {
            return Err(Error::file(path, "the file has no sentence"));
        } else if words.iter().all(|word| word.entity == Some(0)) {
            words.iter_mut().for_each(|word| word.entity = None);
        }
        Ok((words.iter().filter(|word| word.ends_sentence).count(), words.len()))
    }

    fn add_sentence(&mut self, sentence: &Sentence, tag: &mut String) -> Result<(), Problem> {
        let heads = sentence.heads()?;
        if let Some(row) = sentence.words.get(MAX_TRAINING_WORDS) {
            return Err(row.problem(format!("the sentence is over the limit of {MAX_TRAINING_WORDS} words")));
        }
        for token in &sentence.tokens {
            for index in token.words.clone() {
                let row = &sentence.words[index];
                let too_many = |what| row.problem(format!("the data has too many {what}"));
                let head = if heads[index] == 0 { 0 } else { heads[index] as i64 - 1 - index as i64 };
                let deprel = relation(row);
                if (head == 0) != (deprel == "root") {
                    return Err(row.problem("the relation must be root where the head is 0, and only there".into()));
                }
                tag.clear();
                tag.extend([row.upos, "\t", row.xpos, "\t", row.feats]);
                let form = self.strings.id(&nfc(row.form));
                let token_form = if token.words.len() == 1 { form } else { self.strings.id(&nfc(token.row.form)) };
                let entity = row.misc_value("NER").map_or(0, |label| self.entities.id(label));
                self.words.push(Word {
                    form,
                    lemma: if row.lemma == row.form { form } else { self.strings.id(&nfc(row.lemma)) },
                    token: (index == token.words.start).then_some(token_form),
                    tag: self.tags.id(tag),
                    deprel: Some(self.deprels.id(&nfc(deprel)) as u16)
                        .filter(|&deprel| deprel < 1000)
                        .ok_or_else(|| too_many("relations"))?,
                    head: head as i16,
                    entity: Some(entity.try_into().map_err(|_| too_many("entity labels"))?),
                    space_after: index + 1 == token.words.end && token.row.space_after(),
                    ends_sentence: index + 1 == sentence.words.len(),
                    role: Role::Head,
                });
            }
        }
        Ok(())
    }

    /// Gives the treebank's paragraphs their weight, and ends each at the first sentence end after so many words.
    pub fn arrange(&mut self, treebank_weight: u32, paragraph_words: usize) {
        for Paragraph { words, silver, .. } in std::mem::take(&mut self.paragraphs) {
            let (weight, mut start) = (if silver { 1 } else { treebank_weight }, words.start);
            for end in words.start + 1..=words.end {
                if end == words.end || (self.words[end - 1].ends_sentence && end - start >= paragraph_words) {
                    self.paragraphs.push(Paragraph { words: std::mem::replace(&mut start, end)..end, weight, silver });
                }
            }
        }
    }

    pub fn sentences(&self) -> impl Iterator<Item = &[Word]> {
        self.words.split_inclusive(|word| word.ends_sentence)
    }

    pub fn silver_words(&self) -> usize {
        self.paragraphs.iter().filter(|paragraph| paragraph.silver).map(|paragraph| paragraph.words.len()).sum()
    }

    /// Every word, with the weight of its paragraph.
    pub fn weighted_words(&self) -> impl Iterator<Item = (&Word, u64)> {
        self.paragraphs.iter().flat_map(|paragraph| {
            self.words[paragraph.words.clone()].iter().map(|word| (word, u64::from(paragraph.weight)))
        })
    }

    /// The form and words of each token of a paragraph.
    pub fn tokens(&self, paragraph: &Paragraph) -> impl Iterator<Item = (&str, &[Word])> {
        let tokens = self.words[paragraph.words.clone()].chunk_by(|_, next| next.token.is_none());
        tokens.map(|words| (self.strings.get(words[0].token.unwrap_or(words[0].form)), words))
    }

    /// Each paragraph, as many times as it counts.
    pub fn epoch(&self) -> Vec<&Paragraph> {
        self.paragraphs.iter().flat_map(|paragraph| std::iter::repeat_n(paragraph, paragraph.weight as usize)).collect()
    }

    /// Settles the classes that a model of this data has. The `known` tags keep their numbers.
    pub fn labels(&mut self, min_tag_count: u64, known: &[Tag]) -> Result<Labels, Error> {
        if self.words.iter().all(|word| word.head == 0) {
            return Err(Error::Training("the data has no sentence of two words or more".into()));
        }
        let names = |interner: &Interner| interner.strings.iter().map(|name| nfc(name).into_owned()).collect();
        Ok(Labels {
            spellings: Default::default(),
            tags: self.rank_tags(min_tag_count, known),
            deprels: names(&self.deprels),
            entities: names(&self.entities),
        })
    }

    /// Renumbers the tags, commonest first, and returns them. A tag seen under `min_count` times
    /// becomes the nearest that has its UPOS.
    fn rank_tags(&mut self, min_count: u64, known: &[Tag]) -> Vec<Tag> {
        let mut counts = vec![0; self.tags.strings.len()];
        self.weighted_words().for_each(|(word, weight)| counts[word.tag as usize] += weight);
        let mut order: Vec<usize> = (0..counts.len()).collect();
        order.sort_by_key(|&id| std::cmp::Reverse(counts[id]));

        let (mut kept, mut new_ids) = (known.to_vec(), vec![0; counts.len()]);
        for id in order {
            let mut columns = self.tags.strings[id].split('\t').map(|column| nfc(column).into_owned());
            let [upos, xpos, feats] = std::array::from_fn(|_| columns.next().unwrap_or_default());
            let tag = Tag { upos, xpos, feats };
            let stand_in =
                if counts[id] < min_count { tag.nearest(&kept) } else { known.iter().position(|known| *known == tag) };
            new_ids[id] = stand_in.unwrap_or(kept.len()) as u32;
            kept.extend(stand_in.is_none().then_some(tag));
        }
        self.words.iter_mut().for_each(|word| word.tag = new_ids[word.tag as usize]);
        kept
    }
}
