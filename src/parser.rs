//! The stages run in turn, on the calling thread.

use crate::{
    Batch, Batcher, Error, Header, Kernel, Model, Options, Parsed, Problem, chunker,
    collator::Collator,
    document::{Analysis, PassageWords, Words},
    inside, outside,
    splitter::Splitter,
    tagger::Tagger,
};
use std::{
    panic::{AssertUnwindSafe, catch_unwind},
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

    /// Parses a batch.
    pub fn parse_batch(&mut self, batch: Batch) -> Parsed {
        let whole = AssertUnwindSafe(|| {
            let words = self.splitter.split(&self.model, &batch);
            self.analyse(words, batch.options)
        });
        Parsed {
            analysis: catch_unwind(whole).unwrap_or_else(|_| self.salvage(&batch)),
            batch,
            labels: self.model.labels.clone(),
        }
    }

    /// Parses a batch on which a stage has panicked. A passage that causes a panic on its own gets a problem.
    pub(crate) fn salvage(&mut self, batch: &Batch) -> Analysis {
        let mut words = Words::default();
        for passage in &batch.passages {
            let alone = AssertUnwindSafe(|| {
                let mut words = Words::default();
                self.splitter.split_passage(&self.model, batch, passage, &mut words);
                self.analyse(words, batch.options)
            });
            if catch_unwind(alone).is_ok() {
                self.splitter.split_passage(&self.model, batch, passage, &mut words);
            } else {
                let problems = vec![Problem { line: 1, cause: Error::Internal.to_string() }];
                words.passages.push(PassageWords {
                    words: words.len()..words.len(),
                    problems,
                    ..PassageWords::default()
                });
            }
        }
        self.analyse(words, batch.options)
    }

    fn analyse(&mut self, words: Words, options: Options) -> Analysis {
        let (model, kernel) = (&*self.model, self.kernel);
        let tagged = self.tagger.tag(model, kernel, &words, options);
        let chunks = chunker::chunk(&tagged, model.chunk_confidence);
        let inside = inside::parse(model, kernel, &tagged, &chunks, options);
        let outside = outside::parse(model, kernel, &tagged, &chunks, options);
        Analysis { annotation: self.collator.collate(model, &words, tagged, &chunks, [&inside, &outside]), words }
    }
}
