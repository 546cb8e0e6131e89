//! Phrases, entities, triples, cascades, search and trained chunkers.

use crate::{common::*, formats::parquet_rows};
use serde_json::json;

/// A sentence from `form/UPOS/head/deprel` words, so that no test of a view depends on the model.
fn tree(words: &str) -> String {
    let row = |(id, word): (usize, &str)| {
        let [form, upos, head, deprel] = word.split('/').collect::<Vec<_>>()[..] else { panic!("{word}") };
        let lemma = if form == "gave" { "give".into() } else { form.to_lowercase() };
        format!("{id}\t{form}\t{lemma}\t{upos}\t_\t_\t{head}\t{deprel}\t_\t_\n")
    };
    (1..).zip(words.split_whitespace()).map(row).collect::<String>() + "\n"
}

fn treebank() -> Folder {
    let sentences = [
        "Ann/PROPN/4/nmod:poss 's/PART/1/case old/ADJ/4/amod dog/NOUN/7/nsubj has/AUX/7/aux not/PART/7/advmod tried/VERB/0/root \
         to/PART/9/mark swim/VERB/7/xcomp because/ADP/13/case of/ADP/10/fixed the/DET/13/det cold/NOUN/7/obl ./PUNCT/7/punct",
        "She/PRON/2/nsubj gave/VERB/0/root nets/NOUN/2/obj ,/PUNCT/5/punct ropes/NOUN/3/conj or/CCONJ/7/cc oars/NOUN/3/conj \
         to/ADP/9/case Tom/PROPN/2/obl Lund/PROPN/9/flat very/ADV/12/advmod often/ADV/2/advmod",
        "We/PRON/2/nsubj gave/VERB/0/root the/DET/4/det key/NOUN/2/obj to/ADP/6/case him/PRON/2/obl",
        "It/PRON/4/nsubj is/AUX/4/cop quite/ADV/4/advmod wet/ADJ/0/root",
    ];
    Folder::with("in.conllu", sentences.map(tree).concat())
}

/// The lines that are no comments.
fn lines(outcome: Outcome) -> Vec<String> {
    outcome.ok().text().lines().filter(|line| !line.starts_with("# ")).map(String::from).collect()
}

fn column(outcome: Outcome, index: usize) -> Vec<String> {
    lines(outcome).iter().skip(1).map(|row| row.split('\t').nth(index).unwrap().into()).collect()
}

#[test]
fn phrases_follow_from_the_tree() {
    let expected = [
        "[NP Ann 's old dog] [VP has not tried to swim] [PP because of] [NP the cold] .",
        "[NP She] [VP gave] [NP nets] , [NP ropes] or [NP oars] [PP to] [NP Tom Lund] [ADVP very often]",
        "[NP We] [VP gave] [NP the key] [PP to] [NP him]",
        "[NP It] [VP is] [ADJP quite wet]",
    ];
    assert_eq!(lines(treebank().run("parse in.conllu --keep-annotation --to brackets")), expected);
}

#[test]
fn prepositions_and_conjunctions_name_the_arcs_that_they_mark() {
    let rows = lines(treebank().run("parse in.conllu --keep-annotation --to triples"));
    let triples: Vec<_> =
        rows.iter().map(|row| row.split('\t').skip(2).take(3).collect::<Vec<_>>().join(" ")).collect();
    for due in [
        "prep_because_of tried cold",
        "conj_or nets ropes",
        "conj_or nets oars",
        "prep_to gave Tom",
        "nmod:poss dog Ann",
        "obj gave key",
    ] {
        assert!(triples.contains(&due.into()), "{due}");
    }
    assert!(
        triples
            .iter()
            .all(|triple| !["case", "cc", "fixed", "punct", "root"].contains(&triple.split(' ').next().unwrap()))
    );
    assert!(rows.contains(&"in.conllu-1\tin.conllu-1-3-1\tprep_to\tgave\thim\tgive\thim\t3\t7\t19\t22".into()));
}

#[test]
fn every_format_holds_the_same_views() {
    let folder = Folder::with("in.txt", "Anna Berg sailed to Oslo.");
    let run = |format: &str| {
        folder.run(&format!("parse in.txt --annotate phrases,entities,triples,chunks --to {format}")).ok()
    };
    let sentence = &run("jsonl").json()[0]["sentences"][0];
    assert_eq!(
        sentence["entities"][1],
        json!({ "type": "LOC", "text": "Oslo", "start": 20, "end": 24, "first": 5, "last": 5, "head": 5 })
    );
    assert_eq!(
        sentence["phrases"][0],
        json!({ "type": "NP", "text": "Anna Berg", "start": 0, "end": 9, "first": 1, "last": 2, "head": 1 })
    );
    assert_eq!(sentence["triples"][2], json!({ "relation": "prep_to", "head": 3, "dependent": 5 }));
    let row = &parquet_rows(run("parquet").bytes)[0]["sentences"][0];
    ["phrases", "entities", "triples", "chunks"].iter().for_each(|view| assert_eq!(row[view], sentence[view]));
    let conllu = run("conllu");
    assert!(
        conllu.sentences().len() == 1
            && conllu.text().contains(
                "\tPhrase=B-NP|PhraseHead=Yes|NER=B-LOC|Chunk=I-NP|ChunkHead=Yes|Triple=prep_to|SpaceAfter=No\n"
            )
    );
    assert_eq!(
        lines(run("iob"))[..4],
        ["-DOCSTART-\tin.txt\tO\tO\tO", "", "Anna\tNNP\tB-NP\tB-PER\tB-NP", "Berg\tNNP\tI-NP\tI-PER\tI-NP"]
    );
    assert_eq!(lines(run("brackets --offsets bytes"))[1], "[PER:0:9 Anna Berg] sailed to [LOC:20:24 Oslo] .");
    // Annotating our own output again replaces its labels.
    assert_eq!(
        folder.pipe("parse --from conllu --annotate phrases,entities,triples,chunks", &conllu.bytes).ok().text(),
        conllu.text()
    );
}

#[test]
fn stages_that_are_not_needed_do_not_run() {
    let idle = |folder: Folder, flags: &str| -> String {
        let log = folder.run(&format!("parse -q --stats {flags}")).ok().log;
        log.lines()
            .skip(5)
            .take(3)
            .filter(|line| line.ends_with(" 0"))
            .map(|line| line.split(' ').next().unwrap())
            .collect::<Vec<_>>()
            .join(" ")
    };
    assert_eq!(idle(Folder::with("in.txt", TEXT), "in.txt --annotate entities"), "inside outside");
    assert_eq!(idle(Folder::with("in.txt", TEXT), "in.txt --to iob --chunker en-cascade"), "inside outside");
    assert_eq!(idle(treebank(), "in.conllu --keep-annotation --to triples"), "chunk inside outside");
    let word =
        &Folder::new().pipe("parse --annotate tags --to jsonl", "Boats").ok().json()[0]["sentences"][0]["words"][0];
    assert_eq!(word.as_object().unwrap().keys().collect::<Vec<_>>(), ["end", "feats", "form", "start", "upos", "xpos"]);
    Folder::new()
        .pipe("parse --from conllu --keep-annotation", "1\tHi\t_\tINTJ\t_\t_\t_\t_\t_\t_\n")
        .fails(&["stdin:1: the sentence has no tree"]);
}

#[test]
fn text_stays_text_in_brackets_and_tables() {
    let folder =
        Folder::with("in.conllu", "# newdoc id = =SUM(A1)\n".to_owned() + &tree("#/SYM/0/root [/X/1/dep \"/X/1/dep"));
    assert_eq!(lines(folder.run("parse in.conllu --keep-annotation --to brackets")), [r#"\# \[ ""#]);
    assert!(
        lines(folder.run("parse in.conllu --keep-annotation --to triples"))[2]
            .starts_with("'=SUM(A1)\tin.conllu-1-1-1\tdep\t#\t\"\"\"\"\t")
    );
}

#[test]
fn a_cascade_nests_phrases_level_by_level() {
    let folder = treebank();
    let grammar = "# Nouns first\r\nNP -> DET? ADJ* NOUN+\n  | PRON\n_NAME → @PROPN PROPN\nPP -> @ADP (NP | _NAME)\n\nlevel\nS -> NP @~give NP[word=key|lock] PP\n";
    folder.write("my.grammar", grammar);
    let run =
        |format: &str| folder.run(&format!("parse in.conllu --keep-annotation --chunker my.grammar --to {format}"));
    assert_eq!(
        lines(run("brackets"))[1..3],
        [
            "[NP She] gave [NP nets] , [NP ropes] or [NP oars] [PP to Tom Lund] very often",
            "[S [NP We] gave [NP the key] [PP to [NP him]]]"
        ]
    );
    assert_eq!(run("jsonl").ok().json()[0]["sentences"][2]["phrases"][0]["head"], 2);
    assert!(run("iob").ok().text().contains(
        "We\tPRON\tB-NP\ngave\tVERB\tB-S\nthe\tDET\tB-NP\nkey\tNOUN\tI-NP\nto\tADP\tB-PP\nhim\tPRON\tB-NP\n"
    ));
}

#[test]
fn a_mistake_in_a_grammar_or_pattern_has_its_line_and_column() {
    let folder = Folder::new();
    for (grammar, mistake) in [
        ("NP -> DET\n# é\nVP -> \"é\" VREB", "g:3:11: VREB is no tag"),
        ("NP -> (DET NOUN\nVP -> VERB", "g:1:16: expected `)`, found the end"),
        ("NP -> Det NOUN", "g:1:7: Det is no tag"),
        ("S -> NOUN V\nV -> VERB", "g:1:11: V is no tag"),
        ("level NP -> NOUN", "g:1:7: `level` stands alone"),
        ("NP -> [Numbr=Plur]", "g:1:8: expected word, form"),
        ("NP -> [Number=plur]", "g:1:15: expected a value with a capital"),
        ("rules over upos\nNP -> DT NN", "g:2: DT is no tag"),
        ("rules over xpos\n5 NP -> DT JJ* NN", "g:2: JJ* is no tag"),
        ("NP DET", "g:1:4: expected a rule"),
        ("NP -> NOUN{3,2}", "g:1:11: expected counts"),
        ("NP -> [lema=a]", "g:1:8: expected word, form"),
        ("NP -> VERB >subj NOUN", "g:1:13: expected a relation"),
        ("NP -> ((_{500}){500}){500}", "g:1:1: in this level: the pattern is too large"),
        ("rules over upos\nNP -> DET NOUN\nx NP -> NOUN", "g:3: the score is not"),
    ] {
        folder.write("g", grammar);
        folder.run("parse --chunker g").fails(&[mistake]);
    }
    folder.run("grep gave|*").fails(&["pattern:1:6: expected a word"]);
}

fn grep(folder: &Folder, pattern: &str, flags: &str) -> Outcome {
    Outcome::of(
        folder
            .command(env!("CARGO_BIN_EXE_chunkpass"), "grep")
            .arg(pattern)
            .args(flags.split_whitespace())
            .spawn()
            .unwrap(),
    )
}

#[test]
fn patterns_find_words_lemmas_phrases_and_arcs() {
    let folder = treebank();
    for (pattern, matches) in [
        ("gave NP to NP", vec!["gave the key to him"]),
        ("~give _{1,5} to (PROPN+ | him)", vec!["gave nets , ropes or oars to Tom Lund", "gave the key to him"]),
        ("NP[upos!=PRON word!=key|cold|nets|ropes|oars]", vec!["Ann 's old dog", "Tom Lund"]),
        ("\"We\" | \"it\" | sHe", vec!["She", "We"]),
        ("VERB >nsubj we >obj (NOUN >det the)", vec!["We gave the key"]),
        ("VERB >prep_to NP[upos=PROPN]", vec!["gave nets , ropes or oars to Tom"]),
        ("~give >obj dog", vec![]),
    ] {
        assert_eq!(column(grep(&folder, pattern, "in.conllu"), 5), matches, "{pattern}");
    }
    assert_eq!(
        lines(grep(&folder, "the key", "in.conllu -C 1"))[1],
        "in.conllu-1\tin.conllu-1-3-1\t8\t15\tgave\tthe key\tto"
    );
    assert_eq!(lines(grep(&folder, "VERB", "in.conllu --count")), ["4"]);
    assert_eq!(
        lines(grep(&folder, "VERB", "in.conllu --frequencies")),
        ["match\tcount", "gave\t2", "swim\t1", "tried\t1"]
    );
    folder.write("raw.txt", TEXT);
    assert_eq!(column(grep(&folder, "~move >nsubj PER", "raw.txt"), 5), ["Maria Okafor moved"]);
    grep(&folder, "NN", "in.conllu").fails(&["in.conllu:1: the sentence has no XPOS tags"]);
    grep(&folder, "only # NUM", "in.conllu").fails(&["pattern:1:6"]);
    assert_eq!(column(grep(&folder, "PER VP ADVP? from LOC", "raw.txt"), 5), ["Maria Okafor moved here from Lagos"]);
}

/// Random patterns over three words, against a library's search of the same letters.
#[test]
fn fuzz_patterns_against_a_regex() {
    use chunkpass::{Annotations, Chunker, Header, Markup, Model, Options, Parser, Pattern};
    fn random(rng: &mut fastrand::Rng, depth: u32) -> String {
        match rng.u8(..if depth == 0 { 1 } else { 4 }) {
            0 => rng.choice(["a", "b", "c", "_"]).unwrap().into(),
            1 => format!("({} | {})", random(rng, depth - 1), random(rng, depth - 1)),
            2 => format!("({}){}", random(rng, depth - 1), rng.choice(["?", "*", "+", "{2}", "{1,3}"]).unwrap()),
            _ => format!("{} {}", random(rng, depth - 1), random(rng, depth - 1)),
        }
    }
    let model = std::sync::Arc::new(Model::open(Model::DEFAULT).unwrap());
    let mut parser = Parser::new(model.clone());
    for mut rng in rounds(300) {
        let (pattern, mut options) = (random(&mut rng, 4), Options::default());
        let whole = regex::Regex::new(&format!("^(?:{})$", pattern.replace(' ', "").replace('_', "."))).unwrap();
        let letters: String =
            (0..rng.usize(1..40)).map(|_| rng.choice(['a', 'a', 'a', 'b', 'c', 'd']).unwrap()).collect();
        let (mut expected, mut start) = (vec![], 0);
        while start < letters.len() {
            let end = (start + 1..=letters.len()).rfind(|&end| whole.is_match(&letters[start..end]));
            expected.extend(end.map(|end| start + 1..end + 1));
            start = end.unwrap_or(start + 1);
        }
        (options.annotations, options.pattern) =
            (Annotations::NONE, Some(Pattern::new(&pattern, &model, &Chunker::default()).unwrap().into()));
        let parsed = parser.parse_document(
            Header { markup: Markup::Tokens, ..Header::default() },
            &letters.replace("", " "),
            options,
        );
        assert_eq!(
            parsed.sentences().flat_map(|sentence| sentence.matches()).map(|found| found.words).collect::<Vec<_>>(),
            expected,
            "{pattern} in {letters}"
        );

        // Any damage gives a pattern or an error.
        let mut damaged: Vec<char> = pattern.chars().collect();
        (0..3).for_each(|_| {
            damaged.insert(
                rng.usize(..=damaged.len()),
                rng.choice("()[]{}>@~\"\\=!é\n#".chars().collect::<Vec<_>>()).unwrap(),
            )
        });
        let error = Pattern::new(&damaged.into_iter().collect::<String>(), &model, &Chunker::default()).err();
        assert!(error.is_none_or(|error| error.to_string().starts_with("pattern:")));
    }
}

#[test]
fn iob_files_are_scored_as_conlleval_does() {
    // IOB1 and IOB2 mixed. Gold: NP NP VP NP. Guess: one NP over the first two, VP, NP and PP.
    let folder = Folder::with(
        "both.txt",
        "-DOCSTART- X O O\n\n# # I-NP I-NP\nb X B-NP I-NP\nc X I-VP B-VP\n\nd X I-NP B-NP\ne X O I-PP\n",
    );
    let expected = "processed 5 tokens with 4 phrases; found: 4 phrases; correct: 2.\n\
                    accuracy:  20.00%; precision:  50.00%; recall:  50.00%; FB1:  50.00\n\
                    \x20              NP: precision:  50.00%; recall:  33.33%; FB1:  40.00  2\n\
                    \x20              PP: precision:   0.00%; recall:   0.00%; FB1:   0.00  1\n\
                    \x20              VP: precision: 100.00%; recall: 100.00%; FB1: 100.00  1\n";
    assert_eq!(folder.run("eval both.txt").ok().text(), expected);
    assert_eq!(folder.run("eval both.txt both.txt --column 3").ok().text(), expected);
    folder.write("other.txt", "# O\nx O\n");
    folder.run("eval both.txt other.txt").fails(&["other.txt:2: the words differ"]);
    folder.write("ragged.txt", "a X O\nb O\n");
    folder.run("eval ragged.txt").fails(&["ragged.txt:2: found 2 columns"]);
}

#[test]
fn each_method_learns_an_iob_file_and_chunks_raw_text() {
    let folder = Folder::with("in.jsonl", corpus(60));
    folder.run("parse in.jsonl -o train.iob").ok();
    folder.write(
        "names.iob",
        lines(folder.run("parse in.jsonl --to iob --annotate entities")).join("\n").replace("\t_\t", " "),
    );
    for (file, method, least) in [
        ("train.iob", "baseline", 60.0),
        ("train.iob", "rules", 90.0),
        ("train.iob", "window", 99.0),
        ("train.iob", "recurrent --init en-fast --epochs 20", 97.0),
        ("names.iob", "window", 99.0),
        ("names.iob", "recurrent --epochs 24 --dev names.iob", 90.0),
    ] {
        folder.run(&format!("train-chunker --train {file} --method {method} -o my.chunker --force")).ok();
        let info = folder.run("info my.chunker").ok().text().to_owned();
        let (name, kind) = (method.split(' ').next().unwrap(), if file == "names.iob" { " LOC" } else { " VP" });
        assert!(info.contains(&format!("method    {name}\n")) && info.contains(kind), "{info}");
        let report = folder.run(&format!("eval {file} --chunker my.chunker")).ok();
        let f1: f64 = report.text().lines().nth(1).unwrap().rsplit(' ').next().unwrap().parse().unwrap();
        assert!(f1 >= least, "{file} {method}: {f1}");
        let found =
            folder.pipe("parse --chunker my.chunker --to brackets", "Maria Okafor moved here from Lagos in 2019.").ok();
        assert!(
            found.text().contains(if file == "names.iob" { "[LOC Lagos]" } else { "[VP moved]" }),
            "{method}: {}",
            found.text()
        );
    }
    let damaged = folder.read("my.chunker");
    folder.write("my.chunker", &damaged[..damaged.len() / 2]);
    folder.run("parse --chunker my.chunker").fails(&["my.chunker: the chunker is damaged"]);
}

#[test]
fn pruning_drops_a_rule_that_does_harm() {
    let (good, bad) =
        ("he PRP B-NP\nlikes VBZ O\nmending VBG O\nnets NNS B-NP\n\n", "fishing VBG B-NP\nboats NNS I-NP\n\n");
    let folder = Folder::with("train.txt", good.repeat(30) + bad);
    let curve = folder.run("train-chunker --method rules --train train.txt -o np.rules").ok().log;
    assert_eq!(
        curve.lines().skip(1).map(|line| line.split_whitespace().next().unwrap()).collect::<Vec<_>>(),
        ["3", "2"]
    );
    assert!(
        String::from_utf8(folder.read("np.rules"))
            .unwrap()
            .ends_with("rules over xpos\n\n[phrases]\n    30 NP -> @PRP\n    29 NP -> @NNS\n")
    );
}

#[test]
fn rules_from_a_treebank_bracket_subjects_verbs_and_objects() {
    let folder = treebank();
    folder.write("train.conllu", folder.read("in.conllu").repeat(10));
    folder.run("train-chunker --method rules --roles --train train.conllu -o roles.rules").ok();
    let found = lines(folder.run("parse in.conllu --keep-annotation --chunker roles.rules --to brackets"));
    assert_eq!(found[2], "[S [NP We]] [V gave] [Obj [NP the key]] to [NP him]");
}

#[test]
fn a_server_gives_the_same_views() {
    let folder = Folder::with("in.jsonl", corpus(80));
    folder.run("parse in.jsonl -o in.conllu").ok();
    folder.run("parse in.jsonl -o in.iob").ok();
    folder.run("train-chunker --method window --epochs 1 --train in.iob -o mine").ok();
    folder.write("blank.conllu", "1\tTides\t\u{a0}\tNOUN\t_\t_\t0\troot\t_\t_\n\n");
    let server = folder.serve("--chunker mine");
    for job in [
        "parse in.jsonl --annotate phrases,entities,triples,chunks",
        "parse in.jsonl --annotate entities --to jsonl",
        "parse in.jsonl --annotate tags --chunker en-cascade --to parquet",
        "parse in.conllu --keep-annotation --annotate triples,entities --to jsonl",
        "parse blank.conllu --keep-annotation",
        "parse in.iob --keep-annotation --chunker mine --to iob",
        "grep VERB>obj(NP) in.jsonl",
        "grep ~sell|PER in.conllu --frequencies",
    ] {
        let local = folder.run(job).ok().bytes;
        assert!(
            local.len() > 20 && folder.run(&format!("{job} --server {}", server.address)).ok().bytes == local,
            "{job}"
        );
    }
    folder.run(&format!("grep NUON --server {}", server.address)).fails(&["pattern:1:1: NUON is no tag"]);
    folder
        .run(&format!("parse --chunker absent --server {}", server.address))
        .fails(&["this server has: tree, en-cascade, mine"]);
}

#[test]
fn titles_and_amounts_are_one_phrase() {
    let sentence = tree(
        "Mr./PROPN/2/nmod:desc Hale/PROPN/3/nsubj paid/VERB/0/root $/SYM/3/obj 5/NUM/6/compound million/NUM/4/nummod or/CCONJ/9/cc 10/NUM/9/nummod %/SYM/4/conj",
    );
    assert_eq!(
        lines(Folder::new().pipe("parse --from conllu --keep-annotation --to brackets", sentence)),
        ["[NP Mr. Hale] [VP paid] [NP $ 5 million] or [NP 10 %]"]
    );
}

#[test]
fn the_columns_of_an_iob_file_are_told_apart() {
    let folder = Folder::with(
        "in.iob",
        "Anna NNP B-NP B-PER\nsailed VBD B-VP O\nto TO B-PP O\nOslo NNP B-NP B-LOC\n\n1 CD B-NP O\n2 CD I-NP O\n",
    );
    assert_eq!(folder.run("parse in.iob").ok().sentences(), ["Anna sailed to Oslo", "1 2"]);
    assert_eq!(
        Folder::new().pipe("parse --from iob", "1\tYes\tO\n\n# text = OK\n1\tOK\tO\n").ok().sentences(),
        ["Yes", "OK"]
    );
    // The grammar reads UPOS, which the file lacks, so the model tags it.
    assert!(
        folder.run("eval in.iob --chunker en-cascade").ok().text().contains("VP: precision: 100.00%; recall: 100.00%")
    );
    folder
        .run("parse in.iob --keep-annotation --chunker en-cascade --to iob")
        .fails(&["in.iob:1: the sentence has no"]);
    for flags in ["", "--column 4"] {
        assert!(
            folder.run(&format!("eval in.iob {flags}")).ok().text().starts_with("processed 6 tokens with 2 phrases")
        );
    }
    folder.run("eval in.iob --entities --column 3").fails(&["none of the system's types"]);
}
