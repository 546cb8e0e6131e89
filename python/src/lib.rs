//! The native part of the Python package: thin wrappers over the library's engine and views.

mod engine;
mod stream;
mod tables;
mod views;

use pyo3::{exceptions::PyException, prelude::*};

pyo3::create_exception!(chunkpass, Error, PyException, "A model, chunker or server could not be used.");
pyo3::create_exception!(chunkpass, ServerError, Error, "A server could not be reached, or refused the call.");

fn raise(error: chunkpass::Error) -> PyErr {
    match error {
        chunkpass::Error::Server(_) => ServerError::new_err(error.to_string()),
        _ => Error::new_err(error.to_string()),
    }
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{
        Error, ServerError,
        engine::Engine,
        stream::DocumentStream,
        tables::{parse_arrow, schema, write_parquet},
        views::{Document, Phrase, Sentence, Triple, Word},
    };
    use pyo3::{prelude::*, types::PyTuple};

    #[pymodule_init]
    fn init(module: &Bound<PyModule>) -> PyResult<()> {
        // The names that are no paths.
        let names: Vec<_> = chunkpass::Model::built_in().chain(chunkpass::Chunker::BUILT_IN).collect();
        module.add("BUILT_IN", PyTuple::new(module.py(), names)?)
    }
}
