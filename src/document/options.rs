//! What to compute.

use crate::{Chunker, Error, Pattern};
use std::sync::Arc;

/// What offsets count.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum OffsetUnit {
    /// Unicode code points, as Python indexes strings.
    #[default]
    CodePoints,
    /// UTF-8 bytes, as Rust and Go do.
    Bytes,
    /// UTF-16 units, as Java and JavaScript do.
    Utf16,
}

impl OffsetUnit {
    /// `code_points`, `bytes` or `utf16`.
    pub fn name(self) -> &'static str {
        ["code_points", "bytes", "utf16"][self as usize]
    }

    /// The length of UTF-8 text in this unit.
    pub(crate) fn count(self, text: &[u8]) -> usize {
        let code_points = || text.iter().filter(|&&byte| byte & 0xC0 != 0x80).count();
        match self {
            _ if self == OffsetUnit::Bytes || text.is_ascii() => text.len(),
            OffsetUnit::Utf16 => code_points() + text.iter().filter(|&&byte| byte >= 0xF0).count(),
            _ => code_points(),
        }
    }
}

bitflags::bitflags! {
    /// A set of annotations. Each includes those that it is made from.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Annotations: u16 {
        /// Sentences and words alone.
        const NONE = 0;
        /// Parts of speech and features.
        const TAGS = 1;
        /// Lemmas.
        const LEMMAS = 2 | Self::TAGS.bits();
        /// Heads and relations alone, which only input whose annotation is kept can give.
        const ARCS = 4;
        /// Heads and relations.
        const TREES = Self::ARCS.bits() | Self::LEMMAS.bits();
        /// The chunks that the parser worked with.
        const CHUNKS = 8 | Self::TREES.bits();
        /// Collapsed relations.
        const TRIPLES = 16 | Self::TREES.bits();
        /// Phrases, by [`Options::chunker`].
        const PHRASES = 32;
        /// Named entities.
        const ENTITIES = 64;
        /// Tags, which must include UPOS if they are kept from the input.
        #[doc(hidden)]
        const UPOS = 128 | Self::TAGS.bits();
        /// Likewise XPOS.
        #[doc(hidden)]
        const XPOS = 256 | Self::TAGS.bits();
        /// Likewise features.
        #[doc(hidden)]
        const FEATURES = 512 | Self::TAGS.bits();
    }
}

impl Annotations {
    /// Those that users ask for by name.
    pub const NAMED: [(&str, Annotations); 8] = [
        ("words", Annotations::NONE),
        ("tags", Annotations::TAGS),
        ("lemmas", Annotations::LEMMAS),
        ("trees", Annotations::TREES),
        ("phrases", Annotations::PHRASES),
        ("entities", Annotations::ENTITIES),
        ("triples", Annotations::TRIPLES),
        ("chunks", Annotations::CHUNKS),
    ];

    /// One of [`Self::NAMED`].
    pub fn named(name: &str) -> Option<Self> {
        Self::NAMED.into_iter().find_map(|(known, annotations)| (known == name).then_some(annotations))
    }

    /// Refuses to look for entities with a model that has no such `types`, since none found would say that there are none.
    #[doc(hidden)]
    pub fn check_entities(self, types: &[String]) -> Result<(), Error> {
        if self.contains(Annotations::ENTITIES) && types.is_empty() { Err(Error::NoEntities) } else { Ok(()) }
    }
}

/// An annotation that marks stretches of words.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layer {
    /// Phrases.
    Phrases,
    /// Named entities.
    Entities,
    /// The chunks that the parser worked with.
    Chunks,
}

impl Layer {
    /// Every layer.
    pub const ALL: [Layer; 3] = [Layer::Phrases, Layer::Entities, Layer::Chunks];

    /// What asks for it.
    pub(crate) fn annotation(self) -> Annotations {
        [Annotations::PHRASES, Annotations::ENTITIES, Annotations::CHUNKS][self as usize]
    }

    pub(crate) fn name(self) -> &'static str {
        ["phrases", "entities", "chunks"][self as usize]
    }
}

/// What to compute. Stages that are not needed do not run.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// Trees, by default.
    pub annotations: Annotations,
    /// How to find phrases.
    pub chunker: Arc<Chunker>,
    /// What to search for.
    pub pattern: Option<Arc<Pattern>>,
    /// Whether to take tags, lemmas and trees from CoNLL-U or IOB input, and not predict them.
    pub keep_annotation: bool,
    /// Whether to give each word the probability that its head is right.
    pub probabilities: bool,
    /// The unit of every offset.
    pub offsets: OffsetUnit,
}

impl Default for Options {
    fn default() -> Self {
        let (chunker, pattern, keep_annotation, probabilities, offsets) = Default::default();
        Options { annotations: Annotations::TREES, chunker, pattern, keep_annotation, probabilities, offsets }
    }
}

impl Options {
    /// What was asked for, with all that it needs.
    pub fn computed(&self) -> Annotations {
        let mut all = self.annotations | self.pattern.as_ref().map_or(Annotations::NONE, |pattern| pattern.needs);
        all |= if all.contains(Annotations::PHRASES) { self.chunker.needs() } else { Annotations::NONE };
        all | if self.probabilities { Annotations::TREES } else { Annotations::NONE }
    }

    /// The layers that were asked for.
    pub fn layers(&self) -> Vec<Layer> {
        Layer::ALL.into_iter().filter(|layer| self.annotations.contains(layer.annotation())).collect()
    }

    /// Whether the model predicts this annotation.
    pub(crate) fn predicts(&self, annotation: Annotations) -> bool {
        self.computed().contains(annotation) && (!self.keep_annotation || annotation == Annotations::ENTITIES)
    }

    pub(crate) fn runs_tagger(&self) -> bool {
        !self.keep_annotation || self.predicts(Annotations::ENTITIES)
    }
}
