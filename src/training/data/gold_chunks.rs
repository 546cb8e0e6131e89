//! The chunks that a gold tree implies.

use crate::chunker::Role;

/// The role of each word of a sentence. `heads` holds indices, and the root's is its own.
///
/// A chunk is a head with the adjacent subtrees in which every word `may_join`, as its relation
/// decides. Those subtrees are complete, so no arc from outside ends at a word that is not the head.
pub fn roles(heads: &[usize], may_join: impl Fn(usize) -> bool) -> Vec<Role> {
    let count = heads.len();
    // For each word's subtree: its first and last word, its size, and whether all of it may join.
    let mut subtrees: Vec<_> = (0..count).map(|word| (word, word, 1, may_join(word) && heads[word] != word)).collect();
    let mut depths = vec![0; count];
    for (word, depth) in depths.iter_mut().enumerate() {
        let (joins, mut node) = (may_join(word), word);
        while heads[node] != node {
            node = heads[node];
            let (first, last, size, all_join) = subtrees[node];
            subtrees[node] = (first.min(word), last.max(word), size + 1, all_join && joins);
            *depth += 1;
        }
    }
    // The subtree of a child of `head` that holds `word`, if it can join.
    let neighbour = |head: usize, mut word: usize| {
        while word < count && heads[word] != head && heads[word] != word {
            word = heads[word];
        }
        let &(first, last, size, all_join) = subtrees.get(word)?;
        (all_join && last - first + 1 == size).then_some((first, last))
    };

    let mut order: Vec<usize> = (0..count).collect();
    order.sort_by_key(|&word| depths[word]);
    let mut roles = vec![Role::Head; count];
    for head in order {
        let (mut first, mut last) = (head, head);
        if roles[head] == Role::Head {
            while let Some(subtree) = neighbour(head, first.wrapping_sub(1)) {
                first = subtree.0;
            }
            while let Some(subtree) = neighbour(head, last + 1) {
                last = subtree.1;
            }
            roles[first..head].fill(Role::LeftOfHead);
            roles[head + 1..=last].fill(Role::RightOfHead);
        }
    }
    roles
}
