//! The outside parser: attaches the chunk heads of a sentence to each other.

pub mod chart;
pub mod evidence;
mod graph;
pub mod parts;
pub mod standard;

use crate::{Kernel, Model, Options, arcs::Arcs, chunker::Chunks, model::stages::OutsideKind, tagger::Tagged};

/// An arc for every chunk head but each sentence's root.
pub fn parse(model: &Model, kernel: Kernel, tagged: &Tagged, chunks: &Chunks, options: &Options) -> Arcs {
    use OutsideKind::*;
    let (attacher, network) = (model.network.outside.as_ref(), model.network.standard.as_ref());
    let arcs = match model.stages.outside {
        SpanningTree | Eisner | Sibling | Grandchild | GrandSibling | TriSibling => {
            attacher.map(|attacher| graph::parse(model, attacher, kernel, tagged, chunks, options))
        }
        ArcStandard => network.map(|network| standard::parse(model, network, kernel, tagged, chunks, options)),
    };
    arcs.expect("a model is checked to have the layers of its stages")
}
