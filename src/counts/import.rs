//! Reads the public n-gram collections.

use super::{
    Counter,
    keys::{Fragment, LONGEST, of_ngram, word_hash},
};
use crate::{
    Error, Problem,
    text::{CR_ALONE, is_invisible, nfc},
};
use std::io::{BufRead, Read};

/// A line is an n-gram with a few numbers for each year, so one this long is of another kind.
const MAX_LINE_BYTES: u64 = 1 << 20;
/// The tags that Google Books joins to a word, or puts in its place.
const BOOKS_TAGS: [&str; 12] = ["NOUN", "VERB", "ADJ", "ADV", "PRON", "DET", "ADP", "NUM", "CONJ", "PRT", "X", "."];
/// The relations of the words that a syntactic n-gram has besides those that give it its size.
const MARKERS: [&str; 11] = ["prep", "cc", "det", "poss", "neg", "aux", "auxpass", "ps", "mark", "complm", "prt"];

/// A public collection of n-gram counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum NgramFormat {
    /// Web 1T 5-gram
    Web1t,
    /// Google Books Ngram, version 1, 2 or 3
    Books,
    /// Google Syntactic Ngrams
    Syntactic,
}

impl Counter {
    /// Adds each line of UTF-8 `input`. One that cannot be read goes to `report`, and the others still count.
    pub fn import(
        &mut self,
        mut input: impl BufRead,
        format: NgramFormat,
        mut report: impl FnMut(Problem),
    ) -> Result<(), Error> {
        let (mut bytes, mut keys) = (vec![], vec![]);
        for line in 1.. {
            bytes.clear();
            keys.clear();
            let text = match input.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut bytes) {
                Ok(0) => break,
                Ok(length) if length as u64 == MAX_LINE_BYTES => {
                    input.skip_until(b'\n').map(|_| Err("the line is over the limit of 1 MiB"))
                }
                read => read.map(|_| str::from_utf8(&bytes).map_err(|_| "invalid UTF-8")),
            };
            let text = match text {
                Ok(text) => text.map(|text| text.trim_start_matches('\u{FEFF}').trim_end()),
                Err(error) => {
                    report(Problem { line, cause: error.to_string() });
                    break;
                }
            };
            match text.and_then(|text| format.read(text, &mut keys)) {
                Ok(_) if keys.is_empty() => {}
                Ok(count) => {
                    self.note([format != NgramFormat::Syntactic, format == NgramFormat::Syntactic]);
                    self.add_entries(&keys, count)?;
                }
                Err(cause) => report(Problem { line, cause: cause.into() }),
            }
        }
        Ok(())
    }
}

fn hashes<'a>(words: impl Iterator<Item = &'a str>) -> Vec<u64> {
    let mut folded = String::new();
    words.map(|word| word_hash(&nfc(word), &mut folded)).collect()
}

impl NgramFormat {
    /// Appends the line's keys and returns their count.
    fn read(self, line: &str, keys: &mut Vec<u64>) -> Result<u64, &'static str> {
        if line.chars().all(is_invisible) {
            return Ok(0);
        } else if line.contains('\r') {
            return Err(CR_ALONE);
        }
        let (fields, number) = (line.split('\t').collect::<Vec<_>>(), |text: &str| text.trim().parse::<u64>().ok());
        let of_year = |item: &&str| {
            Some(item.split(',').map(number).collect::<Option<Vec<_>>>()?)
                .filter(|three| three.len() == 3)
                .map(|three| three[1])
        };
        let count = match (self, &fields[1..]) {
            (NgramFormat::Web1t, &[count]) | (NgramFormat::Syntactic, &[_, count, ..]) => number(count),
            (NgramFormat::Books, years @ [first, ..]) if first.contains(',') => {
                years.iter().try_fold(0_u64, |sum, item| Some(sum.saturating_add(of_year(item)?)))
            }
            (NgramFormat::Books, &[year, count, _] | &[year, count, _, _]) => number(year).and(number(count)),
            _ => None,
        };
        let count = count.ok_or(match self {
            NgramFormat::Web1t => "expected an n-gram, a tab and a count",
            NgramFormat::Books => "expected an n-gram and its counts by year, separated by tabs",
            NgramFormat::Syntactic => "expected a head word, a fragment and a count, separated by tabs",
        })?;
        if self == NgramFormat::Syntactic {
            return fragment(fields[1], keys)
                .map(|()| count)
                .ok_or("expected a fragment of word/tag/label/head tokens that make a tree");
        }
        let words: Vec<_> = fields[0].split(' ').filter(|word| !word.is_empty()).collect();
        if !(1..=LONGEST).contains(&words.len()) {
            return Err("an n-gram has 1 to 5 words");
        }
        // Tagged lines count the occurrences of the plain ones again.
        let is_tagged = |word: &&str| {
            word.contains("=>")
                || word.trim_end_matches('_').rsplit_once('_').is_some_and(|(_, tag)| BOOKS_TAGS.contains(&tag))
        };
        if self == NgramFormat::Web1t || !words.iter().any(is_tagged) {
            of_ngram(&hashes(words.into_iter()), |key| keys.push(key));
        }
        Ok(count)
    }
}

/// A fragment counts only for the parts that cover all its content words: smaller parts have lines of their own.
fn fragment(text: &str, keys: &mut Vec<u64>) -> Option<()> {
    let (mut forms, mut labels, mut heads) = (vec![], vec![], vec![]);
    for (index, token) in text.split_ascii_whitespace().enumerate() {
        let [head, label, _, form] = token.rsplitn(4, '/').collect::<Vec<_>>()[..] else { return None };
        forms.push(form);
        labels.push(label);
        heads.push(head.parse::<usize>().ok()?.checked_sub(1).unwrap_or(index));
    }
    let top = |word: usize| (0..heads.len()).try_fold(word, |word, _| heads.get(word).copied());
    (heads.len() <= 64 && (0..heads.len()).all(|word| top(word) == top(0)) && *heads.get(top(0)?)? == top(0)?)
        .then_some(())?;

    // In these trees a preposition heads its object. In ours it depends on it.
    for object in (0..heads.len()).filter(|&word| labels[word] == "pobj") {
        let preposition = heads[object];
        if labels[preposition] == "prep" && heads[preposition] != object {
            heads[object] = if heads[preposition] == preposition { object } else { heads[preposition] };
            heads[preposition] = object;
        }
    }
    let (words, content) = (hashes(forms.into_iter()), |word: &&usize| !MARKERS.contains(&labels[**word]));
    let size = (0..heads.len()).filter(|word| content(&word)).count();
    Fragment::all(&heads, |fragment| {
        let members = match fragment {
            Fragment::Node(a) => &[a][..],
            Fragment::Arc(a, b) => &[a, b],
            Fragment::Siblings(a, b, c) | Fragment::Chain(a, b, c) => &[a, b, c],
        };
        if members.iter().filter(content).count() == size {
            fragment.keys(&words, |key| keys.push(key));
        }
    });
    Some(())
}
