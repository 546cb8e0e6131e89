//! A JSON object whose values stay exactly as they were written.

use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;
use std::{borrow::Cow, fmt};

/// Keys and values as JSON text, in order.
pub struct Object<'a>(pub Vec<(&'a str, &'a str)>);

impl<'de> Deserialize<'de> for Object<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Object(Vec::new()))
    }
}

impl<'de> Visitor<'de> for Object<'de> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some((key, value)) = map.next_entry::<&RawValue, &RawValue>()? {
            self.0.push((key.get(), value.get()));
        }
        Ok(self)
    }
}

impl<'a> Object<'a> {
    pub fn parse(json: &'a str) -> Result<Self, String> {
        serde_json::from_str(json).map_err(|error| match error {
            _ if error.is_eof() => "bad JSON: the line ends early".into(),
            _ if error.is_data() => "not an object: each line must be one JSON object".into(),
            _ => {
                let message = error.to_string().replace("trailing characters", "characters after the object");
                format!("bad JSON: {}", message.replace(" at line 1 column ", " at byte "))
            }
        })
    }

    /// A value that is an object.
    pub fn nested(value: &'a str) -> Option<Self> {
        value.starts_with('{').then(|| Object::parse(value).ok())?
    }

    /// The value of a field. A dot in `path` leads into a nested object, unless a key has the dot itself.
    pub fn get(&self, path: &str) -> Option<&'a str> {
        let fields = || self.0.iter().rev().map(|&(key, value)| (string(key), value));
        let nested = |(key, value): (Cow<str>, &'a str)| {
            path.strip_prefix(&*key)?.strip_prefix('.').and_then(|rest| Object::nested(value)?.get(rest))
        };
        fields().find(|(key, _)| key == path).map(|(_, value)| value).or_else(|| fields().find_map(nested))
    }
}

/// The text of a JSON string.
pub fn string(json: &str) -> Cow<'_, str> {
    let inner = &json[1..json.len() - 1];
    if !inner.contains('\\') {
        return inner.into();
    }
    let mut text = String::with_capacity(inner.len());
    unescape(inner, usize::MAX, &mut text);
    text.into()
}

/// Appends the inside of a valid JSON string, or about `limit` bytes of it, and returns how many it
/// read. Unlike serde_json, it turns a lone surrogate into U+FFFD.
pub fn unescape(json: &str, limit: usize, text: &mut String) -> usize {
    let end = (limit..json.len()).find(|&end| json.is_char_boundary(end)).unwrap_or(json.len());
    let unit = |at: usize| u16::from_str_radix(json[at..].strip_prefix("\\u")?.get(..4)?, 16).ok();
    let mut read = 0;
    while read < end {
        let plain = memchr::memchr(b'\\', &json.as_bytes()[read..end]).unwrap_or(end - read);
        text.push_str(&json[read..read + plain]);
        read += plain;
        if read < end {
            let (c, length) = match json.as_bytes()[read + 1] {
                b'u' => match char::decode_utf16(unit(read).into_iter().chain(unit(read + 6))).next() {
                    Some(Ok(c)) => (c, 6 * c.len_utf16()),
                    _ => (char::REPLACEMENT_CHARACTER, 6),
                },
                b'n' => ('\n', 2),
                b't' => ('\t', 2),
                b'r' => ('\r', 2),
                b'b' => ('\x08', 2),
                b'f' => ('\x0C', 2),
                other => (other.into(), 2),
            };
            text.push(c);
            read += length;
        }
    }
    read
}
