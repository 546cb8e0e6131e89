//! Every setting of a training run. `recipes/default.toml` explains each.

use crate::{
    model::{counts::CountKinds, network::Sizes, stages::Stages},
    text::universal,
};
use serde::{Deserialize, Serialize};
use std::num::NonZeroU32;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    pub name: String,
    pub language: String,
    pub licence: String,
    pub seed: u32,
    pub stages: Stages,
    pub network: Sizes,
    pub vocabulary: Vocabulary,
    pub chunks: Chunks,
    pub chart: Chart,
    pub counts: CountKinds,
    pub training: Schedule,
    pub loss: LossWeights,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Vocabulary {
    pub words: usize,
    pub affix_buckets: u32,
    pub last_letter: bool,
    pub min_tag_count: u64,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Chunks {
    pub relations: Vec<String>,
    pub threshold: f32,
    pub confidence: f32,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Chart {
    pub pruning: f32,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Schedule {
    pub steps: u64,
    pub patience: u32,
    pub batch_words: usize,
    pub paragraph_words: usize,
    pub treebank_weight: u32,
    pub embedding_spread: f32,
    pub learning_rate: f32,
    pub body_rate: f32,
    pub warmup_steps: u64,
    pub weight_decay: f32,
    pub dropout: f32,
    pub word_dropout: f32,
    pub affix_dropout: f32,
    pub sentence_cuts: f32,
    pub spaced_paragraphs: f32,
    pub rounded_share: f32,
    pub checkpoint_steps: u64,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct LossWeights {
    pub tags: f32,
    pub sentence_ends: f32,
    pub chunks: f32,
    pub entities: f32,
}

impl Vocabulary {
    pub fn buckets(&self) -> NonZeroU32 {
        NonZeroU32::new(self.affix_buckets).unwrap_or(NonZeroU32::MIN)
    }
}

impl Chunks {
    /// A listed relation stands for its subtypes too.
    pub fn may_hold(&self, deprel: &str) -> bool {
        self.relations.iter().any(|relation| relation == deprel || relation == universal(deprel))
    }
}

impl Settings {
    pub fn to_toml(&self) -> String {
        toml::to_string(self).expect("settings are plain data")
    }

    pub fn uses_counts(&self) -> bool {
        self.counts != CountKinds::default()
    }

    pub fn check(&self) -> Result<(), String> {
        let Settings { training, chunks, loss, vocabulary, .. } = self;
        self.network.check()?;
        let sizes = [
            ("steps", training.steps, u64::from(u32::MAX)),
            ("checkpoint_steps", training.checkpoint_steps, u64::from(u32::MAX)),
            ("batch_words", training.batch_words as u64, 1 << 20),
            ("paragraph_words", training.paragraph_words as u64, 1 << 16),
            ("treebank_weight", training.treebank_weight.into(), 1000),
            ("affix_buckets", vocabulary.affix_buckets.into(), 1 << 22),
        ];
        if let Some((name, _, most)) = sizes.iter().find(|(_, value, most)| !(1..=*most).contains(value)) {
            return Err(format!("{name} must lie from 1 to {most}"));
        }
        let shares = [
            ("learning_rate", training.learning_rate, 1.0),
            ("body_rate", training.body_rate, 1.0),
            ("weight_decay", training.weight_decay, 1.0),
            ("dropout", training.dropout, 0.9),
            ("word_dropout", training.word_dropout, 1.0),
            ("affix_dropout", training.affix_dropout, 1.0),
            ("embedding_spread", training.embedding_spread, 1.0),
            ("sentence_cuts", training.sentence_cuts, 1.0),
            ("spaced_paragraphs", training.spaced_paragraphs, 1.0),
            ("rounded_share", training.rounded_share, 1.0),
            ("confidence", chunks.confidence, 1.0),
            ("threshold", chunks.threshold, 100.0),
            ("pruning", self.chart.pruning, 0.5),
        ];
        let weights = [loss.tags, loss.sentence_ends, loss.chunks, loss.entities]
            .map(|weight| ("a loss's weight", weight, 100.0));
        if let Some((name, _, most)) =
            shares.iter().chain(&weights).find(|(_, value, most)| !(0.0..=*most).contains(value))
        {
            return Err(format!("{name} must lie from 0 to {most}"));
        }
        if self.uses_counts() && self.stages.outside.order().is_none() {
            return Err("count features need an outside parser with a chart: eisner, sibling, grandchild, grand-sibling or tri-sibling".into());
        }
        Ok(())
    }
}
