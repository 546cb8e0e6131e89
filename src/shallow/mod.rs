//! Shallow parsing: phrases, entities, triples and pattern search.
//!
//! Each is a view of a batch's words, tags or trees, and is computed by the collator.

mod cascade;
mod pattern;
pub(crate) mod rules;
pub(crate) mod sequence;
pub(crate) mod tree_phrases;
mod triples;

pub use pattern::Pattern;

use crate::{
    Annotations, Error, Kernel, Model, Parsed,
    document::{Annotation, Spans, scheme::Scheme},
    formats::read_to_string,
    store::{self, SIGNATURE},
};
use cascade::Cascade;
use rules::Rules;
use sequence::{CHUNKER_FILE, Classifier, SequenceChunker};
use std::{fmt, io::Read, path::Path};

const GRAMMARS: [(&str, &str); 1] = [("en-cascade", include_str!("../../grammars/en-cascade.grammar"))];

/// A way to find phrases.
pub struct Chunker {
    name: String,
    checksum: u64,
    method: Finder,
}

enum Finder {
    Tree,
    Cascade(Cascade),
    Rules(Rules),
    Sequence(Box<SequenceChunker>),
}

impl Default for Chunker {
    /// Derives phrases from the tree.
    fn default() -> Self {
        Chunker { name: "tree".into(), checksum: 0, method: Finder::Tree }
    }
}

impl Chunker {
    /// The names that need no file. The first is the default.
    pub const BUILT_IN: [&str; 2] = ["tree", GRAMMARS[0].0];

    /// `tree`, `en-cascade`, or a file: a grammar, a list of rules or a trained chunker. A grammar
    /// may name the tags of `model`.
    pub fn open(name_or_path: impl AsRef<Path>, model: &Model) -> Result<Chunker, Error> {
        let path = name_or_path.as_ref();
        let name = path.file_stem().unwrap_or_default().to_string_lossy().into();
        let text = match GRAMMARS.iter().find(|(name, _)| path == Path::new(name)) {
            _ if path == Path::new("tree") => return Ok(Chunker::default()),
            Some(&(_, text)) => text.into(),
            None => {
                let mut start = vec![];
                let unreadable = |error| {
                    Error::file(path, format!("{error}; the built-in chunkers are: {}", Self::BUILT_IN.join(", ")))
                };
                let file = std::fs::File::open(path).map_err(unreadable)?;
                file.take(SIGNATURE.len() as u64).read_to_end(&mut start).map_err(unreadable)?;
                if start == SIGNATURE {
                    let bytes = std::fs::read(path).map_err(unreadable)?;
                    let chunker = SequenceChunker::from_bytes(&bytes).map_err(|cause| Error::file(path, cause))?;
                    return Ok(Chunker {
                        name,
                        checksum: store::checksum(&bytes),
                        method: Finder::Sequence(Box::new(chunker)),
                    });
                }
                read_to_string(path)?.replace("\r\n", "\n").replace('\r', "\n")
            }
        };
        let method = match Rules::recognises(&text) {
            true => Rules::parse(&text, model).map(Finder::Rules).map_err(|problem| Error::at(path, problem)),
            false => Cascade::parse(&text, model).map(Finder::Cascade).map_err(|mistake| mistake.in_file(path)),
        };
        Ok(Chunker { name, checksum: crate::text::hash(&text, 0), method: method? })
    }

    /// Whether a name is a built-in chunker's, or a file is a `.grammar` or starts as those of `train-chunker` do.
    #[doc(hidden)]
    pub fn recognises(path: &Path) -> bool {
        let mut start = vec![];
        // What is read from a pipe would be lost to whoever opens it next.
        if path.is_file() {
            let _ = std::fs::File::open(path).and_then(|file| file.take(4096).read_to_end(&mut start));
        }
        Self::BUILT_IN.iter().any(|name| path == Path::new(name))
            || path.extension().is_some_and(|extension| extension == "grammar")
            || start.starts_with(CHUNKER_FILE.marker)
            || Rules::recognises(&String::from_utf8_lossy(&start))
    }

    /// Its built-in name, or its file's without the extension.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Equal fingerprints give equal phrases.
    pub fn fingerprint(&self) -> String {
        format!("{:016x}", self.checksum)
    }

    /// The types of phrase that it can find.
    pub(crate) fn kinds(&self) -> Vec<String> {
        match &self.method {
            Finder::Tree => tree_phrases::KINDS.map(String::from).into(),
            Finder::Cascade(cascade) => cascade.kinds.iter().filter(|kind| !kind.starts_with('_')).cloned().collect(),
            Finder::Rules(rules) => rules.kinds.clone(),
            Finder::Sequence(chunker) => Scheme::new(&chunker.labels).kinds,
        }
    }

    /// Replaces a batch's phrases. The batch must have what this chunker reads.
    #[doc(hidden)]
    pub fn apply(&self, parsed: &mut Parsed, kernel: Kernel) {
        parsed.analysis.annotation.phrases = match &self.method {
            Finder::Tree => tree_phrases::find(parsed),
            Finder::Cascade(cascade) => cascade.find(parsed),
            Finder::Rules(rules) => rules.find(parsed),
            Finder::Sequence(chunker) => chunker.find(parsed, kernel),
        };
    }

    pub(crate) fn needs(&self) -> Annotations {
        match &self.method {
            Finder::Tree => Annotations::TREES | Annotations::UPOS,
            Finder::Cascade(cascade) => cascade.needs,
            Finder::Rules(rules) => rules.tags.annotation(),
            Finder::Sequence(chunker) => chunker.tags.map_or(Annotations::NONE, TagSet::annotation),
        }
    }
}

impl fmt::Display for Chunker {
    /// Its fingerprint, its method, and the types of phrase that it finds.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let method = match &self.method {
            Finder::Tree => "tree",
            Finder::Cascade(_) => "cascade",
            Finder::Rules(_) => "rules",
            Finder::Sequence(chunker) => match chunker.method {
                Classifier::Baseline(_) => "baseline",
                Classifier::Window(_) => "window",
                Classifier::Recurrent(_) => "recurrent",
            },
        };
        writeln!(f, "chunker   {}\nmethod    {method}\ntypes     {}", self.fingerprint(), self.kinds().join(" "))
    }
}

impl fmt::Debug for Chunker {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Chunker({}, {})", self.name, self.fingerprint())
    }
}

/// Adds the views that the batch asks for.
pub(crate) fn add_views(parsed: &mut Parsed, kernel: Kernel) {
    let (options, computed) = (parsed.options().clone(), parsed.options().computed());
    if computed.contains(Annotations::PHRASES) {
        options.chunker.apply(parsed, kernel);
    }
    // Labels name no head, but a tree shows which word of an entity hangs from outside it.
    let Annotation { entities, heads, sentences, .. } = &mut parsed.analysis.annotation;
    for entity in entities.list.iter_mut().filter(|_| !heads.is_empty()) {
        let first = sentences[sentences.partition_point(|sentence| sentence.words.end <= entity.start)].words.start;
        let leaves =
            |&word: &u32| !(entity.start + 1..=entity.end).contains(&(first + u32::from(heads[word as usize])));
        entity.head = (entity.start..entity.end).rfind(leaves).unwrap_or(entity.head);
    }
    if computed.contains(Annotations::TRIPLES) {
        parsed.analysis.annotation.relations = triples::relations(parsed);
    }
    parsed.analysis.annotation.matches = options.pattern.map_or_else(Spans::default, |pattern| pattern.find(parsed));
}

/// Which of a word's tags a chunker reads.
#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum, serde::Serialize, serde::Deserialize)]
pub enum TagSet {
    /// The universal parts of speech
    Upos,
    /// The treebank's own, such as the Penn Treebank's
    Xpos,
}

impl TagSet {
    fn annotation(self) -> Annotations {
        if self == TagSet::Upos { Annotations::UPOS } else { Annotations::XPOS }
    }

    pub(crate) fn of(self, tag: &crate::Tag) -> &str {
        if self == TagSet::Upos { &tag.upos } else { &tag.xpos }
    }
}
