//! Input that is far longer than usual in some way.

use crate::{common::*, formats::parquet_rows};
use chunkpass::{MAX_FORM_BYTES, MAX_SENTENCE_WORDS};

fn flags(output: &Outcome) -> usize {
    output.text().matches("\n# cut = yes\n").count()
}

#[test]
fn only_a_sentence_over_the_limit_is_cut_and_never_within_a_token() {
    for (words, pieces) in [(MAX_SENTENCE_WORDS - 1, 1), (MAX_SENTENCE_WORDS, 1), (MAX_SENTENCE_WORDS + 1, 2)] {
        let line = "don't ".repeat(words / 2) + &"go".repeat(words % 2);
        let row = |id: String, form: &str| format!("{id}\t{form}\t_\t_\t_\t_\t_\t_\t_\t_\n");
        let token = |first: usize| {
            row(format!("{first}-{}", first + 1), "don't")
                + &row(first.to_string(), "do")
                + &row((first + 1).to_string(), "n't")
        };
        let conllu = format!("# sent_id = s\n# text = {}\n", line.trim())
            + &(1..words).step_by(2).map(token).collect::<String>()
            + &row(words.to_string(), "go").repeat(words % 2);
        for (format, input) in [("sentences", line), ("tokens", "go ".repeat(words)), ("conllu", conllu)] {
            let output = Folder::new().pipe(&format!("parse --from {format}"), input).ok();
            let sentences = output.sentences();
            assert_eq!((sentences.len(), flags(&output)), (pieces, 2 * (pieces - 1)), "{format}");
            assert_eq!(sentences.join(" ").split(' ').count(), words);
            assert!(sentences.iter().all(|sentence| !sentence.starts_with("n't")));
        }
    }
}

#[test]
fn endless_runs_are_cut_and_keep_every_character() {
    let runs = ["x", ".", "(", "a.", "語", "and the ", "😀"].map(|unit| unit.repeat(150_000 / unit.len()));
    for text in runs
        .into_iter()
        .chain([format!("q{}", "\u{301}".repeat(70_000)), format!("http://example.org/{}", "a/".repeat(50_000))])
    {
        let output = Folder::new().pipe("parse", &text).ok();
        let sentences = output.sentences();
        assert!(sentences.concat().replace(' ', "") == text.replace(' ', "") && flags(&output) > 0, "{:.9}", text);
        assert!(sentences.iter().all(|words| words.split(' ').count() <= MAX_SENTENCE_WORDS
            && words.split(' ').all(|form| form.len() <= MAX_FORM_BYTES)));
    }
}

#[test]
fn a_paragraph_without_end_is_divided_between_sentences() {
    let output = Folder::new().pipe("parse", "Dr. Lund sold the boats to Mr. Hale yesterday. ".repeat(5000)).ok();
    assert!(output.sentences() == ["Dr. Lund sold the boats to Mr. Hale yesterday ."; 5000]);
    assert_eq!((flags(&output), output.text().matches("# newpar").count()), (0, 1));
}

#[test]
fn a_long_document_is_one_object_and_several_rows_with_true_offsets() {
    let text = format!("{TEXT}\n€😀\r\n\r\n").repeat(900) + &"\n".repeat(300_000) + "End";
    let escaped = serde_json::json!({ "text": text }).to_string().replace('😀', "\\ud83d\\ude00");
    let folder = Folder::with("in.jsonl", escaped + "\n{\"text\":\"Next\"}");
    let end = |sentences: &serde_json::Value| sentences.as_array().unwrap().last().unwrap()["words"][0]["end"].as_u64();
    let (documents, length) = (folder.run("parse in.jsonl --to jsonl").ok().json(), Some(text.chars().count() as u64));
    assert_eq!(documents.iter().map(|document| end(&document["sentences"])).collect::<Vec<_>>(), [length, Some(4)]);

    let rows = parquet_rows(folder.run("parse in.jsonl --to parquet").ok().bytes);
    assert_eq!(
        rows.iter().map(|row| format!("{} {}", row["part"], row["last"])).collect::<Vec<_>>(),
        ["0 false", "1 false", "2 false", "3 false", "4 true", "0 true"]
    );
    assert_eq!(end(&rows[4]["sentences"]), length);
}

#[test]
fn a_conllu_sentence_without_end_is_refused_once() {
    let row = |id| format!("{id}\tword\t_\t_\t_\t_\t_\t_\t_\t_\n");
    let text = format!("{}\n{}\n{}", row(1), (1..120_000).map(row).collect::<String>(), row(1));
    let output =
        Folder::new().pipe("parse --from conllu", text).fails(&["stdin:3: the sentence is over the limit", "1 error "]);
    assert_eq!(output.sentences(), ["word", "word"]);
}

#[test]
fn a_record_too_long_for_memory_is_read_like_any_other() {
    let text = format!("Start.{}End.", "\\n \u{3000}".repeat(2_000_000));
    let input = format!("{{\"text\":\"{text}\",\"id\":\"late\"}}\n{{\"text\":\"{text}\n{{\"text\":\"Next\"}}");
    let documents = Folder::new().pipe("parse --from jsonl --to jsonl", input).fails(&["stdin:2: bad JSON"]).json();
    assert_eq!((documents.len(), &documents[0]["id"]), (2, &"late".into()));
    assert_eq!(documents[0]["sentences"][1]["words"][0]["start"], 6_000_006);
}
