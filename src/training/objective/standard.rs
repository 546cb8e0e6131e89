//! The loss of the arc-standard parser: the oracle's move in each configuration on the way to the gold tree.

use super::{Objective, Pass};
use crate::{
    arcs::projective::projectivize_from,
    chunker::Chunks,
    kernels::{Bags, Clip},
    model::network::FeedForward,
    outside::standard::{self, SLOTS, UNATTACHED_SLOTS},
    training::network::losses::{self, loss},
    transitions::{self, ArcStandard, NONE},
};

impl Pass<'_> {
    pub(super) fn standard(&mut self, network: &FeedForward<usize>, chunks: &Chunks) -> f64 {
        let (Objective { model, deprel_rows, classes, .. }, count) = (self.objective, self.words.len());
        let (mut nodes, words, mut heads) = (self.chunk_heads(chunks), chunks.heads(), vec![NONE; count]);
        for group in &chunks.sentences {
            projectivize_from(&mut nodes[group.start as usize..group.end as usize], group.start);
        }
        words.iter().zip(nodes).for_each(|(&word, head)| heads[word as usize] = words[head as usize]);
        let deprels: Vec<u16> = self.words.iter().map(|word| word.deprel).collect();
        let ((mut machine, configurations), mut slots, mut gold) = (standard::start(chunks, count), vec![], vec![]);
        for configuration in configurations {
            transitions::follow_oracle::<ArcStandard>(
                &mut machine,
                configuration,
                (&heads, &deprels),
                |machine, configuration, step, deprel| {
                    slots.push(standard::slots(machine, configuration));
                    gold.push(transitions::class_of(step, usize::from(deprel).saturating_sub(1)));
                },
            );
        }

        // Each word has a vector without its relation, and then each has one with it.
        let bag = |index: usize| {
            let (word, deprel) =
                (index % count, if index < count { 0 } else { machine.deprel((index - count) as u32) });
            let rows = [standard::word_row(self.word_rows[word])]
                .into_iter()
                .chain(model.derived.tag_rows[self.words[word].tag as usize]);
            rows.chain((deprel > 0).then(|| deprel_rows[usize::from(deprel)]))
        };
        let bags: Bags = (0..2 * count).map(bag).collect();
        let vectors = self.tape.embed(&bags);
        let vectors = self.dropout(vectors);

        // A word stays in a slot for several moves, and its product is computed once.
        let product = |slot: usize| {
            let (mut rows, mut row_of, mut targets) = (vec![], vec![NONE; count], vec![]);
            for (target, word) in (0..).zip(slots.iter().map(|slots| slots[slot])).filter(|&(_, word)| word != NONE) {
                if row_of[word as usize] == NONE {
                    row_of[word as usize] = rows.len() as u32;
                    rows.push(word + if slot < UNATTACHED_SLOTS { 0 } else { count as u32 });
                }
                targets.push([row_of[word as usize], target]);
            }
            let inputs = self.tape.gather(vectors, rows, 1);
            (self.tape.dense(inputs, network.slots[slot]), targets)
        };
        let products = (0..SLOTS).map(product).collect();
        let sums = self.tape.scatter(products, slots.len());
        let hidden = self.tape.clip(sums, Clip::Rectified);
        let hidden = self.dropout(hidden);
        let logits = self.tape.dense(hidden, network.output);
        loss(&losses::classes(&mut self.tape, logits, 0..transitions::classes(classes.deprels), gold.into_iter(), 1.0))
    }
}
