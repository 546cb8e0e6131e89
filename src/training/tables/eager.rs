//! Trains the arc-eager parser's classifier: multinomial logistic regression with AdaGrad, rounded to int8.

use crate::{
    Model,
    arcs::projective::projectivize_from,
    chunker::Chunks,
    inside::eager::{self, Eager, ROWS, Tokens, WEIGHT_SCALE},
    kernels::{Activations, Kernel},
    tagger::UNKNOWN_WORD,
    training::{
        data::corpus::{Corpus, Word},
        network::{
            losses,
            matrix::{Matrix, add},
        },
    },
    transitions::{self, ArcEager, Move},
};
use fastrand::Rng;

const EPOCHS: usize = 5;
const RATE: f32 = 0.15;
/// More examples than this add nothing to so small a classifier.
const MAX_EXAMPLES: usize = 1 << 20;
/// The commonest relations within chunks. With these, a feature's weights fill one cache line.
const MAX_RELATIONS: usize = 31;
const WORD_DROPOUT: f32 = 0.05;

pub fn train(corpus: &Corpus, model: &Model, seed: u64) -> Eager {
    let (mut rng, mut scratch) = (Rng::with_seed(seed), String::new());
    let mut examples = vec![];
    for words in corpus.sentences() {
        let row = |word: &Word| match rng.f32() < WORD_DROPOUT {
            true => UNKNOWN_WORD,
            false => model.features.of(corpus.strings.get(word.form), &mut scratch)[0],
        };
        let (forms, tags): (Vec<_>, Vec<_>) =
            (words.iter().map(row).collect(), words.iter().map(|word| word.tag as u16).collect());
        let tokens = Tokens { forms: &forms, tags: &tags, parts_of_speech: &model.derived.parts_of_speech };
        let chunks =
            Chunks::from_roles(std::iter::once(0..words.len() as u32), |word| (words[word as usize].role, true)).chunks;
        let deprels: Vec<u16> = words.iter().map(|word| word.deprel).collect();
        let mut heads: Vec<u32> = (0..).zip(words).map(|(index, word)| word.head_of(index)).collect();
        for chunk in chunks.iter().filter(|chunk| chunk.words.len() > 1) {
            heads[chunk.head as usize] = chunk.head;
            projectivize_from(&mut heads[chunk.words.start as usize..chunk.words.end as usize], chunk.words.start);
        }
        let (mut machine, configurations) = eager::start(&chunks, words.len());
        for configuration in configurations {
            transitions::follow_oracle::<ArcEager>(
                &mut machine,
                configuration,
                (&heads, &deprels),
                |machine, configuration, step, deprel| {
                    examples.push((tokens.features(machine, configuration), step, deprel));
                },
            );
        }
        if examples.len() >= MAX_EXAMPLES {
            break;
        }
    }
    let mut counts = vec![0; model.labels.deprels.len()];
    examples.iter().for_each(|&(_, _, deprel)| counts[usize::from(deprel)] += 1);
    let mut deprels: Vec<u16> = (1..counts.len() as u16).collect();
    deprels.sort_by_key(|&deprel| std::cmp::Reverse(counts[usize::from(deprel)]));
    deprels.truncate(MAX_RELATIONS);
    let class = |(features, step, deprel): (_, Move, u16)| {
        let relation = if step.makes_arc() { deprels.iter().position(|&known| known == deprel)? } else { 0 };
        Some((features, transitions::class_of(step, relation)))
    };
    let (mut examples, eager): (Vec<_>, _) =
        (examples.into_iter().filter_map(class).collect(), Eager { deprels, weights: vec![] });

    let (kernel, classes, mut weights) =
        (Kernel::default(), transitions::classes(eager.deprels.len()), Matrix::zeros(ROWS, eager.width()));
    let (mut squares, mut errors) = (vec![0.1_f32; ROWS], vec![0.0; eager.width()]);
    for _ in 0..EPOCHS {
        rng.shuffle(&mut examples);
        for (features, gold) in &examples {
            errors[..classes].fill(0.0);
            features.iter().for_each(|&row| add(&mut errors, weights.row(row as usize)));
            let miss = 1.0 - losses::cross_entropy(kernel, &mut errors, classes, *gold, 1.0);
            for row in features.iter().map(|&row| row as usize).filter(|_| miss > 1e-3) {
                squares[row] += 0.2 * miss * miss;
                let rate = RATE / squares[row].sqrt();
                weights.row_mut(row).iter_mut().zip(&errors).for_each(|(weight, error)| *weight -= rate * error);
            }
        }
    }
    Eager { weights: weights.values.iter().map(|weight| Activations::encode(weight / WEIGHT_SCALE)).collect(), ..eager }
}
