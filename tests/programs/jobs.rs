//! Outputs, directories, and runs that are stopped.

use crate::common::*;
use std::io::Read;

/// Kills a run once its record shows some progress that is not the end.
fn kill_midway(folder: &Folder, arguments: &str, record: &str) {
    let mut child = folder.spawn(&format!("{arguments} --threads 1"));
    wait_until(|| std::fs::read_to_string(folder.path(record)).is_ok_and(|record| record.contains("\"steps\"")));
    child.kill().unwrap();
    assert_eq!(Outcome::of(child).code, None, "the run ended before it was killed");
}

#[test]
fn a_directory_gives_an_output_for_each_file() {
    let folder = Folder::with("in/a.txt", "Alpha.");
    [("in/sub/b.jsonl.zst", zstd(corpus(2))), ("in/sub/a.txt", vec![]), ("in/.hidden", vec![0xFF])]
        .iter()
        .for_each(|(name, bytes)| folder.write(name, bytes));
    folder.run("parse in -o out").ok();
    assert_eq!(folder.list("out"), ["a.conllu", "sub/a.conllu", "sub/b.conllu.zst"]);
    assert_eq!(valid_sentences(&String::from_utf8(folder.read("out/a.conllu")).unwrap()), ["Alpha ."]);

    // Ids stay unique when files have the same name.
    folder.write("other/a.txt", "Beta.");
    assert_eq!(folder.run("parse in/a.txt other/a.txt").ok().sentences(), ["Alpha .", "Beta ."]);
    folder.write("in/a.jsonl", "");
    folder.run("parse in -o again").fails(&["would both be written"]);
}

#[test]
fn nothing_is_overwritten_unasked_and_input_never() {
    let folder = Folder::with("data/in.conllu", "1\tHi\t_\t_\t_\t_\t_\t_\t_\t_\n");
    folder.write("out.conllu", "precious");
    std::os::unix::fs::symlink("data/in.conllu", folder.path("link.conllu")).unwrap();
    for output in ["-o data/in.conllu", "-o link.conllu", "-o data/", "--errors data/../data/in.conllu"] {
        folder.run(&format!("parse data/in.conllu --force {output}")).fails(&["also an input"]);
    }
    folder.run("parse data -o data --force").fails(&["also an input"]);
    folder.run("parse data/in.conllu -o out.conllu").fails(&["out.conllu exists", "--force"]);
    folder.run("parse data/in.conllu -o out.conllu --resume").fails(&["out.conllu exists"]);
    folder.run("parse absent.txt -o out.conllu --force").fails(&["absent.txt"]);
    assert_eq!((folder.read("out.conllu"), folder.read("data/in.conllu").len()), (b"precious".into(), 21));
    folder.run("parse data/in.conllu -o out.conllu --force").ok();
    assert!(folder.read("out.conllu").starts_with(b"# sent_id") && folder.list("") == ["data/in.conllu", "out.conllu"]);
}

#[test]
fn split_outputs_join_to_the_whole_and_replace_older_pieces() {
    let folder = Folder::with("in.jsonl", corpus(100));
    let whole = folder.run("parse in.jsonl").ok().bytes;
    for (size, least, most) in [("100KB", 7, 12), ("500KB", 2, 3)] {
        folder.run(&format!("parse in.jsonl -o out/ --split-size {size} --force")).ok();
        let names = folder.list("out");
        let pieces: Vec<_> = names.iter().map(|name| folder.read(&format!("out/{name}"))).collect();
        assert!((least..=most).contains(&names.len()) && names[1] == "in-00001.conllu", "{names:?}");
        assert!(pieces.concat() == whole && pieces.iter().all(|piece| piece.starts_with(b"# newdoc")));
    }
}

#[test]
fn a_killed_run_resumes_to_the_same_bytes() {
    let bad_records = corpus(9000).replace("\"n\":77,", "\"n\":,").replace("\"n\":8888,", "\"n\":,");
    let (folder, one_document) = (Folder::with("in.jsonl.zst", zstd(bad_records)), format!("{TEXT}\n").repeat(4000));
    folder.write("in.txt", one_document);
    for (input, output) in [("in.jsonl.zst", "conllu.zst"), ("in.txt", "jsonl"), ("in.txt", "parquet")] {
        let run = |name: &str| format!("parse {input} -o {name}.{output} --errors {name}.{output}.errors");
        let unbroken = folder.run(&run("whole"));
        kill_midway(&folder, &run("out"), &format!(".out.{output}.unfinished/record.json"));
        assert!(!folder.path(&format!("out.{output}")).exists());
        folder.run(&run("out")).fails(&["--resume"]);
        folder.run(&(run("out") + " --resume --offsets bytes")).fails(&["--offsets changed"]);

        let resumed = folder.run(&(run("out") + " --resume"));
        let totals = |outcome: &Outcome| {
            (outcome.code, outcome.log.lines().last().unwrap().split(" in ").next().unwrap().to_owned())
        };
        assert_eq!(totals(&resumed), totals(&unbroken));
        assert!(!resumed.log.contains(":78:"), "it began again");
        assert!(
            [output, &format!("{output}.errors")]
                .iter()
                .all(|kind| folder.read(&format!("out.{kind}")) == folder.read(&format!("whole.{kind}"))),
            "{output}"
        );
    }
    assert!(folder.list("").iter().all(|name| !name.starts_with('.')));
}

#[test]
fn a_killed_directory_job_resumes_unless_its_input_changed() {
    let folder = Folder::new();
    (0..6).for_each(|file| folder.write(&format!("in/{file}.jsonl"), corpus(700 + file)));
    folder.run("parse in -o whole --split-size 2MB").ok();
    kill_midway(&folder, "parse in -o out --split-size 2MB", "out/.chunkpass-unfinished/record.json");
    std::fs::rename(folder.path("in/5.jsonl"), folder.path("aside")).unwrap();
    folder.write("in/5.jsonl", corpus(1));
    folder.run("parse in -o out --split-size 2MB --resume").fails(&["the input changed"]);
    std::fs::rename(folder.path("aside"), folder.path("in/5.jsonl")).unwrap();

    folder.run("parse in -o out --split-size 2MB --resume").ok();
    assert_eq!(folder.list("out"), folder.list("whole"));
    assert!(
        folder
            .list("out")
            .iter()
            .all(|name| folder.read(&format!("out/{name}")) == folder.read(&format!("whole/{name}")))
    );
}

#[test]
fn a_record_of_format_1_is_read_and_a_newer_one_is_refused() {
    let folder = Folder::with("in.txt", "Hello.");
    folder.write(".out.conllu.unfinished/record.json", include_str!("../fixtures/record-1.json"));
    folder.run("parse in.txt -o out.conllu --resume").fails(&["cannot resume: the input and the model changed"]);
    folder.write(".out.conllu.unfinished/record.json", r#"{"format": 2}"#);
    folder.run("parse in.txt -o out.conllu --resume").fails(&["newer release"]);
    folder.run("parse in.txt -o out.conllu --force").ok();
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let folder = Folder::with("in.jsonl", corpus(4000));
    for format in ["conllu", "parquet"] {
        let mut child = folder.spawn(&format!("parse in.jsonl --to {format}"));
        child.stdout.take().unwrap().read_exact(&mut [0; 4]).unwrap();
        assert_eq!(Outcome::of(child).ok().log, "");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_is_an_error() {
    for format in ["conllu", "parquet"] {
        Folder::new()
            .pipe(&format!("parse -o /dev/full --to {format}"), TEXT)
            .fails(&["cannot write /dev/full", "No space left"]);
    }
}

#[test]
fn pieces_error_files_and_redirected_input_are_safe_too() {
    let folder = Folder::with("in.jsonl", corpus(30));
    folder.run("parse in.jsonl -o out.conllu --split-size 50KB").ok();
    std::fs::remove_file(folder.path("out-00000.conllu")).unwrap();
    let before = (folder.list(""), folder.read("out-00001.conllu"));
    folder.run("parse in.jsonl -o out.conllu --split-size 50KB --resume").fails(&["out-00001.conllu exists"]);
    folder.run("parse out-00001.conllu -o out.conllu --split-size 9KB --force").fails(&["also an input"]);
    for output in ["", "-o other.conllu --resume"] {
        folder.run(&format!("parse in.jsonl --errors out-00001.conllu {output}")).fails(&["out-00001.conllu exists"]);
    }
    for flag in ["--errors", "-o"] {
        let mut command =
            folder.command(env!("CARGO_BIN_EXE_chunkpass"), &format!("parse --force {flag} out-00001.conllu"));
        Outcome::of(command.stdin(std::fs::File::open(folder.path("out-00001.conllu")).unwrap()).spawn().unwrap())
            .fails(&["also an input"]);
    }
    assert!((folder.list(""), folder.read("out-00001.conllu")) == before);
}

#[test]
fn input_that_cannot_be_read_leaves_no_output_and_replaces_none() {
    let folder = Folder::with("a.txt", "Alpha.");
    folder.write("out/b.conllu", "precious");
    folder.write("c.parquet", "junk");
    folder.run("parse a.txt b.txt c.parquet -o out --force").fails(&["b.txt", "c.parquet"]);
    assert_eq!(
        (folder.list("out"), folder.read("out/b.conllu")),
        (vec!["a.conllu".into(), "b.conllu".into()], b"precious".into())
    );
}

#[test]
fn shards_share_out_every_document_and_error_once() {
    let records: String = (0..23)
        .map(|n| if n == 7 { "broken\n".into() } else { format!("{{\"text\": \"Boat {n} left.\"}}\n\n") })
        .collect();
    let folder = Folder::with("in/a.jsonl", &records);
    folder.write("in/b.conllu", folder.pipe("parse --from jsonl", &records).bytes);
    folder.write("in/c.txt", TEXT);
    let sorted = |text: &str| {
        let mut lines: Vec<_> = text.lines().map(String::from).collect();
        lines.sort();
        lines
    };
    let whole = folder.run("parse in --to jsonl").fails(&["a.jsonl:15"]);
    for count in [2, 3, 8] {
        // All at once, into one directory.
        let tasks: Vec<_> = (0..count)
            .map(|index| folder.spawn(&format!("parse in -o {count}/ --to jsonl --shard {index}/{count}")))
            .collect();
        let logs: String = tasks.into_iter().map(|task| Outcome::of(task).log).collect();
        let files = folder.list(&count.to_string());
        let outputs: Vec<_> = files.iter().flat_map(|file| folder.read(&format!("{count}/{file}"))).collect();
        assert_eq!(sorted(str::from_utf8(&outputs).unwrap()), sorted(whole.text()));
        assert_eq!((logs.matches("a.jsonl:15").count(), files.len()), (1, count.max(3)));
    }
    folder.run("parse in -o 8/ --to jsonl --shard 0/9").fails(&["another number of shards"]);
    folder.run("parse in -o in/0.conllu --shard 0/2").fails(&["among the inputs of other shards"]);
    folder.run("parse in/a.jsonl in/c.txt -o in/c.txt --force --shard 0/2").fails(&["also an input"]);
    folder.write("cut.jsonl.zst", &zstd(records.repeat(9))[..40]);
    (0..3).for_each(|index| _ = folder.run(&format!("parse cut.jsonl.zst --shard {index}/3")).fails(&["truncated"]));
    assert_eq!(folder.run("parse in --shard 3/3").code, Some(2));
}
