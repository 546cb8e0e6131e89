//! The weights of a model's count features, and the table that they belong to.

use crate::{Error, counts::CountTable};
use serde::{Deserialize, Serialize};
use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

/// Features are hashed into this many weights.
pub const WEIGHTS: usize = 1 << 17;

/// The kinds of count that a model uses.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct CountKinds {
    pub surface: bool,
    pub syntactic: bool,
}

/// What a model has learned of one table.
#[derive(Clone, Serialize, Deserialize)]
pub struct CountWeights {
    pub kinds: CountKinds,
    /// The table, as training was given it.
    pub path: PathBuf,
    pub fingerprint: String,
    pub weights: Vec<f32>,
    #[serde(skip)]
    pub table: Option<Arc<CountTable>>,
}

impl CountWeights {
    pub fn fits(&self) -> bool {
        self.weights.len() == WEIGHTS && self.weights.iter().all(|weight| weight.abs() < 1e9)
    }

    /// Looks beside the model's file, and then where training found it.
    pub fn open_table(&mut self, model: &Path) -> Result<(), Error> {
        let name = self.path.file_name().unwrap_or_default();
        let needs = format!("this model needs the count table {} ({})", name.display(), self.fingerprint);
        let mut fault = Error::file(model, format!("{needs}; put it beside the model"));
        for path in [self.path.clone(), model.with_file_name(name)].into_iter().rev().filter(|path| path.exists()) {
            match CountTable::open(&path) {
                Ok(table) if table.fingerprint() == self.fingerprint => {
                    self.table = Some(table.into());
                    return Ok(());
                }
                Ok(table) => {
                    fault = Error::file(
                        model,
                        format!("{needs}, and {} is another ({})", path.display(), table.fingerprint()),
                    )
                }
                Err(error) => fault = error,
            }
        }
        Err(fault)
    }
}
