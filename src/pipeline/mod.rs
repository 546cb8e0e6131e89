//! Runs each stage on threads of its own, joined by bounded channels.
//!
//! ```text
//! split ─► tag and chunk ─┬─► inside ──┬─► collate and encode
//!                         └─► outside ─┘
//! ```

mod cores;
mod ticket;

pub use cores::{Activity, Cores, Stage};
pub(crate) use ticket::Delivery;
pub use ticket::Ticket;

use crate::{
    Annotations, Batch, Error, Kernel, Model, Parsed, Parser,
    arcs::Arcs,
    chunker::{self, Chunks},
    collator::{Collator, Found},
    document::Words,
    inside, outside,
    splitter::Splitter,
    tagger::{Tagged, Tagger},
};
use crossbeam_channel::{Receiver, Sender, bounded};
use std::{
    collections::VecDeque,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::{Arc, OnceLock},
};

/// The largest batch that may go ahead, and how many can wait to. Together they are less than one full batch.
const EXPRESS_BYTES: usize = 1 << 10;
const EXPRESS_QUEUE: usize = 16;

/// Parses batches on all the cores that it is given. Its threads end soon after it is dropped.
///
/// ```
/// use chunkpass::{Batcher, Cores, Header, Kernel, Model, Options, Pipeline};
///
/// let pipeline = Pipeline::new(Model::open("en-fast")?, Kernel::default(), Cores::new(None));
/// let documents = ["One document.", "And another."].map(|text| (Header::default(), text));
/// let batches = Batcher::batches(documents, Options::default());
/// let words = pipeline.map(batches, |parsed| parsed.word_count()).sum::<Result<usize, _>>()?;
/// assert_eq!(words, 6);
/// # Ok::<(), chunkpass::Error>(())
/// ```
pub struct Pipeline {
    inbox: Sender<Job>,
    express: Sender<(Batch, Box<dyn Delivery>)>,
    shared: Arc<Shared>,
}

struct Shared {
    model: Arc<Model>,
    kernel: Kernel,
    cores: Arc<Cores>,
    /// Called at the start of each stage's work on a batch.
    #[cfg(test)]
    probe: OnceLock<Box<dyn Fn(Stage) + Send + Sync>>,
}

/// A batch on its way. A stage that is not needed, panics, or finds its caller gone leaves its field empty.
struct Job {
    batch: Batch,
    delivery: Box<dyn Delivery>,
    words: Option<Words>,
    tagged: Option<Tagged>,
    chunks: Option<Chunks>,
    inside: OnceLock<Arcs>,
    outside: OnceLock<Arcs>,
}

impl Pipeline {
    /// Starts the threads. Several pipelines can share one [`Cores`].
    pub fn new(model: impl Into<Arc<Model>>, kernel: Kernel, cores: impl Into<Arc<Cores>>) -> Self {
        let shared = Arc::new(Shared {
            model: model.into(),
            kernel,
            cores: cores.into(),
            #[cfg(test)]
            probe: OnceLock::new(),
        });
        // One waiting batch for each thread keeps a stage busy; more would only cool in the cache.
        let depth = shared.cores.count();
        let (inbox, to_split) = bounded(Pipeline::capacity(&shared.cores));
        let ((split, to_chunk), (joined, to_collate)) = (bounded(depth), bounded(depth));
        let ((inside, to_inside), (outside, to_outside)) = (bounded(depth), bounded(depth));

        // A batch goes straight to the collator once it needs no other stage.
        let (split_only, tagged_only) = (joined.clone(), joined.clone());
        shared.spawn(Stage::Split, to_split, move |worker: &mut Worker<Splitter>, mut job: Job| {
            job.words = worker.attempt(&job, |splitter, shared| Some(splitter.split(&shared.model, &job.batch)));
            worker.send(if job.batch.options.runs_tagger() { &split } else { &split_only }, job);
        });
        shared.spawn(Stage::Chunk, to_chunk, move |worker: &mut Worker<Tagger>, mut job: Job| {
            let parses = job.batch.options.predicts(Annotations::TREES);
            let found = worker.attempt(&job, |tagger, Shared { model, kernel, .. }| {
                let tagged = tagger.tag(model, *kernel, job.words.as_ref()?, &job.batch.options);
                Some((parses.then(|| chunker::chunk(model, *kernel, &tagged, &job.batch.options)), Some(tagged)))
            });
            (job.chunks, job.tagged) = found.unwrap_or_default();
            if !parses {
                return worker.send(&tagged_only, job);
            }
            let job = Arc::new(job);
            worker.send(&outside, Arc::clone(&job));
            worker.send(&inside, job);
        });
        for (stage, jobs) in [(Stage::Inside, to_inside), (Stage::Outside, to_outside)] {
            let joined = joined.clone();
            shared.spawn(stage, jobs, move |worker: &mut Worker<()>, job: Arc<Job>| {
                worker.attempt(&job, |(), Shared { model, kernel, .. }| {
                    let (tagged, chunks, options) = (job.tagged.as_ref()?, job.chunks.as_ref()?, &job.batch.options);
                    match stage {
                        Stage::Inside => job.inside.set(inside::parse(model, *kernel, tagged, chunks, options)).ok(),
                        _ => job.outside.set(outside::parse(model, *kernel, tagged, chunks, options)).ok(),
                    }
                });
                // Whichever of the two parsers is done last passes the batch on.
                Arc::into_inner(job).into_iter().for_each(|job| worker.send(&joined, job));
            });
        }
        shared.spawn(Stage::Collate, to_collate, |worker: &mut Worker<Collator>, job: Job| {
            if !job.delivery.is_cancelled() {
                worker.guard(|collator, shared| {
                    finish(collator, shared, job);
                    Some(())
                });
            }
        });
        let (express, to_express) = bounded(EXPRESS_QUEUE);
        shared.spawn(
            Stage::Express,
            to_express,
            |worker: &mut Worker<Option<Parser>>, (batch, delivery): (Batch, Box<dyn Delivery>)| {
                worker.guard(|parser, Shared { model, kernel, .. }| {
                    let parser = parser.get_or_insert_with(|| Parser::with_kernel(model.clone(), *kernel));
                    (!delivery.is_cancelled()).then(|| delivery.deliver(Ok(parser.parse_batch(batch))))
                });
            },
        );
        Pipeline { inbox, express, shared }
    }

    /// How many batches in flight keep these cores busy. That many can be submitted without blocking.
    pub fn capacity(cores: &Cores) -> usize {
        3 * cores.count() + 2
    }

    /// Parses batches as their results are taken, in order and in bounded memory. `encode` runs on a collator's thread.
    pub fn map<T: Send + 'static>(
        &self,
        batches: impl IntoIterator<Item = Batch>,
        encode: impl FnOnce(Parsed) -> T + Clone + Send + Sync + 'static,
    ) -> impl Iterator<Item = Result<T, Error>> {
        let (mut batches, mut tickets) = (batches.into_iter().fuse(), VecDeque::new());
        std::iter::from_fn(move || {
            let room = Pipeline::capacity(self.cores()) - tickets.len();
            tickets.extend(batches.by_ref().take(room).map(|batch| self.submit(batch, encode.clone())));
            tickets.pop_front().map(Ticket::wait)
        })
    }

    /// Queues a batch, and blocks while the queue is full. `encode` runs on a collator's thread.
    pub fn submit<T: Send + 'static>(
        &self,
        batch: Batch,
        encode: impl FnOnce(Parsed) -> T + Send + Sync + 'static,
    ) -> Ticket<T> {
        let (ticket, delivery) = Ticket::new(encode);
        let job = Job {
            batch,
            delivery,
            words: None,
            tagged: None,
            chunks: None,
            inside: OnceLock::new(),
            outside: OnceLock::new(),
        };
        // Were the workers gone, the dropped job would show as an error on its ticket.
        let _ = self.inbox.send(job);
        ticket
    }

    /// Queues a batch of a few sentences ahead of all others, and never blocks. It gives back a
    /// larger one, or one that finds this queue full, to be submitted in the usual way.
    #[allow(clippy::result_large_err)]
    pub(crate) fn try_express<T: Send + 'static>(
        &self,
        batch: Batch,
        encode: impl FnOnce(Parsed) -> T + Send + Sync + 'static,
    ) -> Result<Ticket<T>, Batch> {
        if batch.bytes() > EXPRESS_BYTES {
            return Err(batch);
        }
        let (ticket, delivery) = Ticket::new(encode);
        self.express.try_send((batch, delivery)).map(|()| ticket).map_err(|refused| refused.into_inner().0)
    }

    /// The cores that it parses on.
    pub fn cores(&self) -> &Cores {
        &self.shared.cores
    }

    /// The model that it parses with.
    pub fn model(&self) -> &Model {
        &self.shared.model
    }
}

/// Collates and delivers. If a stage panicked, only the passages that cause it are given up.
fn finish(collator: &mut Collator, Shared { model, kernel, .. }: &Shared, job: Job) {
    let Job { batch, delivery, words, tagged, chunks, inside, outside } = job;
    let parse = chunks.zip(inside.into_inner().zip(outside.into_inner()).map(Into::into));
    let all_ran = (tagged.is_some(), parse.is_some())
        == (batch.options.runs_tagger(), batch.options.predicts(Annotations::TREES));
    let parsed = match words.filter(|_| all_ran) {
        Some(words) => collator.collate(model, *kernel, batch, Found { words, tagged, parse }),
        None => Err(batch.into()),
    };
    delivery.deliver(Ok(parsed.unwrap_or_else(|batch| Parser::with_kernel(model.clone(), *kernel).salvage(*batch))));
}

/// One thread of a stage, with its buffers.
struct Worker<S> {
    stage: Stage,
    shared: Arc<Shared>,
    /// Made on first use, since some threads of a pool never get work.
    state: Option<S>,
}

impl Shared {
    fn spawn<S: Default, J: Send + 'static>(
        self: &Arc<Self>,
        stage: Stage,
        jobs: Receiver<J>,
        handle: impl Fn(&mut Worker<S>, J) + Clone + Send + 'static,
    ) {
        // Going ahead must not take every core from those that wait their turn.
        for _ in 0..if stage == Stage::Express { self.cores.count().div_ceil(2) } else { self.cores.count() } {
            let (shared, jobs, handle) = (Arc::clone(self), jobs.clone(), handle.clone());
            let run = move || {
                let mut worker = Worker { stage, shared, state: None };
                while let Ok(job) = worker.shared.cores.time(stage, Activity::Input, || jobs.recv()) {
                    handle(&mut worker, job);
                }
            };
            std::thread::Builder::new().name(stage.name().into()).spawn(run).expect("the system allows another thread");
        }
    }
}

impl<S: Default> Worker<S> {
    /// Works on a job whose caller is still there.
    fn attempt<T>(&mut self, job: &Job, work: impl FnOnce(&mut S, &Shared) -> Option<T>) -> Option<T> {
        if job.delivery.is_cancelled() { None } else { self.guard(work) }
    }

    /// Works on a core, and outlives a panic.
    fn guard<T>(&mut self, work: impl FnOnce(&mut S, &Shared) -> Option<T>) -> Option<T> {
        let (shared, state) = (&*self.shared, &mut self.state);
        shared.cores.work(self.stage, || {
            #[cfg(test)]
            shared.probe.get().inspect(|probe| probe(self.stage));
            let result = catch_unwind(AssertUnwindSafe(|| work(state.get_or_insert_default(), shared)));
            result.inspect_err(|_| *state = None).ok().flatten()
        })
    }

    fn send<J>(&self, next: &Sender<J>, job: J) {
        let _ = self.shared.cores.time(self.stage, Activity::Output, || next.send(job));
    }
}

#[cfg(test)]
mod tests;
