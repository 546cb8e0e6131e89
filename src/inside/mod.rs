//! The inside parser: attaches the words within each chunk.

pub mod eager;
mod graph;

use crate::{Kernel, Model, Options, arcs::Arcs, chunker::Chunks, tagger::Tagged};

/// An arc for every word that is not a chunk's head.
pub fn parse(model: &Model, kernel: Kernel, tagged: &Tagged, chunks: &Chunks, options: &Options) -> Arcs {
    match (&model.network.inside, &model.eager) {
        (Some(attacher), _) => graph::parse(attacher, kernel, &tagged.vectors, chunks, options),
        (_, Some(eager)) => eager.parse(model, kernel, tagged, chunks, options),
        // A model without a chunker has neither.
        _ => Arcs::default(),
    }
}
