//! Learns chunkers from IOB files and treebanks.

mod data;
mod recurrent;
mod rules;
mod window;

pub use data::{Chunked, Reading};

use super::tables::votes::Votes;
use crate::{
    Error, Kernel, Model,
    document::scheme::{iobes_labels, to_iobes},
    eval::PhraseScores,
    shallow::sequence::{self, CHUNKER_FILE, SequenceChunker},
    store::write_atomically,
};
use std::path::Path;

/// A kind of chunker.
#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Method {
    /// Tag sequences with longest match, pruned on held-out text; a file that you can edit
    Rules,
    /// The commonest label of each tag
    Baseline,
    /// A linear classifier over two words and tags each side
    Window,
    /// A recurrent network
    Recurrent,
}

/// How to train.
#[derive(Clone, Copy, Debug)]
pub struct Settings<'a> {
    /// What to train.
    pub method: Method,
    /// For `Window` and `Recurrent`, the passes over the data.
    pub epochs: Option<u32>,
    /// For `Recurrent`, a model whose embeddings and tagger it starts from.
    pub init: Option<&'a Model>,
    /// Fixes every random choice.
    pub seed: u64,
}

/// Writes the chunker's file. `report` gets lines of progress: the pruning curve, or the scores on `dev`.
pub fn train(
    data: &Chunked,
    dev: Option<&Chunked>,
    settings: Settings,
    output: &Path,
    report: impl FnMut(String),
) -> Result<(), Error> {
    write_atomically(output, &learn(data, dev, settings, report)?).map_err(|error| Error::file(output, error))
}

fn learn(
    data: &Chunked,
    dev: Option<&Chunked>,
    settings: Settings,
    mut report: impl FnMut(String),
) -> Result<Vec<u8>, Error> {
    if data.phrases.list.is_empty() || data.phrases.kinds.len() > 1000 {
        return Err(Error::Training("the data must have from 1 to 1,000 types of phrase".into()));
    } else if settings.method == Method::Rules {
        return Ok(rules::learn(data, &mut report)?.to_text().into_bytes());
    }
    let (labels, gold) = (iobes_labels(&data.phrases.kinds), to_iobes(&data.phrases.list, data.forms.len()));
    let chunker = |method| SequenceChunker { labels: labels.clone(), tags: data.tag_set, method };
    let mut after_epoch = |epoch: u32, method: &dyn Fn() -> Result<sequence::Classifier, Error>| {
        let score = |dev: &Chunked| {
            let found = chunker(method()?).label(&dev.tokens(), Kernel::default());
            Ok(format!(": dev F {:.2}", PhraseScores::of_spans(&dev.phrases, &found, dev.forms.len()).f1()))
        };
        report(format!("epoch {epoch}{}", dev.map_or(Ok(String::new()), score)?));
        Ok(())
    };
    let trained = match settings.method {
        Method::Window => chunker(window::train(data, &labels, &gold, settings, &mut after_epoch)?),
        Method::Recurrent => chunker(recurrent::train(data, labels.len(), &gold, settings, &mut after_epoch)?),
        Method::Baseline => baseline(data),
        Method::Rules => unreachable!("rules label no words, and were learned above"),
    };
    Ok(CHUNKER_FILE.seal(&trained))
}

/// Takes an epoch's number, and a way to get the chunker as it stands.
type AfterEpoch<'a> = dyn FnMut(u32, &dyn Fn() -> Result<sequence::Classifier, Error>) -> Result<(), Error> + 'a;

/// It keeps the file's own labels, since IOB1 and IOB2 give different baselines.
fn baseline(data: &Chunked) -> SequenceChunker {
    let (mut votes, mut labels) = (Votes::new(), vec!["O".to_owned()]);
    let keys = if data.tag_set.is_some() { &data.tags } else { &data.forms };
    keys.iter().zip(&data.labels).for_each(|(key, label)| votes.cast(key, label, 1));
    let table = votes
        .winners()
        .into_iter()
        .map(|(key, label, _)| (key.clone(), crate::document::number_of(&mut labels, label)))
        .collect();
    SequenceChunker { labels, tags: data.tag_set, method: sequence::Classifier::Baseline(table) }
}
