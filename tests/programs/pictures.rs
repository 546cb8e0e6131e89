//! `--to tree` and `--to html`, the man pages and the completions.

use crate::common::*;

#[test]
fn a_tree_is_drawn_with_its_crossing_arcs() {
    let word = |id, form, head, deprel| format!("{id}\t{form}\t_\tX\t_\t_\t{head}\t{deprel}\t_\t_\n");
    let conllu = word(1, "a", 3, "obj") + &word(2, "b", 4, "amod") + &word(3, "c", 0, "root") + &word(4, "d", 3, "obl");
    let drawn = Folder::new().pipe("parse --from conllu --keep-annotation --to tree", conllu).ok();
    let expected = "# a b c d\n ╭─> obj   X      a\n╭┼─> amod  X      b\n│╰┬─ root  X      c\n╰─┴> obl   X      d\n\n";
    assert!(drawn.text().ends_with(expected), "{}", drawn.text());
}

#[test]
fn a_page_marks_each_arc_chunk_and_entity_and_keeps_markup_as_text() {
    let record = r#"{"id": "</h2><script>\"", "text": "Anna Berg typed <img src=x onerror=alert(1)> & </svg> on the old pier."}"#;
    let folder = Folder::with("in.jsonl", record);
    folder.run("parse in.jsonl -o out.html").ok();
    let page = String::from_utf8(folder.read("out.html")).unwrap();
    let tags: std::collections::BTreeSet<_> =
        page.split('<').skip(1).map(|tag| tag.trim_start_matches('/').split([' ', '>']).next().unwrap()).collect();
    assert_eq!(
        tags.into_iter().collect::<Vec<_>>().join(" "),
        "!DOCTYPE div figcaption figure g h2 meta p path rect span style svg text title"
    );
    assert!(page.contains("<h2>&lt;/h2&gt;&lt;script&gt;&quot;</h2>") && page.contains("&amp;"));

    let parsed = folder.run("parse in.jsonl --to jsonl --annotate chunks,entities").ok().json();
    let count = |layer: &str| {
        parsed[0]["sentences"]
            .as_array()
            .unwrap()
            .iter()
            .map(|sentence| sentence[layer].as_array().unwrap().len())
            .sum::<usize>()
    };
    let marked = ["form", "chunk", "entity", "outside", "inside"]
        .map(|class| page.matches(&format!("class=\"{class}\"")).count());
    assert_eq!(
        marked,
        [count("words"), count("chunks"), count("entities"), count("chunks"), count("words") - count("chunks")]
    );
    assert!(marked.iter().all(|&count| count > 0));
}

#[test]
fn man_pages_and_completions_know_every_command() {
    let folder = Folder::new();
    assert!(
        folder.run("completions bash").ok().text().contains("--shard")
            && folder.run("man").ok().text().contains("chunkpass\\-sweep")
    );
    folder.run("man pages").ok();
    assert!(String::from_utf8(folder.read("pages/chunkpass-parse.1")).unwrap().contains("\\-\\-shard"));
    let server = folder.command(env!("CARGO_BIN_EXE_chunkpass-server"), "--man").spawn().unwrap();
    assert!(Outcome::of(server).ok().text().contains("\\-\\-listen"));
}
