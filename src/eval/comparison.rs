//! Where a system's attachments go wrong, and whether two systems really differ.

use super::{Treebank, alignment, percent, treebank::DEPREL};
use crate::{Error, arcs::projective::non_projective, plot};
use std::{cmp::Reverse, collections::BTreeMap, fmt::Write, ops::Range};

const LENGTHS: [(&str, Range<usize>); 8] = [
    ("root", 0..1),
    ("1", 1..2),
    ("2", 2..3),
    ("3", 3..4),
    ("4-5", 4..6),
    ("6-10", 6..11),
    ("11-20", 11..21),
    ("21+", 21..usize::MAX),
];
const RESAMPLES: usize = 10_000;
/// Resamples of fewer sentences say nothing of other text.
const MIN_SENTENCES: usize = 20;

/// How one system, or each of several, fared on every gold word.
pub struct Comparison<'a> {
    gold: &'a Treebank,
    systems: Vec<System>,
}

struct System {
    name: String,
    /// For each gold word, whether its head is right, and its relation too. A word that was split otherwise has neither.
    right: Vec<[bool; 2]>,
    /// For each gold sentence, the system's words that start in it.
    words: Vec<usize>,
}

/// Some gold words, under a name.
type Group = (String, Vec<usize>);

impl<'a> Comparison<'a> {
    /// Each system comes with its name, and must hold the gold file's text.
    pub fn new(gold: &'a Treebank, systems: &[(String, Treebank)]) -> Result<Self, Error> {
        let judge = |(name, system): &(String, Treebank)| {
            gold.check_same_text(system)?;
            let (to_gold, mut right) = (alignment::align(gold, system), vec![[false; 2]; gold.words.len()]);
            for (word, index) in system.words.iter().zip(&to_gold).filter_map(|(word, index)| Some((word, (*index)?))) {
                let head = gold.words[index].head.map(Some) == word.head.map(|head| to_gold[head]);
                right[index] = [head, head && gold.words[index].labels.hashes[DEPREL] == word.labels.hashes[DEPREL]];
            }
            Ok(System {
                name: name.clone(),
                right,
                words: gold.sentences.iter().map(|span| system.words_in(span).len()).collect(),
            })
        };
        Ok(Comparison { gold, systems: systems.iter().map(judge).collect::<Result<_, _>>()? })
    }

    /// For a system, whether each gold word's head is right, and its relation too.
    pub(crate) fn right(&self, system: usize) -> &[[bool; 2]] {
        &self.systems[system].right
    }

    fn by_tag(&self) -> Vec<Group> {
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for (index, word) in self.gold.words.iter().enumerate() {
            groups
                .entry(if word.labels.upos == "_" { &word.labels.xpos } else { &word.labels.upos })
                .or_default()
                .push(index);
        }
        let mut groups: Vec<Group> = groups.into_iter().map(|(tag, words)| (tag.clone(), words)).collect();
        groups.sort_by_key(|(_, words)| Reverse(words.len()));
        groups
    }

    fn by_length(&self) -> Vec<Group> {
        let (words, mut crossing) = (&self.gold.words, vec![]);
        for sentence in self
            .gold
            .sentences
            .iter()
            .map(|span| self.gold.words_in(span))
            .filter(|words| words.len() <= u16::MAX.into())
        {
            let heads: Vec<u16> = sentence
                .clone()
                .map(|word| {
                    words[word].head.unwrap_or(word).saturating_sub(sentence.start).min(sentence.len() - 1) as u16
                })
                .collect();
            crossing.extend(non_projective(&heads).into_iter().map(|word| sentence.start + usize::from(word)));
        }
        let length = |word: usize| words[word].head.map_or(0, |head| head.abs_diff(word));
        let groups = LENGTHS.map(|(name, lengths)| {
            (name.into(), (0..words.len()).filter(|&word| lengths.contains(&length(word))).collect())
        });
        groups.into_iter().chain([("crossing".into(), crossing)]).collect()
    }

    /// Wrong heads, and the recall of heads and of labelled arcs, by gold tag and by the length of the gold arc.
    pub fn error_tables(&self) -> String {
        let (mut text, names) = (String::new(), self.systems.iter().map(|system| &*system.name).collect::<Vec<_>>());
        text.extend((names.len() > 1).then(|| format!("\nThe columns are for {}.\n", names.join(", and then for "))));
        for (heading, groups) in [("Gold tag", self.by_tag()), ("Arc length", self.by_length())] {
            let [columns, rule] = [" | Wrong heads |    UAS |    LAS", "-+-------------+--------+-------"]
                .map(|one| one.repeat(names.len()));
            text += &format!("\n{heading:10} |   Words{columns}\n-----------+--------{rule}\n");
            for (name, words) in groups.iter().filter(|(_, words)| !words.is_empty()) {
                write!(text, "{:10} |{:8}", name.replace(char::is_control, " "), words.len())
                    .expect("a string takes any text");
                for [heads, arcs] in self.systems.iter().map(|system| system.count(words)) {
                    text += &format!(
                        " |{:12} |{:7.2} |{:7.2}",
                        words.len() - heads,
                        percent(heads, words.len()),
                        percent(arcs, words.len())
                    );
                }
                text.push('\n');
            }
        }
        text
    }

    /// An SVG of each system's wrong heads by gold tag, the commonest tags first.
    pub fn plot(&self) -> String {
        let groups: Vec<_> = self.by_tag().into_iter().take(24).collect();
        let wrong = |system: &System| groups.iter().map(|(_, words)| words.len() - system.count(words)[0]).collect();
        let (series, tags): (Vec<_>, Vec<_>) = (
            self.systems.iter().map(|system| (&*system.name, wrong(system))).collect(),
            groups.iter().map(|group| group.0.clone()).collect(),
        );
        plot::bars("Attachment errors by gold tag, commonest tags first", "wrong heads", &tags, &series)
    }

    /// The paired bootstrap over gold sentences (Berg-Kirkpatrick and others 2012), if there are two systems.
    pub fn bootstrap(&self) -> Option<String> {
        let [first, second] = &self.systems[..] else { return None };
        if self.gold.sentences.len() < MIN_SENTENCES {
            return Some(format!("\nA bootstrap test needs {MIN_SENTENCES} sentences or more.\n"));
        }
        // For each sentence and system: the words of both sides together, the right heads and the right arcs.
        let counts = |(index, span)| {
            let words: Vec<_> = self.gold.words_in(span).collect();
            [first, second].map(|system| (words.len() + system.words[index], system.count(&words)))
        };
        let sentences: Vec<_> = self.gold.sentences.iter().enumerate().map(counts).collect();
        let scores = |sample: &mut dyn Iterator<Item = usize>| {
            let mut sums = [(0, [0; 2]); 2];
            for (sum, (words, [heads, arcs])) in sample.flat_map(|sentence| (0..).zip(sentences[sentence])) {
                sums[sum] = (sums[sum].0 + words, [sums[sum].1[0] + heads, sums[sum].1[1] + arcs]);
            }
            [0, 1].map(|metric| sums.map(|(words, right)| percent(2 * right[metric], words)))
        };
        let (whole, mut rng, count) = (scores(&mut (0..sentences.len())), fastrand::Rng::with_seed(1), sentences.len());
        let samples: Vec<_> = (0..RESAMPLES).map(|_| scores(&mut (0..count).map(|_| rng.usize(..count)))).collect();

        let mut text = format!(
            "\nPaired bootstrap, {RESAMPLES} resamples of {count} sentences: {} against {}\n",
            first.name, second.name
        );
        for (metric, name) in ["UAS", "LAS"].into_iter().enumerate() {
            let ([a, b], mut differences) =
                (whole[metric], samples.iter().map(|sample| sample[metric][0] - sample[metric][1]).collect::<Vec<_>>());
            differences.sort_by(f64::total_cmp);
            // Two-sided: how often chance alone moves the difference by as much as it is.
            let as_far =
                differences.iter().filter(|&&difference| (difference - (a - b)).abs() >= (a - b).abs()).count();
            let (low, high, p) = (
                differences[RESAMPLES / 40],
                differences[RESAMPLES - 1 - RESAMPLES / 40],
                (as_far + 1) as f64 / (RESAMPLES + 1) as f64,
            );
            text += &format!(
                "{name} {a:.2} against {b:.2}: difference {:+.2}, 95% interval {low:+.2} to {high:+.2}, p = {p:.4}\n",
                a - b
            );
        }
        Some(text)
    }
}

impl System {
    fn count(&self, words: &[usize]) -> [usize; 2] {
        [0, 1].map(|metric| words.iter().filter(|&&word| self.right[word][metric]).count())
    }
}
