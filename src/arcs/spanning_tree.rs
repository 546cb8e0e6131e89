//! The maximum spanning tree with one root (Chu, Liu and Edmonds), in quadratic time.

use crate::kernels::{Kernel, LANES};
use std::ops::Range;

/// Buffers that are kept between trees. A root is its own head.
#[derive(Default)]
pub struct SpanningTree {
    heads: Vec<u16>,
    walks: Vec<u16>,
    /// A row for each group: the score of its best arc from each node, and the member that that arc enters.
    scores: Vec<f32>,
    dependents: Vec<u32>,
}

/// The score of an arc from within the group.
const INNER: f32 = f32::NEG_INFINITY;

impl SpanningTree {
    /// `greedy` holds each node's best head, which is the answer for most sentences. `scores` has a
    /// row for each dependent, padded to whole vectors with minus infinity.
    pub fn best(&mut self, kernel: Kernel, greedy: &[u16], root: Option<usize>, scores: &[f32]) {
        self.heads.clear();
        self.heads.extend_from_slice(greedy);
        if let Some(root) = root {
            self.heads[root] = root as u16;
        }
        if !self.is_tree() {
            self.contract(kernel, root, scores);
        }
    }

    /// The tree last found.
    pub fn heads(&self) -> &[u16] {
        &self.heads
    }

    fn is_tree(&mut self) -> bool {
        self.walks.clear();
        self.walks.resize(self.heads.len(), 0);
        // Every walk that meets itself has found a cycle or a root. A tree has just one, of one node.
        let mut loops = 0;
        for walk in 1..=self.heads.len() as u16 {
            let mut node = usize::from(walk - 1);
            while self.walks[node] == 0 {
                self.walks[node] = walk;
                node = self.heads[node].into();
            }
            if self.walks[node] == walk {
                loops += if usize::from(self.heads[node]) == node { 1 } else { 2 };
            }
        }
        loops == 1
    }

    /// Follows best arcs and merges each cycle into a group, until one group holds every node. Only
    /// then is an arc from the root taken, so there is just one.
    fn contract(&mut self, kernel: Kernel, root: Option<usize>, given: &[f32]) {
        let (count, width) = (self.heads.len(), self.heads.len().next_multiple_of(LANES));
        self.scores.clear();
        self.scores.extend_from_slice(given);
        self.dependents.clear();
        (0..count).for_each(|node| self.dependents.resize((node + 1) * width, node as u32));
        // For each row, its best arc from the root.
        let mut roots: Vec<(f32, usize)> = (0..count)
            .map(|node| {
                let score = std::mem::replace(&mut self.scores[node * width + node], INNER);
                (if root.is_none_or(|root| root == node) { score } else { f32::MIN / 2.0 }, node)
            })
            .collect();

        // Groups are numbered after the nodes, and each lives in the row of one member.
        let mut row_of: Vec<u16> = (0..count as u16).collect();
        let mut group_at: Vec<usize> = (0..count).collect();
        let (mut parents, mut entries) = (vec![usize::MAX; 2 * count], vec![(0, 0); 2 * count]);
        // Each row on the path has the score of the arc that it took.
        let (mut path, mut groups, mut live) = (vec![(0, 0.0)], count, count);
        while live > 1 {
            let (last, at) = (path.len() - 1, path[path.len() - 1].0);
            let head = usize::from(kernel.greatest(&self.scores[at * width..][..width]));
            path[last].1 = self.scores[at * width + head];
            entries[group_at[at]] = (self.dependents[at * width + head] as usize, head);
            let into = usize::from(row_of[head]);
            let Some(start) = path.iter().rposition(|&(row, _)| row == into) else {
                path.push((into, 0.0));
                continue;
            };
            for &(row, replaced) in &path[start..] {
                // An arc into the group replaces the one that its member has in the cycle.
                self.scores[row * width..][..width].iter_mut().for_each(|score| *score -= replaced);
                roots[row].0 -= replaced;
                parents[group_at[row]] = groups;
                if row != into {
                    self.merge([into, row].map(|row| row * width..(row + 1) * width));
                    roots[into] = if roots[row].0 > roots[into].0 { roots[row] } else { roots[into] };
                    row_of.iter_mut().for_each(|of| *of = if *of == row as u16 { into as u16 } else { *of });
                    live -= 1;
                }
            }
            path.truncate(start + 1);
            group_at[into] = groups;
            groups += 1;
        }
        let root = roots[usize::from(row_of[0])].1;
        entries[groups - 1] = (root, root);

        // From the outermost group inwards: an arc that is taken overrules those of the groups around its dependent.
        let mut overruled = vec![false; groups];
        for group in (0..groups).rev() {
            if !overruled[group] {
                let (mut inner, head) = entries[group];
                self.heads[inner] = head as u16;
                while inner != group {
                    overruled[inner] = true;
                    inner = parents[inner];
                }
            }
        }
    }

    /// Gives the first row the better arc of the two from each node. It has no branch, so it vectorises.
    fn merge(&mut self, rows: [Range<usize>; 2]) {
        let [scores, others] = self.scores.get_disjoint_mut(rows.clone()).expect("the rows differ");
        let [dependents, theirs] = self.dependents.get_disjoint_mut(rows).expect("the rows differ");
        for ((score, dependent), (&other, &their)) in scores.iter_mut().zip(dependents).zip(others.iter().zip(&*theirs))
        {
            let (best, worst) = if other > *score { (other, *score) } else { (*score, other) };
            *dependent = if other > *score { their } else { *dependent };
            *score = if worst == INNER { INNER } else { best };
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn reaches_one_root(heads: &[usize]) -> bool {
        crate::fixtures::is_tree(&heads.iter().map(|&head| head as u16).collect::<Vec<_>>())
    }

    #[test]
    fn equals_brute_force() {
        let (mut rng, mut tree) = (fastrand::Rng::with_seed(1), SpanningTree::default());
        for round in 0..600 {
            let count = 1 + round % 6;
            // Small whole numbers, so that there are ties and sums are exact.
            let scores: Vec<f32> = (0..count * count).map(|_| rng.i8(-9..9).into()).collect();
            let root = rng.bool().then(|| rng.usize(..count));
            let score = |dependent: usize, head: usize| scores[dependent * count + head];
            let total = |heads: &[usize]| heads.iter().enumerate().map(|(node, &head)| score(node, head)).sum::<f32>();
            let allowed = |heads: &[usize]| reaches_one_root(heads) && root.is_none_or(|root| heads[root] == root);

            let every = (0..count.pow(count as u32))
                .map(|n| (0..count).map(|i| n / count.pow(i as u32) % count).collect::<Vec<_>>());
            let best = every.filter(|heads| allowed(heads)).map(|heads| total(&heads)).fold(f32::MIN, f32::max);

            let greedy = |node| (0..count).max_by(|&a, &b| score(node, a).total_cmp(&score(node, b))).unwrap() as u16;
            let greedy: Vec<u16> = (0..count).map(greedy).collect();
            let padded = |node| (0..LANES).map(move |head| if head < count { score(node, head) } else { INNER });
            let rows: Vec<f32> = (0..count).flat_map(padded).collect();
            tree.best(Kernel::default(), &greedy, root, &rows);
            let found: Vec<usize> = tree.heads().iter().map(|&head| head.into()).collect();
            assert!(allowed(&found), "{found:?}");
            assert_eq!(total(&found), best);
        }
    }
}
