//! Crossing arcs, and their removal. A root is its own head.

/// Whether `head` is `node` or above it.
pub fn dominates(heads: &[u16], head: u16, mut node: u16) -> bool {
    while node != head && heads[usize::from(node)] != node {
        node = heads[usize::from(node)];
    }
    node == head
}

/// The nodes whose arcs pass over a node that their head does not dominate.
pub fn non_projective(heads: &[u16]) -> Vec<u16> {
    // The first and last node under each, and how many there are. Most trees have no gap in any.
    let mut subtrees: Vec<_> = (0..heads.len() as u16).map(|node| (node, node, 1)).collect();
    for node in 0..heads.len() as u16 {
        let mut above = usize::from(node);
        while usize::from(heads[above]) != above {
            above = heads[above].into();
            let (first, last, size) = subtrees[above];
            subtrees[above] = (first.min(node), last.max(node), size + 1);
        }
    }
    let passes_over = |&node: &u16| {
        let head = heads[usize::from(node)];
        let (first, last, size) = subtrees[usize::from(head)];
        last - first + 1 != size && (node.min(head) + 1..node.max(head)).any(|between| !dominates(heads, head, between))
    };
    (0..heads.len() as u16).filter(passes_over).collect()
}

/// Lifts each such arc to its head's head until none is left (Nivre and Nilsson 2005).
pub fn projectivize(heads: &mut [u16]) {
    while let lifted @ [_, ..] = &non_projective(heads)[..] {
        lifted.iter().for_each(|&node| heads[usize::from(node)] = heads[usize::from(heads[usize::from(node)])]);
    }
}

/// The same for a tree whose nodes are numbered from `first`.
pub fn projectivize_from(heads: &mut [u32], first: u32) {
    let mut tree: Vec<u16> = heads.iter().map(|head| (head - first) as u16).collect();
    projectivize(&mut tree);
    heads.iter_mut().zip(tree).for_each(|(head, lifted)| *head = first + u32::from(lifted));
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fixtures::{has_crossing, is_tree, random_tree};

    #[test]
    fn lifting_leaves_a_tree_without_crossing_arcs_and_changes_no_other() {
        let mut rng = fastrand::Rng::with_seed(1);
        for count in (1..12).cycle().take(3000) {
            let tree = random_tree(count, &mut rng);
            let mut lifted = tree.clone();
            projectivize(&mut lifted);
            assert!(is_tree(&lifted) && !has_crossing(&lifted));
            assert_eq!(lifted != tree, has_crossing(&tree));
        }
    }
}
