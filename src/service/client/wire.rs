//! The client's side of the protocol: batches out, and messages back into the library's columns.

use crate::{
    Annotations, Batch, Parsed, Problem, Tag,
    document::{Analysis, PassageWords, SentenceRecord, Span, number_of},
    model::Labels,
    service::{
        enums::{ANNOTATIONS, MARKUPS, UNITS, number_in},
        proto::{self, parsed_document::Status},
    },
    text::{push_short, tabs},
};
use std::{ops::Range, sync::Arc};

pub fn labels(model: proto::Model) -> Labels {
    let tags = model.tags.into_iter().map(|proto::Tag { upos, xpos, feats, .. }| Tag { upos, xpos, feats }).collect();
    Labels { tags, deprels: model.deprels, ..Labels::default() }
}

/// Each passage goes as a document of its own. Its parse depends on its text alone, so the client
/// can put the results back in place, and can send any batch again.
pub fn request(batch: &Batch, named: &proto::Options) -> proto::ParseRequest {
    let document = |passage| proto::Document {
        text: batch.text(passage).into(),
        format: number_in(&MARKUPS, passage.markup),
        ..Default::default()
    };
    // Arcs alone have no number, so they are asked for as trees.
    let arcs = batch.options.annotations.contains(Annotations::ARCS);
    let asked = batch.options.annotations | if arcs { Annotations::TREES } else { Annotations::NONE };
    let annotations = (0..).zip(ANNOTATIONS).filter(|&(_, annotation)| asked.contains(annotation));
    let options = proto::Options {
        annotations: annotations.map(|(number, _)| number).collect(),
        offsets: number_in(&UNITS, batch.options.offsets),
        head_probabilities: batch.options.probabilities,
        keep_annotation: batch.options.keep_annotation,
        omit_tables: true,
        join_strings: true,
        ..named.clone()
    };
    proto::ParseRequest {
        documents: batch.passages.iter().map(document).collect(),
        options: Some(options),
        last: false,
    }
}

/// Rebuilds the columns of one batch from the results for its passages.
#[derive(Default)]
pub struct Decoder {
    analysis: Analysis,
    open: PassageWords,
    sentences: u32,
}

impl Decoder {
    /// How many passages are complete.
    pub fn passages(&self) -> usize {
        self.analysis.words.passages.len()
    }

    pub fn finish(self, batch: Batch, labels: &Arc<Labels>) -> Parsed {
        let mut analysis = self.analysis;
        if !batch.options.keep_annotation && analysis.words.kept.labels.tags.is_empty() {
            return Parsed { batch, analysis, labels: labels.clone(), own_labels: false };
        }
        let kept = std::mem::take(&mut analysis.words.kept);
        (analysis.annotation.tags, analysis.annotation.deprels) = (kept.annotation.tags, kept.annotation.deprels);
        Parsed { batch, analysis, labels: Arc::new(kept.labels), own_labels: true }
    }

    /// `None` if the message is not well-formed.
    pub fn add(&mut self, document: proto::ParsedDocument, labels: &Labels) -> Option<()> {
        let last = document.status() != Status::More;
        self.open
            .problems
            .extend(document.problems.into_iter().map(|proto::Problem { line, cause }| Problem { line, cause }));
        for sentence in &document.sentences {
            self.add_sentence(sentence, labels)?;
        }
        if last {
            let end = self.analysis.words.len();
            self.open.words.end = end;
            let next = PassageWords { words: end..end, ..PassageWords::default() };
            self.analysis.words.passages.push(std::mem::replace(&mut self.open, next));
            self.sentences = 0;
        }
        Some(())
    }

    fn add_sentence(&mut self, sentence: &proto::Sentence, labels: &Labels) -> Option<()> {
        let Analysis { words, annotation } = &mut self.analysis;
        let (first, count) = (words.len(), std::num::NonZero::new(sentence.starts.len())?.get());
        let numbers = |column: &mut Vec<u16>, numbers: &[u32], allowed: Range<usize>| {
            column.extend(numbers.iter().map(|&number| number as u16));
            ([0, count].contains(&numbers.len()) && numbers.iter().all(|&number| allowed.contains(&(number as usize))))
                .then_some(())
        };
        numbers(&mut annotation.tags, &sentence.tags, 0..labels.tags.len())?;
        numbers(&mut annotation.heads, &sentence.heads, 0..count + 1)?;
        numbers(&mut annotation.deprels, &sentence.deprels, 0..labels.deprels.len())?;
        numbers(&mut annotation.chunk_heads, &sentence.chunk_heads, 1..count + 1)?;
        annotation.probabilities.extend(&sentence.head_probabilities);
        let mut forms = split(&sentence.joined_forms);
        for index in 0..count {
            if let Some(misc) = sentence.misc.get(index) {
                words.misc.set(words.len() as usize, misc);
            }
            let span = *sentence.starts.get(index)? as u32..*sentence.ends.get(index)? as u32;
            words.push_within(forms.next()?, span, *sentence.space_after.get(index)?, crate::document::Break::GivenNo);
        }
        split(&sentence.joined_lemmas)
            .for_each(|lemma| annotation.lemmas.push_with(|text| push_short::<16>(text, lemma)));
        [0, words.len() as usize].contains(&annotation.lemmas.parts().1.len()).then_some(())?;
        sentence.kept_tags.iter().for_each(|tag| words.kept.push_tag([&tag.upos, &tag.xpos, &tag.feats]));
        sentence.kept_deprels.iter().for_each(|deprel| words.kept.push_arc(0, deprel));
        let index = |id: u32| (1..=count as u32).contains(&id).then(|| first + id - 1);
        for (spans, phrases) in [
            (&mut annotation.phrases, &sentence.phrases),
            (&mut annotation.entities, &sentence.entities),
            (&mut annotation.matches, &sentence.matches),
        ] {
            for phrase in phrases {
                let (start, last, head) =
                    (index(phrase.first)?, index(phrase.last.max(phrase.first))?, index(phrase.head)?);
                spans.list.push(Span { start, end: last + 1, head, kind: number_of(&mut spans.kinds, &phrase.r#type) });
            }
        }
        for triple in &sentence.triples {
            annotation.relations.set(index(triple.dependent)? as usize, &triple.relation);
        }
        for token in &sentence.multiword_tokens {
            (0 < token.first && token.first < token.last && token.last as usize <= count).then_some(())?;
            words.join(
                first + token.first - 1..first + token.last,
                &token.form,
                token.start as u32..token.end as u32,
                &token.misc,
            );
        }
        self.sentences += 1;
        self.open.comments.extend(sentence.comments.iter().flat_map(|comment| [comment, "\n"]));
        let passage = words.passages.len() as u32;
        annotation.sentences.push(SentenceRecord {
            words: first..words.len(),
            passage,
            number: self.sentences,
            cut: sentence.cut,
        });
        Some(())
    }
}

fn split(joined: &str) -> impl Iterator<Item = (&str, Range<usize>)> {
    let (ends, mut start) = (tabs(joined.as_bytes(), joined.len()).chain([joined.len()]), 0);
    ends.map(move |end| (joined, std::mem::replace(&mut start, end + 1)..end)).filter(|(_, bytes)| !bytes.is_empty())
}
