//! What training minimises: the whole network's loss on some paragraphs, and its gradient.

use super::{
    corpus::{Corpus, Paragraph, Word},
    gold_chunks,
    losses::{self, loss},
    matrix::Matrix,
    recipe::Recipe,
    tape::{Node, Tape},
    weights::Dense,
};
use crate::{
    chunker::{Chunk, Chunks, Role},
    kernels::{Clip, Kernel},
    model::network::{Attacher, Classes, END_OUTPUTS, Network, ROLE_OUTPUTS},
    tagger::{FORM_FEATURES, Features, Windows, spacing_row},
};
use fastrand::Rng;
use std::ops::Range;

/// The parts of the loss, in the order of [`Gradient::losses`].
pub const LOSS_NAMES: [&str; 6] = ["tags", "ends", "chunks", "entities", "heads", "labels"];

pub struct Gradient {
    /// Each part of the loss, summed over the words and weighted.
    pub losses: [f64; 6],
    pub layers: Vec<Matrix>,
    /// The embedding rows that each word summed, and the gradient of that sum.
    pub features: Vec<[u32; FORM_FEATURES + 1]>,
    pub inputs: Matrix,
}

pub struct Objective<'a> {
    recipe: &'a Recipe,
    corpus: &'a Corpus,
    network: Network<usize>,
    classes: Classes,
    kernel: Kernel,
    /// The embedding rows of each of the corpus's strings.
    form_rows: Vec<[u32; FORM_FEATURES]>,
    /// For each relation, whether it can lie inside a chunk.
    chunk_relations: Vec<bool>,
}

impl<'a> Objective<'a> {
    pub fn new(
        recipe: &'a Recipe,
        corpus: &'a Corpus,
        features: &Features,
        network: Network<usize>,
        classes: Classes,
    ) -> Self {
        let mut scratch = String::new();
        let form_rows = corpus.strings.strings.iter().map(|form| features.of(form, &mut scratch)).collect();
        let chunk_relations = corpus.deprels.strings.iter().map(|deprel| recipe.chunks.may_hold(deprel)).collect();
        Objective { recipe, corpus, network, classes, kernel: Kernel::default(), form_rows, chunk_relations }
    }

    pub fn gradient(
        &self,
        embeddings: &Matrix,
        layers: &[Dense],
        paragraphs: &[&Paragraph],
        rng: &mut Rng,
    ) -> Gradient {
        let (network, weights) = (&self.network, &self.recipe.loss);
        let (mut words, mut spans, mut features) = (Vec::<Word>::new(), vec![], vec![]);
        for paragraph in paragraphs {
            let start = words.len();
            words.extend(&self.corpus.words[paragraph.words.clone()]);
            spans.push(start as u32..words.len() as u32);
            self.add_features(&words[start..], &mut features, rng);
        }

        let mut recording = Tape::new(self.kernel, layers);
        let tape = &mut recording;
        let inputs = tape.embed(embeddings, &features);
        let vectors = self.tagger(tape, inputs, Windows::over(spans));

        let logits = tape.head(vectors, &network.tags, Clip::Symmetric);
        let tags = losses::classes(
            tape,
            logits,
            0..self.classes.tags,
            words.iter().map(|word| word.tag as usize),
            weights.tags,
        );

        let labelled = (0..).zip(&words).filter_map(|(index, word)| Some((index, usize::from(word.entity?))));
        let (rows, gold): (Vec<u32>, Vec<usize>) = labelled.unzip();
        let labelled = tape.gather(vectors, rows, 1);
        let logits = tape.head(labelled, &network.entities, Clip::Rectified);
        let entities = losses::classes(tape, logits, 0..self.classes.entities, gold.into_iter(), weights.entities);

        let (sentences, roles) = self.sentences_and_roles(&words);
        let logits = tape.head(vectors, &network.boundaries, Clip::Rectified);
        let ends = losses::classes(
            tape,
            logits,
            END_OUTPUTS,
            words.iter().map(|word| word.ends_sentence.into()),
            weights.sentence_ends,
        );
        let sureness =
            losses::classes(tape, logits, ROLE_OUTPUTS, roles.iter().map(|&role| role as usize), weights.chunks);

        // The inside parser learns from every gold chunk.
        let chunks = Chunks::from_roles(sentences.iter().cloned(), |word| (roles[word as usize], true));
        let inside = self.inside(tape, vectors, &words, &chunks.chunks);

        // The outside parser gets the words of unsure chunks one by one, as it will when parsing.
        let role = |word: u32| (roles[word as usize], sureness[word as usize] >= self.recipe.chunks.confidence);
        let outside = self.outside(tape, vectors, &words, &Chunks::from_roles(sentences.into_iter(), role));

        let weighted = |probabilities: &[f32], weight: f32| loss(probabilities) * f64::from(weight);
        let losses = [
            weighted(&tags, weights.tags),
            weighted(&ends, weights.sentence_ends),
            weighted(&sureness, weights.chunks),
            weighted(&entities, weights.entities),
            inside[0] + outside[0],
            inside[1] + outside[1],
        ];
        let (inputs, layers) = recording.backward();
        Gradient { losses, layers, features, inputs }
    }

    fn add_features(&self, paragraph: &[Word], features: &mut Vec<[u32; FORM_FEATURES + 1]>, rng: &mut Rng) {
        // Text that was split beforehand has a space after every word.
        let spaced = rng.f32() < self.recipe.training.spaced_paragraphs;
        let mut space_before = true;
        for (index, word) in paragraph.iter().enumerate() {
            let space_after = spaced || word.space_after || index + 1 == paragraph.len();
            let mut form = self.form_rows[word.form as usize];
            if rng.f32() < self.recipe.training.word_dropout {
                form = Features::as_unknown(form);
            }
            let mut rows = [spacing_row(space_before, space_after); FORM_FEATURES + 1];
            rows[1..].copy_from_slice(&form);
            features.push(rows);
            space_before = space_after;
        }
    }

    fn sentences_and_roles(&self, words: &[Word]) -> (Vec<Range<u32>>, Vec<Role>) {
        let (mut sentences, mut roles) = (vec![], vec![]);
        for sentence in words.split_inclusive(|word| word.ends_sentence) {
            let heads: Vec<usize> = (0..).zip(sentence).map(|(index, word)| head_of(index, word) as usize).collect();
            let start = roles.len() as u32;
            roles.extend(gold_chunks::roles(&heads, |word| self.chunk_relations[usize::from(sentence[word].deprel)]));
            sentences.push(start..roles.len() as u32);
        }
        (sentences, roles)
    }

    fn tagger(&self, tape: &mut Tape, inputs: Node, windows: Windows) -> Node {
        let inputs = tape.gather(inputs, windows.words, 1);
        let first = tape.gru(inputs, &self.network.tagger[0], &windows.sequences);
        let last =
            self.network.tagger[1..].iter().fold(first, |x, layer| tape.residual_gru(x, layer, &windows.sequences));
        tape.gather(last, windows.rows, 1)
    }

    fn inside(&self, tape: &mut Tape, vectors: Node, words: &[Word], chunks: &[Chunk]) -> [f64; 2] {
        let (mut rows, mut groups, mut heads, mut arcs) = (vec![], vec![], vec![], vec![]);
        for chunk in chunks {
            let head = |word: u32| (word != chunk.head).then(|| head_of(word, &words[word as usize]));
            arcs.extend(chunk.words.clone().filter_map(|word| Some((word, head(word)?, words[word as usize].deprel))));
            // Two words leave no choice of head.
            if chunk.words.len() > 2 {
                let first = rows.len() as u32;
                rows.extend(chunk.words.clone());
                heads.extend(chunk.words.clone().map(|word| Some(first + head(word)? - chunk.words.start)));
                groups.push(first..rows.len() as u32);
            }
        }
        let nodes = tape.gather(vectors, rows, 1);
        let attacher = &self.network.inside;
        [self.heads(tape, attacher, nodes, &groups, &heads), self.labels(tape, attacher, vectors, &arcs)]
    }

    fn outside(&self, tape: &mut Tape, vectors: Node, words: &[Word], chunks: &Chunks) -> [f64; 2] {
        let Chunks { chunks, sentences: groups } = chunks;
        let mut node_of = vec![0; words.len()];
        (0..).zip(chunks).for_each(|(node, chunk)| node_of[chunk.head as usize] = node);
        let (mut heads, mut arcs) = (vec![], vec![]);
        for (node, chunk) in (0..).zip(chunks) {
            let word = &words[chunk.head as usize];
            let head = node_of[head_of(chunk.head, word) as usize];
            heads.push(Some(head));
            arcs.extend((head != node).then_some((node, head, word.deprel)));
        }
        let nodes = tape.gather(vectors, chunks.iter().map(|chunk| chunk.head).collect(), 1);
        let nodes = self.network.outside_layers.iter().fold(nodes, |x, layer| tape.residual_gru(x, layer, groups));
        let attacher = &self.network.outside;
        [self.heads(tape, attacher, nodes, groups, &heads), self.labels(tape, attacher, nodes, &arcs)]
    }

    fn heads(
        &self,
        tape: &mut Tape,
        attacher: &Attacher<usize>,
        nodes: Node,
        groups: &[Range<u32>],
        heads: &[Option<u32>],
    ) -> f64 {
        let vectors = tape.hidden(nodes, attacher.arcs, Clip::Symmetric);
        loss(&losses::arcs(tape, vectors, attacher.distances, groups, heads))
    }

    /// Each arc is a dependent's row, its head's row and their relation.
    fn labels(&self, tape: &mut Tape, attacher: &Attacher<usize>, nodes: Node, arcs: &[(u32, u32, u16)]) -> f64 {
        let pairs = tape.gather(nodes, arcs.iter().flat_map(|&(dependent, head, _)| [dependent, head]).collect(), 2);
        let logits = tape.head(pairs, &attacher.labels, Clip::Rectified);
        loss(&losses::classes(
            tape,
            logits,
            0..self.classes.deprels,
            arcs.iter().map(|arc| usize::from(arc.2) - 1),
            1.0,
        ))
    }
}

fn head_of(index: u32, word: &Word) -> u32 {
    index.wrapping_add_signed(word.head.into())
}
