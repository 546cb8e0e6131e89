//! The stages run in turn, on the calling thread.

use crate::{
    Annotations, Batch, Batcher, Error, Header, Kernel, Markup, Model, Options, Parsed, Problem, chunker,
    collator::{Collator, Found},
    document::{PassageWords, Words},
    inside, outside,
    splitter::Splitter,
    tagger::Tagger,
};
use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    path::Path,
    sync::Arc,
};

/// Parses on the calling thread, with the same results as a [`Pipeline`](crate::Pipeline).
///
/// It keeps caches, so make one for each thread and reuse it.
pub struct Parser {
    model: Arc<Model>,
    kernel: Kernel,
    splitter: Splitter,
    tagger: Tagger,
    collator: Collator,
}

impl Parser {
    /// A parser with the fastest kernel that the processor has.
    pub fn new(model: impl Into<Arc<Model>>) -> Self {
        Parser::with_kernel(model.into(), Kernel::default())
    }

    pub(crate) fn with_kernel(model: Arc<Model>, kernel: Kernel) -> Self {
        let (splitter, tagger, collator) = Default::default();
        Parser { model, kernel, splitter, tagger, collator }
    }

    /// Parses running text as one document, held whole in memory.
    pub fn parse(&mut self, text: &str) -> Parsed {
        self.parse_document(Header::default(), text, Options::default())
    }

    /// Parses one document, held whole in memory.
    pub fn parse_document(&mut self, header: Header, text: &str, options: Options) -> Parsed {
        self.parse_batch(Batcher::whole(header, text, options))
    }

    /// Parses the whole `text` of a file, or fails at its first problem.
    pub(crate) fn parse_file(
        &mut self,
        path: &Path,
        text: &str,
        markup: Markup,
        options: Options,
    ) -> Result<Parsed, Error> {
        let parsed = self.parse_document(Header { markup, ..Header::default() }, text, options);
        let problem = parsed.parts().flat_map(|part| part.problems()).next();
        problem.map_or(Ok(parsed), |problem| Err(Error::at(path, problem)))
    }

    /// Parses a batch.
    pub fn parse_batch(&mut self, batch: Batch) -> Parsed {
        self.attempt(batch, |_| false).unwrap_or_else(|batch| self.salvage(*batch))
    }

    /// Parses a batch on which a stage has panicked. A passage that causes a panic on its own gets a problem.
    pub(crate) fn salvage(&mut self, batch: Batch) -> Parsed {
        let fails: Vec<bool> =
            batch.passages.iter().map(|passage| self.attempt(batch.only(passage), |_| false).is_err()).collect();
        let parsed = self.attempt(batch, |passage| fails[passage]).or_else(|batch| self.attempt(*batch, |_| true));
        parsed.ok().expect("a batch without words causes no panic")
    }

    /// Gives the batch back after a panic.
    fn attempt(&mut self, batch: Batch, given_up: impl Fn(usize) -> bool) -> Result<Parsed, Box<Batch>> {
        let (model, kernel, options) = (&*self.model, self.kernel, &batch.options);
        let find = AssertUnwindSafe(|| {
            let mut words = Words::with_capacity(batch.bytes());
            for (index, passage) in batch.passages.iter().enumerate() {
                if given_up(index) {
                    let problems = vec![Problem { line: 1, cause: Error::Internal.to_string() }];
                    words.passages.push(PassageWords {
                        words: words.len()..words.len(),
                        problems,
                        ..PassageWords::default()
                    });
                } else {
                    self.splitter.split_passage(model, &batch, passage, &mut words);
                }
            }
            let tagged = options.runs_tagger().then(|| self.tagger.tag(model, kernel, &words, options));
            let parse = tagged.as_ref().filter(|_| options.predicts(Annotations::TREES)).map(|tagged| {
                let chunks = chunker::chunk(model, kernel, tagged, options);
                let arcs = [inside::parse, outside::parse].map(|parse| parse(model, kernel, tagged, &chunks, options));
                (chunks, arcs)
            });
            Found { words, tagged, parse }
        });
        match catch_unwind(find) {
            Ok(found) => self.collator.collate(model, kernel, batch, found),
            Err(_) => {
                // Its tables may be half made.
                self.tagger = Tagger::default();
                Err(batch.into())
            }
        }
    }
}
