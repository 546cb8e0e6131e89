//! The outside parser: attaches the chunk heads of a sentence to each other.

pub mod chart;
pub mod evidence;
mod graph;
pub mod parts;
pub mod standard;

use crate::{Kernel, Model, Options, arcs::Arcs, chunker::Chunks, tagger::Tagged};

/// An arc for every chunk head but each sentence's root.
pub fn parse(model: &Model, kernel: Kernel, tagged: &Tagged, chunks: &Chunks, options: &Options) -> Arcs {
    match (&model.network.outside, &model.network.standard) {
        (Some(attacher), _) => graph::parse(model, attacher, kernel, tagged, chunks, options),
        (_, Some(network)) => standard::parse(model, network, kernel, tagged, chunks, options),
        _ => unreachable!("a model is checked to have the layers of its stages"),
    }
}
