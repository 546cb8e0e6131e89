//! Counts in bounded memory: keys are sorted into runs on disk, which are merged into the table.

use super::{
    CountTable, Keys, Summary,
    keys::COMMONEST,
    pages::{self, Entry, PageWriter},
    table::TableWriter,
};
use crate::{Error, store};
use rayon::prelude::*;
use std::{
    hint::select_unpredictable,
    io::{self, BufRead, BufReader, BufWriter, Seek},
    path::{Path, PathBuf},
};

/// Keys are dealt into so many buckets by their first bits, so that each is sorted within a core's cache.
const BUCKET_BITS: u32 = 8;
/// So many runs of one size are merged into one, which bounds the open files.
const FAN_IN: usize = 64;

/// Builds a count table. The result depends on neither the order of its inputs nor its memory.
pub struct Counter {
    path: PathBuf,
    memory: usize,
    /// Keys that count once each, and those that come with a count.
    singles: Vec<Vec<u64>>,
    entries: Vec<Vec<Entry>>,
    held_bytes: usize,
    /// With how many merges each has been through.
    runs: Vec<(Run, u32)>,
    summary: Summary,
}

/// Sorted entries, of which the next few are decoded.
struct Run {
    pages: Box<dyn BufRead>,
    ready: Vec<Entry>,
}

impl Run {
    /// Moves the entries up to the key `last` to `out`.
    fn take(&mut self, last: u64, out: &mut Vec<Entry>) -> io::Result<()> {
        while self.ready.last().is_none_or(|entry| entry.0 <= last)
            && pages::read_page(&mut self.pages, &mut self.ready)?
        {}
        let due = self.ready.drain(..self.ready.partition_point(|entry| entry.0 <= last));
        out.extend(due);
        Ok(())
    }

    /// The key up to which a few pages more reach.
    fn look_ahead(&mut self) -> io::Result<u64> {
        while self.ready.len() < 1024 {
            if !pages::read_page(&mut self.pages, &mut self.ready)? {
                return Ok(u64::MAX);
            }
        }
        Ok(self.ready[self.ready.len() - 1].0)
    }
}

/// A bucket starts with room for its share of `memory`, which takes none until it is used, and then grows slowly.
#[inline]
fn deal<T>(buckets: &mut [Vec<T>], memory: usize, key: u64, item: T) {
    let bucket = &mut buckets[(key >> (64 - BUCKET_BITS)) as usize];
    if bucket.len() == bucket.capacity() {
        let share = (memory >> BUCKET_BITS).min(4 << 20) / size_of::<T>();
        bucket.reserve_exact(16 + if bucket.is_empty() { share } else { bucket.len() / 4 });
    }
    bucket.push(item);
}

/// Replaces `entries` by the counts of the sorted `keys`. Repeats come at random, so it takes no branch on them.
fn tally(keys: &[u64], entries: &mut Vec<Entry>) {
    entries.clear();
    let (mut last, mut count) = (None, 0);
    for &key in keys {
        let repeats = last.replace(key) == Some(key);
        count = 1 + select_unpredictable(repeats, count, 0);
        entries.truncate(entries.len() - usize::from(repeats));
        entries.push((key, count));
    }
}

/// Leaves one entry for each key, in order.
fn add_up(entries: &mut Vec<Entry>) {
    // This sort finds the sorted stretches and merges them.
    entries.sort_by_key(|entry| entry.0);
    entries.dedup_by(|next, kept| {
        kept.1 = kept.1.saturating_add(if next.0 == kept.0 { next.1 } else { 0 });
        next.0 == kept.0
    });
}

fn empty<T>(bucket: &mut Vec<T>, most_bytes: usize) {
    bucket.clear();
    bucket.shrink_to(most_bytes / size_of::<T>());
}

impl Counter {
    /// It holds about `memory` bytes of keys. Its runs are nameless files beside `path`, which is to be the table.
    pub fn new(path: &Path, memory: usize) -> Self {
        let (singles, entries) = (vec![vec![]; 1 << BUCKET_BITS], vec![vec![]; 1 << BUCKET_BITS]);
        Counter {
            path: path.into(),
            memory,
            singles,
            entries,
            held_bytes: 0,
            runs: vec![],
            summary: Summary::default(),
        }
    }

    /// Counts the n-grams of a batch.
    pub fn add(&mut self, keys: &Keys) -> Result<(), Error> {
        self.summary.words += keys.words;
        self.note(keys.kinds);
        keys.keys.iter().for_each(|&key| deal(&mut self.singles, self.memory, key, key));
        self.held_bytes += size_of_val(&keys.keys[..]);
        self.make_room()
    }

    /// Whether nothing has been counted.
    pub fn is_empty(&self) -> bool {
        !(self.summary.surface || self.summary.syntactic)
    }

    pub(super) fn note(&mut self, [surface, syntactic]: [bool; 2]) {
        self.summary.surface |= surface;
        self.summary.syntactic |= syntactic;
    }

    pub(super) fn add_entries(&mut self, keys: &[u64], count: u64) -> Result<(), Error> {
        keys.iter().filter(|_| count > 0).for_each(|&key| deal(&mut self.entries, self.memory, key, (key, count)));
        self.held_bytes += keys.len() * size_of::<Entry>();
        self.make_room()
    }

    /// Adds the counts of another table, and returns what that holds.
    pub fn add_table(&mut self, path: &Path) -> Result<Summary, Error> {
        let table = CountTable::open(path)?;
        let (pages, summary) = (table.stream().map_err(|error| Error::file(path, error))?, table.summary());
        self.summary.words = self.summary.words.saturating_add(summary.words);
        self.note([summary.surface, summary.syntactic]);
        self.summary.min_count = self.summary.min_count.max(summary.min_count);
        self.add_run(Run { pages: Box::new(pages), ready: vec![] }, 0)
            .map_err(|error| Error::file(&self.path, error))?;
        Ok(summary)
    }

    /// Writes the table, without the n-grams that were seen less than `min_count` times.
    pub fn finish(mut self, min_count: u64) -> Result<Summary, Error> {
        let mut write = || {
            let (draft, runs) = (store::draft_of(&self.path)?, self.runs.drain(..).map(|(run, _)| run).collect());
            let mut table = TableWriter::new(
                draft.as_file(),
                Summary { min_count: min_count.max(self.summary.min_count), ..self.summary },
            )?;
            self.merge(runs, |entry| if entry.1 >= min_count { table.push(entry) } else { Ok(()) })?;
            let summary = table.finish()?;
            store::publish(draft, &self.path)?;
            Ok(summary)
        };
        write().map_err(|error: io::Error| Error::file(&self.path, error))
    }

    fn make_room(&mut self) -> Result<(), Error> {
        if self.held_bytes < self.memory {
            return Ok(());
        }
        self.spill(vec![]).and_then(|run| self.add_run(run, 0)).map_err(|error| Error::file(&self.path, error))
    }

    fn add_run(&mut self, run: Run, merges: u32) -> io::Result<()> {
        self.runs.push((run, merges));
        if self.runs.iter().filter(|run| run.1 == merges).count() < FAN_IN {
            return Ok(());
        }
        let runs = self.runs.extract_if(.., |run| run.1 == merges).map(|(run, _)| run).collect();
        let merged = self.spill(runs)?;
        self.add_run(merged, merges + 1)
    }

    fn spill(&mut self, runs: Vec<Run>) -> io::Result<Run> {
        let mut pages =
            PageWriter::new(BufWriter::with_capacity(1 << 18, tempfile::tempfile_in(store::folder_of(&self.path))?));
        self.merge(runs, |entry| pages.push(entry).map(drop))?;
        let mut file = pages.finish()?.into_inner()?;
        file.rewind()?;
        Ok(Run { pages: Box::new(BufReader::with_capacity(1 << 16, file)), ready: vec![] })
    }

    /// Passes on the sum for each key in the runs and in memory, in order, and empties both.
    fn merge(&mut self, mut runs: Vec<Run>, mut emit: impl FnMut(Entry) -> io::Result<()>) -> io::Result<()> {
        self.singles.par_iter_mut().for_each(|keys| keys.sort_unstable());
        self.entries.par_iter_mut().for_each(|entries| entries.sort_unstable());
        let mut slice = vec![];
        for bucket in 0..1 << BUCKET_BITS {
            let (mut singles, mut entries, mut last) = (&self.singles[bucket][..], &self.entries[bucket][..], None);
            let end = (bucket as u64) << (64 - BUCKET_BITS) | u64::MAX >> BUCKET_BITS;
            // A slice of keys at a time, which every source gives a sorted stretch of.
            while last != Some(end) {
                let key = *last
                    .insert(runs.iter_mut().try_fold(end, |last, run| run.look_ahead().map(|ahead| ahead.min(last)))?);
                let (due, rest) = singles.split_at(singles.partition_point(|&single| single <= key));
                tally(due, &mut slice);
                let of_singles = slice.len();
                slice.extend(entries.split_off(..entries.partition_point(|entry| entry.0 <= key)).unwrap_or_default());
                singles = rest;
                runs.iter_mut().try_for_each(|run| run.take(key, &mut slice))?;
                if slice.len() > of_singles {
                    add_up(&mut slice);
                }
                // A table's commonest contexts are worked out afresh.
                slice.iter().copied().filter(|entry| entry.0 & COMMONEST != COMMONEST).try_for_each(&mut emit)?;
            }
        }
        // A bucket keeps its room unless a very common key has swollen it.
        let most = 2 * (self.memory >> BUCKET_BITS);
        self.singles.iter_mut().for_each(|keys| empty(keys, most));
        self.entries.iter_mut().for_each(|entries| empty(entries, most));
        self.held_bytes = 0;
        Ok(())
    }
}
