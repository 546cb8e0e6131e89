//! What becomes of running text.

use crate::common::*;
use unicode_normalization::UnicodeNormalization;

fn parse(text: &str) -> Outcome {
    Folder::new().pipe("parse", text).ok()
}

/// The tags, heads and relations.
fn trees(outcome: &Outcome) -> Vec<String> {
    outcome
        .text()
        .lines()
        .filter(|line| !line.starts_with('#'))
        .map(|line| line.split('\t').skip(3).collect::<Vec<_>>().join(" "))
        .collect()
}

#[test]
fn a_sentence_gets_every_column() {
    let output = parse("They didn't open the letters.\n");
    let expected = "# newdoc id = stdin\n# newpar\n# sent_id = stdin-1-1-1\n# text = They didn't open the letters.\n\
        1\tThey\tthey\tPRON\tPRP\tCase=Nom|Number=Plur|Person=3|PronType=Prs\t4\tnsubj\t_\t_\n\
        2-3\tdidn't\t_\t_\t_\t_\t_\t_\t_\t_\n\
        2\tdid\tdo\tAUX\tVBD\tMood=Ind|Number=Plur|Person=3|Tense=Past|VerbForm=Fin\t4\taux\t_\t_\n\
        3\tn't\tnot\tPART\tRB\tPolarity=Neg\t4\tadvmod\t_\t_\n\
        4\topen\topen\tVERB\tVB\tVerbForm=Inf\t0\troot\t_\t_\n\
        5\tthe\tthe\tDET\tDT\tDefinite=Def|PronType=Art\t6\tdet\t_\t_\n\
        6\tletters\tletter\tNOUN\tNNS\tNumber=Plur\t4\tobj\t_\tSpaceAfter=No\n\
        7\t.\t.\tPUNCT\t.\t_\t4\tpunct\t_\t_\n\n";
    assert_eq!(output.text(), expected);
    assert!(output.log.starts_with("1 document (0 empty), 7 words, 0 errors"), "{}", output.log);
}

#[test]
fn arcs_can_cross() {
    let documents = Folder::new()
        .pipe("parse --to jsonl", "A man came in yesterday who wanted to buy the boat. What did you pay for?")
        .ok()
        .json();
    let crosses = |sentence: &serde_json::Value| {
        let heads =
            (1..).zip(sentence["words"].as_array().unwrap()).map(|(id, word)| (id, word["head"].as_u64().unwrap()));
        let arcs: Vec<_> = heads.map(|(id, head)| (head.min(id), head.max(id))).collect();
        arcs.iter().any(|a| arcs.iter().any(|b| a.0 < b.0 && b.0 < a.1 && a.1 < b.1))
    };
    assert!(documents[0]["sentences"].as_array().unwrap().iter().any(crosses));
}

#[test]
fn the_way_a_file_was_saved_changes_nothing() {
    let plain = parse(TEXT);
    let wrapped = TEXT.replace(" the ", "\nthe ");
    let loose = [
        format!("\u{FEFF}{}", TEXT.replace('\n', "\r\n")),
        TEXT.replace("\n\n", "\n \t\n\n\n").trim().into(),
        wrapped,
        TEXT.replace(' ', " \u{A0}\0"),
    ];
    loose.iter().for_each(|text| assert_eq!(parse(text).text(), plain.text()));
    assert_eq!(trees(&parse(&TEXT.replace('\'', "’"))), trees(&plain));

    let accents = "Zoë's fiancé likes crème brûlée, naïvely.";
    assert_eq!(parse(&accents.nfd().collect::<String>()).text(), parse(accents).text());
    let utf16: Vec<u8> = format!("\u{FEFF}{accents}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let latin: Vec<u8> = accents.chars().map(|c| c as u8).collect();
    assert_eq!(Folder::new().pipe("parse", utf16).ok().text(), parse(accents).text());
    assert_eq!(Folder::new().pipe("parse --encoding latin1", latin).ok().text(), parse(accents).text());
}

#[test]
fn no_sentence_crosses_a_blank_line() {
    assert_eq!(parse("Notes on\n\nthe tide\nand the wind").sentences(), ["Notes on", "the tide and the wind"]);
}

#[test]
fn addresses_and_emoji_are_whole_tokens() {
    for (text, tokens) in [
        ("See https://example.org/a-b/c_(d)?e=1&f=2#g.", "See https://example.org/a-b/c_(d)?e=1&f=2#g ."),
        ("(www.example.net/über-uns), then example.com!", "( www.example.net/über-uns ) , then example.com !"),
        ("Ask <first-name.last@mail.example.com>.", "Ask < first-name.last@mail.example.com > ."),
        ("Ask @tide_desk about #HighWater!", "Ask @tide_desk about #HighWater !"),
        ("Some 40 km³ of H₂O", "Some 40 km³ of H₂O"),
        ("Go👍🏽🇮🇸🇵🇹3\u{FE0F}\u{20E3}👨\u{200D}🍳now", "Go 👍🏽 🇮🇸 🇵🇹 3\u{FE0F}\u{20E3} 👨\u{200D}🍳 now"),
        ("\u{200E}The co\u{AD}op\u{200D} \u{2060} closed\u{200B}early", "The co\u{AD}op closed early"),
    ] {
        assert_eq!(parse(text).sentences().join(" "), tokens);
    }
}

#[test]
fn text_that_looks_like_conllu_stays_text() {
    let first = parse("# text = x\n\n_\n\n1\tone\t_ | two");
    assert_eq!(first.sentences()[1], "_");
    assert_eq!(Folder::new().pipe("parse --from conllu", &first.bytes).ok().sentences(), first.sentences());
}

#[test]
fn lines_can_be_documents_sentences_or_tokens() {
    let (folder, text) = (Folder::new(), "It rained. We don't care.\n\nOne\u{2028}more (line).");
    let counts = |format: &str| -> Vec<_> {
        let documents = folder.pipe(&format!("parse --from {format} --to jsonl"), text).ok().json();
        documents.iter().map(|document| document["sentences"].as_array().unwrap().len()).collect()
    };
    assert_eq!([counts("lines"), counts("sentences")], [vec![2, 0, 1], vec![2]]);
    assert_eq!(
        folder.pipe("parse --from tokens", text).ok().sentences(),
        ["It rained. We don't care.", "One more (line)."]
    );
    assert_eq!(
        [
            folder.run("parse --to jsonl").ok().json().len(),
            folder.run("parse --from lines --to jsonl").ok().json().len()
        ],
        [1, 0]
    );
}

#[test]
fn bad_utf8_loses_only_its_paragraph_or_line() {
    let text = b"Good one.\nCut \xE2\x82\n\nGood two.\n";
    assert_eq!(Folder::new().pipe("parse", text).fails(&["stdin:2: invalid UTF-8"]).sentences(), ["Good two ."]);
    assert_eq!(
        Folder::new().pipe("parse --from lines", text).fails(&["stdin:2: invalid UTF-8"]).sentences(),
        ["Good one .", "Good two ."]
    );
}

#[test]
fn a_lone_document_is_answered_while_the_input_stays_open() {
    use std::io::{BufRead, BufReader, Write};
    let (folder, server) = (Folder::new(), Folder::new().serve(""));
    for place in [String::new(), format!("--server {}", server.address)] {
        let mut child = folder.spawn(&format!("parse --from lines --to jsonl {place}"));
        let mut answers = BufReader::new(child.stdout.take().unwrap()).lines();
        for text in ["First", "Second"] {
            writeln!(child.stdin.as_mut().unwrap(), "{text} line.").unwrap();
            assert!(answers.next().unwrap().unwrap().contains(text));
        }
        Outcome::of(child).ok();
    }
}

#[test]
fn stats_name_every_stage() {
    let log = Folder::new().pipe("parse --stats --quiet", TEXT).ok().log;
    let words_per_chunk: f64 = log.split(" words a chunk").next().unwrap().rsplit(' ').next().unwrap().parse().unwrap();
    assert!((1.5..2.5).contains(&words_per_chunk), "{log}");
    let stages: Vec<_> = log.lines().skip(3).map(|line| line.split(' ').next().unwrap()).collect();
    assert_eq!(stages, ["read", "split", "chunk", "inside", "outside", "collate", "compress", "write"]);
}
