//! The other methods that a recipe can choose, and `chunkpass sweep`.

use crate::{common::*, train::*};

const PAPER: &str = "--set stages.tagger=given --set stages.chunker=bio --set stages.inside=arc-eager --set stages.outside=arc-standard";

fn column(conllu: &str, index: usize) -> Vec<&str> {
    conllu.lines().filter_map(|line| line.split('\t').nth(index)).collect()
}

#[test]
fn the_papers_parser_reads_given_tags_and_keeps_them() {
    let folder = workshop();
    folder.run(&format!("{TRAIN} {PAPER} -o paper.model")).ok();
    assert!(folder.run("eval dev.conllu --model paper.model").ok().score("LAS") > 90.0);

    // A tag and a lemma that the model has never seen.
    let input = String::from_utf8(folder.read("dev.conllu")).unwrap().replace("\tthe\tDET\tDT\t", "\tTHEE\tDET\tART\t");
    folder.write("odd.conllu", &input);
    let local = folder.run("parse odd.conllu --model paper.model --probabilities").ok();
    assert!(input.contains("ART") && (1..6).all(|index| column(local.text(), index) == column(&input, index)));
    local.sentences();
    let server = folder.serve("--model paper.model");
    assert_eq!(
        folder.run(&format!("parse odd.conllu --probabilities --server {}", server.address)).ok().text(),
        local.text()
    );
    assert_eq!(
        folder.run("parse odd.conllu --model paper.model --probabilities --kernel portable").ok().text(),
        local.text()
    );

    folder.pipe("parse --model paper.model", "Running text.").fails(&["reads tagged words"]);
    folder.pipe(&format!("parse --server {}", server.address), "Running text.").fails(&["reads tagged words"]);
    folder
        .pipe("parse --from conllu --model paper.model", "1\tBare\t_\t_\t_\t_\t_\t_\t_\t_\n")
        .fails(&["stdin:1: the sentence has no tags"]);
}

#[test]
fn the_methods_mix_and_each_mix_learns() {
    let folder = workshop();
    for [chunker, inside, outside] in [
        ["roles", "arc-eager", "eisner"],
        ["bio", "graph", "sibling"],
        ["rules", "graph", "arc-standard"],
        ["none", "graph", "grand-sibling"],
    ] {
        let stages =
            format!("--set stages.chunker={chunker} --set stages.inside={inside} --set stages.outside={outside}");
        folder.run(&format!("{TRAIN} {stages} --set training.checkpoint_steps=200 -o m --force")).ok();
        // Rules make invalid chunks even in the text that they come from.
        assert!(
            folder.run("eval dev.conllu --model m").ok().score("LAS") > if chunker == "rules" { 70.0 } else { 85.0 },
            "{stages}"
        );
        assert_eq!(
            folder.pipe("parse --model m", "odd ( words ".repeat(300)).ok().sentences().join(" ").split(' ').count(),
            900
        );
    }
    folder.run(&format!("{TRAIN} --set stages.outside=cyk -o n")).fails(&["stages.outside=cyk", "arc-standard"]);
    folder.run(&format!("{TRAIN} --set counts.surface=true -o n")).fails(&["need an outside parser with a chart"]);
}

#[test]
fn a_sweep_writes_its_tables_and_plots_and_can_be_resumed() {
    let folder = workshop();
    let sweep =
        format!("sweep --recipe tiny.toml {PAPER} --train train.conllu.zst --dev dev.conllu -o out --thresholds 0.2,0");
    let first = folder.run(&sweep).ok();
    let files = [
        "accuracy.svg",
        "baseline.model",
        "chunker.svg",
        "results.md",
        "speed.svg",
        "threshold-0.2.model",
        "threshold-0.model",
    ];
    assert_eq!(folder.list("out"), files);
    assert_eq!(folder.read("out/results.md"), first.bytes);
    let row = |outcome: &Outcome, name: &str| {
        let mut rows =
            outcome.text().lines().map(|line| line.split('|').map(|cell| cell.trim().to_owned()).collect::<Vec<_>>());
        rows.find(|cells| cells.get(1).is_some_and(|cell| cell == name)).unwrap()
    };
    for (name, model) in [("baseline", "baseline"), ("20%", "threshold-0.2")] {
        let las = folder.run(&format!("eval dev.conllu --model out/{model}.model")).ok().score("LAS");
        assert!(row(&first, name)[10].starts_with(&format!("{las:.2}")), "{}", first.text());
    }
    assert!(
        row(&first, "20%")[3].parse::<f64>().unwrap() > 80.0 && row(&first, "20%")[4].parse::<f64>().unwrap() > 1.1
    );

    folder.run(&sweep).fails(&["--resume", "--force"]);
    folder.run(&format!("{sweep} --resume --seed 5")).fails(&["another recipe, seed or data"]);
    let again = folder.run(&format!("{sweep} --resume")).ok();
    assert!(!again.log.contains("training") && row(&again, "0%") == row(&first, "0%"));
    folder.run("sweep --recipe tiny.toml --train dev.conllu --dev dev.conllu -o other").fails(&["bio or rules"]);
}
