//! Learns the lemma edits.

use super::votes::{Numbered, Votes};
use crate::{
    Tag,
    collator::lemmas::{self, Case, Edit, LemmaRules},
    text::{common_prefix, hash, straighten, suffix},
    training::data::corpus::Corpus,
};
use rustc_hash::FxHashMap;
use std::cmp::Reverse;

/// A silver lemma gives way to a base form that is this many times as well attested.
const BETTER_ATTESTED: u64 = 20;

/// A form and tag, their commonest lemma, and its count. Quotes are straight.
type Entry = ((String, u16), String, u64);

/// A prefix gets rules of its own once this many different forms lose it.
const PREFIX_FORMS: u64 = 10;

/// Each form votes once for its endings, since an unlisted form is like the rare ones. Only what a
/// shorter ending would get wrong is stored. `known` rules keep their endings.
pub fn learn(corpus: &Corpus, tags: &[Tag], known: Option<&LemmaRules>) -> LemmaRules {
    let (treebank, silver) = (entries(corpus, false), entries(corpus, true));
    if known.is_none() && treebank.iter().chain(&silver).all(|(_, lemma, _)| lemma == "_") {
        // The data has no lemmas, so the model claims none.
        return LemmaRules {
            edits: vec![Edit { strip: u32::MAX as usize, append: "_".into(), ..Edit::default() }],
            ..LemmaRules::default()
        };
    }
    let checker = Checker::new(&treebank, &silver, tags);
    let mut by_form = Votes::new();
    for (key, lemma, _) in &treebank {
        by_form.cast(key.clone(), edit(&key.0, lemma), 2);
    }
    for (key @ (form, tag), lemma, _) in &silver {
        by_form.cast(key.clone(), edit(form, &checker.mend(form, *tag, lemma)), 1);
    }
    let forms = by_form.winners();

    let mut rules = known.cloned().unwrap_or_else(|| LemmaRules {
        edits: vec![Edit::default()],
        straight_quotes: has_straight_lemmas(corpus),
        prefixes: prefixes(forms.iter().map(|(_, edit, _)| edit)),
        ..LemmaRules::default()
    });
    let mut edits = Numbered::starting_with(rules.edits.clone());
    let levels =
        [false, true].into_iter().flat_map(|prefixed| (0..=lemmas::MAX_ENDING).map(move |length| (prefixed, length)));
    for (prefixed, length) in levels.filter(|_| known.is_none()) {
        let mut by_ending = Votes::new();
        for ((form, tag), edit, _) in &forms {
            let prefix = rules.prefix_of(form);
            if let Some(key) = lemmas::ending_keys(form, *tag).nth(length).filter(|_| prefix.is_some() == prefixed) {
                by_ending.cast(
                    (key ^ prefix.map_or(0, |prefix| hash(prefix, 0)), rules.by_ending(form, *tag)),
                    edit,
                    1,
                );
            }
        }
        for ((key, shorter), edit, votes) in by_ending.winners() {
            if let Some(rule) = edits.number(edit).filter(|&rule| votes >= 2 && edit.strip <= length && rule != shorter)
            {
                rules.table.insert(key, rule);
            }
        }
    }
    for ((form, tag), edit, _) in &forms {
        if let Some(rule) = edits.number(edit).filter(|&rule| rule != rules.look_up(form, *tag, &mut String::new())) {
            rules.table.insert(lemmas::form_key(form, *tag), rule);
        }
    }
    LemmaRules { edits: edits.0, ..rules }
}

fn prefixes<'a>(edits: impl Iterator<Item = &'a Edit>) -> Vec<String> {
    let mut votes = Votes::new();
    edits
        .filter_map(|edit| edit.prefix.as_ref())
        .for_each(|(old, _)| votes.cast((Reverse(old.len()), old.to_lowercase()), (), 1));
    votes
        .winners()
        .into_iter()
        .filter(|((_, old), (), forms)| *forms >= PREFIX_FORMS && !old.is_empty())
        .map(|((_, old), ..)| old)
        .collect()
}

/// The edit that keeps most of the form. It changes the start only to keep three characters more.
fn edit(form: &str, lemma: &str) -> Edit {
    let starts = |text: &str| text.char_indices().map(|(at, _)| at).take(7).collect::<Vec<_>>();
    let mut best = (i64::MIN, Edit::default());
    for case in [Case::Keep, Case::Lower, Case::Title] {
        let mut cased = String::new();
        Edit { case, ..Edit::default() }.apply(form, &mut cased);
        for (old, new) in
            starts(&cased).into_iter().flat_map(|old| starts(lemma).into_iter().map(move |new| (old, new)))
        {
            let (shared, moved) = (common_prefix(&cased[old..], &lemma[new..]), old + new > 0);
            let kept = cased[old..old + shared].chars().count() as i64 - 2 * i64::from(moved);
            if kept > best.0 {
                let prefix = moved.then(|| (cased[..old].into(), lemma[..new].into()));
                best = (
                    kept,
                    Edit {
                        case,
                        strip: cased[old + shared..].chars().count(),
                        append: lemma[new + shared..].into(),
                        prefix,
                    },
                );
            }
        }
        if lemma == cased {
            break;
        }
    }
    best.1
}

fn entries(corpus: &Corpus, silver: bool) -> Vec<Entry> {
    let mut seen = FxHashMap::<(u32, u32, u32), u64>::default();
    for paragraph in corpus.paragraphs.iter().filter(|paragraph| paragraph.silver == silver) {
        corpus.words[paragraph.words.clone()]
            .iter()
            .for_each(|word| *seen.entry((word.form, word.tag, word.lemma)).or_default() += 1);
    }
    let mut votes = Votes::new();
    for ((form, tag, lemma), count) in seen {
        let [form, lemma] = [form, lemma].map(|id| corpus.strings.get(id).chars().map(straighten).collect::<String>());
        // `_` is how CoNLL-U leaves a lemma out.
        if lemma != "_" || form == "_" {
            votes.cast((form, tag as u16), lemma, count);
        }
    }
    votes.winners()
}

/// Whether the treebank mostly gives forms with curly quotes lemmas without them.
fn has_straight_lemmas(corpus: &Corpus) -> bool {
    let curly = |id| corpus.strings.get(id).chars().any(|c| straighten(c) != c);
    let words = corpus
        .paragraphs
        .iter()
        .filter(|paragraph| !paragraph.silver)
        .flat_map(|paragraph| &corpus.words[paragraph.words.clone()]);
    words.filter(|word| curly(word.form)).map(|word| if curly(word.lemma) { -1 } else { 1 }).sum::<i64>() > 0
}

/// Mends a teacher's lemmas, such as *violat* or *wore*. Its tags are better than its lemmas, and
/// show which base forms exist.
struct Checker<'a> {
    tags: &'a [Tag],
    /// For each tag, whether the treebank's lemmas mostly differ from their forms.
    inflected: Vec<bool>,
    /// By form in lower case, UPOS and XPOS.
    treebank: FxHashMap<(String, &'a str, &'a str), &'a str>,
    /// How often a word in lower case has an uninflected tag of this UPOS, or is a lemma of the treebank.
    bases: FxHashMap<(String, &'a str), u64>,
    /// By UPOS and the end of a form, the edits that the treebank makes there.
    edits: FxHashMap<(&'a str, String), Vec<Edit>>,
}

impl<'a> Checker<'a> {
    fn new(treebank: &'a [Entry], silver: &'a [Entry], tags: &'a [Tag]) -> Self {
        let mut balance = FxHashMap::<(&str, &str), i64>::default();
        let part_of_speech = |tag: u16| (&*tags[usize::from(tag)].upos, &*tags[usize::from(tag)].xpos);
        let (mut known, mut bases, mut edits) = (Votes::new(), FxHashMap::default(), FxHashMap::<_, Vec<_>>::default());
        for ((form, tag), lemma, count) in treebank {
            let ((upos, xpos), lower) = (part_of_speech(*tag), form.to_lowercase());
            let edit = edit(&lower, &lemma.to_lowercase());
            *balance.entry((upos, xpos)).or_default() += if edit == Edit::default() { -1 } else { 1 };
            if edit != Edit::default() {
                *bases.entry((lemma.to_lowercase(), upos)).or_default() += count;
                // An edit needs a letter of context, unless it rewrites so many that they are its own.
                let context =
                    if edit.strip >= 3 && !edit.append.is_empty() { edit.strip } else { 2.max(edit.strip + 1) };
                let edits = edits.entry((upos, suffix(&lower, context).to_owned())).or_default();
                edits.extend((!edits.contains(&edit)).then_some(edit));
            }
            known.cast((lower, upos, xpos), lemma.as_str(), *count);
        }
        let inflected: Vec<_> =
            (0..tags.len() as u16).map(|tag| balance.get(&part_of_speech(tag)) > Some(&0)).collect();
        for ((form, tag), _, count) in
            treebank.iter().chain(silver).filter(|((_, tag), ..)| !inflected[usize::from(*tag)])
        {
            *bases.entry((form.to_lowercase(), part_of_speech(*tag).0)).or_default() += count;
        }
        Checker {
            tags,
            inflected,
            treebank: known.winners().into_iter().map(|(key, lemma, _)| (key, lemma)).collect(),
            bases,
            edits,
        }
    }

    fn mend(&self, form: &str, tag: u16, lemma: &str) -> String {
        let (Tag { upos, xpos, .. }, lower) = (&self.tags[usize::from(tag)], form.to_lowercase());
        if let Some(&known) = self.treebank.get(&(lower.clone(), upos, xpos)) {
            return if known.to_lowercase() == lemma.to_lowercase() { lemma } else { known }.into();
        } else if !self.inflected[usize::from(tag)] || lemma.chars().any(char::is_uppercase) {
            return lemma.into();
        }
        let attested = |lemma: &str| self.bases.get(&(lemma.to_owned(), upos.as_str())).copied().unwrap_or(0);
        let edits = (2..=lower.chars().count())
            .filter_map(|length| self.edits.get(&(upos.as_str(), suffix(&lower, length).to_owned())));
        let candidates = edits.flatten().map(|edit| {
            let mut candidate = String::new();
            edit.apply(&lower, &mut candidate);
            (attested(&candidate), candidate)
        });
        let better = candidates.filter(|(count, _)| *count > BETTER_ATTESTED * attested(lemma));
        better.max_by_key(|(count, _)| *count).map_or(lemma.into(), |(_, candidate)| candidate)
    }
}
