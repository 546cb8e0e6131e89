//! Each kernel's peak, and its speed on the layers of `en-fast`: `cargo bench --bench kernels`.

#[path = "../src/kernels/mod.rs"]
#[allow(dead_code, unused_imports, reason = "the library keeps its kernels to itself, and this uses a few")]
mod kernels;

use kernels::{Activations, Clip, Inputs, Kernel, Linear, Rows};
use std::{hint::black_box, time::Instant};

const WORDS: usize = 4000;

fn layer(inputs: usize, outputs: usize) -> Linear {
    // As small as training leaves them, which AVX2 depends on.
    let weights: Vec<i8> = (0..inputs * outputs).map(|_| fastrand::i8(-15..=15)).collect();
    Linear::new(&weights, vec![1e-4; outputs], vec![0.1; outputs]).expect("the shape is valid")
}

/// Prints the best of many rounds.
fn time<T>(name: &str, products: usize, mut work: impl FnMut() -> T) {
    let round = |_| {
        let start = Instant::now();
        black_box(work());
        start.elapsed()
    };
    let nanoseconds = (0..40).map(round).min().unwrap_or_default().as_nanos() as f64 / WORDS as f64;
    println!("  {name:32}{nanoseconds:8.1} ns a row{:8.0} GMAC/s", products as f64 / nanoseconds);
}

fn main() {
    let sequences: Vec<_> = (0..WORDS as u32).step_by(50).map(|start| start..start + 50).collect();
    for kernel in Kernel::available() {
        println!("{kernel}");
        // Long sums of one row, from the first-level cache.
        let (long, row) = (layer(768, 48), Activations::zeros(1, 768));
        time("peak", 768 * 48, || kernel.hidden(&long, Rows::Chosen(&row, &[0; WORDS]), Clip::Symmetric));
        let [input, recurrent] = [96, 48].map(|width| [layer(width, 96), layer(width, 96)]);
        let (zeros, mut tables) = (Activations::zeros(WORDS, 96), [vec![], vec![]]);
        tables.iter_mut().for_each(|table| kernel.add_rows(&input[0], &zeros, table));
        let entries: Vec<u32> = (0..WORDS).map(|_| fastrand::u32(..WORDS as u32)).collect();
        for (name, width, inputs) in [
            ("first GRU layer, tabled", 48, Inputs::Tabled(&entries, &tables)),
            ("later GRU layers", 144, Inputs::Rows(&zeros, &input)),
        ] {
            time(name, 2 * width * 96, || kernel.gru(inputs, &recurrent, &sequences, &mut zeros.clone()));
        }
        let (arcs, tags) = (layer(96, 128), layer(32, 272));
        let (nodes, hidden) = (Activations::zeros(WORDS, 96), Activations::zeros(WORDS, 32));
        time("arc vectors", 96 * 128, || kernel.hidden(&arcs, Rows::All(&nodes), Clip::Symmetric));
        time("the best of 272 tags", 32 * 272, || kernel.classify(&tags, &hidden));
    }
}
