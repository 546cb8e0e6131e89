use super::*;
use crate::{Parser, fixtures};

static FILE: &[u8] = BUILT_IN[0].1;

fn error(bytes: &[u8]) -> String {
    Model::from_bytes(bytes).unwrap_err()
}

#[test]
fn a_model_is_saved_whole() {
    assert!(MODEL_FILE.seal(&Model::from_bytes(FILE).unwrap()) == FILE);

    // This file leaves `gates` at its default. It gains that field, and so the count of its sizes rises.
    let (file, saved) = (BUILT_IN[1].1, MODEL_FILE.seal(&Model::open(BUILT_IN[1].0).unwrap()));
    let (before, after) = saved.split_at(memchr::memmem::find(&saved, b"\xa5gates\x03").unwrap());
    let saved = [before, &after[7..]].concat();
    assert_eq!(saved.len(), file.len());
    assert_eq!(saved.iter().zip(file).skip(28).filter(|(a, b)| a != b).count(), 1);
}

#[test]
fn foreign_damaged_and_newer_files_are_told_apart() {
    assert!(error(b"").contains("not a chunkpass model") && error(&[7; 100]).contains("not a chunkpass model"));
    for length in [17, 28, 1000, FILE.len() - 1] {
        assert!(error(&FILE[..length]).contains("damaged"));
    }
    let changed = |at: usize| error(&[&FILE[..at], &[FILE[at] ^ 2], &FILE[at + 1..]].concat());
    assert!(changed(FILE.len() / 2).contains("damaged") && changed(22).contains("damaged"));
    assert!(changed(16).contains("format 3") && changed(16).contains("upgrade"));
}

/// Damage that the checksum does not see must be refused or harmless.
#[test]
fn fuzz_the_loader() {
    // Without most embeddings and lemmas, a round is quick and changes fall on the structure.
    let mut model = Model::open(Model::DEFAULT).unwrap();
    model.features = Features::new(["the"].into_iter(), 16.try_into().unwrap(), false);
    model.embeddings.truncate(model.features.rows() * model.sizes.embedding);
    model.lemmas.edits.truncate(4);
    model.lemmas.table = Table::default();
    (1..4).for_each(|edit| {
        model.lemmas.table.insert(crate::collator::lemmas::ending_keys("a", edit).next().unwrap(), edit)
    });
    let body = rmp_serde::to_vec_named(&model).unwrap();
    // The ends of field names, where lengths and numbers follow.
    let fields: Vec<usize> = (6..body.len() - 8)
        .filter(|&at| body[at - 5..at].iter().all(u8::is_ascii_lowercase) && !body[at].is_ascii_lowercase())
        .collect();

    let mut loaded = 0;
    for seed in fixtures::rounds(300) {
        let (mut rng, mut body) = (fastrand::Rng::with_seed(seed), body.clone());
        let at =
            if rng.u8(..4) > 0 { fields[rng.usize(..fields.len())] + rng.usize(..8) } else { rng.usize(..body.len()) };
        body[at] = rng.choice([0, 1, 0x10, 0x7f, 0x90, 0xc0, 0xff, body[at] ^ 1, body[at].wrapping_add(16)]).unwrap();
        if let Ok(model) = Model::from_bytes(&MODEL_FILE.wrap(&body)) {
            assert!(!fixtures::to_conllu(&Parser::new(model).parse("We can't see the old boats, can we?")).is_empty());
            loaded += 1;
        }
    }
    assert!(loaded > 0);
}
