use super::{keys::*, *};
use crate::{Parser, fixtures};
use std::{collections::HashMap, path::Path};

fn hashes(text: &str) -> Vec<u64> {
    text.split(' ').map(|word| word_hash(word, &mut String::new())).collect()
}

fn build(path: &Path, memory: usize, min_count: u64, fill: impl FnOnce(&mut Counter)) -> CountTable {
    let mut counter = Counter::new(path, memory);
    fill(&mut counter);
    counter.finish(min_count).unwrap();
    CountTable::open(path).unwrap()
}

/// The table, and the lines that were refused.
fn import(format: NgramFormat, text: &str) -> (CountTable, Vec<u64>) {
    let (folder, mut lines) = (tempfile::tempdir().unwrap(), vec![]);
    let fill =
        |counter: &mut Counter| counter.import(text.as_bytes(), format, |problem| lines.push(problem.line)).unwrap();
    (build(&folder.path().join("t"), 1 << 20, 1, fill), lines)
}

#[test]
fn a_table_equals_a_hash_map_whatever_its_memory_and_merges() {
    let (folder, mut rng) = (tempfile::tempdir().unwrap(), fastrand::Rng::with_seed(1));
    let path = |name: &str| folder.path().join(name);
    // Keys of very different frequency, some with slots.
    let mut key = || {
        let number = rng.u64(..200_000) >> rng.u32(..17);
        mix(1, number) << SLOT_BITS | if number % 3 == 0 { rng.u64(1..40) } else { 0 }
    };
    let batches: Vec<_> =
        (0..150).map(|_| Keys { keys: (0..1000).map(|_| key()).collect(), words: 1, kinds: [true, false] }).collect();
    let mut exact = HashMap::<u64, u64>::new();
    batches.iter().flat_map(|batch| &batch.keys).for_each(|&key| *exact.entry(key).or_default() += 1);
    let add = |counter: &mut Counter, batches: &[Keys]| batches.iter().for_each(|batch| counter.add(batch).unwrap());

    for min_count in [1, 3] {
        let table = build(&path("whole"), 1 << 30, min_count, |counter| add(counter, &batches));
        let kept = || exact.iter().filter(|(_, count)| **count >= min_count);
        assert_eq!(
            table.summary(),
            Summary { words: 150, entries: kept().count() as u64, min_count, surface: true, syntactic: false }
        );
        assert!(exact.iter().all(|(&key, &count)| table.get(key) == if count >= min_count { count } else { 0 }));
        assert!([0, 1 << 40, u64::MAX << SLOT_BITS].iter().all(|&key| table.get(key) == 0));
        for (&key, &count) in kept().filter(|(key, _)| **key as u16 != 0) {
            let (slot, most) = table.commonest(key & !COMMONEST);
            assert!(most >= count && exact[&(key & !COMMONEST | u64::from(slot))] == most);
        }

        // A run for every batch, so that runs are merged into runs.
        assert_eq!(
            build(&path("spilled"), 0, min_count, |counter| add(counter, &batches)).fingerprint(),
            table.fingerprint()
        );
        build(&path("half"), 1 << 16, 1, |counter| add(counter, &batches[70..]));
        let merged = build(&path("merged"), 1 << 30, min_count, |counter| {
            counter.add_table(&path("half")).unwrap();
            add(counter, &batches[..70]);
        });
        assert_eq!(merged.fingerprint(), table.fingerprint());
    }

    let bytes = std::fs::read(path("whole")).unwrap();
    for at in [20, 500, bytes.len() - 100, bytes.len() - 3] {
        for damaged in [bytes[..at].to_vec(), [&bytes[..at], &[bytes[at] ^ 1], &bytes[at + 1..]].concat()] {
            std::fs::write(path("damaged"), damaged).unwrap();
            assert!(
                CountTable::open(path("damaged")).is_err_and(
                    |error| error.to_string().contains("damaged: ") || error.to_string().contains("cut short")
                )
            );
        }
    }
}

#[test]
fn parsed_text_gives_surface_and_syntactic_counts() {
    let (folder, parsed) = (
        tempfile::tempdir().unwrap(),
        Parser::new(fixtures::MODEL.clone()).parse("The old dog slept in a barn. We fed the old dog."),
    );
    let table = build(&folder.path().join("t"), 1 << 20, 1, |counter| counter.add(&Keys::of(&parsed, true)).unwrap());
    let [the, old, dog, slept, in_, barn] = hashes("the old dog slept in barn")[..] else { unreachable!() };
    let surface = ["the old dog", "old dog slept in a", ". we", "dog old"].map(|text| table.get(ngram(&hashes(text))));
    assert_eq!((surface, table.get(near(dog, barn))), ([2, 1, 0, 0], 1));
    assert_eq!(table.commonest(surface_context(the, dog, Place::Between)), ((old >> 48) as u16, 2));
    let syntactic = [
        arc(dog, old, false),
        arc(dog, old, true),
        siblings(dog, old, the, false),
        grandchild(slept, ANY, in_, true),
        grandchild(slept, dog, the, false),
    ];
    assert_eq!(syntactic.map(|key| table.get(key)), [2, 0, 2, 1, 1]);
}

#[test]
fn public_ngram_files_are_imported() {
    let count = |table: &CountTable, text| table.get(ngram(&hashes(text)));
    let (table, refused) =
        import(NgramFormat::Web1t, "a \"quay\t41\r\nno count\n\nA \"quay\t9000000000\na b c d e f\t1\n");
    assert_eq!((count(&table, "a \"quay"), refused), (9_000_000_041, vec![2, 5]));

    let books = "tide\t1950\t3\t1\ntide\t1951\t4\t2\ntide_NOUN\t1950\t3\t1\n_ADJ_ tide\t1950\t3\t1\nlow tide\t1950\t5\t4\t1\nlow tide\t1960,2,1\t1961,10,3\nebb\t1960,2\n";
    let (table, refused) = import(NgramFormat::Books, books);
    assert_eq!(
        (count(&table, "tide"), count(&table, "low tide"), table.summary().entries, refused),
        (7, 17, 2, vec![7])
    );

    let fragments = "moor\tmoor/VB/xcomp/0 at/IN/prep/1 quay/side/NN/pobj/2\t12\t1900,12\n\
                     moor\tboats/NNS/nsubj/2 moor/VB/ROOT/0 at/IN/prep/2 quay/side/NN/pobj/3\t10\t1900,10\n\
                     a\ta/X/dep/2 b/X/dep/1\t3\na\ta/X/dep/9\t3\n";
    let (table, refused) = import(NgramFormat::Syntactic, fragments);
    let [moor, at, quay] = hashes("moor at quay/side")[..] else { unreachable!() };
    assert_eq!(
        ([arc(moor, quay, true), grandchild(moor, quay, at, true)].map(|key| table.get(key)), refused),
        ([12, 12], vec![3, 4])
    );
}
