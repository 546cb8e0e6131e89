//! How each order of parser factors a tree into parts.

/// `Grandchild`, `GrandSibling` and `TriSibling` are Models 0, 1 and 2 of Koo and Collins (2010).
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Order {
    First,
    Sibling,
    Grandchild,
    GrandSibling,
    TriSibling,
}

/// A part of more than one arc.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Part {
    Sibling,
    Grandchild,
    GrandSibling,
    TriSibling,
}

/// An arc, with the nodes that its parts can name.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Step {
    pub head: u16,
    /// The root is its own head's modifier.
    pub modifier: u16,
    /// The next modifier towards the head, or else the head.
    pub inner: u16,
    /// The head's head; or, if `between`, the next modifier away from the head.
    pub context: u16,
    /// Only Model 2 sets this. It knows the grandparent of a head's outermost modifiers alone.
    pub between: bool,
}

impl Part {
    pub fn has_inner(self) -> bool {
        self != Part::Grandchild
    }

    pub fn has_context(self) -> bool {
        self != Part::Sibling
    }

    /// How many vectors a node has for it: as a modifier, as a head on each side, and for those two roles.
    pub fn vectors(self) -> usize {
        3 + usize::from(self.has_inner()) + usize::from(self.has_context())
    }
}

impl Order {
    /// Every kind of part that it scores.
    pub fn parts(self) -> &'static [Part] {
        match self {
            Order::First => &[],
            Order::Sibling => &[Part::Sibling],
            Order::Grandchild => &[Part::Grandchild],
            Order::GrandSibling => &[Part::Sibling, Part::Grandchild, Part::GrandSibling],
            Order::TriSibling => &[Part::Sibling, Part::Grandchild, Part::GrandSibling, Part::TriSibling],
        }
    }

    /// Those that a step adds, besides its arc.
    #[inline]
    pub fn parts_of(self, step: Step) -> &'static [Part] {
        match self {
            _ if step.head == step.modifier => &[],
            Order::TriSibling if step.between => &[Part::Sibling, Part::TriSibling],
            Order::TriSibling => Order::GrandSibling.parts(),
            _ => self.parts(),
        }
    }

    pub fn vectors(self) -> usize {
        self.parts().iter().map(|part| part.vectors()).sum()
    }

    pub(super) fn has_grandparents(self) -> bool {
        !matches!(self, Order::First | Order::Sibling)
    }

    /// The steps of a tree, whose arcs may cross.
    pub fn steps(self, heads: &[u16]) -> Vec<Step> {
        let mut steps: Vec<Step> = (0..)
            .zip(heads)
            .map(|(modifier, &head)| Step {
                head,
                modifier,
                inner: head,
                context: heads[usize::from(head)],
                between: false,
            })
            .collect();
        let count = heads.len() as u16;
        for rightwards in [false, true] {
            let mut outermost: Vec<u16> = (0..count).collect();
            for modifier in (0..count).map(|index| if rightwards { index } else { count - 1 - index }) {
                let head = heads[usize::from(modifier)];
                if head != modifier && (modifier > head) == rightwards {
                    let inner = std::mem::replace(&mut outermost[usize::from(head)], modifier);
                    steps[usize::from(modifier)].inner = inner;
                    if self == Order::TriSibling && inner != head {
                        steps[usize::from(inner)] =
                            Step { context: modifier, between: true, ..steps[usize::from(inner)] };
                    }
                }
            }
        }
        steps
    }
}
