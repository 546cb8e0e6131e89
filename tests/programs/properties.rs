//! The promises that hold for any input, on seeded random text and on damaged files.

use crate::common::*;
use chunkpass::{
    Annotations, Batcher, Header, Markup, Model, OffsetUnit, Options, Parsed, Parser,
    formats::{InputFormat, Reader, conllu, jsonl::Fields},
};
use fastrand::Rng;
use std::io::{BufReader, Cursor};
use unicode_normalization::UnicodeNormalization;

const ODD: [&str; 44] = [
    " ",
    " ",
    "\n",
    "\n\n",
    "\r\n",
    "\t",
    "\0",
    "\u{85}",
    "\u{A0}",
    "\u{200B}",
    "\u{200D}",
    "\u{200E}",
    "\u{FEFF}",
    "\u{AD}",
    "\u{2028}",
    "e\u{301}",
    "\u{323}\u{301}",
    "\u{212B}",
    "\u{1100}\u{1161}",
    "\u{600}",
    "İ",
    "ß",
    "語",
    "。",
    "ʼ",
    "’s",
    "n't",
    "ÉR'S",
    "cannot",
    "👩\u{200D}🔬",
    "🇳",
    "\u{FE0F}",
    ".",
    "...",
    "(",
    "\"",
    "\\",
    "#",
    "_",
    "|",
    "http://a.org/",
    "b@c.org",
    "1,5",
    "=\u{338}",
];

fn random_text(rng: &mut Rng) -> String {
    let (words, oddness): (Vec<_>, _) = (TEXT.split_inclusive(' ').collect(), rng.f32());
    (0..rng.usize(..60))
        .map(|_| if rng.f32() < oddness { ODD[rng.usize(..ODD.len())] } else { words[rng.usize(..words.len())] })
        .collect()
}

fn visible(text: &str) -> bool {
    !text.chars().all(|c| c.is_whitespace() || c.is_control() || "\u{200B}\u{200D}\u{200E}\u{FEFF}\u{AD}".contains(c))
}

fn to_conllu(batches: &[Parsed]) -> String {
    let mut text = String::new();
    batches.iter().for_each(|parsed| conllu::write(parsed, &mut text));
    text
}

#[test]
fn fuzz_the_splitter_for_valid_trees_and_true_offsets() {
    let mut parser = Parser::new(Model::open(Model::DEFAULT).unwrap());
    for mut rng in rounds(3000) {
        let (text, mut options) = (random_text(&mut rng), Options::default());
        options.offsets = rng.choice([OffsetUnit::CodePoints, OffsetUnit::Bytes, OffsetUnit::Utf16]).unwrap();
        options.annotations = Annotations::all();
        let markup = rng.choice([Markup::Text, Markup::Text, Markup::Sentences, Markup::Tokens]).unwrap();
        let parsed = [parser.parse_document(Header { markup, ..Header::default() }, &text, options.clone())];
        valid_sentences(&to_conllu(&parsed));

        // The byte at each offset.
        let units = |c: char| [1, c.len_utf8(), c.len_utf16()][options.offsets as usize];
        let bytes: Vec<_> =
            text.char_indices().flat_map(|(at, c)| std::iter::repeat_n(at, units(c))).chain([text.len()]).collect();
        let mut end = 0;
        for sentence in parsed[0].sentences() {
            let mut tokens: Vec<_> = sentence.multiword_tokens().map(|token| (token.span, token.form)).collect();
            let is_token =
                |word: &chunkpass::Word| !sentence.multiword_tokens().any(|token| token.words.contains(&word.id()));
            tokens.extend(sentence.words().filter(is_token).map(|word| (word.span(), word.form())));
            tokens.sort_by_key(|(span, _)| span.start);
            for (index, (span, form)) in tokens.into_iter().enumerate() {
                let span = bytes[span.start as usize]..bytes[span.end as usize];
                let gap = &text[end..span.start];
                assert!(
                    !visible(gap) && visible(form) && text[span.clone()].nfc().eq(form.chars()),
                    "{form:?} in {text:?}"
                );
                assert!(
                    index == 0 || gap.matches('\n').count() < if markup == Markup::Text { 2 } else { 1 },
                    "{text:?}"
                );
                end = span.end;
            }
            for spans in [sentence.phrases().collect::<Vec<_>>(), sentence.entities().collect()] {
                assert!(
                    spans.iter().all(|span| span.words.contains(&span.head))
                        && spans.windows(2).all(|pair| pair[0].words.end <= pair[1].words.start)
                );
            }
            let chunks: Vec<_> = sentence.chunks().collect();
            assert!(chunks.iter().flat_map(|chunk| chunk.words.clone()).eq(1..=sentence.words().len()));
            assert!(chunks.iter().all(|chunk| {
                chunk
                    .words
                    .clone()
                    .all(|id| chunk.words.contains(&sentence.word(id).head().unwrap()) == (id != chunk.head))
            }));
        }
        assert!(!visible(&text[end..]), "{text:?}");
    }
}

/// Everything that a source gives, when it arrives in buffers of that size.
fn read(
    parser: &mut Parser,
    bytes: &[u8],
    format: InputFormat,
    buffer: usize,
) -> (String, Vec<chunkpass::Problem>, usize) {
    let input = BufReader::with_capacity(buffer, Cursor::new(bytes.to_vec()));
    let (mut reader, mut batcher) =
        (Reader::new(Ok(Box::new(input)), "in", format, Fields::default()), Batcher::new(Options::default()));
    let (mut batches, mut more) = (vec![], true);
    while more {
        reader.fetch();
        more = reader.feed(&mut batcher);
        batcher.flush();
        batches.extend(std::iter::from_fn(|| batcher.pop()).map(|batch| parser.parse_batch(batch)));
    }
    let parts = || batches.iter().flat_map(Parsed::parts);
    assert_eq!(parts().filter(|part| part.is_first()).count(), parts().filter(|part| part.is_last()).count());
    let mut text = String::new();
    parts().for_each(|part| conllu::write_part(part, true, &mut text));
    (text, parts().flat_map(|part| part.problems()).collect(), parts().filter(|part| part.is_last()).count())
}

#[test]
fn fuzz_the_readers_for_results_that_do_not_depend_on_buffers() {
    let mut parser = Parser::new(Model::open(Model::DEFAULT).unwrap());
    for mut rng in rounds(1500) {
        let texts: Vec<_> = (0..rng.usize(..4)).map(|_| random_text(&mut rng)).collect();
        let format = rng
            .choice([
                InputFormat::Text,
                InputFormat::Lines,
                InputFormat::Tokens,
                InputFormat::Jsonl,
                InputFormat::Conllu,
                InputFormat::Iob,
            ])
            .unwrap();
        let record = |text: &String| match format {
            InputFormat::Jsonl => serde_json::json!({ "id": text, "m": [text], "text": text }).to_string() + "\n",
            InputFormat::Conllu => to_conllu(&[parser.parse(text)]),
            InputFormat::Iob => text.split_whitespace().map(|word| format!("{word} X O\n")).collect::<String>() + "\n",
            _ => text.clone(),
        };
        let mut bytes = texts.iter().map(record).collect::<String>().into_bytes();
        let damage = rng.usize(..4);
        for _ in 0..damage {
            let at = rng.usize(..=bytes.len());
            let junk: &[&[u8]] =
                &[b"", b"\n", b"\t", b"\xFF", b"\xE2\x80", b"\\", b"\\ud800", b"\"", b"-", b"9", b"#", b"{", b"\r"];
            bytes.splice(at..bytes.len().min(at + rng.usize(..3)), junk[rng.usize(..junk.len())].iter().copied());
        }
        let whole = read(&mut parser, &bytes, format, 1 << 20);
        assert_eq!(read(&mut parser, &bytes, format, rng.usize(1..40)), whole, "{:?}", String::from_utf8_lossy(&bytes));
        assert!(damage > 0 || format == InputFormat::Iob || whole.1.is_empty(), "{:?}", whole.1);
        assert!(whole.1.iter().all(|problem| {
            (1..=1 + bytes.iter().filter(|&&byte| byte == b'\n').count() as u64).contains(&problem.line)
        }));
        match format {
            // Its ids and text lines are kept, right or wrong.
            InputFormat::Conllu | InputFormat::Iob => {}
            InputFormat::Jsonl if damage == 0 => assert_eq!(whole.2, texts.len()),
            _ => drop(valid_sentences(&whole.0)),
        }
    }
}

#[test]
fn long_passages_are_cut_in_the_same_places_whatever_the_buffers() {
    let mut parser = Parser::new(Model::open(Model::DEFAULT).unwrap());
    for mut rng in rounds(6) {
        let mut text = String::new();
        while text.len() < 140_000 {
            text += &random_text(&mut rng).replace('\n', "").repeat(rng.usize(1..50));
        }
        let whole = read(&mut parser, text.as_bytes(), InputFormat::Text, 1 << 20);
        valid_sentences(&whole.0);
        assert!([1, 4096, 65_537].into_iter().all(|buffer| read(
            &mut parser,
            text.as_bytes(),
            InputFormat::Text,
            buffer
        ) == whole));
    }
}

#[test]
fn the_output_is_the_same_for_any_threads_kernel_transport_and_neighbours() {
    let mut rng = Rng::with_seed(1);
    let odd: String =
        (0..300).map(|n| serde_json::json!({ "id": n, "text": random_text(&mut rng) }).to_string() + "\n").collect();
    let endless = serde_json::json!({ "text": "x".repeat(70_000) + &" and so on".repeat(9000) }).to_string();
    let (text, folder) = (corpus(100) + &odd + "broken\n" + &endless, Folder::new());
    folder.write("in.jsonl", &text);
    folder.write("in.conllu", [folder.run("parse in.jsonl").bytes, b"1\tbad\n".into()].concat());
    let server = folder.serve("--threads 3");
    let kernels = chunkpass::Kernel::available().into_iter().map(|kernel| format!("--kernel {kernel}"));
    let ways: Vec<_> =
        kernels.chain(["--threads 1".into(), "--threads 7".into(), format!("--server {}", server.address)]).collect();
    for job in [
        "in.jsonl --compress zstd",
        "in.jsonl --to jsonl --probabilities --offsets utf16",
        "in.conllu --to parquet",
        "in.jsonl --from sentences",
    ] {
        let expected = folder.run(&format!("parse -q {job}"));
        for way in &ways {
            let output = folder.run(&format!("parse -q {job} {way}"));
            assert!(
                output.bytes == expected.bytes && output.log == expected.log && !output.bytes.is_empty(),
                "{job} {way}: {}",
                output.log
            );
        }
    }

    let words = |text: &str| -> Vec<Vec<serde_json::Value>> {
        let documents = folder.pipe("parse --from jsonl --to jsonl --probabilities", text).json();
        documents
            .iter()
            .map(|document| {
                document["sentences"].as_array().unwrap().iter().map(|sentence| sentence["words"].clone()).collect()
            })
            .collect()
    };
    assert!(words(&text.lines().rev().collect::<Vec<_>>().join("\n")).into_iter().rev().eq(words(&text)));
}

#[test]
fn a_bad_byte_before_a_wide_character_is_one_problem_wherever_buffers_end() {
    let mut parser = Parser::new(Model::open(Model::DEFAULT).unwrap());
    for buffer in 1..8 {
        let (text, problems, _) = read(&mut parser, b"ab\xFF\xC3\xA9 c\n\nFine", InputFormat::Text, buffer);
        assert_eq!((valid_sentences(&text), problems.len()), (vec!["Fine".into()], 1));
    }
}
