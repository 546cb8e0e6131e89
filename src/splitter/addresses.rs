//! Web and mail addresses, handles and hashtags, which are one token whatever a model thinks.

use super::graphemes::is_alphanumeric;
use regex::bytes::Regex;
use std::{ops::Range, sync::LazyLock};

/// Over grapheme codes, in which `\x80-\x86` are the letters and digits beyond ASCII. An address
/// takes brackets only in pairs, and never the punctuation that closes a sentence.
static ADDRESS: LazyLock<Regex> = LazyLock::new(|| {
    let inner = r"[\w\x80-\x86\-.~:/?#@!$&'*+,;=%|]";
    let path = format!(r"(?:{inner}|\({inner}*\))*(?:[\w\x80-\x86/#=%&~+]|\({inner}+\))");
    let label = r"[a-zA-Z0-9\x80\x81][a-zA-Z0-9\x80\x81\-]*";
    let web = format!(r"(?i:(?:https?|s?ftp|file|ssh|git|irc|wss?|s3)://|www\.){path}");
    let mail = format!(r"(?:mailto:)?[\w\x80\x81][\w\x80\x81.+%'\-]*@{label}(?:\.{label})*\.[a-zA-Z]{{2,}}");
    let host = format!(r"(?:{label}\.)+(?:com|org|net|edu|gov|io|info)(?:\.[a-z]{{2}})?\b(?::\d+)?(?:/(?:{path})?)?");
    let tag = r"^[#@][a-zA-Z\x80\x81][\w\x80\x81]+";
    Regex::new(&format!("(?-u){web}|{mail}|{host}|{tag}")).expect("the pattern is valid")
});

/// A thread's own matcher, so that threads do not share the regex's cache.
#[derive(Default)]
pub struct Addresses(Option<Regex>);

impl Addresses {
    /// The addresses in a run of graphemes.
    pub fn find<'a>(&'a mut self, codes: &'a [u8]) -> impl Iterator<Item = Range<usize>> + 'a {
        let possible = codes.windows(2).any(|pair| (pair[0] == b'.' && is_alphanumeric(pair[1])) || pair == b"//");
        let possible = possible || matches!(codes, [b'#' | b'@', _, _, ..]);
        let regex = possible.then(|| &*self.0.get_or_insert_with(|| ADDRESS.clone()));
        regex.into_iter().flat_map(|regex| regex.find_iter(codes)).map(|found| found.range())
    }
}
