//! How characters are read: which are spacing, and which count as the same.

mod branchless;
mod hashes;

pub use branchless::{push_short, tabs};
pub use hashes::{hash, hash_all, mix};

use std::borrow::Cow;
use unicode_normalization::{UnicodeNormalization, is_nfc};

/// What every reader says of a file with the line ends of old Macs.
pub const CR_ALONE: &str = "lines end in CR alone; save the file with LF or CRLF";

/// Whether a character always separates words and is part of none.
#[inline]
pub fn is_spacing(c: char) -> bool {
    match c {
        '!'..='~' => false,
        '\u{200B}' | '\u{FEFF}' => true,
        _ => c.is_whitespace() || c.is_control(),
    }
}

/// Whether a character shows nothing. Inside a word it is kept; at the word's edge it is spacing.
fn is_zero_width(c: char) -> bool {
    matches!(c, '\u{AD}' | '\u{34F}' | '\u{61C}' | '\u{180E}' | '\u{200B}'..='\u{200F}' | '\u{202A}'..='\u{202E}')
        || matches!(c, '\u{2060}'..='\u{206F}' | '\u{FEFF}')
}

/// Whether a character is spacing or shows nothing.
#[inline]
pub fn is_invisible(c: char) -> bool {
    is_spacing(c) || (!c.is_ascii() && is_zero_width(c))
}

/// Whether text of such characters alone is in NFC, with a grapheme for each, and shows all but its spaces.
/// It saves looking up the commonest scripts.
#[inline]
pub fn stands_alone(c: char) -> bool {
    matches!(c, ' '..='~' | '\u{AE}'..='\u{2FF}' | '\u{A1}'..='\u{AC}' | '\u{388}'..='\u{482}' | '\u{2010}'..='\u{2027}')
        || matches!(c, '\u{3001}'..='\u{3029}' | '\u{3041}'..='\u{3096}' | '\u{30A0}'..='\u{30FF}' | '\u{4E00}'..='\u{9FFF}' | '\u{FF01}'..='\u{FF5E}')
}

/// Whether a text is in NFC and has nothing invisible, as far as [`stands_alone`] can tell.
#[inline]
pub fn is_plain_word(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_graphic()) || text.chars().all(|c| c != ' ' && stands_alone(c))
}

/// The text in Unicode's normal form C.
#[inline]
pub fn nfc(text: &str) -> Cow<'_, str> {
    if text.is_ascii() || text.chars().all(stands_alone) || is_nfc(text) {
        Cow::Borrowed(text)
    } else {
        Cow::Owned(text.nfc().collect())
    }
}

/// Curly quotes as straight ones, so that the style of quotes changes no parse.
#[inline]
pub fn straighten(c: char) -> char {
    match c {
        '‘' | '’' | 'ʼ' => '\'',
        '“' | '”' => '"',
        _ => c,
    }
}

/// One character for one: lower case, straight quotes, and every digit as 0.
#[inline]
pub fn fold(c: char) -> char {
    match c {
        '0'..='9' => '0',
        '\0'..='\x7f' => c.to_ascii_lowercase(),
        'а'..='я' | '\u{3000}'..='\u{9FFF}' => c,
        _ => straighten(c).to_lowercase().next().unwrap_or(c),
    }
}

/// The same for a text, in a buffer that is used again.
#[inline]
pub fn fold_into<'a>(text: &str, buffer: &'a mut String) -> &'a str {
    buffer.clear();
    buffer.extend(text.chars().map(fold));
    buffer
}

pub fn folded(text: &str) -> String {
    text.chars().map(fold).collect()
}

/// The character's class as a word shape spells it: `X`, `x`, `d`, `l` for a letter without case, or itself.
#[inline]
pub fn shape(c: char) -> char {
    match c {
        _ if c.is_lowercase() => 'x',
        _ if c.is_uppercase() => 'X',
        _ if c.is_numeric() => 'd',
        _ if c.is_alphabetic() && c != 'ʼ' => 'l',
        _ => straighten(c),
    }
}

/// The last `count` characters, or all if there are fewer.
#[inline]
pub fn suffix(text: &str, count: usize) -> &str {
    if let Some(end) = text.get(text.len().saturating_sub(count)..).filter(|end| end.is_ascii()) {
        return end;
    }
    &text[text.char_indices().rev().take(count).last().map_or(text.len(), |(start, _)| start)..]
}

/// The text with its first character in upper case.
pub fn capitalize(text: &str) -> String {
    let mut characters = text.chars();
    characters.next().into_iter().flat_map(char::to_uppercase).chain(characters).collect()
}

/// A relation without its subtype.
#[inline]
pub fn universal(deprel: &str) -> &str {
    &deprel[..deprel.bytes().position(|byte| byte == b':').unwrap_or(deprel.len())]
}

/// How many bytes two texts share at their start.
pub fn common_prefix(a: &str, b: &str) -> usize {
    a.chars().zip(b.chars()).take_while(|(a, b)| a == b).map(|(c, _)| c.len_utf8()).sum()
}

/// In NFC, without control characters, and with no space at its ends.
#[inline]
pub fn clean(text: &str) -> Cow<'_, str> {
    if is_plain_word(text) {
        return text.into();
    }
    let text = text.trim_matches(|c: char| c.is_whitespace() || c.is_control());
    let unfit = |c: char| c.is_control() || matches!(c, '\u{2028}' | '\u{2029}');
    if text.contains(unfit) { nfc(&text.replace(unfit, " ")).into_owned().into() } else { nfc(text) }
}

#[cfg(test)]
mod tests {
    use super::*;
    use unicode_segmentation::UnicodeSegmentation;

    #[test]
    fn the_short_cuts_agree_with_unicodes_tables() {
        for c in ('\0'..='\u{FFFF}').filter(|&c| stands_alone(c)) {
            let text = String::from_iter(['a', c, c, 'か', c]);
            assert!(
                unicode_normalization::is_nfc_quick(text.chars()) == unicode_normalization::IsNormalized::Yes
                    && text.graphemes(true).count() == 5
                    && is_invisible(c) == (c == ' '),
                "{c:?}"
            );
        }
        assert!(('\u{80}'..='\u{FFFF}').all(|c| straighten(c).to_lowercase().next() == Some(fold(c))));
    }
}
