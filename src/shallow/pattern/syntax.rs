//! Reads the pattern language, which docs/shallow-parsing.md describes.

use super::atom::{Atom, Field, Test};
use crate::{
    Error, Model,
    model::{UNIVERSAL_FEATURES, UPOS},
    text::universal,
};
use std::path::Path;

const MAX_DEPTH: usize = 32;
const MAX_REPEATS: u32 = crate::MAX_SENTENCE_WORDS as u32;

#[derive(Clone)]
pub enum Expression {
    Atom(Atom),
    Sequence(Vec<Expression>),
    Choice(Vec<Expression>),
    Repeat(Box<Expression>, u32, Option<u32>),
}

/// What is wrong, and where. Columns count characters from 1.
#[derive(Debug)]
pub struct Mistake {
    line: usize,
    column: usize,
    cause: String,
}

impl Mistake {
    pub fn in_file(self, path: &Path) -> Error {
        Error::File { place: format!("{}:{}:{}", path.display(), self.line, self.column), cause: self.cause }
    }
}

/// A place in a pattern or grammar.
pub struct Cursor<'a> {
    text: &'a str,
    pub at: usize,
    model: &'a Model,
    /// The types of phrase that may be named.
    pub kinds: Vec<String>,
    /// The atoms marked with `@` so far.
    pub heads: Vec<Atom>,
    /// A grammar has comments, and no bare word in it starts with a capital.
    pub is_grammar: bool,
    depth: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a str, model: &'a Model, kinds: Vec<String>) -> Self {
        Cursor { text, at: 0, model, kinds, heads: vec![], is_grammar: false, depth: 0 }
    }

    pub fn mistake<T>(&self, at: usize, cause: impl Into<String>) -> Result<T, Mistake> {
        let before = &self.text[..at];
        let column = before.rsplit('\n').next().unwrap_or_default().chars().count() + 1;
        Err(Mistake { line: before.matches('\n').count() + 1, column, cause: cause.into() })
    }

    /// Skips spaces and comments, and stops at the end of a line unless the next is indented and starts no rule.
    pub fn rest(&mut self) -> &'a str {
        loop {
            let rest = self.text[self.at..].trim_start_matches(|c: char| c.is_whitespace() && c != '\n');
            let rest =
                if self.is_grammar && rest.starts_with('#') { rest.trim_start_matches(|c| c != '\n') } else { rest };
            self.at = self.text.len() - rest.len();
            let starts_rule = |line: &str| {
                line.split(['\n', '#']).next().is_some_and(|content| content.trim() == "level")
                    || ["->", "→"]
                        .iter()
                        .any(|arrow| line.trim_start().trim_start_matches(is_name).trim_start().starts_with(arrow))
            };
            match rest.strip_prefix('\n') {
                Some(next) if next.starts_with([' ', '\t']) && !starts_rule(next) => self.at += 1,
                _ => return rest,
            }
        }
    }

    pub fn eat(&mut self, symbol: &str) -> bool {
        let found = self.rest().starts_with(symbol);
        self.at += if found { symbol.len() } else { 0 };
        found
    }

    pub fn name(&mut self) -> &'a str {
        let rest = self.rest();
        self.take(rest.len() - rest.trim_start_matches(is_name).len())
    }

    fn take(&mut self, bytes: usize) -> &'a str {
        self.at += bytes;
        &self.text[self.at - bytes..self.at]
    }

    fn expected<T>(&mut self, what: &str) -> Result<T, Mistake> {
        let found = self.rest().chars().next().filter(|&c| c != '\n').map_or("the end".into(), |c| format!("`{c}`"));
        self.mistake(self.at, format!("expected {what}, found {found}"))
    }

    fn close(&mut self, bracket: &str) -> Result<(), Mistake> {
        if self.eat(bracket) { Ok(()) } else { self.expected(&format!("`{bracket}`")) }
    }

    /// A whole pattern, up to the end of its line.
    pub fn pattern(&mut self) -> Result<Expression, Mistake> {
        let expression = self.choice()?;
        if self.rest().starts_with(|c| c != '\n') { self.expected("the end of the pattern") } else { Ok(expression) }
    }

    fn choice(&mut self) -> Result<Expression, Mistake> {
        let mut choices = vec![self.sequence()?];
        while self.eat("|") {
            let next = self.sequence()?;
            // `a | b` becomes one test, so that a long list of words is one atom.
            if !choices.iter_mut().any(|earlier| merge(earlier, &next)) {
                choices.push(next);
            }
        }
        Ok(if choices.len() == 1 { choices.remove(0) } else { Expression::Choice(choices) })
    }

    fn sequence(&mut self) -> Result<Expression, Mistake> {
        let mut items = vec![self.item()?];
        while self.rest().starts_with(|c| !matches!(c, '\n' | '|' | ')')) {
            items.push(self.item()?);
        }
        Ok(if items.len() == 1 { items.remove(0) } else { Expression::Sequence(items) })
    }

    fn item(&mut self) -> Result<Expression, Mistake> {
        let is_head = self.eat("@");
        let mut item = self.primary()?;
        while self.eat(">") {
            let (arrow, relation) =
                (self.at - 1, self.text[self.at..].split(|c| !is_name(c) && c != ':').next().unwrap_or_default());
            let universal = self.take(relation.len()).split([':', '_']).next().unwrap_or_default();
            if relation.is_empty()
                || !(universal.is_empty() || relation.starts_with("prep_") || self.knows_relation(universal))
            {
                return self.mistake(arrow + 1, "expected a relation such as nsubj or prep_on, or _ for any");
            }
            match (&mut item, self.primary()?) {
                (Expression::Atom(head), Expression::Atom(dependent)) => {
                    head.arcs.push((relation.to_lowercase(), dependent))
                }
                _ => {
                    return self
                        .mistake(arrow, "an arc joins one word or phrase to another; write choices as [word=a|b]");
                }
            }
        }
        if is_head {
            item.each_atom(&mut |atom| self.heads.push(atom.clone()));
        }
        let (least, most) = match () {
            _ if self.eat("?") => (0, Some(1)),
            _ if self.eat("*") => (0, None),
            _ if self.eat("+") => (1, None),
            _ if self.eat("{") => self.counts()?,
            _ => return Ok(item),
        };
        Ok(Expression::Repeat(Box::new(item), least, most))
    }

    fn knows_relation(&self, relation: &str) -> bool {
        self.model.labels.deprels.iter().any(|deprel| universal(deprel) == relation) || relation == "clf"
    }

    fn knows_feature(&self, name: &str) -> bool {
        let listed = self
            .model
            .labels
            .tags
            .iter()
            .flat_map(|tag| tag.feats.split('|'))
            .filter_map(|feature| feature.split('=').next());
        listed.chain(UNIVERSAL_FEATURES.split(' ')).any(|known| known == name && known != "_")
    }

    fn knows_xpos(&self, name: &str) -> bool {
        self.model.labels.tags.iter().any(|tag| tag.xpos == name)
    }

    /// Whether a bare name is a word, and no slip for a tag or type.
    fn is_word(&self, name: &str) -> bool {
        let capitals = name.to_uppercase();
        let is_taken = self.kinds.iter().any(|kind| kind.to_uppercase() == capitals)
            || UPOS.contains(&&*capitals)
            || self.knows_xpos(&capitals);
        // `In` and `To` are words, though IN and TO are tags.
        let is_name = name.chars().any(char::is_lowercase) && !(self.is_grammar || is_taken && name.len() > 2);
        !name.trim_start_matches('_').starts_with(char::is_uppercase) || name == "I" || is_name
    }

    fn counts(&mut self) -> Result<(u32, Option<u32>), Mistake> {
        let (start, least) = (self.at - 1, self.name());
        let most = if self.eat(",") { self.name() } else { least };
        self.close("}")?;
        match (least.parse(), (!most.is_empty()).then(|| most.parse()).transpose()) {
            (Ok(least), Ok(most)) if (least..=MAX_REPEATS).contains(&most.unwrap_or(least)) => Ok((least, most)),
            _ => self.mistake(start, format!("expected counts such as {{2}}, {{2,}} or {{2,5}}, up to {MAX_REPEATS}")),
        }
    }

    fn primary(&mut self) -> Result<Expression, Mistake> {
        let (rest, start) = (self.rest(), self.at);
        if self.eat("(") {
            self.depth += 1;
            let inner = if self.depth > MAX_DEPTH {
                self.mistake(start, "the brackets are nested too deeply")?
            } else {
                self.choice()?
            };
            self.depth -= 1;
            return self.close(")").map(|()| inner);
        }
        let mut atom = Atom::default();
        if rest.starts_with('"') {
            atom.tests.push(Test::new(Field::Form, [&*self.value()?], false));
        } else if self.eat("~") {
            atom.tests.push(Test::new(Field::Lemma, [&*self.value()?], false));
        } else if !rest.starts_with('[') {
            match self.name() {
                "" => return self.expected("a word, tag or phrase"),
                "_" => {}
                name if self.kinds.iter().any(|kind| kind == name) => atom.phrase = Some(name.into()),
                name if UPOS.contains(&name) => atom.tests.push(Test::new(Field::Upos, [name], false)),
                name if self.is_word(name) => {
                    atom.tests.push(Test::new(Field::Word, [name], false));
                }
                name if self.knows_xpos(name) => atom.tests.push(Test::new(Field::Xpos, [name], false)),
                name => {
                    return self.mistake(
                        start,
                        format!("{name} is no tag and no known phrase; write a word with capitals as \"{name}\""),
                    );
                }
            }
        }
        // Tests belong to a name only if no space comes between.
        if self.text[self.at..].starts_with('[') && self.eat("[") {
            while !self.eat("]") {
                atom.tests.push(self.test()?);
            }
        }
        Ok(Expression::Atom(atom))
    }

    fn test(&mut self) -> Result<Test, Mistake> {
        let (_, start) = (self.rest(), self.at);
        let field = match self.name() {
            "" => return self.expected("a test such as lemma=give, or `]`"),
            "word" => Field::Word,
            "form" => Field::Form,
            "lemma" => Field::Lemma,
            "deprel" => Field::Deprel,
            "upos" => Field::Upos,
            "xpos" => Field::Xpos,
            name if self.knows_feature(name) => Field::Feature(name.into()),
            _ => {
                return self
                    .mistake(start, "expected word, form, lemma, upos, xpos, deprel, or a feature such as Number");
            }
        };
        let negated = self.eat("!");
        self.close("=")?;
        let mut values = vec![];
        while values.is_empty() || self.eat("|") {
            let (_, start) = (self.rest(), self.at);
            values.push(self.value()?);
            let value = values[values.len() - 1].as_str();
            let expected = match field {
                Field::Upos if !UPOS.contains(&value) => format!("one of {}", UPOS.join(", ")),
                Field::Xpos if !self.knows_xpos(value) && self.knows_xpos(&value.to_uppercase()) => {
                    value.to_uppercase()
                }
                Field::Deprel if !self.knows_relation(universal(value)) => "a relation such as obj".into(),
                Field::Feature(_) if value.starts_with(char::is_lowercase) => {
                    "a value with a capital, such as Plur".into()
                }
                _ => continue,
            };
            return self.mistake(start, format!("expected {expected}"));
        }
        Ok(Test::new(field, values.iter().map(String::as_str), negated))
    }

    /// A name, or any text in quotes, where a backslash keeps the next character.
    fn value(&mut self) -> Result<String, Mistake> {
        let (rest, mut value) = (self.rest(), String::new());
        let Some(quoted) = rest.strip_prefix('"') else {
            let name = rest.split(|c| !is_name(c) && c != ':').next().unwrap_or_default();
            return if name.is_empty() { self.expected("a value") } else { Ok(self.take(name.len()).into()) };
        };
        let mut characters = quoted.chars();
        loop {
            match characters.next().filter(|&c| c != '\n') {
                Some('"') => break,
                Some(c) => value.extend(if c == '\\' { characters.next() } else { Some(c) }),
                None => return self.mistake(self.at, "the quote is never closed"),
            }
        }
        self.take(rest.len() - characters.as_str().len());
        Ok(value)
    }
}

fn is_name(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, '_' | '$' | '\'' | '’') || unicode_normalization::char::is_combining_mark(c)
}

/// Adds `other` to `atom`, if both are one test of the same field.
fn merge(atom: &mut Expression, other: &Expression) -> bool {
    let (Expression::Atom(atom), Expression::Atom(other)) = (atom, other) else { return false };
    let plain = atom.phrase == other.phrase && atom.arcs.is_empty() && other.arcs.is_empty();
    match (&mut atom.tests[..], &other.tests[..]) {
        ([test], [other]) if plain => test.absorb(other),
        _ => false,
    }
}

impl Expression {
    pub fn each_atom(&self, visit: &mut impl FnMut(&Atom)) {
        match self {
            Expression::Atom(atom) => visit(atom),
            Expression::Sequence(parts) | Expression::Choice(parts) => {
                parts.iter().for_each(|part| part.each_atom(visit))
            }
            Expression::Repeat(inner, ..) => inner.each_atom(visit),
        }
    }
}
