//! Views of a batch's columns. A Python object is made only for what is read. `_native.pyi` documents them.

use chunkpass::{
    Annotations, Layer, Parsed, Part,
    formats::{
        conllu, jsonl,
        pictures::{html, tree},
        write_sentence_id,
    },
};
use pyo3::{
    exceptions::PyValueError,
    prelude::*,
    types::{PyList, PyString},
};
use std::{ops::Range, sync::Arc};

/// A notebook shows no more sentences of one document than this.
const SHOWN_SENTENCES: usize = 50;

/// A document's share of a batch.
pub struct Piece {
    parsed: Arc<Parsed>,
    part: usize,
    sentences: Range<usize>,
}

#[pyclass(frozen, module = "chunkpass")]
pub struct Document {
    pieces: Vec<Piece>,
    #[pyo3(get)]
    text: Py<PyString>,
}

#[pyclass(frozen, eq, hash, skip_from_py_object, module = "chunkpass")]
#[derive(Clone)]
pub struct Sentence {
    parsed: Arc<Parsed>,
    part: usize,
    index: usize,
}

#[pyclass(frozen, eq, hash, module = "chunkpass")]
#[derive(PartialEq, Hash)]
pub struct Word {
    #[pyo3(get)]
    sentence: Sentence,
    #[pyo3(get)]
    id: usize,
}

#[pyclass(frozen, get_all, eq, hash, module = "chunkpass")]
#[derive(PartialEq, Hash)]
pub struct Phrase {
    sentence: Sentence,
    r#type: String,
    start: u64,
    end: u64,
    first: usize,
    last: usize,
    head: usize,
}

#[pyclass(frozen, eq, hash, module = "chunkpass")]
#[derive(PartialEq, Hash)]
pub struct Triple {
    sentence: Sentence,
    #[pyo3(get)]
    relation: String,
    ids: [usize; 2],
}

impl PartialEq for Sentence {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.parsed, &other.parsed) && self.index == other.index
    }
}

impl std::hash::Hash for Sentence {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        (Arc::as_ptr(&self.parsed), self.index).hash(state);
    }
}

/// An empty list would say that there are none.
fn require(parsed: &Parsed, annotation: Annotations, name: &str) -> PyResult<()> {
    let message =
        || PyValueError::new_err(format!("{name} were not computed; add \"{name}\" to the parser's annotate"));
    parsed.options().computed().contains(annotation).then_some(()).ok_or_else(message)
}

impl Document {
    /// The documents that end in a batch. `open` holds the pieces of the one that goes on.
    pub fn gather(
        parsed: &Arc<Parsed>,
        open: &mut Vec<Piece>,
        mut text: impl FnMut() -> Py<PyString>,
    ) -> Vec<Document> {
        let (mut documents, mut start) = (vec![], 0);
        for (index, part) in parsed.parts().enumerate() {
            let sentences = start..start + part.sentences().len();
            start = sentences.end;
            open.push(Piece { parsed: parsed.clone(), part: index, sentences });
            documents.extend(part.is_last().then(|| Document { pieces: std::mem::take(open), text: text() }));
        }
        documents
    }

    fn parts(&self) -> impl Iterator<Item = Part<'_>> {
        self.pieces.iter().map(|piece| piece.parsed.part(piece.part))
    }

    fn collect<T>(
        &self,
        annotation: Annotations,
        name: &str,
        of: impl Fn(&Sentence) -> PyResult<Vec<T>>,
    ) -> PyResult<Vec<T>> {
        require(&self.pieces[0].parsed, annotation, name)?;
        Ok(self.sentences().iter().map(of).collect::<PyResult<Vec<_>>>()?.into_iter().flatten().collect())
    }
}

#[pymethods]
impl Document {
    #[getter]
    fn id(&self) -> Option<&str> {
        self.parts().next()?.header().id.as_ref().map(|id| id.as_str())
    }

    #[getter]
    fn sentences(&self) -> Vec<Sentence> {
        let each = self.pieces.iter().flat_map(|piece| piece.sentences.clone().map(move |index| (piece, index)));
        each.map(|(piece, index)| Sentence { parsed: piece.parsed.clone(), part: piece.part, index }).collect()
    }

    #[getter]
    fn words(&self) -> Vec<Word> {
        self.sentences().iter().flat_map(Sentence::words).collect()
    }

    #[getter]
    fn phrases(&self) -> PyResult<Vec<Phrase>> {
        self.collect(Annotations::PHRASES, "phrases", Sentence::phrases)
    }

    #[getter]
    fn entities(&self) -> PyResult<Vec<Phrase>> {
        self.collect(Annotations::ENTITIES, "entities", Sentence::entities)
    }

    #[getter]
    fn triples(&self) -> PyResult<Vec<Triple>> {
        self.collect(Annotations::TRIPLES, "triples", Sentence::triples)
    }

    #[getter]
    fn errors(&self) -> Vec<(u64, String)> {
        self.parts().flat_map(Part::problems).map(|problem| (problem.line, problem.cause)).collect()
    }

    /// Then it has no running text for offsets to index.
    #[getter]
    fn _has_columns(&self) -> bool {
        self.parts().any(|part| part.header().markup == chunkpass::Markup::Conllu)
    }

    fn to_conllu(&self) -> String {
        let mut text = String::new();
        self.parts()
            .find(|part| part.sentences().len() > 0)
            .into_iter()
            .for_each(|part| conllu::write_lost_start(part, &mut text));
        self.parts().for_each(|part| conllu::write_part(part, false, &mut text));
        text
    }

    fn to_json(&self) -> String {
        let (mut text, first) = (String::new(), self.pieces[0].parsed.part(self.pieces[0].part));
        jsonl::write_start(first.header(), first.options(), &mut text);
        for (index, part) in self.parts().filter(|part| part.sentences().len() > 0).enumerate() {
            text.push_str(if index > 0 { "," } else { "" });
            jsonl::write_sentences(part, &mut text);
        }
        jsonl::write_end(self.errors().len() as u64, &mut text);
        text
    }

    fn to_html(&self) -> String {
        let mut page = html::HEADING.to_owned();
        self.parts().take(1).for_each(|part| html::write_start(part.header(), &mut page));
        self.parts().for_each(|part| html::write_part(part, &mut page));
        page
    }

    #[pyo3(signature = (vocab = None))]
    fn to_spacy<'py>(this: &Bound<'py, Self>, vocab: Option<Bound<'py, PyAny>>) -> PyResult<Bound<'py, PyAny>> {
        this.py().import("chunkpass.spacy")?.call_method1("to_doc", (this, vocab))
    }

    fn _repr_html_(&self) -> String {
        let sentences = self.sentences();
        let more = sentences.len().checked_sub(SHOWN_SENTENCES + 1).map(|more| format!("<p>and {} more</p>", more + 1));
        sentences.iter().take(SHOWN_SENTENCES).map(Sentence::_repr_html_).chain(more).collect()
    }

    fn __iter__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, pyo3::types::PyIterator>> {
        PyList::new(py, self.sentences())?.try_iter()
    }

    fn __repr__(&self) -> String {
        format!("<Document of {} sentences>", self.pieces.iter().map(|piece| piece.sentences.len()).sum::<usize>())
    }
}

impl Sentence {
    #[inline]
    fn view(&self) -> chunkpass::Sentence<'_> {
        self.parsed.sentence_at(self.index)
    }

    fn word(&self, id: usize) -> Word {
        Word { sentence: self.clone(), id }
    }

    fn layer(&self, layer: Layer) -> Vec<Phrase> {
        let phrase = |chunkpass::Phrase { words, head, kind, span, .. }| Phrase {
            sentence: self.clone(),
            r#type: kind.into(),
            start: span.start,
            end: span.end,
            first: words.start,
            last: words.end - 1,
            head,
        };
        self.view().layer(layer).map(phrase).collect()
    }
}

#[pymethods]
impl Sentence {
    #[getter]
    fn id(&self) -> String {
        let mut id = String::new();
        write_sentence_id(self.parsed.part(self.part).header(), self.view(), &mut id);
        id
    }

    #[getter]
    fn text(&self) -> String {
        self.view().text()
    }

    #[getter]
    fn start(&self) -> u64 {
        self.word(1).start()
    }

    #[getter]
    fn end(&self) -> u64 {
        self.word(self.__len__()).end()
    }

    #[getter]
    fn cut(&self) -> bool {
        self.view().is_cut()
    }

    #[getter]
    fn words(&self) -> Vec<Word> {
        (1..=self.__len__()).map(|id| self.word(id)).collect()
    }

    #[getter]
    fn root(&self) -> Option<Word> {
        self.view().words().find(|word| word.head() == Some(0)).map(|word| self.word(word.id()))
    }

    #[getter]
    fn phrases(&self) -> PyResult<Vec<Phrase>> {
        require(&self.parsed, Annotations::PHRASES, "phrases").map(|()| self.layer(Layer::Phrases))
    }

    #[getter]
    fn entities(&self) -> PyResult<Vec<Phrase>> {
        require(&self.parsed, Annotations::ENTITIES, "entities").map(|()| self.layer(Layer::Entities))
    }

    #[getter]
    fn chunks(&self) -> PyResult<Vec<Phrase>> {
        require(&self.parsed, Annotations::TREES, "trees").map(|()| self.layer(Layer::Chunks))
    }

    #[getter]
    fn triples(&self) -> PyResult<Vec<Triple>> {
        let triple = |triple: chunkpass::Triple| Triple {
            sentence: self.clone(),
            relation: triple.relation.into(),
            ids: [triple.head.id(), triple.dependent.id()],
        };
        require(&self.parsed, Annotations::TRIPLES, "triples").map(|()| self.view().triples().map(triple).collect())
    }

    fn to_tree(&self) -> String {
        let mut text = String::new();
        tree::write_sentence(self.view(), &mut text);
        text
    }

    fn _repr_html_(&self) -> String {
        let mut text = String::new();
        html::write_figure(self.view(), &self.id(), &mut text);
        text
    }

    fn __len__(&self) -> usize {
        self.view().words().len()
    }

    fn __iter__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, pyo3::types::PyIterator>> {
        PyList::new(py, self.words())?.try_iter()
    }

    fn __repr__(&self) -> String {
        format!("<Sentence {}>", self.text())
    }
}

impl Word {
    #[inline]
    fn view(&self) -> chunkpass::Word<'_> {
        self.sentence.view().word(self.id)
    }
}

#[pymethods]
impl Word {
    #[getter]
    fn form(&self) -> &str {
        self.view().form()
    }

    #[getter]
    fn lemma(&self) -> &str {
        self.view().lemma()
    }

    #[getter]
    fn upos(&self) -> &str {
        &self.view().tag().upos
    }

    #[getter]
    fn xpos(&self) -> &str {
        &self.view().tag().xpos
    }

    #[getter]
    fn feats(&self) -> &str {
        &self.view().tag().feats
    }

    #[getter]
    fn head(&self) -> Option<usize> {
        self.view().head()
    }

    #[getter]
    fn deprel(&self) -> &str {
        self.view().deprel()
    }

    #[getter]
    fn head_probability(&self) -> Option<f64> {
        self.view().head_probability().map(|probability| (f64::from(probability) * 1e3).round() / 1e3)
    }

    #[getter]
    fn start(&self) -> u64 {
        self.view().span().start
    }

    #[getter]
    fn end(&self) -> u64 {
        self.view().span().end
    }

    #[getter]
    fn space_after(&self) -> bool {
        self.view().space_after()
    }

    #[getter]
    fn parent(&self) -> Option<Word> {
        self.head().filter(|&head| head > 0).map(|head| self.sentence.word(head))
    }

    #[getter]
    fn children(&self) -> Vec<Word> {
        self.sentence
            .view()
            .words()
            .filter(|word| word.head() == Some(self.id))
            .map(|word| self.sentence.word(word.id()))
            .collect()
    }

    fn __repr__(&self) -> String {
        format!("<Word {} {}>", self.id, self.form())
    }
}

#[pymethods]
impl Phrase {
    #[getter]
    fn text(&self) -> String {
        self.sentence.view().text_of(self.first..self.last + 1)
    }

    #[getter]
    fn words(&self) -> Vec<Word> {
        (self.first..=self.last).map(|id| self.sentence.word(id)).collect()
    }

    fn __repr__(&self) -> String {
        format!("<{} {}>", self.r#type, self.text())
    }
}

#[pymethods]
impl Triple {
    #[getter]
    fn head(&self) -> Word {
        self.sentence.word(self.ids[0])
    }

    #[getter]
    fn dependent(&self) -> Word {
        self.sentence.word(self.ids[1])
    }

    fn __repr__(&self) -> String {
        format!("<{}({}, {})>", self.relation, self.head().form(), self.dependent().form())
    }
}
