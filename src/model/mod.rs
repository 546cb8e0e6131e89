//! A trained model, and its file.

mod labels;
pub(crate) mod network;
mod table;

pub use labels::Tag;
pub(crate) use labels::{Labels, UNIVERSAL_FEATURES, UPOS};
pub(crate) use table::Table;

use crate::{
    Error,
    collator::lemmas::LemmaRules,
    kernels::Linear,
    splitter::{
        boundaries::{Boundaries, WEIGHT_BITS},
        multiword::MultiwordRules,
    },
    store::{self, FileKind},
    tagger::Features,
};
use network::{Network, Sizes};
use serde::{Deserialize, Serialize};
use std::{fmt, fs::File, io::Read, path::Path, sync::Arc};

pub(crate) const MODEL_FILE: FileKind = FileKind { name: "model", marker: b"chunkpass model\n", version: 1 };
const BUILT_IN: [(&str, &[u8]); 1] = [("en-fast", include_bytes!("../../models/en-fast.model"))];

/// What a model says of itself.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct About {
    /// Its name.
    pub name: String,
    /// The code of its language.
    pub language: String,
    /// The terms of its weights.
    pub licence: String,
    /// The recipe that trained it, as TOML.
    pub recipe: String,
}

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
    #[serde(skip)]
    pub(crate) checksum: u64,
}

impl Model {
    /// The name of the default model.
    pub const DEFAULT: &str = BUILT_IN[0].0;

    /// The built-in model of that name, or else the model file at that path.
    pub fn open(name_or_path: impl AsRef<Path>) -> Result<Model, Error> {
        let path = name_or_path.as_ref();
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

    /// Its name, language, licence and recipe.
    pub fn about(&self) -> &About {
        &self.about
    }

    /// The checksum of its file, in hexadecimal. Equal fingerprints give equal parses.
    pub fn fingerprint(&self) -> String {
        format!("{:016x}", self.checksum)
    }

    pub(crate) fn from_bytes(bytes: &[u8]) -> Result<Model, String> {
        let model: Model = MODEL_FILE.unseal(bytes)?;
        model.check().map_err(|cause| format!("the model is damaged: {cause}"))?;
        Ok(Model { checksum: store::checksum(bytes), ..model })
    }

    /// Whether the parts fit each other, so that parsing can index without fear.
    fn check(&self) -> Result<(), &'static str> {
        self.sizes.check()?;
        let classes = self.labels.classes();
        let expected = self.sizes.shapes(classes).list(|shape| (shape.inputs, shape.outputs));
        if self.network.tagger.len() != self.sizes.tagger_layers || self.network.list(Linear::shape) != expected {
            return Err("its layers do not fit its sizes");
        }
        let fits = classes.tags.max(classes.entities).max(classes.deprels) < u16::MAX.into()
            && self.embeddings.len() == self.features.rows() * self.sizes.embedding
            && self.boundaries.weights.len() == 1 << WEIGHT_BITS
            && self.lemmas.table.values().chain([0]).all(|edit| edit < self.lemmas.edits.len());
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
