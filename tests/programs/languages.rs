//! Training with no recipe, on treebanks as they come; `--init`; and `chunkpass info`.

use crate::{common::Folder, train::*};

const QUICK: &str = "--set training.steps=80";

/// Changes the columns of each word.
fn rewrite(conllu: &[u8], mut change: impl FnMut(&mut Vec<String>)) -> String {
    let line = |line: &str| {
        let mut columns: Vec<String> = line.split('\t').map(String::from).collect();
        if columns[0].parse::<u32>().is_ok() {
            change(&mut columns);
        }
        columns.join("\t") + "\n"
    };
    str::from_utf8(conllu).unwrap().lines().filter(|line| !line.starts_with("# text")).map(line).collect()
}

#[test]
fn a_treebank_alone_gives_a_model_that_says_what_it_is() {
    let folder = workshop();
    folder.write("en_harbour-ud-train.conllu", folder.read("dev.conllu"));
    let log = folder.run("train --train en_harbour-ud-train.conllu -o quay.model --set licence=CC0").ok().log;
    let info = folder.run("info quay.model").ok();
    #[cfg(unix)]
    assert_eq!(folder.pipe("info /dev/stdin", folder.read("quay.model")).ok().text(), info.text());
    for fact in [
        "name      quay\nlanguage  en\nlicence   CC0\ntrain     en_harbour-ud-train.conllu: ",
        "held out",
        "\"det\"",
        "patience = ",
    ] {
        assert!(info.text().contains(fact), "{}", info.text());
    }
    let las = info.text().lines().find(|line| line.starts_with("LAS")).unwrap();
    assert!(log.contains(las) && log.contains("held out"));
    assert!(folder.run("eval dev.conllu --model quay.model").ok().score("LAS") > 75.0);

    // What `info` shows is a recipe for the same model.
    folder.write("shown.toml", info.text().split_once("# The recipe\n").unwrap().1);
    folder.run("train --train en_harbour-ud-train.conllu -o again --recipe shown.toml").ok();
    assert!(folder.read("again") == folder.read("quay.model"));
    assert!(folder.run("info en-fast").ok().text().contains("model-labelled"));
}

#[test]
fn missing_columns_stay_missing_and_thousands_of_tags_are_bounded() {
    let folder = workshop();
    folder.write(
        "bare.conllu",
        rewrite(&folder.read("dev.conllu"), |columns| {
            [2, 3, 4, 5, 7].into_iter().for_each(|at| columns[at] = "_".into())
        }),
    );
    folder.run(&format!("train --train bare.conllu --dev dev.conllu {QUICK} -o bare")).ok();
    folder
        .run("train --train bare.conllu --init en-fast -o m")
        .fails(&["bare.conllu:4: the sentence has no UPOS tags"]);
    folder
        .run("train --train dev.conllu --dev bare.conllu --recipe chunk-and-pass -o m")
        .fails(&["bare.conllu:4: the sentence has no UPOS"]);
    let log = folder.run(&format!("train --train bare.conllu --dev bare.conllu {QUICK} -o m")).ok().log;
    assert!(!log.contains("LAS 0.00"), "{log}");
    folder.write("universal.conllu", rewrite(&folder.read("dev.conllu"), |columns| columns[4] = "_".into()));
    folder.run("train --train universal.conllu --init en-fast -o adapted").ok();
    assert!(folder.run("eval dev.conllu --model adapted").ok().score("XPOS") > 98.0);
    let parse = folder.pipe("parse --model bare", "Boats sailed").ok();
    assert!(parse.text().contains("1\tBoats\t_\t_\t_\t_\t") && parse.text().contains("\tdep\t"), "{}", parse.text());
    assert!(folder.run("eval dev.conllu --model bare").ok().score("UAS") > 70.0);

    let mut number = 0..;
    folder.write(
        "rich.conllu",
        rewrite(&folder.read("dev.conllu").repeat(16), |columns| {
            columns[5] = format!("Case=C{}", number.next().unwrap() / 2)
        }),
    );
    assert!(number.start > 4000);
    let log = folder.run("train --train rich.conllu --dev dev.conllu --set training.steps=3 -o rich").ok().log;
    assert!(log.split(" tags and").next().unwrap().lines().last().unwrap().parse::<usize>().unwrap() <= 1100, "{log}");
}

#[test]
fn forms_with_spaces_are_found_in_running_text() {
    let folder = workshop();
    let spaced =
        rewrite(&folder.read("dev.conllu").repeat(3), |columns| columns[1] = columns[1].replace("the", "th ee"));
    folder.write("spaced.conllu", spaced);
    folder.run(&format!("train --train spaced.conllu --dev spaced.conllu {QUICK} -o m")).ok();
    let parse = folder.pipe("parse --model m --to jsonl", "We saw th ee boats near th\n ee quay").ok().json();
    let words =
        parse[0]["sentences"].as_array().unwrap().iter().flat_map(|sentence| sentence["words"].as_array().unwrap());
    let words: Vec<_> = words.map(|word| (word["form"].as_str().unwrap(), word["end"].as_u64().unwrap())).collect();
    assert_eq!(words, [("We", 2), ("saw", 6), ("th ee", 12), ("boats", 18), ("near", 23), ("th ee", 30), ("quay", 35)]);
}

#[test]
fn every_faulty_sentence_is_listed_before_training() {
    let folder = workshop();
    let faulty = "1\tA\t_\tX\t_\t_\t2\tdep\t_\t_\n2\tB\t_\tX\t_\t_\t1\tdep\t_\t_\n\n1\tC\t_\tX\t_\t_\t0\troot\t_\t_\n\n1\tD\tX\n";
    folder.write("bad.conllu", faulty);
    folder.run("train --train bad.conllu -o m").fails(&[
        "bad.conllu:1: the heads form a cycle",
        "bad.conllu:6: found 3 columns",
        "2 sentences have faults",
    ]);
    folder.write("few.conllu", "1\tA\t_\tX\t_\t_\t2\tdep\t_\t_\n2\tB\t_\tX\t_\t_\t0\troot\t_\t_\n");
    folder.run("train --train few.conllu -o m").fails(&["give --dev"]);
    folder.write("empty.conllu", "");
    folder.run("train --train empty.conllu --dev dev.conllu -o m").fails(&["empty.conllu: the file has no sentence"]);
}

#[test]
fn init_adapts_a_model_and_keeps_what_it_knew() {
    let folder = workshop();
    let house_style = rewrite(&folder.read("dev.conllu"), |columns| {
        if columns[1] == "the" {
            (columns[2], columns[4], columns[7]) = ("ye".into(), "ART".into(), "article".into());
        }
    });
    folder.write("style.conllu", house_style);
    folder.run("train --init en-fast --train style.conllu --dev style.conllu -o m").ok();
    let parse = folder.pipe("parse --model m", "Senators didn't reject the proposals.").ok();
    assert!(
        parse.text().contains("\tthe\tye\tDET\tART\t") && parse.text().contains("\t6\tarticle\t"),
        "{}",
        parse.text()
    );
    assert!(parse.text().contains("\tproposals\tproposal\tNOUN\tNNS\tNumber=Plur\t4\tobj\t"));
    assert!(folder.run("info m").ok().text().contains("init      en-fast ("));
    folder.run("train --init en-fast --train style.conllu --set network.units=32 -o n").fails(&["keeps the model's"]);
}

#[test]
fn init_on_text_that_the_model_gets_right_changes_little_else() {
    let folder = workshop();
    let treebank = String::from_utf8(folder.read("dev.conllu")).unwrap();
    let (first, rest) = treebank.split_at(treebank[..treebank.len() / 3].rfind("\n\n").unwrap() + 2);
    folder.write("first.conllu", first.repeat(40));
    folder.write("rest.conllu", rest);
    folder.run("train --init en-fast --train first.conllu --dev rest.conllu -o m").ok();
    let las = folder.run("eval rest.conllu --model m").ok().score("LAS");
    assert!(las > 98.0, "{las}");
}

#[test]
fn a_treebank_without_spaces_and_with_its_own_emoji_conventions_is_followed() {
    let (words, mut rng) =
        (["港", "船長", "灯台", "朝早く", "魚", "の", "が", "出る", "見える", "🌊🌊"], fastrand::Rng::with_seed(1));
    let mut sentence = || {
        let row = |(id, form): (usize, &str)| format!("{id}\t{form}\t_\tX\t_\t_\t{}\t_\t_\tSpaceAfter=No\n", id - 1);
        let forms: Vec<_> = (0..6).map(|at| words[rng.usize(..words.len() - at % 2)]).chain(["。"]).collect();
        (1..).zip(forms).map(row).collect::<String>() + "\n"
    };
    let folder = Folder::with("train.conllu", (0..150).map(|_| sentence()).collect::<String>());
    folder.run(&format!("train --train train.conllu {QUICK} -o m")).ok();
    let parse = folder.pipe("parse --model m", "船長が灯台🌊🌊港見える。朝早く魚の船長が出る。").ok();
    assert_eq!(parse.sentences(), ["船長 が 灯台 🌊🌊 港 見える 。", "朝早く 魚 の 船長 が 出る 。"]);
}
