//! `chunkpass train`

use crate::common::*;

pub const TRAIN: &str = "train --recipe tiny.toml --train train.conllu.zst --dev dev.conllu";

/// A recipe, and a model-labelled treebank that is also the dev file.
pub fn workshop() -> Folder {
    let folder = Folder::with("tiny.toml", include_str!("../fixtures/tiny.toml"));
    folder.pipe("parse -o dev.conllu", TEXT).ok();
    folder.write("train.conllu.zst", zstd(folder.read("dev.conllu")));
    folder
}

#[test]
fn a_trained_model_parses_what_it_learned_and_is_served_beside_another() {
    let folder = workshop();
    let log = folder.run(&format!("{TRAIN} -o tiny.model")).ok().log;
    let las = folder.run("eval dev.conllu --model tiny.model").ok().score("LAS");
    assert!(las > 90.0 && log.contains(&format!("LAS {las:.2}")), "{log}");

    let (server, text) =
        (folder.serve("--model en-fast --model tiny.model"), "Unseen words puzzle small models greatly.");
    let parse = |flags: &str| folder.pipe(&format!("parse {flags}"), text);
    let remote = |model: &str| parse(&format!("--server {} --model {model}", server.address));
    assert_eq!(remote("tiny").ok().text(), parse("--model tiny.model").ok().text());
    assert_ne!(remote("tiny").text(), remote("en-fast").ok().text());
    remote("absent").fails(&["this server has: en-fast, tiny"]);

    // Its treebank had no entities. A picture does without them.
    for refused in [parse("--model tiny.model --annotate entities"), remote("tiny --annotate trees,entities")] {
        refused.fails(&["this model finds no entities"]);
    }
    assert_eq!(remote("tiny --to html").ok().text(), parse("--model tiny.model --to html").ok().text());
}

#[test]
fn a_seed_gives_one_model_whatever_the_threads_and_stops() {
    let folder = workshop();
    folder.run(&format!("{TRAIN} -o whole.model --threads 3")).ok();
    let mut child = folder.spawn(&format!("{TRAIN} -o resumed.model --threads 1"));
    wait_until(|| folder.path("resumed.model.checkpoint").exists());
    child.kill().unwrap();
    assert_eq!(Outcome::of(child).code, None);

    folder.run(&format!("{TRAIN} -o resumed.model")).fails(&["--resume"]);
    folder.run(&format!("{TRAIN} -o resumed.model --resume --seed 2")).fails(&["another recipe, seed or data"]);
    assert!(!folder.run(&format!("{TRAIN} -o resumed.model --resume")).ok().log.contains("step 10,"));
    assert!(folder.read("resumed.model") == folder.read("whole.model"));
    folder.run(&format!("{TRAIN} -o other.model --seed 2")).ok();
    assert!(folder.read("other.model") != folder.read("whole.model"));
}

#[test]
fn faults_in_data_recipes_and_models_are_named() {
    let folder = workshop();
    let treebank = String::from_utf8(folder.read("dev.conllu")).unwrap();
    folder.write("bad.conllu", treebank.replacen("\t3\tdet\t", "\t99\tdet\t", 1));
    folder.run(&format!("{TRAIN} --silver bad.conllu -o m")).fails(&["bad.conllu:5: the head \"99\""]);
    folder.run(&format!("{TRAIN} -o dev.conllu")).fails(&["also an input"]);
    folder.run(&format!("{TRAIN} -o absent/m")).fails(&["cannot write absent/m"]);
    for (from, to, cause) in [("units = 32", "units = 33", "multiple of 16"), ("units", "unit", "line 9")] {
        folder.write("tiny.toml", include_str!("../fixtures/tiny.toml").replace(from, to));
        folder.run(&format!("{TRAIN} -o m")).fails(&["tiny.toml", cause]);
    }
    for misspelt in ["amdo", "nmod:pos"] {
        folder.write("tiny.toml", include_str!("../fixtures/tiny.toml").replace("amod", misspelt));
        folder.run(&format!("{TRAIN} -o m")).fails(&[&format!("chunks.relations has {misspelt:?}")]);
    }
    folder.run("parse --model dev.conllu").fails(&["dev.conllu: this is not a chunkpass model"]);
    folder.run("parse --model en-slow").fails(&["en-slow", "the built-in models are: en-fast, en-accurate"]);
    assert!(folder.try_serve("--model dev.conllu").is_err_and(|log| log.contains("not a chunkpass model")));
}
