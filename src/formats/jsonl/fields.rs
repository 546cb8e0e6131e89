//! Takes the text, id and metadata out of a record.

use super::object::{Object, string};
use crate::Id;
use std::{fmt, str::FromStr};

/// Which records to parse, and what their fields mean. A dot in a name leads into a nested object.
#[derive(Clone, Debug)]
pub struct Fields {
    /// The field that holds the text.
    pub text: String,
    /// The field that holds the id. By default it is `id`, and a record may lack it.
    pub id: Option<String>,
    /// The fields to carry as metadata. By default, all the others.
    pub keep: Option<Vec<String>>,
    /// A record is parsed only if it meets all of these.
    pub conditions: Vec<Condition>,
}

impl Default for Fields {
    fn default() -> Self {
        Fields { text: "text".into(), id: None, keep: None, conditions: vec![] }
    }
}

/// `FIELD=VALUE` or `FIELD!=VALUE`. A string is compared by its text, and any other value as it is written.
#[derive(Clone, Debug)]
pub struct Condition {
    field: String,
    value: String,
    equal: bool,
}

impl FromStr for Condition {
    type Err = &'static str;

    fn from_str(condition: &str) -> Result<Self, Self::Err> {
        let (field, value) = condition.split_once('=').ok_or("expected FIELD=VALUE or FIELD!=VALUE")?;
        Ok(Condition { field: field.trim_end_matches('!').into(), value: value.into(), equal: !field.ends_with('!') })
    }
}

impl fmt::Display for Condition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}{}", self.field, if self.equal { "=" } else { "!=" }, self.value)
    }
}

#[derive(Default)]
pub(crate) struct Record<'a> {
    pub id: Option<Id>,
    pub metadata: String,
    /// The inside of the JSON string.
    pub text: &'a str,
    /// What is wrong with the record, if anything.
    pub fault: Option<String>,
}

impl Fields {
    /// `None` for a record that fails a condition.
    pub(crate) fn record<'a>(&self, line: &'a [u8]) -> Option<Record<'a>> {
        let object = simdutf8::basic::from_utf8(line).map_err(|_| "invalid UTF-8".to_owned()).and_then(Object::parse);
        let object = match object {
            Ok(object) => object,
            Err(cause) => return Some(Record { fault: Some(cause), ..Record::default() }),
        };
        let meets = |Condition { field, value, equal }: &Condition| {
            *equal
                == object
                    .get(field)
                    .is_some_and(|json| if json.starts_with('"') { string(json) == *value } else { json == value })
        };
        if !self.conditions.iter().all(meets) {
            return None;
        }
        let (id, text) = (object.get(self.id_field()), object.get(&self.text));
        let fault = match text {
            None => Some(missing("text", &self.text, &object)),
            Some("null") => Some(format!("the text field {:?} is null", self.text)),
            Some(text) if !text.starts_with('"') => Some(format!("the text field {:?} is not a string", self.text)),
            _ => self.id.as_ref().filter(|_| id.is_none()).map(|field| missing("id", field, &object)),
        };
        let mut metadata = String::new();
        self.write_metadata(&object, "", self.keep.is_none(), &[id, text], &mut metadata);
        Some(Record {
            id: id
                .filter(|&id| id != "null")
                .map(|id| if id.starts_with('"') { Id::Text(string(id).into()) } else { Id::Json(id.into()) }),
            metadata,
            text: text.filter(|_| fault.is_none()).map_or("", |text| &text[1..text.len() - 1]),
            fault,
        })
    }

    fn id_field(&self) -> &str {
        self.id.as_deref().unwrap_or("id")
    }

    /// The indices of the top-level fields that anything is read from. If the text or id is not
    /// among them, all, so that the error can list them.
    pub(crate) fn columns_to_read(&self, names: &[&str]) -> Vec<usize> {
        let leads_to = |name: &str, path: &str| {
            path.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
        };
        let complete =
            [&self.text].into_iter().chain(&self.id).all(|path| names.iter().any(|name| leads_to(name, path)));
        let paths =
            [&self.text, self.id_field()].into_iter().chain(self.conditions.iter().map(|condition| &*condition.field));
        let used = |name: &str| {
            self.keep.as_ref().is_none_or(|keep| {
                paths.clone().chain(keep.iter().map(String::as_str)).any(|path| leads_to(name, path))
            })
        };
        (0..names.len()).filter(|&index| !complete || used(names[index])).collect()
    }

    /// Appends the object at `path` without the `taken` values, if any of its fields is kept.
    fn write_metadata(&self, object: &Object, path: &str, keep_all: bool, taken: &[Option<&str>], out: &mut String) {
        let wanted: Vec<&str> = self.keep.iter().flatten().filter_map(|kept| kept.strip_prefix(path)).collect();
        let start = out.len();
        for &(key, value) in &object.0 {
            let (name, span) = (string(key), value.as_bytes().as_ptr_range());
            let below = || wanted.iter().filter_map(|kept| kept.strip_prefix(&*name));
            let kept = keep_all || below().any(str::is_empty);
            if !kept && !below().any(|rest| rest.starts_with('.'))
                || taken.iter().flatten().any(|taken| taken.as_ptr() == span.start)
            {
                continue;
            }
            let before = out.len();
            out.extend([if before == start { "{" } else { "," }, key, ":"]);
            let value_start = out.len();
            if kept && !taken.iter().flatten().any(|taken| span.contains(&taken.as_ptr())) {
                out.push_str(value);
            } else if let Some(nested) = Object::nested(value) {
                self.write_metadata(&nested, &format!("{path}{name}."), kept, taken, out);
            }
            out.truncate(if out.len() == value_start { before } else { out.len() });
        }
        out.push_str(if out.len() > start { "}" } else { "" });
    }
}

fn missing(role: &str, field: &str, object: &Object) -> String {
    const SHOWN: usize = 100;
    let mut names = vec![];
    for &(key, value) in object.0.iter().take(SHOWN) {
        match Object::nested(value).filter(|nested| !nested.0.is_empty()) {
            Some(nested) => {
                names.extend(nested.0.iter().take(SHOWN).map(|(inner, _)| format!("{}.{}", string(key), string(inner))))
            }
            None => names.push(string(key).into()),
        }
    }
    let names: Vec<_> = names.iter().take(SHOWN).map(|name| format!("{name:.80}").escape_debug().to_string()).collect();
    format!(
        "missing {role} field {field:?}; the record has: {}",
        if names.is_empty() { "no fields".into() } else { names.join(", ") }
    )
}
