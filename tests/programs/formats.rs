//! Records in and out: JSONL, CoNLL-U, Parquet and compression.

use crate::common::*;
use arrow_array::{ArrayRef, BinaryArray, Int64Array, RecordBatch, StringArray};
use serde_json::{Value, json};
use std::{io::Write, sync::Arc};

fn word(id: &str, form: &str, misc: &str) -> String {
    format!("{id}\t{form}\t_\t_\t_\t_\t_\t_\t_\t{misc}\n")
}

pub fn parquet_rows(file: Vec<u8>) -> Vec<Value> {
    let batches =
        parquet::arrow::arrow_reader::ParquetRecordBatchReader::try_new(bytes::Bytes::from(file), 64).unwrap();
    let mut json = arrow_json::LineDelimitedWriter::new(vec![]);
    batches.for_each(|batch| json.write(&batch.unwrap()).unwrap());
    serde_json::Deserializer::from_slice(&json.into_inner()).into_iter().map(Result::unwrap).collect()
}

#[test]
fn each_bad_record_is_named_and_the_others_are_parsed() {
    let lines: [(&[u8], &str); 9] = [
        (br#"{"text": "First."}"#, ""),
        (
            br#"{"id": "x", "body": "Lost.", "by": {"name": 1}}"#,
            r#"missing text field "text"; the record has: id, body, by.name"#,
        ),
        (b"", ""),
        (br#"{"text": null}"#, r#"the text field "text" is null"#),
        (br#"{"text": ["a"]}"#, r#"the text field "text" is not a string"#),
        (br#"{"text": "Cut"#, "bad JSON: the line ends early"),
        (b"[1]", "not an object"),
        (b"{\"text\": \"\xFF\"}", "invalid UTF-8"),
        (br#"{"text": "One."} {}"#, "bad JSON: characters after the object"),
    ];
    let folder =
        Folder::with("in.jsonl", [&lines.map(|line| line.0).join(&b'\n')[..], b"\n{\"text\": \"Last.\"}"].concat());
    let causes: Vec<_> = (1..)
        .zip(lines)
        .filter(|(_, line)| !line.1.is_empty())
        .map(|(number, line)| format!("in.jsonl:{number}: {}", line.1))
        .collect();
    let outcome = folder
        .run("parse in.jsonl --errors errors.jsonl")
        .fails(&causes.iter().map(String::as_str).collect::<Vec<_>>());
    assert_eq!(outcome.sentences(), ["First .", "Last ."]);
    assert!(outcome.log.contains("2 documents (0 empty), 4 words, 7 errors"));

    let errors: Vec<Value> =
        serde_json::Deserializer::from_slice(&folder.read("errors.jsonl")).into_iter().map(Result::unwrap).collect();
    assert_eq!(
        (errors.len(), &errors[0]),
        (7, &json!({ "file": "in.jsonl", "line": 2, "id": "x", "cause": lines[1].1 }))
    );
    assert_eq!(folder.run("parse in.jsonl --to jsonl").fails(&[]).json().len(), 2);
    assert_eq!(folder.run("parse in.jsonl --strict").fails(&["in.jsonl:2:", "--strict"]).sentences(), ["First ."]);
    folder.run("parse in.jsonl --strict -o out.conllu").fails(&["--strict"]);
    assert_eq!(folder.list(""), ["errors.jsonl", "in.jsonl"]);
}

#[test]
fn ids_and_metadata_pass_through_untouched() {
    let ids = ["12", r#""12""#, "123456789012345678901234567890", r#""a/b c\n# d""#, "\"e\u{301}\"", r#""12""#];
    let metadata = "{\"z\":1.50,\"huge\":1e999,\"a\":{\"text\": null},\"name\":\"e\u{301}\"}";
    let input: String = ids
        .iter()
        .map(|id| format!("{{\"id\":{id},\"text\":\"Lone \\ud83d \\ud83d\\ude00.\",{}\n", &metadata[1..]))
        .collect();
    let folder = Folder::with("in.jsonl", input + "{\"text\":\" \"}\n");

    let output = folder.run("parse in.jsonl --to jsonl").ok();
    let lines: Vec<_> = output.text().lines().collect();
    ids.iter()
        .zip(&lines)
        .for_each(|(id, line)| assert!(line.starts_with(&format!("{{\"id\":{id},\"metadata\":{metadata},")), "{line}"));
    assert_eq!(lines[6], r#"{"id":"in.jsonl-7","metadata":{},"offsets":"code_points","sentences":[]}"#);
    assert!(output.log.contains("7 documents (1 empty)"));

    let output = folder.run("parse in.jsonl").ok();
    assert!(output.sentences().join(" ").starts_with("Lone \u{FFFD} 😀 ."));
    let written: Vec<_> = output.text().lines().filter_map(|line| line.strip_prefix("# newdoc id = ")).collect();
    assert_eq!(written, ["12", "12", ids[2], ids[3], r#""e\u0301""#, "12"]);
    assert!(output.text().contains(&format!("# metadata = {}\n", metadata.replace('\u{301}', "\\u0301"))));
}

#[test]
fn fields_can_be_nested_kept_and_tested() {
    let record = |n: u32, language: &str| {
        json!({ "doc": { "body": "Hi.", "key": n, "year": 1999 }, "lang": language, "x.y": n }).to_string() + "\n"
    };
    let folder = Folder::with("in.jsonl", record(1, "en") + &record(2, "pt") + &record(3, "en"));
    let run = |flags: &str| -> Vec<Value> {
        let documents = folder
            .run(&format!("parse in.jsonl --to jsonl --text-field doc.body --id-field doc.key {flags}"))
            .ok()
            .json();
        documents.iter().map(|document| json!([document["id"], document["metadata"]])).collect()
    };
    assert_eq!(run("--where lang!=en"), [json!([2, { "doc": { "year": 1999 }, "lang": "pt", "x.y": 2 }])]);
    assert_eq!(
        run("--where lang=en --where x.y=3 --keep-fields doc.year,absent"),
        [json!([3, { "doc": { "year": 1999 } }])]
    );
    assert_eq!(run("--keep-fields= --where doc.key=1"), [json!([1, {}])]);
    folder.run("parse in.jsonl --text-field doc.body --id-field key").fails(&["missing id field \"key\"", "doc.key"]);
    folder.run("parse --where a=b").fails(&["--from"]);
}

#[test]
fn conllu_keeps_what_it_was_given() {
    let comments = "# global.note = kept\n# newdoc id = pier\n# sent_id = p-1\n# text = It's New York.\n";
    let words =
        [word("1-2", "It's", "A=1"), word("1", "It", "_"), word("2", "'s", "B=2"), word("2.1", "ghost", "_")].concat();
    let text = format!(
        "{comments}{words}{}{}\n# newdoc id = two\n{}",
        word("3", "New York", "C=3|SpaceAfter=No"),
        word("4", ".", "_"),
        word("1", "Yes", "_")
    );
    let folder = Folder::with("in.conllu", &text);
    let output = folder.run("parse in.conllu").ok();
    assert_eq!(output.sentences(), ["It 's New York .", "Yes"]);
    assert!(output.text().starts_with(comments));
    let misc: Vec<_> = output.text().lines().filter_map(|line| line.split('\t').nth(9)).collect();
    assert_eq!(misc, ["A=1", "_", "B=2", "C=3|SpaceAfter=No", "_", "_"]);
    let documents = folder.run("parse in.conllu --to jsonl").ok().json();
    assert_eq!(
        json!([documents[0]["id"], documents[0]["sentences"][0]["id"], documents[1]["id"]]),
        json!(["pier", "p-1", "two"])
    );

    let loose = format!(
        "\u{FEFF}\n{}",
        text.replace("pier\n", "pier\n\n")
            .replace("\t_\n", "\t\t\n")
            .replace('\n', "\r\n")
            .trim_end_matches(['\r', '\n'])
    );
    assert_eq!(Folder::with("in.conllu", loose).run("parse in.conllu").ok().text(), output.text());
}

#[test]
fn a_bad_conllu_sentence_is_named_by_line_and_loses_only_itself() {
    let good = word("1", "Fine", "_");
    let bad = [
        "1\tshort\t_\n".into(),
        good.clone() + &word("3", "gap", "_"),
        word("1-3", "ab", "_") + &good,
        word("x", "id", "_"),
        word("1", " ", "_"),
    ];
    let folder = Folder::with("in.conllu", format!("{}\n{good}", bad.join(&format!("\n{good}\n"))));
    let causes = [
        ":1: found 3 columns",
        ":6: word id 3 where 2 was due",
        ":10: the range 1-3 runs past",
        ":15: \"x\" is not a word id",
        ":19: the form is empty",
    ];
    assert_eq!(folder.run("parse in.conllu").fails(&causes).sentences(), ["Fine"; 5]);
    assert_eq!(folder.run("parse in.conllu --to jsonl").fails(&causes).json()[0]["errors"], 5);
}

#[test]
fn offsets_and_probabilities_are_in_every_format() {
    let folder = Folder::with("in.txt", "😀 é ship");
    for (unit, start) in [("code-points", 4), ("bytes", 8), ("utf16", 5)] {
        let run =
            |format: &str| folder.run(&format!("parse in.txt --offsets {unit} --probabilities --to {format}")).ok();
        let last = |document: &Value| {
            document["sentences"].as_array().unwrap().last().unwrap()["words"]
                .as_array()
                .unwrap()
                .last()
                .unwrap()
                .clone()
        };
        let (json, row) = (last(&run("jsonl").json()[0]), last(&parquet_rows(run("parquet").bytes)[0]));
        let probability = json["head_probability"].as_f64().unwrap();
        assert!(probability > 0.0 && probability <= 1.0);
        assert_eq!(json!([json["start"], row["start"], row["head_probability"]]), json!([start, start, probability]));
        assert!(
            run("conllu")
                .text()
                .ends_with(&format!("\tHeadProbability={probability:.3}|TokenRange={start}:{}\n\n", start + 4))
        );
    }
}

#[test]
fn parquet_holds_what_jsonl_does() {
    let folder = Folder::with("in.jsonl", corpus(400) + "{\"id\": 5, \"text\": \"\"}");
    folder.run("parse in.jsonl -o out.parquet").ok();
    let (rows, documents) =
        (parquet_rows(folder.read("out.parquet")), folder.run("parse in.jsonl --to jsonl").ok().json());
    let digest = |document: &Value| -> Vec<Value> {
        let words =
            document["sentences"].as_array().unwrap().iter().flat_map(|sentence| sentence["words"].as_array().unwrap());
        words
            .flat_map(|word| {
                ["form", "start", "end", "lemma", "upos", "xpos", "feats", "head", "deprel"]
                    .map(|key| word[key].clone())
            })
            .collect()
    };
    assert!(rows.len() == 401 && rows.iter().map(digest).eq(documents.iter().map(digest)));
    assert_eq!(
        json!([rows[3]["id"], rows[3]["metadata"], rows[400]["id"], rows[400]["id_is_json"]]),
        json!(["d3", "{\"n\":3}", "5", true])
    );
}

#[test]
fn parquet_is_read_as_jsonl_is() {
    let texts = [Some("One boat."), None, Some("Two\n\nboats.")];
    for column in [Arc::new(StringArray::from_iter(texts)) as ArrayRef, Arc::new(BinaryArray::from_iter(texts))] {
        let table = RecordBatch::try_from_iter([
            ("id", Arc::new(Int64Array::from(vec![7, 8, 9])) as ArrayRef),
            ("text", column),
        ])
        .unwrap();
        let folder = Folder::with("in.parquet", parquet_file(table));
        let output = folder.run("parse in.parquet").fails(&["in.parquet:2: the text field \"text\" is null"]);
        assert!(output.sentences() == ["One boat .", "Two", "boats ."] && output.text().contains("# newdoc id = 9\n"));
        folder.run("parse in.parquet --text-field body --keep-fields=").fails(&["the record has: id, text"]);
    }
    Folder::with("bad.parquet", TEXT).run("parse bad.parquet").fails(&["bad.parquet:1:"]);
}

#[test]
fn compression_changes_nothing() {
    let text = corpus(60).replace("harbour", "hårbour");
    let (folder, run) = (Folder::new(), |input: &[u8]| Folder::new().pipe("parse --from jsonl", input).ok().bytes);
    let (plain, (first, second)) = (run(text.as_bytes()), text.as_bytes().split_at(text.find('å').unwrap() + 1));
    let gzip = |bytes: &[u8]| {
        let mut encoder = flate2::write::GzEncoder::new(vec![], Default::default());
        encoder.write_all(bytes).and_then(|()| encoder.finish()).unwrap()
    };
    let skippable = b"\x5A\x2A\x4D\x18\x02\0\0\0ab".to_vec();
    let mut long_window = zstd::Encoder::new(vec![], 1).unwrap();
    long_window.window_log(31).and_then(|()| long_window.write_all(text.as_bytes())).unwrap();
    let frames = [skippable.clone(), zstd(first), zstd(""), skippable.clone(), zstd(second), skippable].concat();
    for stored in [frames, long_window.finish().unwrap(), [gzip(first), gzip(second)].concat()] {
        assert!(run(&stored) == plain);
    }
    folder.write("stdin.zst", zstd(&text));
    folder.run("parse stdin.zst --from jsonl -o out.conllu.zst").ok();
    folder.run("parse stdin.zst --from jsonl --no-mmap -o out.conllu.gz").ok();
    assert!(zstd::decode_all(&folder.read("out.conllu.zst")[..]).unwrap() == plain);
    assert!(
        std::io::read_to_string(flate2::read::MultiGzDecoder::new(&folder.read("out.conllu.gz")[..]))
            .unwrap()
            .as_bytes()
            == plain
    );
}

#[test]
fn segments_that_are_compressed_at_once_keep_their_order() {
    // Without a tree to find, results come faster than gzip takes them.
    let folder = Folder::with("in.jsonl", corpus(3000));
    let job = "parse in.jsonl --annotate words --to jsonl";
    let plain = folder.run(job).ok().bytes;
    assert!(plain.len() > 2 * (8 << 20), "{}", plain.len());
    let stored = |flags: &str| folder.run(&format!("{job} {flags}")).ok().bytes;
    let (gzip, mut unpacked) = (stored("--compress gzip --threads 4"), vec![]);
    std::io::copy(&mut flate2::read::MultiGzDecoder::new(&gzip[..]), &mut unpacked).unwrap();
    assert!(unpacked == plain && gzip == stored("--compress gzip --threads 1"));
    assert!(zstd::decode_all(&stored("--compress zstd --threads 4")[..]).unwrap() == plain);
}

#[test]
fn damaged_compression_is_named_and_later_files_are_parsed() {
    let (whole, folder) = (zstd(corpus(900)), Folder::with("later.txt", "Still here."));
    let (last, cut) = (whole.len() - 1, |length: usize| whole[..length].to_vec());
    let flipped = [&whole[..last], &[!whole[last]]].concat();
    for (stored, cause, least) in [
        (cut(last / 2), "truncated", 100),
        (cut(last), "truncated", 900),
        (flipped, "damaged", 700),
        ([&whole[..], b"junk!"].concat(), "damaged", 900),
    ] {
        folder.write("in.jsonl.zst", stored);
        let documents = folder
            .run("parse in.jsonl.zst absent.txt later.txt --to jsonl")
            .fails(&["in.jsonl.zst:", cause, "absent.txt"])
            .json();
        assert!(
            documents.len() > least && documents.last().unwrap()["id"] == "later.txt",
            "{cause}: {}",
            documents.len()
        );
    }
}

#[test]
fn the_record_that_a_truncation_cuts_is_an_error_and_not_a_short_result() {
    let stored = [zstd("Whole one.\n\nThe start of\nanoth"), zstd("er one.")[..9].into()].concat();
    let parse = |format: &str| {
        Folder::new()
            .pipe(&format!("parse --from {format}"), &stored)
            .fails(&["stdin:4: the zstd data is truncated"])
            .sentences()
    };
    assert_eq!([parse("text"), parse("lines")], [["Whole one .", "The start of"]; 2]);
    let whole = zstd(r#"{"text": "Just one."}"#);
    assert_eq!(
        Folder::new().pipe("parse --from jsonl", &whole[..whole.len() - 2]).fails(&["truncated"]).sentences(),
        ["Just one ."]
    );
}

#[test]
fn conllu_documents_keep_their_borders_when_empty_or_damaged() {
    let good = word("1", "Fine", "_");
    let text =
        format!("# newdoc id = a\n\n# newdoc id = b\n{good}\n# newdoc id = c\n1\tbad\n\n{good}\n# newdoc id = d\n");
    let documents = Folder::new().pipe("parse --from conllu --to jsonl", &text).fails(&["stdin:7:"]).json();
    let counts: Vec<_> = documents
        .iter()
        .map(|document| json!([document["id"], document["sentences"].as_array().unwrap().len()]))
        .collect();
    assert_eq!(json!(counts), json!([["a", 0], ["b", 1], ["c", 1], ["d", 0]]));
    let output = Folder::new().pipe("parse --from conllu", &text).fails(&[]);
    assert_eq!(
        output.text().lines().filter_map(|line| line.strip_prefix("# newdoc id = ")).collect::<Vec<_>>(),
        ["b", "c"]
    );
    for (format, start) in [("brackets", "id = c\n"), ("tree", "id = c\n"), ("iob", "-DOCSTART-"), ("html", ">c<")] {
        let output = Folder::new().pipe(&format!("parse --from conllu --to {format}"), &text).fails(&[]);
        assert_eq!(output.text().matches(start).count(), if format == "iob" { 2 } else { 1 }, "{format}");
    }
    Folder::new().pipe("parse --from conllu", text.replace('\n', "\r")).fails(&["stdin:1: lines end in CR alone"]);
}

#[test]
fn an_iob_file_with_old_line_ends_is_not_taken_for_its_first_line() {
    let parse = |end: &str| Folder::new().pipe("parse --from iob", "-DOCSTART- O\n\nTides B-NP\n".replace('\n', end));
    assert_eq!(parse("\r\n").ok().text(), parse("\n").ok().text());
    parse("\r").fails(&["stdin:1: lines end in CR alone"]);
}

#[test]
fn bytes_in_parquet_are_text_where_they_can_be() {
    let bytes = |values: [&[u8]; 2]| Arc::new(BinaryArray::from_iter_values(values)) as ArrayRef;
    let post = arrow_array::StructArray::try_from(vec![("body", bytes([b"Tides \"turn\".", b"\xFF"]))]).unwrap();
    let columns = [("id", bytes([b"a1", b"a2"])), ("post", Arc::new(post)), ("picture", bytes([b"\xFF\x01", b""]))];
    let folder = Folder::with("in.parquet", parquet_file(RecordBatch::try_from_iter(columns).unwrap()));
    let documents =
        folder.run("parse in.parquet --text-field post.body --to jsonl").fails(&["in.parquet:2: invalid UTF-8"]).json();
    assert_eq!(
        json!([documents[0]["id"], documents[0]["metadata"], documents[0]["sentences"][0]["text"]]),
        json!(["a1", { "picture": "ff01" }, "Tides \"turn\"."])
    );
}

fn parquet_file(table: RecordBatch) -> Vec<u8> {
    let mut writer = parquet::arrow::ArrowWriter::try_new(vec![], table.schema(), None).unwrap();
    writer.write(&table).unwrap();
    writer.into_inner().unwrap()
}
