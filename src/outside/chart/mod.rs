//! One chart for every order of projective parsing.
//!
//! It is filled from the top down, over only the arcs that pruning leaves, and kept as a list of
//! edges. Parsing takes the best derivation among them, and training sums over all.

mod order;
mod spans;

pub use order::{Order, Part, Step};

use crate::arcs::projective::{dominates, projectivize};
use spans::Spans;

/// A sentence is pruned harder until its steps are bounded by this: 45 nodes unpruned at third order, or 161 at first.
const BUDGET: usize = 1 << 22;
/// Pruning leaves a node no more heads than this.
const MAX_HEADS: usize = 6;

/// One way to derive an item from two others.
#[derive(Clone, Copy)]
pub struct Edge {
    pub item: u32,
    /// Item 0 is the empty span. Every edge of these comes before this one.
    pub children: [u32; 2],
    pub step: Option<Step>,
}

/// Buffers that are kept between sentences.
pub struct Chart {
    pub order: Order,
    margin: f32,
    /// Each arc that is left, as its modifier and head, in order.
    arcs: Vec<[u16; 2]>,
    nodes: usize,
    spans: Spans,
}

/// By how much a head's score may trail the best, for a `share` of its probability. It is rounded, so
/// that the last bit of a logarithm cannot differ between machines.
pub fn margin(share: f32) -> f32 {
    (-16.0 * share.ln()).round() / 16.0
}

impl Chart {
    pub fn new(order: Order, margin: f32) -> Self {
        Chart { order, margin, arcs: vec![], nodes: 0, spans: Spans::default() }
    }

    /// Keeps each node's likely heads, with those of `tree` and of its nearest projective tree.
    /// Returns whether that leaves a choice, and one that is affordable.
    pub fn prune(&mut self, tree: &[u16], score: impl Fn(usize, usize) -> f32) -> bool {
        let (nodes, mut margin, mut row) = (tree.len(), self.margin, vec![]);
        let affords = |arcs: usize| nodes * nodes * if self.order.has_grandparents() { arcs } else { nodes } <= BUDGET;
        if !affords(nodes + 1) {
            return false;
        }
        let mut projective = tree.to_vec();
        projectivize(&mut projective);
        self.nodes = nodes;
        while margin > 0.25 {
            self.arcs.clear();
            for modifier in 0..nodes {
                row.clear();
                row.extend((0..nodes).map(|head| score(modifier, head)));
                let floor = row.iter().fold(f32::MIN, |best, &score| if score > best { score } else { best }) - margin;
                let (first, kept) = (self.arcs.len(), [tree[modifier], projective[modifier]]);
                let heads = (0..nodes as u16).filter(|head| row[usize::from(*head)] >= floor || kept.contains(head));
                self.arcs.extend(heads.map(|head| [modifier as u16, head]));
                if margin.is_finite() && self.arcs.len() > first + MAX_HEADS {
                    let rank =
                        |&[_, head]: &[u16; 2]| if kept.contains(&head) { f32::MAX } else { row[usize::from(head)] };
                    self.arcs[first..].sort_by(|a, b| rank(b).total_cmp(&rank(a)));
                    self.arcs.truncate(first + MAX_HEADS);
                }
            }
            if affords(self.arcs.len()) {
                return self.arcs.len() > nodes;
            }
            margin = margin.min(32.0) / 2.0;
        }
        false
    }

    /// For each node, whether pruning left it several heads.
    pub fn contested(&self) -> Vec<bool> {
        self.arcs.chunk_by(|a, b| a[0] == b[0]).map(|heads| heads.len() > 1).collect()
    }

    /// The edges of every projective tree that pruning left, and the number of items. The last edge derives the whole.
    pub fn fill(&mut self) -> (&[Edge], usize) {
        self.spans.fill(self.order, self.nodes, &self.arcs)
    }

    /// The best projective tree, by Viterbi's algorithm.
    fn best_projective(&mut self, score: &mut impl FnMut(Step) -> f32) -> Vec<u16> {
        let mut heads = vec![0; self.nodes];
        let (edges, items) = self.fill();
        let mut best = vec![(0.0, None); items];
        for edge in edges {
            let [left, right] = edge.children.map(|child| best[child as usize].0);
            let (total, item) = (left + right + edge.step.map_or(0.0, &mut *score), &mut best[edge.item as usize]);
            if item.1.is_none() || total > item.0 {
                *item = (total, Some(edge));
            }
        }
        let mut open = vec![edges[edges.len() - 1].item];
        while let Some(item) = open.pop() {
            if let Some(edge) = best[item as usize].1 {
                open.extend(edge.children);
                edge.step.into_iter().for_each(|step| heads[usize::from(step.modifier)] = step.head);
            }
        }
        heads
    }

    /// The best projective tree, into which each arc of the `first_order` tree is then put if that
    /// raises the score, as in McDonald and Pereira (2006). So arcs can cross.
    pub fn best_tree(&mut self, first_order: &[u16], mut score: impl FnMut(Step) -> f32) -> Vec<u16> {
        let mut heads = self.best_projective(&mut score);
        if heads == first_order {
            return heads;
        }
        let mut total = |heads: &[u16]| self.order.steps(heads).into_iter().map(&mut score).sum::<f32>();
        let mut best = total(&heads);
        for (modifier, &head) in (0..).zip(first_order) {
            let old = heads[usize::from(modifier)];
            if head != old && !dominates(&heads, modifier, head) {
                heads[usize::from(modifier)] = head;
                match total(&heads) {
                    better if better > best => best = better,
                    _ => heads[usize::from(modifier)] = old,
                }
            }
        }
        if total(first_order) > best { first_order.to_vec() } else { heads }
    }
}

#[cfg(test)]
mod tests;
