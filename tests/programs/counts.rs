//! `chunkpass count`, and models that use its tables.

use crate::{common::*, train::*};

#[test]
fn text_trees_and_merged_tables_give_one_table() {
    let (folder, (first, second)) = (workshop(), TEXT.split_once("\n\n").unwrap());
    folder.write("parts/a.txt", first);
    folder.write("parts/b.txt.zst", zstd(second));
    for command in [
        "dev.conllu -o trees",
        "parts -o text --threads 3",
        "parts/a.txt -o a",
        "parts/b.txt.zst -o b",
        "a b -o merged",
        "a parts/b.txt.zst -o mixed",
    ] {
        folder.run(&format!("count {command}")).ok();
    }
    assert!(["text", "merged", "mixed"].iter().all(|name| folder.read(name) == folder.read("trees")));
    folder.run("count trees --min-count 2 -o common").ok();
    assert!(folder.read("common").len() * 5 < folder.read("trees").len());
    assert!(folder.run("info common").ok().text().contains("surface and syntactic entries, cut off at 2"));
    assert!(folder.run("count common a -o low").ok().log.contains("common was cut off at 2"));

    folder.run("count dev.conllu -o trees").fails(&["--force"]);
    folder.run("count a b -o a --force").fails(&["also an input"]);
    folder.run("count --import books dev.conllu -o a --force").fails(&["nothing could be counted"]);
    folder.run("count a -o -").fails(&["name a regular file"]);
    folder.run("info a").ok();
    folder.write("cut", &folder.read("trees")[..1000]);
    folder.run("count cut -o none").fails(&["cut: the count table is damaged"]);
    folder.write("packed.zst", zstd(folder.read("trees")));
    folder.run("count packed.zst -o none").fails(&["packed.zst:1: a count table cannot be compressed"]);
    folder.write("2gm-0000", "low tide\t50\nno count\nhigh tide\t70\n");
    folder.run("count --import web1t 2gm-0000 -o web").fails(&["2gm-0000:2: expected an n-gram", "2 surface entries"]);
}

#[test]
fn a_model_finds_the_table_that_it_needs_or_names_it() {
    let folder = workshop();
    folder.run("count dev.conllu -o harbour.counts").ok();
    let train = format!(
        "{TRAIN} --set stages.outside=grand-sibling --set counts.surface=true --set counts.syntactic=true -o m"
    );
    folder.run(&train).fails(&["--counts"]);
    folder.run(&format!("{train} --counts harbour.counts")).ok();
    assert!(folder.run("eval dev.conllu --model m").ok().score("LAS") > 90.0);
    let parse = folder.pipe("parse --model m", TEXT).ok();

    folder.write("moved/m", folder.read("m"));
    folder.write("moved/harbour.counts", folder.read("harbour.counts"));
    folder.run("count dev.conllu --only surface -o harbour.counts --force").ok();
    assert_eq!(folder.pipe("parse --model moved/m", TEXT).ok().text(), parse.text());
    folder.run(&format!("{train} --counts harbour.counts --force")).fails(&["no syntactic counts"]);
    folder.run("count dev.conllu --model moved/m -o moved/harbour.counts --force").fails(&["also an input"]);
    folder.run("parse --model m").fails(&["needs the count table harbour.counts", "is another"]);
    std::fs::remove_file(folder.path("harbour.counts")).unwrap();
    folder.run("parse --model m").fails(&["needs the count table harbour.counts", "beside the model"]);
    assert!(folder.run("info m").ok().text().contains("counts    harbour.counts ("));
}
