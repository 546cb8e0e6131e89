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

#[test]
fn errors_are_broken_down_and_two_systems_compared() {
    let sentence = |heads: [u8; 4]| {
        let word = |(id, (tag, head)): (u8, (&str, u8))| {
            format!("{id}\tw\t_\t{tag}\t_\t_\t{head}\t{}\t_\t_\n", if head == 0 { "root" } else { "dep" })
        };
        (1..).zip(["NOUN", "A<B", "VERB", "NOUN"].into_iter().zip(heads)).map(word).collect::<String>() + "\n"
    };
    // The arc from the fourth word to the second crosses the root's.
    let (right, wrong) = (sentence([3, 4, 0, 3]), sentence([3, 3, 0, 3]));
    let folder = Folder::with("gold.conllu", right.repeat(40));
    folder.write("good.conllu", right.repeat(39) + &wrong);
    folder.write("poor.conllu", right.repeat(20) + &wrong.repeat(20));
    let report = folder.run("eval gold.conllu good.conllu --against poor.conllu --errors --plot errors.svg").ok();
    let text = report.text().split_whitespace().collect::<Vec<_>>().join(" ");
    for row in [
        "NOUN | 80 | 0 |",
        "A<B | 40 | 1 | 97.50 | 97.50 | 20 | 50.00",
        "2 | 80 | 1 |",
        "crossing | 40 | 1 |",
        "UAS 99.38 against 87.50: difference +11.88",
    ] {
        assert!(text.contains(row), "no {row} in {}", report.text());
    }
    assert!(text.ends_with("p = 0.0001") && String::from_utf8(folder.read("errors.svg")).unwrap().contains("A&lt;B"));

    let p = |first: &str| {
        folder
            .run(&format!("eval gold.conllu {first} --against good.conllu"))
            .ok()
            .text()
            .rsplit(' ')
            .next()
            .unwrap()
            .trim()
            .parse::<f64>()
            .unwrap()
    };
    assert!(p("good.conllu") == 1.0 && p("gold.conllu") > 0.2);
    folder.run("eval gold.conllu good.conllu --plot errors.svg").fails(&["--force"]);
}
