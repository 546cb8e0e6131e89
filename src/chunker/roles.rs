//! The default chunker: reads each word's role off the tagger's boundary head.

use super::{Chunks, Role};
use crate::{kernels::LANES, tagger::Tagged};

pub fn chunk(tagged: &Tagged, confidence: f32) -> Chunks {
    let (roles, sureness): (Vec<_>, Vec<_>) = tagged.boundaries.iter().map(likeliest_role).unzip();
    let role = |word: u32| (roles[word as usize], sureness[word as usize] >= confidence);
    let chunks = Chunks::from_roles(tagged.sentence_words(), role);
    Chunks { sureness, ..chunks }
}

/// The likeliest role, from the boundary head's outputs, and its probability.
#[inline]
fn likeliest_role(logits: &[f32; LANES]) -> (Role, f32) {
    let [left, head, right, ..] = *logits;
    // Roles change at almost every word, so a branch here would be guessed wrong.
    let side = if left >= right { left } else { right };
    let role = [Role::RightOfHead, Role::LeftOfHead, Role::Head, Role::Head]
        [usize::from(left >= right) + 2 * usize::from(head >= side)];
    // `(1 + x/256)²⁵⁶` stands in for `eˣ`, whose bits would depend on the system's library.
    let best = head.max(side);
    let mut powers = [left, head, right, best].map(|logit| 1.0 + (logit - best).max(-16.0) / 256.0);
    for _ in 0..8 {
        powers = powers.map(|power| power * power);
    }
    (role, 1.0 / (powers[0] + powers[1] + powers[2]))
}
