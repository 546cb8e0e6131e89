//! Stacks, buffers and the arcs made so far, for all the groups of a batch, in flat columns.

use std::ops::Range;

/// No word.
pub const NONE: u32 = u32::MAX;
/// A word's outermost child on each side, for [`Machine::child`]. One more is the next one in.
pub const LEFTMOST: usize = 0;
pub const RIGHTMOST: usize = 2;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Move {
    Shift,
    Reduce,
    /// An arc whose dependent is left of its head.
    Left,
    Right,
}

impl Move {
    pub const ALL: [Move; 4] = [Move::Shift, Move::Reduce, Move::Left, Move::Right];

    /// Its place in a set of moves.
    #[inline]
    pub fn bit(self) -> u8 {
        1 << self as u8
    }

    pub fn makes_arc(self) -> bool {
        matches!(self, Move::Left | Move::Right)
    }
}

/// One group's progress, as indices into the machine's nodes.
#[derive(Clone)]
pub struct Configuration {
    stack: Range<u32>,
    buffer: Range<u32>,
    /// The word that must be the root, or [`NONE`].
    pub root: u32,
}

impl Configuration {
    pub fn new(nodes: Range<u32>, root: u32) -> Self {
        Configuration { stack: nodes.start..nodes.start, buffer: nodes, root }
    }

    pub fn depth(&self) -> usize {
        self.stack.len()
    }

    pub fn remaining(&self) -> usize {
        self.buffer.len()
    }
}

pub struct Machine {
    /// The word of each node. A group's stack grows over the nodes that have left its buffer.
    nodes: Vec<u32>,
    /// These are by word. One without a head has relation 0.
    heads: Vec<u32>,
    deprels: Vec<u16>,
    children: Vec<[u32; 4]>,
}

impl Machine {
    pub fn new(nodes: Vec<u32>, words: usize) -> Self {
        Machine { nodes, heads: vec![NONE; words], deprels: vec![0; words], children: vec![[NONE; 4]; words] }
    }

    /// The word so far below the top of the stack.
    #[inline]
    pub fn stack(&self, configuration: &Configuration, depth: usize) -> u32 {
        if depth < configuration.depth() { self.nodes[configuration.stack.end as usize - 1 - depth] } else { NONE }
    }

    pub fn whole_stack(&self, configuration: &Configuration) -> &[u32] {
        &self.nodes[configuration.stack.start as usize..configuration.stack.end as usize]
    }

    #[inline]
    pub fn buffer(&self, configuration: &Configuration, ahead: usize) -> u32 {
        if ahead < configuration.remaining() { self.nodes[configuration.buffer.start as usize + ahead] } else { NONE }
    }

    /// These three take [`NONE`] too.
    #[inline]
    pub fn head(&self, word: u32) -> u32 {
        self.heads.get(word as usize).copied().unwrap_or(NONE)
    }

    #[inline]
    pub fn deprel(&self, word: u32) -> u16 {
        self.deprels.get(word as usize).copied().unwrap_or(0)
    }

    #[inline]
    pub fn child(&self, word: u32, which: usize) -> u32 {
        self.children.get(word as usize).map_or(NONE, |children| children[which])
    }

    /// Both systems attach a word's children from the inside out.
    #[inline]
    pub fn attach(&mut self, [dependent, head]: [u32; 2], deprel: u16) {
        (self.heads[dependent as usize], self.deprels[dependent as usize]) = (head, deprel);
        let (children, side) = (&mut self.children[head as usize], if dependent < head { LEFTMOST } else { RIGHTMOST });
        (children[side], children[side + 1]) = (dependent, children[side]);
    }

    #[inline]
    pub(super) fn shift(&mut self, configuration: &mut Configuration) {
        self.nodes[configuration.stack.end as usize] = self.nodes[configuration.buffer.start as usize];
        configuration.stack.end += 1;
        configuration.buffer.start += 1;
    }

    /// Takes a word off the stack: the top, or the one below it.
    #[inline]
    pub(super) fn remove(&mut self, configuration: &mut Configuration, depth: usize) {
        configuration.stack.end -= 1;
        let top = configuration.stack.end as usize;
        self.nodes[top - depth] = self.nodes[top];
    }
}
