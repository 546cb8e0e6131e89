//! A recipe: the settings that a user gives, as TOML. The others come from the defaults and the data.

pub mod schedule;
pub mod settings;
pub mod sizing;

use crate::{Error, model::stages::Stages};
use settings::Settings;
use std::path::{Path, PathBuf};
use toml::{Table, Value};

const BUILT_IN: [(&str, &str); 4] = [
    ("default", ""),
    ("en-fast", include_str!("../../../recipes/en-fast.toml")),
    ("en-accurate", include_str!("../../../recipes/en-accurate.toml")),
    ("chunk-and-pass", include_str!("../../../recipes/chunk-and-pass.toml")),
];
const DEFAULTS: &str = include_str!("../../../recipes/default.toml");

/// What to train and how. `recipes/default.toml` explains each setting.
#[derive(Clone, Debug, Default)]
pub struct Recipe {
    path: PathBuf,
    table: Table,
}

impl Recipe {
    /// The built-in recipe of that name, or else the file at that path.
    pub fn open(name_or_path: &Path) -> Result<Self, Error> {
        let text = match BUILT_IN.iter().find(|(name, _)| name_or_path == Path::new(name)) {
            Some(&(_, text)) => text.into(),
            None if !name_or_path.exists() => {
                let names = BUILT_IN.map(|(name, _)| name).join(", ");
                return Err(Error::file(name_or_path, format!("no such file; the built-in recipes are: {names}")));
            }
            None => crate::formats::read_to_string(name_or_path)?,
        };
        Ok(Recipe { path: name_or_path.into(), table: parse(&text).map_err(|cause| Error::file(name_or_path, cause))? })
    }

    /// Replaces one setting, such as `training.dropout`. A value that does not fit it as TOML is taken as a string.
    pub fn set(&mut self, key: &str, value: &str) -> Result<(), Error> {
        let table = parse(&format!("{key} = {value}")).or_else(|fault| {
            parse(&format!("{key} = {}", Value::from(value)))
                .map_err(|as_text| if value.starts_with(char::is_alphabetic) { as_text } else { fault })
        });
        if key.contains('.') {
            self.path = "the recipe as it was set".into();
        }
        let cause = |cause: String| cause.lines().last().unwrap_or_default().to_owned();
        overlay(
            &mut self.table,
            &table.map_err(|fault| Error::File { place: format!("{key}={value}"), cause: cause(fault) })?,
        );
        Ok(())
    }

    /// Whether it gives a setting.
    #[doc(hidden)]
    pub fn has(&self, key: &str) -> bool {
        match key.split_once('.') {
            Some((table, key)) => self.table.get(table).is_some_and(|table| table.get(key).is_some()),
            None => self.table.contains_key(key),
        }
    }

    /// Also checks all that does not depend on the data.
    pub(crate) fn stages(&self) -> Result<Stages, Error> {
        Ok(self.over(&defaults())?.stages)
    }

    /// Its settings, with `others` for those that it leaves out.
    pub(super) fn over(&self, others: &Settings) -> Result<Settings, Error> {
        let mut table = Table::try_from(others).expect("settings are plain data");
        overlay(&mut table, &self.table);
        let settings = table
            .try_into()
            .map_err(|error| error.to_string())
            .and_then(|settings: Settings| settings.check().map(|()| settings));
        settings.map_err(|cause| Error::file(&self.path, cause))
    }

    /// The settings in a model's file.
    pub(super) fn of_model(text: &str) -> Result<Settings, Error> {
        Recipe { path: "the model's recipe".into(), table: parse(text).map_err(Error::Training)? }.over(&defaults())
    }
}

pub(super) fn defaults() -> Settings {
    toml::from_str(DEFAULTS).expect("the default recipe is valid")
}

/// Reading it as settings first gives a wrong key or type its line.
fn parse(text: &str) -> Result<Table, String> {
    toml::from_str::<Settings>(text)
        .and_then(|_| toml::from_str(text))
        .map_err(|error| error.to_string().trim_end().into())
}

fn overlay(below: &mut Table, above: &Table) {
    for (key, value) in above {
        match (below.get_mut(key), value) {
            (Some(Value::Table(below)), Value::Table(above)) => overlay(below, above),
            _ => _ = below.insert(key.clone(), value.clone()),
        }
    }
}
