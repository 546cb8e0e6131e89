//! Lemmas, by an edit that is looked up for the form and tag, or else for the form's ending.

use crate::{
    document::Strings,
    memo::{Key, Memo},
    model::Table,
    text::{capitalize, hash, nfc, straighten, suffix},
};
use serde::{Deserialize, Serialize};

/// The longest ending, in characters, by which an unlisted form is judged.
pub const MAX_ENDING: usize = 5;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Case {
    #[default]
    Keep,
    Lower,
    Title,
}

/// Changes a form's case, then its start, then its end. The default changes nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Edit {
    pub case: Case,
    /// In characters.
    pub strip: usize,
    pub append: String,
    /// What the start loses if it has it, and what it gets in its place.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub prefix: Option<(String, String)>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct LemmaRules {
    /// The first changes nothing.
    pub edits: Vec<Edit>,
    /// From [`form_key`] or one of the [`ending_keys`] to an edit.
    pub table: Table,
    /// Whether lemmas have straight quotes where their forms have curly ones.
    #[serde(default)]
    pub straight_quotes: bool,
    /// In lower case, longest first. A form that starts with one has endings of its own.
    #[serde(default)]
    pub prefixes: Vec<String>,
}

/// `form` has straight quotes, here and in [`ending_keys`].
pub fn form_key(form: &str, tag: u16) -> u64 {
    hash(form, u64::from(tag) << 2)
}

/// The keys of a form's endings, from the empty one up. Each knows whether the form is in lower
/// case, in capitals or mixed.
pub fn ending_keys(form: &str, tag: u16) -> impl DoubleEndedIterator<Item = u64> {
    let case = match () {
        _ if !form.chars().any(char::is_uppercase) => 1,
        _ if form.chars().any(char::is_lowercase) => 2,
        _ => 3,
    };
    let longest = form.chars().take(MAX_ENDING).count();
    (0..=longest).map(move |length| hash(suffix(form, length), u64::from(tag) << 2 | case))
}

/// One thread's buffers.
#[derive(Default)]
pub struct Lemmatizer {
    /// A lemma's length, and its bytes if they fit.
    known: Memo<(u8, [u8; 46])>,
    scratch: String,
}

impl Lemmatizer {
    pub fn lemmatize(&mut self, rules: &LemmaRules, forms: &Strings, tags: &[u16]) -> Strings {
        let keys: Vec<Key> = tags.iter().enumerate().map(|(word, &tag)| Key::new(forms.locate(word), tag)).collect();
        let (mut text, mut ends) = (Vec::with_capacity(6 * tags.len() + 64), Vec::with_capacity(tags.len()));
        for (word, &tag) in tags.iter().enumerate() {
            let (length, bytes) = self.known.next(&keys, word, || {
                let (lemma, mut bytes) = (rules.lemma(forms.get(word), tag, &mut self.scratch), [0; _]);
                bytes.iter_mut().zip(lemma).for_each(|(byte, &value)| *byte = value);
                (lemma.len().min(255) as u8, bytes)
            });
            if usize::from(length) <= bytes.len() {
                text.extend_from_slice(&bytes);
                text.truncate(text.len() - bytes.len() + usize::from(length));
            } else {
                text.extend_from_slice(rules.lemma(forms.get(word), tag, &mut self.scratch));
            }
            ends.push(text.len() as u32);
        }
        Strings::new(String::from_utf8(text).expect("each lemma is whole"), ends)
    }
}

impl LemmaRules {
    fn lemma<'a>(&self, form: &str, tag: u16, lemma: &'a mut String) -> &'a [u8] {
        let edit = &self.edits[usize::from(self.look_up(form, tag, lemma))];
        lemma.clear();
        edit.apply(form, lemma);
        if !form.bytes().all(|byte| byte.is_ascii_graphic()) {
            if self.straight_quotes {
                *lemma = lemma.chars().map(straighten).collect();
            }
            // An edit can leave such a form out of NFC, or ending in a space.
            *lemma = nfc(lemma.trim_end()).into_owned();
        }
        lemma.as_bytes()
    }

    pub fn look_up(&self, form: &str, tag: u16, straight: &mut String) -> u16 {
        let form = if form.is_ascii() {
            form
        } else {
            straight.clear();
            straight.extend(form.chars().map(straighten));
            straight
        };
        self.table.get(form_key(form, tag)).unwrap_or_else(|| self.by_ending(form, tag))
    }

    pub fn by_ending(&self, form: &str, tag: u16) -> u16 {
        let salts = self.prefix_of(form).map(|prefix| hash(prefix, 0)).into_iter().chain([0]);
        salts
            .flat_map(|salt| ending_keys(form, tag).rev().map(move |key| key ^ salt))
            .find_map(|key| self.table.get(key))
            .unwrap_or(0)
    }

    pub fn prefix_of(&self, form: &str) -> Option<&str> {
        let starts = |prefix: &&String| {
            form.len() > prefix.len()
                && form.chars().flat_map(char::to_lowercase).zip(prefix.chars()).all(|(a, b)| a == b)
        };
        self.prefixes.iter().find(starts).map(String::as_str)
    }
}

impl Edit {
    /// Appends the lemma of `form`, which is never empty.
    #[inline]
    pub fn apply(&self, form: &str, lemma: &mut String) {
        let start = lemma.len();
        match self.case {
            Case::Keep => lemma.push_str(form),
            Case::Lower if form.is_ascii() => {
                lemma.push_str(form);
                lemma[start..].make_ascii_lowercase();
            }
            Case::Lower => lemma.push_str(&form.to_lowercase()),
            Case::Title => lemma.push_str(&capitalize(&form.to_lowercase())),
        }
        if let Some((old, new)) =
            self.prefix.as_ref().filter(|(old, _)| lemma[start..].starts_with(old) && lemma.len() - start > old.len())
        {
            lemma.replace_range(start..start + old.len(), new);
        }
        let kept = lemma.len() - suffix(&lemma[start..], self.strip).len();
        if kept > start || !self.append.is_empty() {
            lemma.truncate(kept);
            lemma.push_str(&self.append);
        }
    }
}
