//! What to train and how, as a TOML file.

use crate::{Error, model::network::Sizes};
use serde::{Deserialize, Serialize};
use std::{num::NonZeroU32, path::Path};

/// The settings of a training run. `recipes/en-fast.toml` explains each.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Recipe {
    pub(super) name: String,
    pub(super) language: String,
    pub(super) licence: String,
    /// Fixes every random choice.
    pub seed: u32,
    pub(super) network: Sizes,
    pub(super) vocabulary: Vocabulary,
    pub(super) chunks: Chunks,
    pub(super) training: Schedule,
    pub(super) loss: LossWeights,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Vocabulary {
    pub words: usize,
    pub affix_buckets: NonZeroU32,
    pub min_tag_count: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Chunks {
    pub relations: Vec<String>,
    pub confidence: f32,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Schedule {
    pub steps: u64,
    pub batch_words: usize,
    pub treebank_weight: NonZeroU32,
    pub learning_rate: f32,
    pub warmup_steps: u64,
    pub weight_decay: f32,
    pub word_dropout: f32,
    pub spaced_paragraphs: f32,
    pub rounded_share: f32,
    pub checkpoint_steps: NonZeroU32,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LossWeights {
    pub tags: f32,
    pub sentence_ends: f32,
    pub chunks: f32,
    pub entities: f32,
}

impl Chunks {
    /// A listed relation stands for its subtypes too.
    pub fn may_hold(&self, deprel: &str) -> bool {
        let universal = deprel.split(':').next().unwrap_or(deprel);
        self.relations.iter().any(|relation| relation == deprel || relation == universal)
    }
}

impl Schedule {
    /// Whether this step computes with the weights rounded to int8.
    pub fn rounds(&self, step: u64) -> bool {
        step as f32 >= self.steps as f32 * (1.0 - self.rounded_share)
    }

    /// Rises through the warm-up, then falls in a line to zero.
    pub fn rate(&self, step: u64) -> f32 {
        let warm = ((step + 1) as f32 / self.warmup_steps.max(1) as f32).min(1.0);
        self.learning_rate * warm * (1.0 - step as f32 / self.steps as f32)
    }
}

impl Recipe {
    /// The built-in recipe of that name, or else the file at that path.
    pub fn open(name_or_path: &Path) -> Result<Self, Error> {
        let text = match name_or_path.to_str() {
            Some("en-fast") => include_str!("../../recipes/en-fast.toml").into(),
            _ => crate::formats::read_to_string(name_or_path)?,
        };
        Recipe::parse(&text).map_err(|cause| Error::file(name_or_path, cause))
    }

    pub(super) fn to_toml(&self) -> String {
        toml::to_string(self).expect("a recipe is plain data")
    }

    pub(super) fn parse(text: &str) -> Result<Self, String> {
        let recipe: Recipe = toml::from_str(text).map_err(|error| error.to_string())?;
        recipe.network.check()?;
        let Schedule {
            steps,
            batch_words,
            learning_rate,
            word_dropout,
            spaced_paragraphs,
            rounded_share,
            weight_decay,
            ..
        } = recipe.training;
        if steps == 0 || batch_words == 0 {
            return Err("steps and batch_words must be above 0".into());
        }
        let shares =
            [learning_rate, weight_decay, word_dropout, spaced_paragraphs, rounded_share, recipe.chunks.confidence];
        if !shares.iter().all(|share| (0.0..=1.0).contains(share)) {
            return Err("learning_rate, weight_decay, word_dropout, spaced_paragraphs, rounded_share and confidence must lie from 0 to 1".into());
        }
        Ok(recipe)
    }
}
