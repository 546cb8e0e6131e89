//! The maximum spanning tree with one root (Chu, Liu and Edmonds), in quadratic time.

/// Buffers that are kept between trees. A root is its own head.
#[derive(Default)]
pub struct SpanningTree {
    heads: Vec<u16>,
    walks: Vec<u16>,
    /// The best arc into each live group from each other one, and in the last column from the root.
    arcs: Vec<Arc>,
}

#[derive(Clone, Copy)]
struct Arc {
    score: f32,
    dependent: u16,
    head: u16,
}

impl SpanningTree {
    /// `greedy` holds each node's best head, which is the answer for most sentences.
    pub fn best(&mut self, greedy: &[u16], root: Option<usize>, score: impl Fn(usize, usize) -> f32) -> &[u16] {
        self.heads.clear();
        self.heads.extend_from_slice(greedy);
        if let Some(root) = root {
            self.heads[root] = root as u16;
        }
        if !self.is_tree() {
            self.contract(root, score);
        }
        &self.heads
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
    fn contract(&mut self, root: Option<usize>, score: impl Fn(usize, usize) -> f32) {
        let (count, width) = (self.heads.len(), self.heads.len() + 1);
        self.arcs.clear();
        for dependent in 0..count {
            let arc = |head: usize, score| Arc { score, dependent: dependent as u16, head: head as u16 };
            self.arcs.extend((0..count).map(|head| arc(head, score(dependent, head))));
            let allowed = root.is_none_or(|root| root == dependent);
            self.arcs.push(arc(dependent, if allowed { score(dependent, dependent) } else { f32::MIN / 2.0 }));
        }
        // Groups are numbered after the nodes, and each lives in the row and column of one member.
        let mut live: Vec<usize> = (0..count).collect();
        let mut group_at = live.clone();
        let (mut parents, mut entries) = (vec![usize::MAX; 2 * count], vec![self.arcs[0]; 2 * count]);
        let (mut path, mut groups) = (vec![0], count);
        while live.len() > 1 {
            let at = path[path.len() - 1];
            let row = &self.arcs[at * width..][..width];
            let sources = live.iter().copied().filter(|&from| from != at);
            let from =
                sources.reduce(|best, from| if row[from].score > row[best].score { from } else { best }).unwrap_or(at);
            entries[group_at[at]] = row[from];
            let Some(start) = path.iter().rposition(|&member| member == from) else {
                path.push(from);
                continue;
            };
            for &member in &path[start..] {
                parents[group_at[member]] = groups;
                live.retain(|&other| other == from || other != member);
            }
            for &member in &path[start..] {
                // An arc into the group replaces the one that its member has in the cycle.
                let replaced = entries[group_at[member]].score;
                for &other in live.iter().filter(|&&other| other != from).chain(&[count]) {
                    let arc = self.arcs[member * width + other];
                    if member == from || arc.score - replaced > self.arcs[from * width + other].score {
                        self.arcs[from * width + other] = Arc { score: arc.score - replaced, ..arc };
                    }
                    if other < count && self.arcs[other * width + member].score > self.arcs[other * width + from].score
                    {
                        self.arcs[other * width + from] = self.arcs[other * width + member];
                    }
                }
            }
            path.truncate(start + 1);
            group_at[from] = groups;
            groups += 1;
        }
        entries[groups - 1] = self.arcs[live[0] * width + count];

        // From the outermost group inwards: an arc that is taken overrules those of the groups around its dependent.
        let mut overruled = vec![false; groups];
        for group in (0..groups).rev() {
            if !overruled[group] {
                let Arc { dependent, head, .. } = entries[group];
                self.heads[usize::from(dependent)] = head;
                let mut inner = usize::from(dependent);
                while inner != group {
                    overruled[inner] = true;
                    inner = parents[inner];
                }
            }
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
            let found: Vec<usize> = tree.best(&greedy, root, score).iter().map(|&head| head.into()).collect();
            assert!(allowed(&found), "{found:?}");
            assert_eq!(total(&found), best);
        }
    }
}
