//! Times each stage alone, and the whole with its stages in turn and overlapped.

use crate::{
    Batch, Batcher, Cores, Error, Header, Kernel, Markup, Model, Options, Parser, Pipeline, chunker, inside, outside,
    splitter::Splitter, tagger::Tagger,
};
use std::{
    hint::black_box,
    num::NonZeroUsize,
    sync::{Arc, Mutex},
    time::Instant,
};

/// The text is cut or repeated to about this many bytes of CoNLL-U: some 100,000 words.
const BYTES: usize = 6 << 20;
/// Each figure is the best of so many rounds, since noise only ever slows a run. The models take turns, so that a
/// machine's drift falls on all.
const ROUNDS: usize = 9;

/// Words a second.
#[derive(Clone, Copy, Default)]
pub struct Speed {
    /// On one core, each for the words that it gets: the chunker with its tagger, the inside parser and the outside parser.
    pub stages: [f64; 3],
    /// The three together, for all words.
    pub parsing: f64,
    /// From CoNLL-U in memory to trees: in turn on one core, in turn on each of all, and overlapped on all.
    pub whole: [f64; 3],
}

pub fn measure(models: &[Arc<Model>], conllu: &str, cores: NonZeroUsize) -> Result<Vec<Speed>, Error> {
    let batches = || {
        let copy = (Header { markup: Markup::Conllu, ..Header::default() }, conllu);
        Batcher::batches(std::iter::repeat_n(copy, BYTES.div_ceil(conllu.len())), Options::default())
            .take(40)
            .collect::<Vec<_>>()
    };
    let mut best = vec![Speed::default(); models.len()];
    for _ in 0..ROUNDS {
        for (model, best) in models.iter().zip(&mut best) {
            let (stages, parsing, words) = stages(model, &batches());
            let seconds = [
                in_turn(model, batches(), 1),
                in_turn(model, batches(), cores.get()),
                overlapped(model, batches(), cores)?,
            ];
            *best = Speed {
                stages: [0, 1, 2].map(|stage| best.stages[stage].max(stages[stage])),
                parsing: best.parsing.max(parsing),
                whole: [0, 1, 2].map(|run| best.whole[run].max(words / seconds[run])),
            };
        }
    }
    Ok(best)
}

fn timed<T>(seconds: &mut f64, work: impl FnOnce() -> T) -> T {
    let (start, result) = (Instant::now(), black_box(work()));
    *seconds += start.elapsed().as_secs_f64();
    result
}

/// Also returns the number of words.
fn stages(model: &Model, batches: &[Batch]) -> ([f64; 3], f64, f64) {
    let (mut splitter, mut tagger, kernel) = (Splitter::default(), Tagger::default(), Kernel::default());
    let (mut seconds, mut counts) = ([0.0; 3], [0; 3]);
    for batch in batches {
        let (words, options) = (splitter.split(model, batch), &batch.options);
        let tagged = timed(&mut seconds[0], || tagger.tag(model, kernel, &words, options));
        let chunks = timed(&mut seconds[0], || chunker::chunk(model, kernel, &tagged, options));
        timed(&mut seconds[1], || inside::parse(model, kernel, &tagged, &chunks, options));
        timed(&mut seconds[2], || outside::parse(model, kernel, &tagged, &chunks, options));
        let in_chunks: usize = chunks.chunks.iter().map(|chunk| chunk.words.len()).filter(|&length| length > 1).sum();
        counts = [counts[0] + words.len() as usize, counts[1] + in_chunks, counts[2] + chunks.chunks.len()];
    }
    (
        [0, 1, 2].map(|stage| counts[stage] as f64 / seconds[stage]),
        counts[0] as f64 / seconds.iter().sum::<f64>(),
        counts[0] as f64,
    )
}

fn in_turn(model: &Arc<Model>, batches: Vec<Batch>, threads: usize) -> f64 {
    let (queue, mut seconds) = (Mutex::new(batches), 0.0);
    let work = || {
        let mut parser = Parser::new(model.clone());
        std::iter::from_fn(|| queue.lock().ok()?.pop()).for_each(|batch| drop(black_box(parser.parse_batch(batch))));
    };
    timed(&mut seconds, || std::thread::scope(|scope| (0..threads).for_each(|_| drop(scope.spawn(work)))));
    seconds
}

fn overlapped(model: &Arc<Model>, batches: Vec<Batch>, cores: NonZeroUsize) -> Result<f64, Error> {
    let (pipeline, mut seconds) = (Pipeline::new(model.clone(), Kernel::default(), Cores::new(Some(cores))), 0.0);
    timed(&mut seconds, || pipeline.map(batches, |parsed| drop(black_box(parsed))).collect::<Result<(), _>>())?;
    Ok(seconds)
}
