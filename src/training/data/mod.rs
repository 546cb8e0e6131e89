//! Reads a run's files, and holds out dev data if it has none.

pub mod batches;
pub mod corpus;
pub mod gold_chunks;

use super::Run;
use crate::{
    DataFile, Error, Model,
    counts::CountTable,
    eval::Treebank,
    formats::{conllu::blocks, read_to_string},
    text::hash,
};
use corpus::{Corpus, relation};
use std::{path::Path, sync::Arc};

/// A tenth of the treebank is held out, but not much more than this many sentences.
const HELD_OUT_SENTENCES: usize = 1000;

pub struct Data {
    pub corpus: Corpus,
    pub dev: Treebank,
    pub init: Option<Model>,
    pub counts: Option<Arc<CountTable>>,
    pub files: Vec<DataFile>,
    /// A hash of all that was read.
    pub identity: u64,
}

fn describe(role: &str, path: &Path, size: Option<(usize, usize)>) -> DataFile {
    DataFile { role: role.into(), name: path.file_name().unwrap_or_default().to_string_lossy().into(), size }
}

impl Data {
    pub fn read(run: &Run) -> Result<Self, Error> {
        let init = run.init.as_ref().map(Model::open).transpose()?;
        let counts = run.counts.as_ref().map(CountTable::open).transpose()?.map(Arc::new);
        let (mut corpus, mut files, mut identity) = (Corpus::new(init.as_ref().map(|model| &*model.labels)), vec![], 0);
        let fingerprints = [
            ("init", &run.init, init.as_ref().map(Model::fingerprint)),
            ("counts", &run.counts, counts.as_ref().map(|table| table.fingerprint())),
        ];
        for (role, path, fingerprint) in
            fingerprints.into_iter().filter_map(|(role, path, print)| Some((role, path.as_ref()?, print?)))
        {
            let file = describe(role, path, None);
            files.push(DataFile { name: format!("{} ({fingerprint})", file.name), ..file });
            identity = hash(&fingerprint, identity);
        }

        let mut held_out = String::new();
        for (path, silver) in
            run.train.iter().map(|path| (path, false)).chain(run.silver.iter().map(|path| (path, true)))
        {
            let mut text = read_to_string(path)?;
            identity = hash(&text, identity ^ u64::from(silver));
            if run.dev.is_none() && !silver {
                // Faults are found in the whole file, by its own lines.
                check(path, &text, &mut corpus.lacking[0])?;
                text = hold_out(&text, HELD_OUT_SENTENCES / run.train.len() + 1, &mut held_out);
            }
            files.push(describe(if silver { "silver" } else { "train" }, path, Some(corpus.add(path, &text, silver)?)));
        }
        let dev = match &run.dev {
            Some(path) => read_scored(path, &mut corpus.lacking[0])?,
            None => Treebank::read_with(Path::new("the held-out sentences"), held_out, relation)?,
        };
        identity = hash(dev.conllu(), identity);
        files.push(match &run.dev {
            _ if dev.size().1 == 0 => {
                return Err(Error::Training(
                    "there is no dev sentence; give --dev, or ten sentences or more to hold some out of".into(),
                ));
            }
            Some(path) => describe("dev", path, Some(dev.size())),
            None => describe("held out", Path::new("from train"), Some(dev.size())),
        });
        Ok(Data { corpus, dev, init, counts, files, identity })
    }
}

/// Lists a file's faults, and notes its first sentence that is `untagged`.
fn check(path: &Path, text: &str, untagged: &mut Option<Error>) -> Result<(), Error> {
    let mut corpus = Corpus::new(None);
    corpus.add(path, text, false)?;
    *untagged = untagged.take().or(corpus.lacking[0].take());
    Ok(())
}

/// A dev or test file, held to the rules of a train file.
pub fn read_scored(path: &Path, untagged: &mut Option<Error>) -> Result<Treebank, Error> {
    let text = read_to_string(path)?;
    check(path, &text, untagged)?;
    Treebank::read_with(path, text, relation)
}

/// Returns the rest. Runs of sentences are taken at even intervals, so that each genre and sentence ends are tested.
fn hold_out(text: &str, most: usize, held_out: &mut String) -> String {
    let (count, mut rest) = (blocks(text).count(), String::with_capacity(text.len()));
    let (run, period) = ((count / 100).clamp(1, 10), count.div_ceil(most).max(10));
    for (index, (_, block)) in blocks(text).enumerate() {
        let is_held = index / run % period == period - 1;
        let start = if is_held && index % run == 0 { "# newpar\n" } else { "" };
        if is_held { &mut *held_out } else { &mut rest }.extend([start, block, "\n\n"]);
    }
    rest
}
