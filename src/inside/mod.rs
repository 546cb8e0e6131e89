//! The inside parser: attaches the words within each chunk.

pub mod eager;
mod graph;

use crate::{Kernel, Model, Options, arcs::Arcs, chunker::Chunks, model::stages::InsideKind, tagger::Tagged};

/// An arc for every word that is not a chunk's head.
pub fn parse(model: &Model, kernel: Kernel, tagged: &Tagged, chunks: &Chunks, options: &Options) -> Arcs {
    let (vectors, attacher, eager) = (&tagged.vectors, model.network.inside.as_ref(), model.eager.as_ref());
    let arcs = match model.stages.inside {
        InsideKind::Graph => attacher.map(|attacher| graph::parse(attacher, kernel, vectors, chunks, options)),
        InsideKind::ArcEager => eager.map(|eager| eager.parse(model, kernel, tagged, chunks, options)),
    };
    // A model without a chunker has no inside parser.
    arcs.unwrap_or_default()
}
