//! Running the programs, and reading what they write with code of the tests' own.

use serde_json::Value;
use std::{
    collections::HashSet,
    io::{BufRead, BufReader, Read, Write},
    path::PathBuf,
    process::{Child, ChildStderr, Command, ExitStatus, Stdio},
    time::{Duration, Instant},
};
use unicode_normalization::is_nfc;

pub const TEXT: &str = include_str!("../fixtures/harbour.txt");
/// Only a failing test waits this long.
pub const PATIENCE: Duration = Duration::from_secs(90);

/// A directory of its own, in which the programs run.
pub struct Folder(tempfile::TempDir);

pub struct Outcome {
    pub code: Option<i32>,
    pub bytes: Vec<u8>,
    pub log: String,
}

impl Folder {
    pub fn new() -> Self {
        Folder(tempfile::tempdir().unwrap())
    }

    pub fn with(name: &str, content: impl AsRef<[u8]>) -> Self {
        let folder = Folder::new();
        folder.write(name, content);
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), content).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    /// Every file below a directory, hidden ones too.
    pub fn list(&self, name: &str) -> Vec<String> {
        let files = walkdir::WalkDir::new(self.path(name))
            .sort_by_file_name()
            .into_iter()
            .flatten()
            .filter(|entry| entry.file_type().is_file());
        files.map(|file| file.path().strip_prefix(self.path(name)).unwrap().to_str().unwrap().into()).collect()
    }

    pub fn command(&self, program: &str, arguments: &str) -> Command {
        let mut command = Command::new(program);
        command.args(arguments.split_whitespace()).current_dir(self.0.path()).env_remove("CHUNKPASS_TOKEN");
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn spawn(&self, arguments: &str) -> Child {
        self.command(env!("CARGO_BIN_EXE_chunkpass"), arguments).spawn().unwrap()
    }

    pub fn run(&self, arguments: &str) -> Outcome {
        self.pipe(arguments, "")
    }

    pub fn pipe(&self, arguments: &str, input: impl AsRef<[u8]>) -> Outcome {
        let (mut child, input) = (self.spawn(arguments), input.as_ref().to_vec());
        let mut stdin = child.stdin.take().unwrap();
        std::thread::spawn(move || stdin.write_all(&input));
        Outcome::of(child)
    }

    /// The server, on a free port unless the arguments name one; or else what it said before it exited.
    pub fn try_serve(&self, arguments: &str) -> Result<Server, String> {
        let listen = if arguments.contains("--listen") { "" } else { "--listen 127.0.0.1:0" };
        let mut child =
            self.command(env!("CARGO_BIN_EXE_chunkpass-server"), &format!("{listen} {arguments}")).spawn().unwrap();
        let mut server = Server {
            stderr: BufReader::new(child.stderr.take().unwrap()),
            child,
            address: String::new(),
            log: String::new(),
        };
        while server.stderr.read_line(&mut server.log).unwrap() > 0 {
            if let Some((_, address)) = server.log.split_once("listening on ") {
                server.address = address.trim().into();
                return Ok(server);
            }
        }
        Err(server.log.clone())
    }

    pub fn serve(&self, arguments: &str) -> Server {
        self.try_serve(arguments).unwrap()
    }
}

impl Outcome {
    pub fn of(child: Child) -> Self {
        let output = child.wait_with_output().unwrap();
        Outcome { code: output.status.code(), bytes: output.stdout, log: String::from_utf8(output.stderr).unwrap() }
    }

    #[track_caller]
    pub fn ok(self) -> Self {
        assert_eq!(self.code, Some(0), "{}", self.log);
        self
    }

    #[track_caller]
    pub fn fails(self, causes: &[&str]) -> Self {
        assert_eq!(self.code, Some(1), "{}", self.log);
        causes.iter().for_each(|cause| assert!(self.log.contains(cause), "no {cause:?} in: {}", self.log));
        self
    }

    pub fn text(&self) -> &str {
        std::str::from_utf8(&self.bytes).unwrap()
    }

    /// A metric's F1 in the table that `eval` printed.
    pub fn score(&self, metric: &str) -> f64 {
        self.text()
            .lines()
            .find(|line| line.starts_with(metric))
            .unwrap()
            .split('|')
            .nth(3)
            .unwrap()
            .trim()
            .parse()
            .unwrap()
    }

    pub fn json(&self) -> Vec<Value> {
        self.text().lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// Each sentence's words, with spaces between them, once the output has proved valid CoNLL-U.
    #[track_caller]
    pub fn sentences(&self) -> Vec<String> {
        valid_sentences(self.text())
    }
}

pub struct Server {
    child: Child,
    stderr: BufReader<ChildStderr>,
    pub address: String,
    pub log: String,
}

impl Server {
    pub fn terminate(&self) {
        rustix::process::kill_process(rustix::process::Pid::from_child(&self.child), rustix::process::Signal::TERM)
            .unwrap();
    }

    /// Waits for the exit, and completes the log.
    pub fn wait(&mut self) -> ExitStatus {
        self.stderr.read_to_string(&mut self.log).unwrap();
        self.child.wait().unwrap()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = (self.child.kill(), self.child.wait());
    }
}

#[track_caller]
pub fn wait_until(mut condition: impl FnMut() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < PATIENCE, "it never happened");
        std::thread::sleep(Duration::from_millis(2));
    }
}

/// JSONL of about 150 words a document.
pub fn corpus(documents: usize) -> String {
    let paragraphs: Vec<_> = TEXT.split("\n\n").collect();
    let text =
        |n: usize| (0..=n % 7).map(|i| paragraphs[(n / 7 + i) % paragraphs.len()]).collect::<Vec<_>>().join("\n\n");
    (0..documents)
        .map(|n| format!("{}\n", serde_json::json!({ "id": format!("d{n}"), "n": n, "text": text(n) })))
        .collect()
}

pub fn zstd(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = zstd::Encoder::new(vec![], 1).unwrap();
    encoder.include_checksum(true).unwrap();
    encoder.write_all(bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}

/// Checks the encoding, the columns, the ids, the text lines and the trees.
#[track_caller]
pub fn valid_sentences(conllu: &str) -> Vec<String> {
    assert!(is_nfc(conllu) && !conllu.contains(|c: char| c.is_control() && c != '\t' && c != '\n'), "{conllu:?}");
    assert!(conllu.is_empty() || conllu.ends_with("\n\n"));
    let mut ids = HashSet::new();
    let sentences = conllu.split_terminator("\n\n").map(|block| {
        let comment = |key: &str| {
            block.lines().find_map(|line| line.strip_prefix(key)).unwrap_or_else(|| panic!("no {key} in {block}"))
        };
        assert!(ids.insert(comment("# sent_id = ")) && !comment("# sent_id = ").contains([' ', '/']), "{block}");
        let (mut text, mut forms, mut heads, mut covered) = (String::new(), vec![], vec![0], 0);
        for line in block.lines().skip_while(|line| line.starts_with('#')) {
            let columns: Vec<_> = line.split('\t').collect();
            assert!(
                columns.len() == 10 && columns.iter().all(|column| !column.is_empty() && column.trim() == *column),
                "{line:?}"
            );
            if heads.len() > covered {
                text.extend([columns[1], if columns[9].contains("SpaceAfter=No") { "" } else { " " }]);
            }
            match columns[0].split_once('-') {
                Some((_, last)) => covered = last.parse().unwrap(),
                None => {
                    assert_eq!(
                        (columns[0].parse(), columns[6] == "0"),
                        (Ok(heads.len()), columns[7] == "root"),
                        "{block}"
                    );
                    forms.push(columns[1]);
                    heads.push(columns[6].parse::<usize>().unwrap());
                }
            }
        }
        assert_eq!(comment("# text = "), text.trim_end());
        assert_eq!(heads[1..].iter().filter(|&&head| head == 0).count(), 1, "{block}");
        assert!((1..heads.len()).all(|word| {
            std::iter::successors(Some(word), |&word| Some(heads[word])).take(heads.len()).any(|word| word == 0)
        }));
        forms.join(" ")
    });
    sentences.collect()
}

/// A seed for each round of a fuzzing test: `quick` of them, times `CHUNKPASS_FUZZ` for a long run.
pub fn rounds(quick: u64) -> impl Iterator<Item = fastrand::Rng> {
    (0..quick * std::env::var("CHUNKPASS_FUZZ").map_or(1, |factor| factor.parse().unwrap()))
        .map(fastrand::Rng::with_seed)
}
