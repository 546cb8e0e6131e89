use super::*;
use crate::fixtures::{has_crossing, is_tree, projective_trees, random_tree};
use std::hash::BuildHasher;

const ORDERS: [Order; 5] = [Order::First, Order::Sibling, Order::Grandchild, Order::GrandSibling, Order::TriSibling];

/// A small whole number for each different part, so that sums are exact.
fn random(seed: u32, nodes: &[u16]) -> f32 {
    (std::hash::BuildHasherDefault::<std::hash::DefaultHasher>::default().hash_one((seed, nodes)) % 41) as f32 - 20.0
}

fn step_score(order: Order, seed: u32, step: Step) -> f32 {
    let Step { head, modifier, inner, context, .. } = step;
    let part = |part: &Part| match part {
        Part::Sibling => random(seed, &[1, head, inner, modifier]),
        Part::Grandchild => random(seed, &[2, context, head, modifier]),
        Part::GrandSibling => random(seed, &[3, context, head, inner, modifier]),
        Part::TriSibling => random(seed, &[4, head, inner, modifier, context]),
    };
    random(seed, &[0, head, modifier]) + order.parts_of(step).iter().map(part).sum::<f32>()
}

/// From the definitions of the parts, with nothing of the chart's.
fn tree_score(order: Order, seed: u32, heads: &[u16]) -> f32 {
    let (count, mut total) = (heads.len() as u16, 0.0);
    for head in 0..count {
        let grandparent = heads[usize::from(head)];
        total += random(seed, &[0, grandparent, head]);
        for side in [(0..head).rev().collect::<Vec<_>>(), (head + 1..count).collect()] {
            let chain: Vec<u16> =
                [head].into_iter().chain(side.into_iter().filter(|&node| heads[usize::from(node)] == head)).collect();
            for at in 1..chain.len() {
                let (inner, modifier) = (chain[at - 1], chain[at]);
                let sibling = random(seed, &[1, head, inner, modifier]);
                let grandchild = random(seed, &[2, grandparent, head, modifier]);
                let grand_sibling = random(seed, &[3, grandparent, head, inner, modifier]);
                total += match (order, chain.get(at + 1)) {
                    (Order::First, _) => 0.0,
                    (Order::Sibling, _) => sibling,
                    (Order::Grandchild, _) => grandchild,
                    (Order::TriSibling, Some(&outer)) => sibling + random(seed, &[4, head, inner, modifier, outer]),
                    _ => sibling + grandchild + grand_sibling,
                };
            }
        }
    }
    total
}

#[test]
fn each_order_equals_brute_force_pruned_or_not() {
    let mut rng = fastrand::Rng::with_seed(1);
    for count in 1..=7 {
        let trees = projective_trees(count);
        for (order, margin) in ORDERS.into_iter().flat_map(|order| [(order, f32::INFINITY), (order, 15.0)]) {
            let mut chart = Chart::new(order, margin);
            for seed in (0..6).map(|round| 10 * round + count) {
                chart.prune(&random_tree(count as u16, &mut rng), |modifier, head| {
                    random(seed, &[0, head as u16, modifier as u16])
                });
                let left: Vec<_> = trees
                    .iter()
                    .filter(|tree| (0..).zip(*tree).all(|(node, &head)| chart.arcs.contains(&[node, head])))
                    .collect();
                assert!(margin.is_finite() || left.len() == trees.len());
                let found = chart.best_projective(&mut |step| step_score(order, seed, step));
                let best = left.iter().map(|tree| tree_score(order, seed, tree)).fold(f32::MIN, f32::max);
                assert!(left.contains(&&found));
                assert_eq!(tree_score(order, seed, &found), best, "{order:?}");

                // Each tree has one derivation, or training would count some twice.
                let (edges, items) = chart.fill();
                let mut ways = vec![0; items];
                ways[0] = 1;
                edges.iter().for_each(|edge| {
                    ways[edge.item as usize] += ways[edge.children[0] as usize] * ways[edge.children[1] as usize]
                });
                assert_eq!(ways[edges[edges.len() - 1].item as usize], left.len());
            }
        }
    }
}

#[test]
fn crossing_arcs_come_back_where_they_score_better() {
    let (mut rng, mut crossing) = (fastrand::Rng::with_seed(2), 0);
    for (seed, order) in (0..500).zip(ORDERS.into_iter().cycle()) {
        let (tree, mut chart) = (random_tree(rng.u16(2..10), &mut rng), Chart::new(order, 10.0));
        assert_eq!(
            order.steps(&tree).into_iter().map(|step| step_score(order, seed, step)).sum::<f32>(),
            tree_score(order, seed, &tree)
        );
        chart.prune(&tree, |modifier, head| random(seed, &[0, head as u16, modifier as u16]));
        let projective = chart.best_projective(&mut |step| step_score(order, seed, step));
        let found = chart.best_tree(&tree, |step| step_score(order, seed, step));
        assert!(is_tree(&found));
        assert!(
            tree_score(order, seed, &found) >= tree_score(order, seed, &projective).max(tree_score(order, seed, &tree))
        );
        crossing += usize::from(has_crossing(&found));
    }
    assert!(crossing > 20);
}

#[test]
fn a_long_sentence_is_pruned_harder_or_left_as_it_is() {
    let mut chart = Chart::new(Order::TriSibling, f32::INFINITY);
    for (nodes, has_chart) in [(45, true), (46, true), (100, true), (160, false), (512, false)] {
        let tree: Vec<u16> = (0..nodes).map(|node: u16| node.saturating_sub(1)).collect();
        assert_eq!(chart.prune(&tree, |modifier, head| random(1, &[modifier as u16, head as u16])), has_chart);
        assert!(!has_chart || chart.fill().0.len() <= BUDGET);
    }
}
