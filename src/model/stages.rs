//! The method of each stage, as a recipe chooses it. `docs/training.md` describes them.

use crate::outside::chart::Order;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Stages {
    pub tagger: TaggerKind,
    pub chunker: ChunkerKind,
    pub inside: InsideKind,
    pub outside: OutsideKind,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum TaggerKind {
    #[default]
    Recurrent,
    /// Words, sentences, tags and lemmas come with the input.
    Given,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ChunkerKind {
    #[default]
    Roles,
    Rules,
    Bio,
    /// Each word is a chunk, so the outside parser takes whole sentences.
    None,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum InsideKind {
    #[default]
    Graph,
    ArcEager,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum OutsideKind {
    #[default]
    SpanningTree,
    ArcStandard,
    Eisner,
    Sibling,
    Grandchild,
    GrandSibling,
    TriSibling,
}

impl Stages {
    pub fn reads_tags(self) -> bool {
        self.tagger == TaggerKind::Given
    }

    pub fn has_rules(self) -> bool {
        matches!(self.chunker, ChunkerKind::Rules | ChunkerKind::Bio)
    }

    pub fn has_eager(self) -> bool {
        self.inside == InsideKind::ArcEager && self.chunker != ChunkerKind::None
    }
}

impl OutsideKind {
    /// Whether it scores every arc, with the layers that all such parsers share.
    pub fn is_graph(self) -> bool {
        self == OutsideKind::SpanningTree || self.order().is_some()
    }

    /// For the parsers that use a chart.
    pub fn order(self) -> Option<Order> {
        match self {
            OutsideKind::SpanningTree | OutsideKind::ArcStandard => None,
            OutsideKind::Eisner => Some(Order::First),
            OutsideKind::Sibling => Some(Order::Sibling),
            OutsideKind::Grandchild => Some(Order::Grandchild),
            OutsideKind::GrandSibling => Some(Order::GrandSibling),
            OutsideKind::TriSibling => Some(Order::TriSibling),
        }
    }
}
