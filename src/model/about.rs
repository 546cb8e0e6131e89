//! What a model says of itself.

use serde::{Deserialize, Serialize};
use std::fmt;

/// A model's name, language, licence, data, scores and recipe. It displays as `chunkpass info` prints it.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct About {
    /// Its name.
    pub name: String,
    /// The code of its language.
    pub language: String,
    /// The terms of its weights.
    pub licence: String,
    /// The recipe that trained it, as TOML, with every setting.
    pub recipe: String,
    /// What it was trained and scored on.
    #[serde(default)]
    pub data: Vec<DataFile>,
    /// Each metric's F1 on the dev data: from running text, unless the model cannot read that, and from gold words.
    #[serde(default)]
    pub scores: Vec<(String, Option<f64>, f64)>,
    /// A hash of the recipe and data.
    #[serde(default)]
    pub(crate) identity: u64,
}

/// A file that a training run read.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct DataFile {
    /// `train`, `silver`, `dev`, `held out`, `counts` or `init`.
    pub role: String,
    /// Its name, without folders. A model or table has its fingerprint too.
    pub name: String,
    /// Its sentences and words, if it is text.
    pub size: Option<(usize, usize)>,
}

impl fmt::Display for DataFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:10}{}", self.role, self.name.escape_debug())?;
        self.size.map_or(Ok(()), |(sentences, words)| write!(f, ": {words} words in {sentences} sentences"))?;
        write!(f, "{}", if self.role == "silver" { ", model-labelled" } else { "" })
    }
}

impl About {
    /// The scores as a table, or nothing if there are none.
    #[doc(hidden)]
    pub fn score_table(&self) -> String {
        let row = |(name, text, words): &(String, Option<f64>, f64)| {
            format!("{name:10}{:>9}{words:17.2}\n", text.map_or("-".into(), |score| format!("{score:.2}")))
        };
        let heading = self.scores.first().map(|_| "Dev F1    From text  From gold words\n".to_owned());
        heading.into_iter().chain(self.scores.iter().map(row)).collect()
    }
}

impl fmt::Display for About {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (key, value) in [("name", &self.name), ("language", &self.language), ("licence", &self.licence)] {
            writeln!(f, "{key:10}{}", value.replace(char::is_control, " "))?;
        }
        self.data.iter().try_for_each(|file| writeln!(f, "{file}"))?;
        write!(f, "\n{}\n# The recipe\n{}", self.score_table(), self.recipe)
    }
}
