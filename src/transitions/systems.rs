//! The transition systems. Whichever allowed moves are taken, each ends in a tree with one root.

use super::{Configuration, Machine, Move, NONE};

pub trait System {
    /// The set of [`Move::bit`]s, which is empty at the end.
    fn allowed(machine: &Machine, configuration: &Configuration) -> u8;
    /// The dependent and head that a move would join.
    fn arc(machine: &Machine, configuration: &Configuration, step: Move) -> Option<[u32; 2]>;
    fn advance(machine: &mut Machine, configuration: &mut Configuration, step: Move);
    /// The move towards a projective tree.
    fn oracle(machine: &Machine, configuration: &Configuration, heads: &[u32]) -> Move;

    #[inline]
    fn apply(machine: &mut Machine, configuration: &mut Configuration, step: Move, deprel: u16) -> Option<[u32; 2]> {
        let arc = Self::arc(machine, configuration, step).inspect(|&arc| machine.attach(arc, deprel));
        Self::advance(machine, configuration, step);
        arc
    }

    /// Takes the moves that leave nothing to choose, and returns those allowed after them.
    #[inline]
    fn next_choice(machine: &mut Machine, configuration: &mut Configuration) -> u8 {
        loop {
            match Self::allowed(machine, configuration) {
                moves if moves == Move::Shift.bit() => Self::advance(machine, configuration, Move::Shift),
                moves if moves == Move::Reduce.bit() => Self::advance(machine, configuration, Move::Reduce),
                moves => return moves,
            }
        }
    }
}

#[inline]
fn set(allowed: [bool; 4]) -> u8 {
    Move::ALL.iter().zip(allowed).map(|(step, allowed)| step.bit() * u8::from(allowed)).sum()
}

/// Joins the top two words of the stack (Nivre 2004). The last word left is the root.
pub struct ArcStandard;

impl System for ArcStandard {
    #[inline]
    fn allowed(_: &Machine, configuration: &Configuration) -> u8 {
        set([configuration.remaining() > 0, false, configuration.depth() > 1, configuration.depth() > 1])
    }

    #[inline]
    fn arc(machine: &Machine, configuration: &Configuration, step: Move) -> Option<[u32; 2]> {
        let (top, below) = (machine.stack(configuration, 0), machine.stack(configuration, 1));
        step.makes_arc().then_some(if step == Move::Left { [below, top] } else { [top, below] })
    }

    #[inline]
    fn advance(machine: &mut Machine, configuration: &mut Configuration, step: Move) {
        match step {
            Move::Shift => machine.shift(configuration),
            _ => machine.remove(configuration, usize::from(step == Move::Left)),
        }
    }

    fn oracle(machine: &Machine, configuration: &Configuration, heads: &[u32]) -> Move {
        let (top, below) = (machine.stack(configuration, 0), machine.stack(configuration, 1));
        let awaits_child =
            || (0..configuration.remaining()).any(|ahead| heads[machine.buffer(configuration, ahead) as usize] == top);
        match () {
            _ if heads[below as usize] == top => Move::Left,
            _ if heads[top as usize] == below && !awaits_child() => Move::Right,
            _ => Move::Shift,
        }
    }
}

/// Joins the top of the stack and the front of the buffer (Nivre 2003), under a root that is given.
pub struct ArcEager;

impl System for ArcEager {
    #[inline]
    fn allowed(machine: &Machine, configuration: &Configuration) -> u8 {
        let (top, front, root) =
            (machine.stack(configuration, 0), machine.buffer(configuration, 0), configuration.root);
        if front == NONE || top == NONE {
            return set([front != NONE, false, false, false]);
        }
        // No word may still lack a head once the root, or the last word, has left the buffer.
        let lacks_head = |&word: &u32| word != root && machine.head(word) == NONE;
        let is_free = front != root && configuration.remaining() > 1;
        let right = is_free || (front != root && !machine.whole_stack(configuration).iter().any(lacks_head));
        set([is_free, machine.head(top) != NONE, lacks_head(&top), right])
    }

    #[inline]
    fn arc(machine: &Machine, configuration: &Configuration, step: Move) -> Option<[u32; 2]> {
        let (top, front) = (machine.stack(configuration, 0), machine.buffer(configuration, 0));
        step.makes_arc().then_some(if step == Move::Left { [top, front] } else { [front, top] })
    }

    #[inline]
    fn advance(machine: &mut Machine, configuration: &mut Configuration, step: Move) {
        match step {
            Move::Shift | Move::Right => machine.shift(configuration),
            Move::Reduce | Move::Left => machine.remove(configuration, 0),
        }
    }

    fn oracle(machine: &Machine, configuration: &Configuration, heads: &[u32]) -> Move {
        let (top, front) = (machine.stack(configuration, 0), machine.buffer(configuration, 0));
        let joins_front = |&word: &u32| heads[word as usize] == front || heads[front as usize] == word;
        match () {
            _ if heads[top as usize] == front => Move::Left,
            _ if heads[front as usize] == top => Move::Right,
            _ if machine.whole_stack(configuration).iter().any(joins_front) => Move::Reduce,
            _ => Move::Shift,
        }
    }
}
