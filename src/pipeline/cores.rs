//! Shares a number of cores among the stages, and accounts for their time.

use cpu_time::ThreadTime;
use std::{
    num::NonZeroUsize,
    sync::{
        Condvar, Mutex, MutexGuard, PoisonError,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

/// A step that text passes through. `Read`, `Compress` and `Write` run on the caller's threads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[doc(hidden)]
pub enum Stage {
    /// Decompressing, finding records and making batches.
    Read,
    /// Splitting words.
    Split,
    /// Tagging, finding sentences and chunking.
    Chunk,
    /// Attaching words within chunks.
    Inside,
    /// Attaching chunk heads.
    Outside,
    /// Joining the arcs, finding lemmas and encoding.
    Collate,
    /// Compressing, and encoding Parquet.
    Compress,
    /// Putting results in order, and writing them.
    Write,
    /// All of the stages at once, for a batch too small to be worth handing on.
    Express,
}

const STAGES: usize = Stage::ALL.len();

impl Stage {
    /// Every stage, in order.
    pub const ALL: [Stage; 9] = [
        Stage::Read,
        Stage::Split,
        Stage::Chunk,
        Stage::Inside,
        Stage::Outside,
        Stage::Collate,
        Stage::Compress,
        Stage::Write,
        Stage::Express,
    ];

    /// Its name in lower case.
    pub fn name(self) -> &'static str {
        ["read", "split", "chunk", "inside", "outside", "collate", "compress", "write", "express"][self as usize]
    }
}

/// What a stage's thread can be doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[doc(hidden)]
pub enum Activity {
    /// Computing. This one is processor time.
    Busy,
    /// Waiting for something to work on.
    Input,
    /// Waiting for a core.
    Core,
    /// Waiting for room to pass its result on.
    Output,
}

impl Activity {
    /// Every activity.
    pub const ALL: [Activity; 4] = [Activity::Busy, Activity::Input, Activity::Core, Activity::Output];

    /// Its name in lower case.
    pub fn name(self) -> &'static str {
        ["busy", "input", "core", "output"][self as usize]
    }
}

/// A thread holds one of the permits while it computes and none while it waits. So separate pools
/// obey one limit, and the cores go to whichever stage has work.
pub struct Cores {
    count: NonZeroUsize,
    permits: Mutex<Permits>,
    turns: [Condvar; STAGES],
    nanoseconds: [[AtomicU64; Activity::ALL.len()]; STAGES],
}

#[derive(Default)]
struct Permits {
    free: usize,
    waiting: [usize; STAGES],
    /// Handed to a stage, and not yet taken by one of its threads.
    granted: [usize; STAGES],
}

impl Cores {
    /// It uses `count` cores at most. `None` is as many as this process may use.
    pub fn new(count: Option<NonZeroUsize>) -> Self {
        let available = std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN);
        let count = count.unwrap_or(available);
        // A thread that is handed a permit may be woken on a busy core, and leave the free one idle.
        // Where the system itself holds us to `count` cores, spare permits keep them all at work.
        let spare = if count == available && count.get() > 1 { count.get() } else { 0 };
        let permits = Mutex::new(Permits { free: count.get() + spare, ..Permits::default() });
        Cores { count, permits, turns: Default::default(), nanoseconds: Default::default() }
    }

    /// How many cores it uses.
    pub fn count(&self) -> usize {
        self.count.get()
    }

    /// Waits for a core, then runs `work`, which must not wait for another thread.
    #[doc(hidden)]
    pub fn work<T>(&self, stage: Stage, work: impl FnOnce() -> T) -> T {
        let _permit = self.time(stage, Activity::Core, || self.acquire(stage as usize));
        let start = ThreadTime::now();
        let result = work();
        self.add(stage, Activity::Busy, start.elapsed());
        result
    }

    /// Runs `action` without a core, and adds its time to the stage's account.
    #[doc(hidden)]
    pub fn time<T>(&self, stage: Stage, activity: Activity, action: impl FnOnce() -> T) -> T {
        let start = Instant::now();
        let result = action();
        self.add(stage, activity, start.elapsed());
        result
    }

    fn add(&self, stage: Stage, activity: Activity, time: Duration) {
        self.nanoseconds[stage as usize][activity as usize].fetch_add(time.as_nanos() as u64, Relaxed);
    }

    /// The time that a stage has spent on an activity, summed over its threads.
    #[doc(hidden)]
    pub fn spent(&self, stage: Stage, activity: Activity) -> Duration {
        Duration::from_nanos(self.nanoseconds[stage as usize][activity as usize].load(Relaxed))
    }

    fn lock(&self) -> MutexGuard<'_, Permits> {
        self.permits.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn acquire(&self, stage: usize) -> Permit<'_> {
        let mut permits = self.lock();
        if permits.free > 0 {
            permits.free -= 1;
        } else {
            permits.waiting[stage] += 1;
            let turn = self.turns[stage].wait_while(permits, |permits| permits.granted[stage] == 0);
            turn.unwrap_or_else(PoisonError::into_inner).granted[stage] -= 1;
        }
        Permit(self)
    }
}

struct Permit<'a>(&'a Cores);

impl Drop for Permit<'_> {
    /// Later stages go first, so that a batch is finished while it is still in the cache.
    fn drop(&mut self) {
        let mut permits = self.0.lock();
        let Some(stage) = permits.waiting.iter().rposition(|&threads| threads > 0) else {
            return permits.free += 1;
        };
        permits.waiting[stage] -= 1;
        permits.granted[stage] += 1;
        drop(permits);
        self.0.turns[stage].notify_one();
    }
}
