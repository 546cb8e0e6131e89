//! `chunkpass eval`

use crate::common::*;

#[test]
fn the_table_is_the_official_scorers() {
    let folder = Folder::with("gold.conllu", include_str!("../fixtures/gold.conllu"));
    folder.write("system.conllu.zst", zstd(include_str!("../fixtures/system.conllu")));
    assert_eq!(folder.run("eval gold.conllu system.conllu.zst").ok().text(), include_str!("../fixtures/udeval.txt"));
}

#[test]
fn without_a_system_the_gold_text_is_parsed() {
    let folder =
        Folder::with("gold.conllu", Folder::new().pipe("parse", TEXT).ok().text().replacen("\tnsubj\t", "\tobj\t", 30));
    folder.pipe("parse -o system.conllu", TEXT).ok();
    let table = folder.run("eval gold.conllu").ok();
    assert_eq!(table.text(), folder.run("eval gold.conllu system.conllu").ok().text());
    assert!(table.text().contains("UAS        |    100.00") && !table.text().contains("\nLAS        |    100.00"));
    assert!(folder.run("eval gold.conllu --gold-words").ok().text().contains("Sentences  |    100.00"));
}

#[test]
fn files_that_cannot_be_compared_are_named_by_line() {
    let gold = include_str!("../fixtures/gold.conllu");
    let folder = Folder::with("gold.conllu", gold);
    folder.write("other.conllu", gold.replace("\tkeys\t", "\tkegs\t"));
    folder.run("eval gold.conllu other.conllu").fails(&[
        "other.conllu:8: the texts differ",
        "\"kegs\"",
        "gold.conllu:8",
    ]);
    folder.write("cycle.conllu", gold.replacen("\t0\troot", "\t1\troot", 1));
    folder.run("eval gold.conllu cycle.conllu").fails(&["cycle.conllu:", "cycle"]);
}
