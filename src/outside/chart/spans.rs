//! The recurrences of Eisner (1996), McDonald and Pereira (2006), and Koo and Collins (2010).
//!
//! Each span is indexed by an arc and a node. The arc names the span's head and, for the orders that
//! have them, that head's parent; so a pruned sentence has few spans.

use super::{Edge, Order, Step};

/// In the memo: a span that was not tried yet, and one that no tree has.
const UNTRIED: u32 = 0;
const IMPOSSIBLE: u32 = u32::MAX;
const EMPTY: u32 = 0;

#[derive(Clone, Copy)]
enum Kind {
    Complete,
    Incomplete,
    /// Model 2's incomplete span that knows its modifier's outer sibling, in place of the grandparent.
    Between,
    Siblings,
}

/// An arc, and the number under which spans that it leads into are kept.
#[derive(Clone, Copy, Default)]
struct Arc {
    head: u16,
    modifier: u16,
    number: u32,
}

#[derive(Default)]
pub struct Spans {
    tri_siblings: bool,
    nodes: usize,
    /// By head and then modifier, with where each head's start.
    arcs: Vec<Arc>,
    starts: Vec<usize>,
    /// The first and last node that can be under each.
    reach: Vec<[u16; 2]>,
    memo: Vec<u32>,
    items: u32,
    edges: Vec<Edge>,
}

/// The node next to `from`, on the way to `to`.
fn towards(from: u16, to: u16) -> u16 {
    if to > from { from + 1 } else { from - 1 }
}

impl Spans {
    /// `arcs` holds modifiers and heads, and a projective tree among them.
    pub fn fill(&mut self, order: Order, nodes: usize, arcs: &[[u16; 2]]) -> (&[Edge], usize) {
        (self.tri_siblings, self.nodes, self.items) = (order == Order::TriSibling, nodes, 1);
        let number = |index, modifier: u16| if order.has_grandparents() { index } else { modifier.into() };
        self.arcs.clear();
        self.arcs.extend((0..).zip(arcs).map(|(index, &[modifier, head])| Arc {
            head,
            modifier,
            number: number(index, modifier),
        }));
        self.arcs.sort_unstable_by_key(|arc| (arc.head, arc.modifier));
        self.starts.clear();
        self.starts.extend((0..=nodes).map(|head| self.arcs.partition_point(|arc| usize::from(arc.head) < head)));
        self.find_reach();
        self.memo.clear();
        self.memo.resize(4 * nodes * if order.has_grandparents() { arcs.len() } else { nodes }, UNTRIED);
        self.edges.clear();

        let mut whole = IMPOSSIBLE;
        for index in 0..self.arcs.len() {
            let root @ Arc { head, modifier, .. } = self.arcs[index];
            if head == modifier
                && let Some(left) = self.complete(root, 0)
                && let Some(right) = self.complete(root, nodes as u16 - 1)
            {
                self.add(
                    &mut whole,
                    [left, right],
                    Some(Step { head, modifier, inner: head, context: head, between: false }),
                );
            }
        }
        // Spans that a later root tried, in vain, may follow.
        self.edges.truncate(self.edges.iter().rposition(|edge| edge.item == whole).map_or(0, |last| last + 1));
        (&self.edges, self.items as usize)
    }

    fn find_reach(&mut self) {
        self.reach.clear();
        self.reach.extend((0..self.nodes as u16).map(|node| [node; 2]));
        for arc in self.arcs.iter().filter(|arc| arc.modifier < arc.head) {
            let first = self.reach[usize::from(arc.modifier)][0];
            self.reach[usize::from(arc.head)][0] = first.min(self.reach[usize::from(arc.head)][0]);
        }
        for arc in self.arcs.iter().rev().filter(|arc| arc.modifier > arc.head) {
            let last = self.reach[usize::from(arc.modifier)][1];
            self.reach[usize::from(arc.head)][1] = last.max(self.reach[usize::from(arc.head)][1]);
        }
    }

    /// The arcs from `head` to the nodes after it, up to and with `end`, which lies on either side.
    fn modifiers(&self, head: u16, end: u16) -> std::ops::Range<usize> {
        let start = self.starts[usize::from(head)];
        let arcs = &self.arcs[start..self.starts[usize::from(head) + 1]];
        let (first, after) = if end > head { (head + 1, end + 1) } else { (end, head) };
        start + arcs.partition_point(|arc| arc.modifier < first)
            ..start + arcs.partition_point(|arc| arc.modifier < after)
    }

    fn add(&mut self, item: &mut u32, children: [u32; 2], step: Option<Step>) {
        if *item == IMPOSSIBLE {
            *item = self.items;
            self.items += 1;
        }
        self.edges.push(Edge { item: *item, children, step });
    }

    #[inline]
    fn span(&mut self, kind: Kind, arc: Arc, node: u16, derive: impl FnOnce(&mut Self, &mut u32)) -> Option<u32> {
        let at = 4 * (arc.number as usize * self.nodes + usize::from(node)) + kind as usize;
        if self.memo[at] == UNTRIED {
            let mut item = IMPOSSIBLE;
            derive(self, &mut item);
            self.memo[at] = item;
        }
        Some(self.memo[at]).filter(|&item| item != IMPOSSIBLE)
    }

    /// The modifier of `parent` with all its descendants on one side, which end at `end`.
    fn complete(&mut self, parent: Arc, end: u16) -> Option<u32> {
        let (head, [first, last]) = (parent.modifier, self.reach[usize::from(parent.modifier)]);
        if head == end || !(first..=last).contains(&end) {
            return (head == end).then_some(EMPTY);
        }
        self.span(Kind::Complete, parent, end, |spans, item| {
            for index in spans.modifiers(head, end) {
                let arc = spans.arcs[index];
                if let Some(beyond) = spans.complete(arc, end)
                    && let Some(within) = spans.incomplete(Kind::Incomplete, parent, arc)
                {
                    spans.add(item, [within, beyond], None);
                }
            }
        })
    }

    /// An arc with all that lies under it. `context` leads to its head, or from its head to the next modifier out.
    fn incomplete(&mut self, kind: Kind, context: Arc, arc: Arc) -> Option<u32> {
        let (Arc { head, modifier, .. }, between) = (arc, matches!(kind, Kind::Between));
        let step = Step {
            head,
            modifier,
            inner: head,
            context: if between { context.modifier } else { context.head },
            between,
        };
        self.span(kind, context, modifier, |spans, item| {
            if let Some(alone) = spans.complete(arc, towards(head, modifier)) {
                spans.add(item, [EMPTY, alone], Some(step));
            }
            let (kind, context) = if spans.tri_siblings { (Kind::Between, arc) } else { (kind, context) };
            for index in spans.modifiers(head, towards(modifier, head)) {
                let inner = spans.arcs[index];
                if let Some(gap) = spans.siblings(inner, arc)
                    && let Some(within) = spans.incomplete(kind, context, inner)
                {
                    spans.add(item, [within, gap], Some(Step { inner: inner.modifier, ..step }));
                }
            }
        })
    }

    /// Two adjacent modifiers of one head, with their descendants between them.
    fn siblings(&mut self, inner: Arc, outer: Arc) -> Option<u32> {
        let (left, right) = if inner.modifier < outer.modifier { (inner, outer) } else { (outer, inner) };
        let first = left.modifier.max(self.reach[usize::from(right.modifier)][0].saturating_sub(1));
        let last = (right.modifier - 1).min(self.reach[usize::from(left.modifier)][1]);
        self.span(Kind::Siblings, left, right.modifier, |spans, item| {
            for split in first..=last {
                if let Some(before) = spans.complete(left, split)
                    && let Some(after) = spans.complete(right, split + 1)
                {
                    spans.add(item, [before, after], None);
                }
            }
        })
    }
}
