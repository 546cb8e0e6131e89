use super::*;
use crate::fixtures::{is_tree, projective_trees};

fn start(heads: &[u16]) -> (Machine, Configuration) {
    let (count, root) = (heads.len() as u32, (0..).zip(heads).find(|&(word, &head)| word == head).unwrap().0);
    (Machine::new((0..count).collect(), heads.len()), Configuration::new(0..count, root.into()))
}

fn heads_of(machine: &Machine, count: usize) -> Vec<u16> {
    (0..count as u32).map(|word| if machine.head(word) == NONE { word } else { machine.head(word) } as u16).collect()
}

fn rebuilds_every_projective_tree<S: System>() {
    for tree in (1..=7).flat_map(projective_trees) {
        let (mut machine, configuration) = start(&tree);
        let heads: Vec<u32> = tree.iter().map(|&head| head.into()).collect();
        let deprels: Vec<u16> =
            (0..).zip(&tree).map(|(word, &head)| if word == head { 0 } else { 10 + word }).collect();
        follow_oracle::<S>(&mut machine, configuration, (&heads, &deprels), |machine, configuration, step, _| {
            assert!(S::allowed(machine, configuration) & step.bit() != 0, "{step:?} in {tree:?}");
        });
        assert_eq!(heads_of(&machine, tree.len()), tree);
        assert!((0..).zip(&deprels).all(|(word, &deprel)| machine.deprel(word) == deprel));
    }
}

/// Returns each tree with the root that was asked for.
fn random_walks<S: System>() -> Vec<(Vec<u16>, u16)> {
    let mut rng = fastrand::Rng::with_seed(1);
    let walk = |round: usize| {
        let count = 1 + round % 12;
        let root = rng.u16(..count as u16);
        let (mut machine, mut configuration) = start(&vec![root; count]);
        while let Some(step) = rng.choice(
            Move::ALL
                .into_iter()
                .filter(|step| S::allowed(&machine, &configuration) & step.bit() != 0)
                .collect::<Vec<_>>(),
        ) {
            S::apply(&mut machine, &mut configuration, step, 1);
        }
        (heads_of(&machine, count), root)
    };
    (0..5000).map(walk).collect()
}

#[test]
fn each_oracle_rebuilds_every_projective_tree() {
    rebuilds_every_projective_tree::<ArcStandard>();
    rebuilds_every_projective_tree::<ArcEager>();
}

#[test]
fn any_allowed_moves_end_in_a_tree() {
    assert!(random_walks::<ArcStandard>().iter().all(|(heads, _)| is_tree(heads)));
    assert!(
        random_walks::<ArcEager>().iter().all(|(heads, root)| is_tree(heads) && heads[usize::from(*root)] == *root)
    );
}
