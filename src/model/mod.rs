//! A trained model, and its file.

mod about;
pub(crate) mod counts;
mod labels;
pub(crate) mod network;
pub(crate) mod stages;
mod table;

pub use about::{About, DataFile};
pub use labels::Tag;
pub(crate) use labels::{CHUNK_TYPES, Labels, UNIVERSAL_FEATURES, UPOS};
pub(crate) use table::Table;

use crate::{
    Error,
    chunker::rules::RuleList,
    collator::lemmas::LemmaRules,
    counts::CountTable,
    document::scheme::Scheme,
    inside::eager::Eager,
    kernels::Linear,
    outside::standard::Products,
    splitter::{boundaries::Boundaries, multiword::MultiwordRules},
    store::{self, FileKind},
    tagger::Features,
};
use counts::CountWeights;
use network::{Network, Sizes};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use stages::Stages;
use std::{fmt, fs::File, io::Read, path::Path, sync::Arc};

pub(crate) const MODEL_FILE: FileKind = FileKind { name: "model", marker: b"chunkpass model\n", version: 1 };
static BUILT_IN: [(&str, &[u8]); 2] =
    [("en-fast", include_bytes!("../../models/en-fast.model")), ("en-accurate", chunkpass_en_accurate::MODEL)];

/// Everything needed to parse one language. It never changes, so threads can share it.
#[derive(Serialize, Deserialize)]
pub struct Model {
    pub(crate) about: About,
    pub(crate) labels: Arc<Labels>,
    pub(crate) boundaries: Boundaries,
    pub(crate) multiword: MultiwordRules,
    pub(crate) features: Features,
    /// A row of activations for each feature.
    #[serde(with = "serde_bytes")]
    pub(crate) embeddings: Vec<u8>,
    pub(crate) sizes: Sizes,
    pub(crate) network: Network<Linear>,
    /// A chunk with a word that is less sure than this is dissolved.
    pub(crate) chunk_confidence: f32,
    pub(crate) lemmas: LemmaRules,
    /// The power, in sixteenths, that calibrates the odds of a head.
    pub(crate) sharpness: u8,
    #[serde(default)]
    pub(crate) stages: Stages,
    /// The sequences of parts of speech that the `rules` and `bio` chunkers allow.
    #[serde(default)]
    pub(crate) chunk_rules: RuleList,
    pub(crate) eager: Option<Eager>,
    /// A chart leaves out the heads that are less likely than this share of a node's likeliest.
    #[serde(default)]
    pub(crate) pruning: f32,
    pub(crate) counts: Option<CountWeights>,
    #[serde(skip)]
    pub(crate) derived: Derived,
}

/// What is worked out when a model is loaded.
#[derive(Default)]
pub(crate) struct Derived {
    pub checksum: u64,
    /// For each tag, its part of speech and its embedding rows.
    pub parts_of_speech: Vec<u16>,
    pub tag_rows: Vec<[u32; 3]>,
    pub tag_numbers: FxHashMap<Tag, u16>,
    pub products: Products,
}

impl Model {
    /// The name of the default model.
    pub const DEFAULT: &str = "en-fast";

    /// The names of the models that need no file.
    pub fn built_in() -> impl Iterator<Item = &'static str> {
        BUILT_IN.iter().map(|(name, _)| *name)
    }

    /// The built-in model of that name, or else the model file at that path.
    pub fn open(name_or_path: impl AsRef<Path>) -> Result<Model, Error> {
        let mut model = Model::read(name_or_path.as_ref())?;
        model.counts.as_mut().map(|counts| counts.open_table(name_or_path.as_ref())).transpose()?;
        Ok(model)
    }

    fn read(path: &Path) -> Result<Model, Error> {
        let model = match BUILT_IN.iter().find(|(name, _)| path == Path::new(name)) {
            Some((_, bytes)) => Model::from_bytes(bytes),
            None => match read_if_model(path) {
                Ok(bytes) => Model::from_bytes(&bytes),
                Err(error) => {
                    Err(format!("{error}; the built-in models are: {}", BUILT_IN.map(|(name, _)| name).join(", ")))
                }
            },
        };
        model.map_err(|cause| Error::file(path, cause))
    }

    /// Writes the model's file.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        store::write_atomically(path.as_ref(), &MODEL_FILE.seal(self))
            .map_err(|error| Error::file(path.as_ref(), error))
    }

    /// What the model in a file says of itself, and its fingerprint, whether or not its count table is at hand.
    #[doc(hidden)]
    pub fn describe(name_or_path: impl AsRef<Path>) -> Result<(About, String), Error> {
        Model::read(name_or_path.as_ref()).map(|model| (model.about.clone(), model.fingerprint()))
    }

    /// The table that its count features come from, if it has any.
    pub fn count_table(&self) -> Option<&CountTable> {
        self.counts.as_ref()?.table.as_deref()
    }

    /// Whether it takes words, sentences and tags from its input, and so cannot parse running text.
    pub fn reads_tags(&self) -> bool {
        self.stages.reads_tags()
    }

    /// The types of named entity that it finds. It has none unless its training data did.
    pub fn entity_types(&self) -> Vec<String> {
        self.network.entities.as_ref().map_or(vec![], |_| Scheme::new(&self.labels.entities).kinds)
    }

    /// Its name, language, licence, data, scores and recipe.
    pub fn about(&self) -> &About {
        &self.about
    }

    /// The checksum of its file, in hexadecimal. Equal fingerprints give equal parses.
    pub fn fingerprint(&self) -> String {
        format!("{:016x}", self.derived.checksum)
    }

    pub(crate) fn from_bytes(bytes: &[u8]) -> Result<Model, String> {
        let mut model: Model = MODEL_FILE.unseal(bytes)?;
        model.check().map_err(|cause| format!("the model is damaged: {cause}"))?;
        model.derive(store::checksum(bytes));
        Ok(model)
    }

    pub(crate) fn derive(&mut self, checksum: u64) {
        let tags = &self.labels.tags;
        self.derived = Derived {
            checksum,
            parts_of_speech: self.labels.parts_of_speech(),
            tag_rows: tags.iter().map(|tag| self.features.of_tag(tag)).collect(),
            tag_numbers: tags.iter().cloned().zip(0..).collect(),
            products: Products::of(self),
        };
    }

    /// Whether the parts fit each other, so that parsing can index without fear.
    fn check(&self) -> Result<(), &'static str> {
        self.sizes.check()?;
        let classes = self.labels.classes();
        if self.network.map(Linear::shape)
            != self.sizes.shapes(self.stages, classes).map(|shape| (shape.inputs, shape.outputs))
        {
            return Err("its layers do not fit its sizes");
        }
        let fits = classes.tags.max(classes.entities).max(classes.deprels) < u16::MAX.into()
            && self.embeddings.len() == self.features.rows() * self.sizes.embedding
            && classes.tags.min(classes.deprels) > 0
            && (self.reads_tags() || !self.boundaries.weights.is_empty())
            && self.chunk_rules.rules.iter().all(|rule| rule.head < rule.symbols.len())
            && self.eager.as_ref().map_or(!self.stages.has_eager(), |eager| eager.fits(classes.deprels))
            && (0.0..=1.0).contains(&self.pruning)
            && self.counts.as_ref().is_none_or(CountWeights::fits)
            && self
                .lemmas
                .table
                .values()
                .chain((!self.reads_tags()).then_some(0))
                .all(|edit| edit < self.lemmas.edits.len());
        fits.then_some(()).ok_or("its tables do not fit each other")
    }
}

/// Reads no further than the marker of a foreign file, which may be a huge corpus.
fn read_if_model(path: &Path) -> std::io::Result<Vec<u8>> {
    let (mut file, mut bytes) = (File::open(path)?, vec![]);
    file.by_ref().take(MODEL_FILE.marker.len() as u64).read_to_end(&mut bytes)?;
    if bytes == MODEL_FILE.marker {
        file.read_to_end(&mut bytes)?;
    }
    Ok(bytes)
}

impl fmt::Debug for Model {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Model({}, {})", self.about.name, self.fingerprint())
    }
}

#[cfg(test)]
mod tests;
