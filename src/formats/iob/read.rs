//! Reads IOB columns. They are divided by tabs, or in a line without any by spaces.

use crate::{
    Annotations, Error, Problem,
    document::{
        Spans, number_of,
        scheme::{Scheme, split},
    },
    formats::conllu::{blocks, comment_value},
    model::UPOS,
    text::{CR_ALONE, is_invisible},
};
use std::{ops::Range, path::Path};

/// CoNLL-2003's line between documents.
pub const DOCUMENT_START: &str = "-DOCSTART-";

/// Whether a block is that line alone. A whole file whose lines end in CR is not.
pub fn is_document_start(block: &str) -> bool {
    block.starts_with(DOCUMENT_START) && !block.trim_end().contains(['\n', '\r'])
}

/// One sentence.
pub struct Table<'a> {
    /// Each with its line.
    pub rows: Vec<(u64, Vec<&'a str>)>,
    /// The column of forms: the first, or the second after a column of numbers.
    pub forms: usize,
    /// From a `# text` comment.
    pub text: Option<&'a str>,
}

impl<'a> Table<'a> {
    pub fn read(block: &'a str, first_line: u64) -> Result<Self, Problem> {
        let mut table = Table { rows: vec![], forms: 0, text: None };
        for (line, content) in (first_line..).zip(block.lines().map(|line| line.trim_matches(is_invisible))) {
            if content.contains('\r') {
                return Err(Problem { line, cause: CR_ALONE.into() });
            }
            // `#` is also a word.
            if table.rows.is_empty()
                && content.starts_with("# ")
                && (content.contains(" = ") || content.starts_with("# new"))
            {
                table.text = table.text.or(comment_value(content, "text"));
            } else if !content.starts_with(DOCUMENT_START) && !content.is_empty() {
                let columns: Vec<_> = if content.contains('\t') {
                    content.split('\t').map(str::trim).collect()
                } else {
                    content.split_whitespace().collect()
                };
                if let Some((_, first)) = table.rows.first().filter(|(_, first)| first.len() != columns.len()) {
                    return Err(Problem {
                        line,
                        cause: format!("found {} columns where the line before has {}", columns.len(), first.len()),
                    });
                }
                table.rows.push((line, columns));
            }
        }
        let numbered =
            (1..).zip(&table.rows).all(|(id, (_, columns))| columns.len() > 2 && columns[0].parse() == Ok(id));
        // The words "1" and "2" are told from line numbers by the one tag, such as CD, that they have.
        let is_tag = |value: &str| value == "_" || value.bytes().all(|byte| byte.is_ascii_uppercase());
        let one_tag = table.column(1).all(|value| is_tag(value) && Some(value) == table.column(1).next());
        table.forms = usize::from(numbered && (block.starts_with("# ") || !one_tag));
        match table
            .rows
            .iter()
            .find(|(_, columns)| columns[table.forms].chars().all(|c| c.is_whitespace() || c.is_control()))
        {
            Some(&(line, _)) => Err(Problem { line, cause: "the form is empty".into() }),
            None => Ok(table),
        }
    }

    pub fn column(&self, index: usize) -> impl Iterator<Item = &'a str> {
        self.rows.iter().map(move |(_, columns)| columns.get(index).copied().unwrap_or("_"))
    }

    /// The first of the `wanted` annotations that it cannot give.
    pub fn lacks(&self, wanted: Annotations) -> Option<&'static str> {
        let universal = self.tags().is_some_and(|mut tags| tags.all(|tag| UPOS.contains(&tag)));
        let lacking = [
            (Annotations::TREES, true, "tree"),
            (Annotations::LEMMAS, true, "lemmas"),
            (Annotations::FEATURES, true, "features"),
            (Annotations::TAGS, self.tags().is_none(), "tags"),
            (Annotations::UPOS, !universal, "UPOS tags"),
        ];
        lacking.into_iter().find_map(|(annotation, lacks, what)| (lacks && wanted.contains(annotation)).then_some(what))
    }

    /// The column after the forms, unless it holds labels or nothing.
    pub fn tags(&self) -> Option<impl Iterator<Item = &'a str>> {
        self.column(self.forms + 1)
            .any(|value| split(value).is_none() && !matches!(value, "_" | ""))
            .then(|| self.column(self.forms + 1))
    }
}

/// A whole file, for training and scoring.
pub struct File<'a> {
    pub path: &'a Path,
    pub tables: Vec<Table<'a>>,
}

impl<'a> File<'a> {
    pub fn read(path: &'a Path, text: &'a str) -> Result<Self, Error> {
        let tables =
            blocks(text).map(|(line, block)| Table::read(block, line).map_err(|problem| Error::at(path, problem)));
        let tables: Vec<_> = tables
            .filter(|table| !table.as_ref().is_ok_and(|table| table.rows.is_empty()))
            .collect::<Result<_, _>>()?;
        if tables.is_empty() { Err(Error::file(path, "it has no words")) } else { Ok(File { path, tables }) }
    }

    /// The columns that hold labels, judged by most of the first sentences' words.
    pub fn label_columns(&self) -> Vec<usize> {
        let rows = || self.tables.iter().take(100).flat_map(|table| &table.rows);
        let mostly_labels = |&column: &usize| {
            2 * rows().filter(|(_, row)| row.get(column).is_some_and(|value| split(value).is_some())).count()
                > rows().count()
        };
        (1..self.tables[0].rows[0].1.len()).filter(mostly_labels).collect()
    }

    /// The labels in a column, counted from 0; by default the last that has any.
    pub fn labels(&self, column: Option<usize>) -> Result<Vec<&'a str>, Error> {
        let column = column
            .or(self.label_columns().pop())
            .ok_or_else(|| Error::file(self.path, "no column holds labels such as B-NP, I-NP and O"))?;
        let label = |(line, row): &(u64, Vec<&'a str>)| match row.get(column).copied() {
            Some(label) if split(label).is_some() => Ok(label),
            other => Err(Error::at(
                self.path,
                Problem {
                    line: *line,
                    cause: format!(
                        "expected a label such as B-NP in column {}, found {:?}",
                        column + 1,
                        other.unwrap_or("")
                    ),
                },
            )),
        };
        self.tables.iter().flat_map(|table| &table.rows).map(label).collect()
    }

    pub fn forms(&self) -> impl Iterator<Item = &'a str> {
        self.tables.iter().flat_map(|table| table.column(table.forms))
    }

    pub fn sentences(&self) -> Vec<Range<u32>> {
        self.tables
            .iter()
            .scan(0, |end, table| Some(std::mem::replace(end, *end + table.rows.len() as u32)..*end))
            .collect()
    }

    pub fn spans(&self, labels: &[&str]) -> Spans {
        let (mut names, mut list) = (vec![], vec![]);
        let numbers: Vec<u16> = labels.iter().map(|label| number_of(&mut names, label)).collect();
        let scheme = Scheme::new(&names);
        self.sentences().into_iter().for_each(|words| {
            scheme.decode(words.start, &numbers[words.start as usize..words.end as usize], &mut list)
        });
        Spans { list, kinds: scheme.kinds }
    }
}
