//! Trees to look at: in a terminal, and in a browser or notebook.

pub mod html;
pub mod tree;

use crate::Sentence;

/// An arc between two words, counted from 0, and how many arcs high it is drawn.
#[derive(Clone, Copy)]
struct Arc {
    dependent: usize,
    head: usize,
    level: usize,
}

impl Arc {
    fn ends(self) -> (usize, usize) {
        (self.dependent.min(self.head), self.dependent.max(self.head))
    }
}

/// Each arc, shortest first, one level above those under it. With `may_touch`, two that only meet at a word can be level.
fn stack_arcs(sentence: Sentence, may_touch: bool) -> Vec<Arc> {
    let arcs = sentence
        .words()
        .filter_map(|word| Some(Arc { dependent: word.id() - 1, head: word.head()?.checked_sub(1)?, level: 0 }));
    let (mut arcs, mut skyline) = (arcs.collect::<Vec<_>>(), vec![0; sentence.words().len()]);
    arcs.sort_by_key(|arc| arc.head.abs_diff(arc.dependent));
    for arc in &mut arcs {
        let (left, right) = arc.ends();
        let under = &mut skyline[left..right + usize::from(!may_touch)];
        arc.level = under.iter().max().map_or(1, |highest| highest + 1);
        under.fill(arc.level);
    }
    arcs
}
