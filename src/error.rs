//! The library's error.

use crate::Problem;
use std::{fmt::Display, path::Path};

/// Why a model, recipe, annotated file or server could not be used.
///
/// A bad record in a corpus is no such error: it is a [`Problem`] in the results.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file, or a line of it, is unreadable or wrong.
    #[error("{place}: {cause}")]
    File {
        /// The path, and the line if there is one.
        place: String,
        /// What is wrong.
        cause: String,
    },
    /// The data cannot be trained on, or training broke down.
    #[error("cannot train: {0}")]
    Training(String),
    /// Entities were asked of a model that has none.
    #[error("this model finds no entities, since it was not trained on any")]
    NoEntities,
    /// A server could not be reached, refused the call or gave a wrong answer.
    #[error("{0}")]
    Server(String),
    /// Our own code panicked.
    #[error("internal error in chunkpass; please report it")]
    Internal,
}

impl Error {
    pub(crate) fn file(path: &Path, cause: impl Display) -> Self {
        Error::File { place: path.display().to_string(), cause: cause.to_string() }
    }

    pub(crate) fn at(path: &Path, problem: Problem) -> Self {
        Error::File { place: format!("{}:{}", path.display(), problem.line), cause: problem.cause }
    }
}
