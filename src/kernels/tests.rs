//! Each routine against a naive version in `f64`, and every kernel against the portable one, bit for bit.

use super::{activations::MAX_DEPTH, *};
use fastrand::Rng;
use std::ops::Range;

struct Layer {
    linear: Linear,
    weights: Vec<i8>,
    scales: Vec<f32>,
}

impl Layer {
    fn random(inputs: usize, outputs: usize, step: f32, rng: &mut Rng) -> Self {
        let weights: Vec<i8> = (0..inputs * outputs).map(|_| rng.i8(-MAX_WEIGHT..=MAX_WEIGHT)).collect();
        let scales: Vec<f32> = (0..outputs).map(|_| step * (0.5 + rng.f32()) / 400.0).collect();
        let biases = (0..outputs).map(|_| rng.f32() - 0.5).collect();
        Layer { linear: Linear::new(&weights, scales.clone(), biases).unwrap(), weights, scales }
    }

    /// `input` is in units of the layer's step.
    fn apply(&self, input: &[f64]) -> Vec<f64> {
        let dot = |weights: &[i8]| weights.iter().zip(input).map(|(&weight, x)| f64::from(weight) * x).sum::<f64>();
        let outputs = self.weights.chunks(input.len()).zip(&self.scales).zip(self.linear.biases());
        outputs.map(|((weights, &scale), &bias)| dot(weights) * f64::from(scale) + f64::from(bias)).collect()
    }
}

fn random_rows(rows: usize, width: usize, rng: &mut Rng) -> Activations {
    Activations { width, bytes: (0..rows * width).map(|_| rng.u8(1..)).collect(), depth: MAX_DEPTH }
}

fn steps(bytes: &[u8]) -> Vec<f64> {
    bytes.iter().map(|&byte| f64::from(byte) - 128.0).collect()
}

/// The result, once every kernel has given the same.
fn agreed<T: PartialEq + fmt::Debug>(run: impl Fn(Kernel) -> T) -> T {
    let portable = run("portable".parse().unwrap());
    Kernel::available().into_iter().for_each(|kernel| assert_eq!(run(kernel), portable, "{kernel}"));
    portable
}

#[test]
fn linear_layers_match_a_naive_product() {
    let mut rng = Rng::with_seed(1);
    for (rows, inputs, outputs) in [(1, 16, 16), (7, 96, 32), (19, 64, 64), (33, 192, 112), (0, 16, 16)] {
        let (layer, input) =
            (Layer::random(inputs, outputs, ACTIVATION_STEP, &mut rng), random_rows(rows, inputs, &mut rng));
        let hidden = agreed(|kernel| kernel.hidden(&layer.linear, Rows::All(&input), Clip::Rectified));
        let chosen: Vec<u32> = (0..2 * rows).map(|_| rng.u32(..rows as u32)).collect();
        let of_chosen = agreed(|kernel| kernel.hidden(&layer.linear, Rows::Chosen(&input, &chosen), Clip::Rectified));
        assert_eq!(of_chosen, hidden.gather(&chosen));
        let wide = Layer::random(2 * inputs, outputs, ACTIVATION_STEP, &mut rng).linear;
        let joined = Activations { width: 2 * inputs, ..input.gather(&chosen) };
        assert_eq!(
            agreed(|kernel| kernel.hidden(&wide, Rows::Pairs(&input, chosen.as_chunks().0), Clip::Symmetric)),
            agreed(|kernel| kernel.hidden(&wide, Rows::All(&joined), Clip::Symmetric))
        );
        for row in 0..rows {
            for (found, exact) in steps(hidden.row(row)).into_iter().zip(layer.apply(&steps(input.row(row)))) {
                assert!((found - (exact * 32.0).clamp(0.0, 127.0)).abs() <= 0.501);
            }
        }
    }
}

#[test]
fn the_best_class_is_never_padding() {
    let mut rng = Rng::with_seed(2);
    for classes in [1, 5, 17, 230] {
        let (layer, input) = (Layer::random(32, classes, ACTIVATION_STEP, &mut rng), random_rows(21, 32, &mut rng));
        for (row, class) in agreed(|kernel| kernel.classify(&layer.linear, &input)).into_iter().enumerate() {
            let exact = layer.apply(&steps(input.row(row)));
            assert!(exact.iter().all(|other| exact[usize::from(class)] >= other - 1e-4));
        }
    }
}

#[test]
fn the_largest_products_do_not_overflow() {
    // Around the sizes at which AVX2's runs end, against inputs that all push one way.
    for (weight, depth) in (1..=MAX_WEIGHT).flat_map(|weight| (1..=MAX_DEPTH).map(move |depth| (weight, depth))) {
        let [low, high] = [-1.0, 1.0].map(|sign| Activations::encode(sign * depth as f32));
        for signs in [[1, 1], [-1, -1], [1, -1]] {
            let weights: Vec<i8> = (0..96).map(|input| weight * signs[input % 2]).collect();
            let layer = Linear::new(&weights, vec![1.0], vec![0.0]).unwrap();
            for pair in [[high, high], [low, low], [high, low], [low, high]] {
                let input = Activations { width: 96, bytes: pair.repeat(48), depth };
                let exact: f64 = steps(&input.bytes).iter().zip(&weights).map(|(x, &w)| x * f64::from(w)).sum();
                assert_eq!(f64::from(agreed(|kernel| kernel.logits(&layer, &input))[0][0]), exact);
            }
        }
    }
}

#[test]
fn saturated_states_stay_within_their_depth() {
    for sign in [-1.0, 1.0] {
        // The update gates are shut, and the candidates as large as can be.
        let layer = Linear::new(&[0; 16 * 32], vec![1.0; 32], [[-9.0; 16], [9.0 * sign; 16]].concat()).unwrap();
        let (layers, input) = ([layer.clone(), layer], Activations::zeros(2, 16));
        for depth in 1..=MAX_DEPTH + 1 {
            let output = agreed(|kernel| {
                let mut output = Activations::zeros(2, 32);
                (0..depth).for_each(|_| kernel.gru(Inputs::Rows(&input, &layers), &layers, &[0..1, 1..2], &mut output));
                output
            });
            assert_eq!(output.depth, depth.min(MAX_DEPTH));
            assert_eq!(output.bytes, [Activations::encode(sign * depth as f32); 64]);
        }
    }
}

#[test]
fn the_gru_matches_a_naive_one_on_sequences_of_any_lengths() {
    let mut rng = Rng::with_seed(3);
    let tanh = |x: f64| x.clamp(-3.0, 3.0) * (27.0 + (x * x).min(9.0)) / (27.0 + 9.0 * (x * x).min(9.0));
    for (count, gates) in [(1, 3), (5, 3), (30, 3), (4, 2), (30, 2)] {
        let inputs = [(); 2].map(|()| Layer::random(48, 32 * gates, ACTIVATION_STEP, &mut rng));
        let recurrents = [(); 2].map(|()| Layer::random(32, 32 * gates, STATE_STEP, &mut rng));
        let [input, recurrent] =
            [&inputs, &recurrents].map(|layers| layers.each_ref().map(|layer| layer.linear.clone()));
        let ends = (0..count).scan(0, |end, _| Some(std::mem::replace(end, *end + rng.u32(0..20))..*end));
        let sequences: Vec<Range<u32>> = ends.collect();
        let forms = random_rows(40, 48, &mut rng);
        let rows: Vec<u32> = (0..sequences[count - 1].end).map(|_| rng.u32(..40)).collect();
        let words = forms.gather(&rows);
        let output = agreed(|kernel| {
            let mut tables = [vec![], vec![]];
            tables.iter_mut().zip(&input).for_each(|(table, layer)| kernel.add_rows(layer, &forms, table));
            let [output, tabled] = [Inputs::Rows(&words, &input), Inputs::Tabled(&rows, &tables)].map(|inputs| {
                let mut output = Activations::zeros(words.rows(), 64);
                kernel.gru(inputs, &recurrent, &sequences, &mut output);
                output
            });
            assert_eq!(output, tabled);
            output
        });
        for (sequence, backward) in sequences.iter().flat_map(|sequence| [(sequence, false), (sequence, true)]) {
            let (input, recurrent) = (&inputs[usize::from(backward)], &recurrents[usize::from(backward)]);
            let mut state = vec![0.0; 32];
            for word in sequence
                .clone()
                .map(|word| if backward { sequence.start + sequence.end - 1 - word } else { word } as usize)
            {
                let x = input.apply(&steps(words.row(word)));
                let h = recurrent.apply(&state.iter().map(|value| value * 127.0).collect::<Vec<_>>());
                for (unit, state) in state.iter_mut().enumerate() {
                    let first = unit / 16 * 16 * gates + unit % 16;
                    let (gate, candidate) = (|at: usize| 0.5 + 0.5 * tanh(x[at] + h[at]), first + 16 * (gates - 1));
                    let (reset, update) = (if gates == 3 { gate(first) } else { 1.0 }, gate(candidate - 16));
                    *state = update * *state + (1.0 - update) * tanh(x[candidate] + reset * h[candidate]);
                    assert!((steps(output.row(word))[usize::from(backward) * 32 + unit] - *state * 32.0).abs() < 0.9);
                }
            }
        }
    }
}

#[test]
fn arc_scores_match_naive_dot_products() {
    let mut rng = Rng::with_seed(4);
    let biases: Vec<f32> = (0..=2 * MAX_DISTANCE).map(|_| 10.0 * rng.f32()).collect();
    for count in [1, 3, 16, 17, 100] {
        let vectors = random_rows(count + 2, 64, &mut rng);
        let (scores, best) = agreed(|kernel| {
            let mut arcs = ArcScores::new(&biases);
            kernel.score_arcs(&vectors, 2..count + 2, &mut arcs);
            ((0..count * count).map(|arc| arcs.get(arc / count, arc % count)).collect::<Vec<_>>(), arcs.best)
        });
        for (dependent, row) in scores.chunks(count).enumerate() {
            assert!(row.iter().all(|&score| score <= row[usize::from(best[dependent])]));
            for (head, &score) in row.iter().enumerate() {
                let (x, y) = (steps(&vectors.row(dependent + 2)[..32]), steps(&vectors.row(head + 2)[32..]));
                let dot: f64 = x.iter().zip(y).map(|(x, y)| x / 32.0 * (y / 2.0).floor() / 16.0).sum();
                let distance = (head as i64 - dependent as i64).clamp(-31, 31) + 31;
                assert!((f64::from(score - biases[distance as usize]) - dot * f64::from(ARC_SCALE)).abs() < 1e-3);
            }
        }
    }
}

#[test]
fn rows_are_summed_and_clipped() {
    // Wide enough for each size of block.
    let (table, bags) = (random_rows(9, 368, &mut Rng::with_seed(5)), [vec![0, 8, 3], vec![], vec![3; 128], vec![7]]);
    for (clip, low) in [(Clip::Symmetric, -127.0), (Clip::Rectified, 0.0)] {
        let sums = agreed(|kernel| kernel.sum_rows(&table.bytes, 368, &bags.iter().cloned().collect(), clip));
        for (row, terms) in bags.iter().enumerate() {
            let sum = |column: usize| terms.iter().map(|&term| steps(table.row(term as usize))[column]).sum::<f64>();
            assert_eq!(steps(sums.row(row)), (0..368).map(|column| sum(column).clamp(low, 127.0)).collect::<Vec<_>>());
        }
    }
}

#[test]
fn float_products_match_naive_ones() {
    let mut rng = Rng::with_seed(6);
    for (rows, depth, width, transposed) in [(1, 1, 16, false), (15, 200, 64, false), (23, 97, 112, true)] {
        let [a, b] =
            [rows * depth, depth * width].map(|length| (0..length).map(|_| rng.f32() - 0.5).collect::<Vec<_>>());
        let view = if transposed { Strided::new(&a, rows).transposed() } else { Strided::new(&a, depth) };
        let product = agreed(|kernel| {
            let mut c = vec![1.0; rows * width];
            kernel.add_product(view, &b, &mut c, width);
            c
        });
        for (index, found) in product.into_iter().enumerate() {
            let (row, column) = (index / width, index % width);
            let term = |k: usize| a[if transposed { k * rows + row } else { row * depth + k }] * b[k * width + column];
            assert!((found - 1.0 - (0..depth).map(term).sum::<f32>()).abs() < 1e-4);
        }
    }
}

#[test]
fn softmax_matches_the_exponential() {
    let logits: Vec<f32> = (0..48).map(|index| (index as f32 * 1.7).sin() * 20.0).collect();
    let probabilities = agreed(|kernel| {
        let mut row = logits.clone();
        kernel.softmax(&mut row);
        row
    });
    let sum: f64 = logits.iter().map(|&logit| f64::from(logit).exp()).sum();
    assert!(
        logits
            .iter()
            .zip(probabilities)
            .all(|(&logit, found)| (f64::from(logit).exp() / sum - f64::from(found)).abs() < 1e-5)
    );
}
