//! Trains the window classifier: an averaged structured perceptron with a margin.

use super::{AfterEpoch, Chunked, Settings};
use crate::{
    Error,
    document::scheme::Scheme,
    shallow::sequence::{
        Classifier,
        window::{Window, features},
    },
};
use fastrand::Rng;

const EPOCHS: u32 = 12;
/// By how much the gold label must win, in updates of one weight.
const MARGIN: f32 = 24.0;

pub fn train(
    data: &Chunked,
    labels: &[String],
    gold: &[u16],
    settings: Settings,
    after_epoch: &mut AfterEpoch,
) -> Result<Classifier, Error> {
    let (tokens, scheme, count) = (data.tokens(), Scheme::new(labels), labels.len());
    let sentences = data.sentences.iter().map(|words| words.start as usize..words.end as usize);
    let mut examples: Vec<_> = sentences.map(|words| (features(&tokens, words.clone()), &gold[words])).collect();
    // `timed` sums each update times the step at which it was made, which gives the average at any time.
    let [mut weights, mut timed] =
        [(); 2].map(|()| Window { transitions: vec![0.0; count * count], ..Window::default() });
    let (mut rng, mut step) = (Rng::with_seed(settings.seed), 1.0);

    for epoch in 1..=settings.epochs.unwrap_or(EPOCHS) {
        rng.shuffle(&mut examples);
        for (features, gold) in &examples {
            let mut scores = weights.scores(features, count);
            scores.chunks_mut(count).zip(*gold).for_each(|(row, &label)| row[usize::from(label)] -= MARGIN);
            let found = weights.best_path(&scores, &scheme, count);
            for (path, sign) in [(*gold, 1.0), (&found[..], -1.0)].into_iter().filter(|_| found != *gold) {
                for (window, amount) in [(&mut weights, sign), (&mut timed, sign * step)] {
                    path.windows(2).for_each(|pair| {
                        window.transitions[usize::from(pair[0]) * count + usize::from(pair[1])] += amount
                    });
                    for word in (0..path.len()).filter(|&word| found[word] != gold[word]) {
                        features[word]
                            .iter()
                            .for_each(|&feature| add(window.weights.entry(feature).or_default(), path[word], amount));
                    }
                }
            }
            step += 1.0;
        }
        after_epoch(epoch, &|| Ok(average(&weights, &timed, step)))?;
    }
    Ok(average(&weights, &timed, step))
}

fn add(weights: &mut Vec<(u16, f32)>, label: u16, amount: f32) {
    match weights.iter_mut().find(|(known, _)| *known == label) {
        Some((_, weight)) => *weight += amount,
        None => weights.push((label, amount)),
    }
}

/// Both were updated together, so their labels are in the same order.
fn average(weights: &Window, timed: &Window, steps: f32) -> Classifier {
    let row = |(&feature, row): (&u64, &Vec<(u16, f32)>)| {
        (
            feature,
            row.iter()
                .zip(&timed.weights[&feature])
                .map(|(&(label, weight), (_, timed))| (label, weight - timed / steps))
                .collect(),
        )
    };
    let transitions =
        weights.transitions.iter().zip(&timed.transitions).map(|(weight, timed)| weight - timed / steps).collect();
    Classifier::Window(Window { weights: weights.weights.iter().map(row).collect(), transitions })
}
