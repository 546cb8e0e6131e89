//! Features from corpus counts, after Bansal and Klein (2011) and Ng and Curran (2015).

use super::chart::{Chart, Part, Step};
use crate::{
    chunker::Chunk,
    counts::{
        CountTable,
        keys::{self, Place, mix},
    },
    model::counts::{CountKinds, CountWeights, WEIGHTS},
};
use rustc_hash::FxHashMap;
use std::ops::Range;

/// What counts say of the arcs and parts of one sentence. Each is looked up once.
pub struct Evidence<'a> {
    table: &'a CountTable,
    kinds: CountKinds,
    weights: &'a [f32],
    /// By word of the batch.
    hashes: &'a [u64],
    nodes: Vec<Node>,
    known: FxHashMap<(Option<Part>, [u16; 3]), Found>,
    features: Vec<u32>,
    counts: FxHashMap<u64, u64>,
}

#[derive(Clone, Copy)]
struct Node {
    word: usize,
    hash: u64,
    pos: u64,
    /// The word at the edge of its chunk that marks its role, such as a preposition.
    marker: Option<u64>,
    count: u64,
    contested: bool,
}

#[derive(Clone)]
struct Found {
    score: f32,
    features: Range<usize>,
}

/// What is counted. The numbers keep features apart, and stored weights rely on them. Those for contexts take three.
#[derive(Clone, Copy)]
enum Template {
    Adjacent = 1,
    Near = 2,
    SurfaceContexts = 3,
    WholeStretch = 6,
    AdjacentMarker = 7,
    NearMarker = 8,
    Arc = 11,
    SyntacticContexts = 12,
    MarkerBelow = 15,
    MarkedArc = 16,
    Siblings = 21,
    Chain = 22,
    SiblingsOfAny = 23,
}

/// What a feature makes of a count.
#[derive(Clone, Copy)]
enum Variant {
    WithTags = 0,
    WithLayout = 100,
    AtLeast = 200,
    /// For a context, its word.
    Association = 300,
    AssociationWithTags = 400,
}

/// Counts that differ by less than a factor of four share a bucket. Only 0 has the first.
fn bucket(count: u64) -> u64 {
    (64 - u64::from(count.leading_zeros())).div_ceil(2)
}

/// The rounded logarithm of how much more often two things occur together than their own counts suggest.
fn association(together: u64, apart: [u64; 2]) -> u64 {
    let log = |count: u64| u64::from((u128::from(count) + 1).pow(2).checked_ilog2().unwrap_or(0));
    (512 + log(together.min(1 << 62)) - log(apart[0].min(1 << 62)) - log(apart[1].min(1 << 62))) / 3 * 2
        + u64::from(together > 0)
}

impl<'a> Evidence<'a> {
    pub fn new(
        counts: &'a CountWeights,
        weights: &'a [f32],
        chunks: &[Chunk],
        hashes: &'a [u64],
        pos: impl Fn(u32) -> u16,
        chart: &Chart,
    ) -> Self {
        let table = counts.table.as_deref().expect("a model opens its table when it is loaded");
        let node = |(chunk, contested): (&Chunk, bool)| {
            let (word, edge) = (
                chunk.head as usize,
                [chunk.words.start, chunk.words.end - 1].into_iter().find(|&edge| edge != chunk.head),
            );
            let count = table.get(if counts.kinds.surface {
                keys::ngram(&hashes[word..=word])
            } else {
                keys::node(hashes[word])
            });
            Node {
                word,
                hash: hashes[word],
                pos: pos(chunk.head).into(),
                marker: edge.map(|edge| hashes[edge as usize]),
                count,
                contested,
            }
        };
        let nodes = chunks.iter().zip(chart.contested()).map(node).collect();
        Evidence {
            table,
            kinds: counts.kinds,
            weights,
            hashes,
            nodes,
            known: FxHashMap::default(),
            features: vec![],
            counts: FxHashMap::with_capacity_and_hasher(8 * chunks.len(), Default::default()),
        }
    }

    pub fn score(&mut self, step: Step, parts: &[Part]) -> f32 {
        let mut score = 0.0;
        self.each(step, parts, |found, _| score += found.score);
        score
    }

    /// Passes on the index of each weight that a step's score adds.
    pub fn features(&mut self, step: Step, parts: &[Part], mut visit: impl FnMut(u32)) {
        self.each(step, parts, |found, features| features[found.features.clone()].iter().copied().for_each(&mut visit));
    }

    fn each(&mut self, step: Step, parts: &[Part], mut visit: impl FnMut(&Found, &[u32])) {
        let Step { head, modifier, inner, context, .. } = step;
        let contested = |node: u16| self.nodes[usize::from(node)].contested;
        let has = |part| self.kinds.syntactic && parts.contains(&part);
        // What every tree has in common cannot choose among them.
        let wanted = [
            (contested(modifier) && head != modifier, None, head),
            (has(Part::Sibling) && inner != head, Some(Part::Sibling), inner),
            (
                has(Part::Grandchild) && context != head && (contested(modifier) || contested(head)),
                Some(Part::Grandchild),
                context,
            ),
        ];
        for (_, part, third) in wanted.into_iter().filter(|&(wanted, ..)| wanted) {
            let key = (part, [head, modifier, third]);
            let found = self.known.get(&key).cloned().unwrap_or_else(|| {
                let (start, [head, modifier, third]) =
                    (self.features.len(), key.1.map(|node| self.nodes[usize::from(node)]));
                match part {
                    None => self.arc(head, modifier),
                    Some(part) => self.part(part, head, modifier, third),
                }
                let score = self.features[start..].iter().map(|&feature| self.weights[feature as usize]).sum();
                self.known.entry(key).or_insert(Found { score, features: start..self.features.len() }).clone()
            });
            visit(&found, &self.features);
        }
    }

    fn count(&mut self, key: u64) -> u64 {
        *self.counts.entry(key).or_insert_with(|| self.table.get(key))
    }

    fn push(&mut self, template: u64, variant: Variant, value: u64, with: u64) {
        let hash = mix(mix(template + variant as u64, value), with);
        self.features.push((hash >> (64 - WEIGHTS.trailing_zeros())) as u32);
    }

    /// The count's bucket with the tags, and with the direction and distance; and with the tags each bucket up to it.
    fn bucketed(&mut self, template: Template, count: u64, [tags, layout]: [u64; 2]) {
        self.push(template as u64, Variant::WithTags, bucket(count), tags);
        self.push(template as u64, Variant::WithLayout, bucket(count), layout);
        (1..=bucket(count)).for_each(|lower| self.push(template as u64, Variant::AtLeast, lower, tags));
    }

    fn counted(&mut self, template: Template, key: u64, apart: [u64; 2], with: [u64; 2]) -> u64 {
        let count = self.count(key);
        self.bucketed(template, count, with);
        self.push(template as u64, Variant::Association, association(count, apart), 0);
        self.push(template as u64, Variant::AssociationWithTags, association(count, apart), with[0]);
        count
    }

    /// The commonest word before, between and after a pair, and its count. A pair that was never seen has no key.
    fn contexts(&mut self, template: Template, key: impl Fn(Place) -> Option<u64>, with: [u64; 2]) {
        for (place, template) in Place::ALL.into_iter().zip(template as u64..) {
            let (word, count) = key(place).map_or((0, 0), |key| self.table.commonest(key));
            self.push(template, Variant::WithTags, bucket(count), with[0]);
            self.push(template, Variant::Association, word.into(), with[0]);
        }
    }

    fn arc(&mut self, head: Node, modifier: Node) {
        let rightwards = modifier.word > head.word;
        let (first, last) = if rightwards { (head, modifier) } else { (modifier, head) };
        let (distance, apart) = (last.word - first.word, [head.count, modifier.count]);
        let with = [
            (head.pos << 16 | modifier.pos) << 1 | u64::from(rightwards),
            u64::from((distance * distance).ilog2().min(8)) << 1 | u64::from(rightwards),
        ];
        if self.kinds.surface {
            let adjacent = self.counted(Template::Adjacent, keys::ngram(&[first.hash, last.hash]), apart, with);
            let seen =
                [adjacent, self.counted(Template::Near, keys::near(first.hash, last.hash), apart, with), adjacent];
            self.contexts(
                Template::SurfaceContexts,
                |place| (seen[place as usize] > 0).then(|| keys::surface_context(first.hash, last.hash, place)),
                with,
            );
            if (2..keys::LONGEST).contains(&distance) {
                self.bucketed(
                    Template::WholeStretch,
                    self.table.get(keys::ngram(&self.hashes[first.word..=last.word])),
                    with,
                );
            }
            if let Some(marker) = modifier.marker {
                let apart = [head.count, self.count(keys::ngram(&[marker]))];
                let pair = if rightwards { [head.hash, marker] } else { [marker, head.hash] };
                self.counted(Template::AdjacentMarker, keys::ngram(&pair), apart, with);
                self.counted(Template::NearMarker, keys::near(pair[0], pair[1]), apart, with);
            }
        }
        if self.kinds.syntactic {
            if self.counted(Template::Arc, keys::arc(head.hash, modifier.hash, rightwards), apart, with) > 0 {
                self.contexts(
                    Template::SyntacticContexts,
                    |place| Some(keys::syntactic_context(head.hash, modifier.hash, rightwards, place)),
                    with,
                );
            }
            if let Some(marker) = modifier.marker {
                let apart = [head.count, self.count(keys::node(marker))];
                let is_seen = self.counted(
                    Template::MarkerBelow,
                    keys::grandchild(head.hash, keys::ANY, marker, rightwards),
                    apart,
                    with,
                ) > 0;
                let whole =
                    is_seen.then(|| self.table.get(keys::grandchild(head.hash, modifier.hash, marker, rightwards)));
                self.bucketed(Template::MarkedArc, whole.unwrap_or(0), with);
            }
        }
    }

    fn part(&mut self, part: Part, head: Node, modifier: Node, third: Node) {
        let (template, key, rightwards) = match part {
            Part::Sibling => (
                Template::Siblings,
                keys::siblings(head.hash, third.hash, modifier.hash, modifier.word > head.word),
                modifier.word > head.word,
            ),
            _ => (
                Template::Chain,
                keys::grandchild(third.hash, head.hash, modifier.hash, head.word > third.word),
                head.word > third.word,
            ),
        };
        let tags = ((head.pos << 16 | modifier.pos) << 16 | third.pos) << 1 | u64::from(rightwards);
        // A part is no commoner than its arcs, which are already looked up and mostly rule it out.
        let upper = if part == Part::Sibling { [head, third] } else { [third, head] };
        let is_seen = [[head, modifier], upper]
            .iter()
            .all(|[head, modifier]| self.count(keys::arc(head.hash, modifier.hash, modifier.word > head.word)) > 0);
        let count = if is_seen { self.count(key) } else { 0 };
        self.bucketed(template, count, [tags, rightwards.into()]);
        if part == Part::Sibling {
            let count = self.count(keys::siblings(keys::ANY, third.hash, modifier.hash, rightwards));
            self.bucketed(Template::SiblingsOfAny, count, [tags, rightwards.into()]);
        }
    }
}
