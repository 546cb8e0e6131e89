use super::{
    data::{corpus, gold_chunks::roles},
    network::matrix,
    recipe::settings,
    tables::{lemmas, multiword},
    *,
};
use crate::{
    Batcher, Header, Kernel, Markup, Options, Parser,
    chunker::{Chunk, Chunks},
    collator::{Collator, Found},
    counts::{Counter, Keys},
    fixtures, inside, outside,
    splitter::{Splitter, multiword::Expansion},
    tagger::Tagger,
};
use std::path::Path;

/// Changes to the tiny recipe that, between them, use every method of every stage.
const MIXES: [&str; 6] = [
    "",
    "stages.tagger=given stages.chunker=bio stages.inside=arc-eager stages.outside=arc-standard",
    "stages.tagger=given stages.chunker=none stages.outside=arc-standard",
    "stages.chunker=rules stages.outside=arc-standard training.dropout=0.2 network.gates=2",
    "stages.tagger=given stages.inside=arc-eager stages.outside=grandchild",
    "stages.outside=tri-sibling counts.surface=true counts.syntactic=true",
];

fn corpus(files: &[(&str, bool)]) -> Corpus {
    let mut corpus = Corpus::new(None);
    files.iter().for_each(|(text, silver)| _ = corpus.add(Path::new("test"), text, *silver).unwrap());
    corpus.arrange(1, 768);
    corpus
}

/// A run on `treebank` as it is before its first step.
fn start(treebank: &str, changes: &str) -> (settings::Settings, Corpus, Model, Weights) {
    let folder = tempfile::tempdir().unwrap();
    let (train, table) = (folder.path().join("train"), folder.path().join("counts"));
    std::fs::write(&train, treebank).unwrap();
    let mut counter = Counter::new(&table, 1 << 20);
    counter.add(&Keys::of(&Parser::new(fixtures::MODEL.clone()).parse(fixtures::TEXT), true)).unwrap();
    counter.finish(1).unwrap();

    let mut recipe = Recipe::open(Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/tiny.toml"))).unwrap();
    changes
        .split_whitespace()
        .filter_map(|change| change.split_once('='))
        .for_each(|(key, value)| recipe.set(key, value).unwrap());
    let counts = changes.contains("counts").then_some(table);
    let run = Run { train: vec![train.clone()], dev: Some(train), counts, ..Run::default() };
    let mut data = Data::read(&run).unwrap();
    let settings = sizing::settings(&recipe, &data.corpus, None).unwrap();
    let (mut model, weights) = untrained::model(&settings, &mut data, &run).unwrap();
    (settings, data.corpus, with_weights(&mut model, &weights).unwrap(), weights)
}

/// Sentences of one word under a root, from `form lemma UPOS XPOS` lines.
fn lexicon(lines: &str) -> String {
    let sentence = |line: &str| {
        format!("1\t{}\t_\t2\tdep\t_\t_\n2\t.\t.\tPUNCT\t.\t_\t0\troot\t_\t_\n\n", line.trim().replace(' ', "\t"))
    };
    lines.split(',').map(sentence).collect()
}

#[test]
fn gradients_match_finite_differences() {
    // One long paragraph, so that windows overlap, with an entity.
    let text = fixtures::treebank().replace("# newpar\n", "").replacen("\t_\t_\n", "\t_\tNER=B-PER\n", 1);
    assert!(corpus(&[(&text, false)]).paragraphs[0].words.len() > 256);
    let short: String = text.split_inclusive("\n\n").filter(|sentence| sentence.lines().count() < 16).take(8).collect();
    for mix in MIXES {
        // Dissolving a chunk and pruning an arc are jumps, which have no derivative.
        let changes = format!("{mix} chunks.confidence=0.0 chart.pruning=0.0 training.paragraph_words=768");
        check_gradient(if mix.is_empty() || mix.contains("standard") { &text } else { &short }, &changes);
    }
}

fn check_gradient(treebank: &str, changes: &str) {
    let (settings, corpus, model, weights) = start(treebank, changes);
    let objective = Objective::new(&settings, &corpus, &model);
    let gradient = |weights: &Weights| {
        let layers: Vec<_> = weights.layers.iter().map(|layer| Dense::new(layer, false)).collect();
        objective.gradient(weights, &layers, &corpus.epoch(), &mut Rng::with_seed(1))
    };
    let (mut rng, exact, mut slopes) = (Rng::with_seed(2), gradient(&weights), weights.zeros_like());
    for (input, rows) in exact.bags.iter().enumerate() {
        rows.iter().for_each(|&row| matrix::add(slopes.embeddings.row_mut(row as usize), exact.inputs.row(input)));
    }
    exact.sparse.iter().for_each(|&(index, term)| slopes.sparse[index as usize] += term);
    assert_eq!(exact.sparse.is_empty(), !changes.contains("counts"));
    slopes.layers = exact.layers;

    /// Each layer's weights and its biases, the embeddings, and the weights of counts.
    fn groups(Weights { embeddings, layers, sparse }: &mut Weights) -> Vec<&mut [f32]> {
        let layers = layers.iter_mut().map(|layer| (layer.values.len() - layer.width, &mut layer.values));
        let layers = layers.flat_map(|(biases, values)| <[_; 2]>::from(values.split_at_mut(biases)));
        layers.chain([&mut embeddings.values[..], sparse]).collect()
    }
    for (index, exact) in groups(&mut slopes).into_iter().enumerate() {
        // A random direction that leans on the gradient, so that the slope stands clear of rounding.
        let (norm, noise) =
            (exact.iter().map(|x| x * x).sum::<f32>().sqrt().max(1e-6), 2.0 / (exact.len() as f32).sqrt());
        let direction: Vec<f32> = exact.iter().map(|slope| slope / norm + noise * (rng.f32() - 0.5)).collect();
        let loss = |step: f32| {
            let mut moved = weights.clone();
            groups(&mut moved)[index]
                .iter_mut()
                .zip(&direction)
                .for_each(|(value, direction)| *value += step * direction);
            gradient(&moved).losses.iter().sum::<f64>()
        };
        let measured = (loss(0.005) - loss(-0.005)) / 0.01;
        let slope = f64::from(exact.iter().zip(&direction).map(|(a, b)| a * b).sum::<f32>());
        assert!(
            (measured - slope).abs() <= 0.02 * slope.abs() + 0.05,
            "{changes}: group {index}: {measured} against {slope}"
        );
    }
}

/// The weights are random too, so the parsers are as wrong as the chunks.
#[test]
fn the_collator_gives_a_tree_with_one_root_for_any_chunking() {
    let (treebank, kernel, mut rng) = (fixtures::treebank(), Kernel::default(), Rng::with_seed(4));
    for mix in MIXES.iter().filter(|mix| !mix.contains("none")) {
        let model = start(&treebank, mix).2;
        for round in 0..40 {
            let options = Options { probabilities: true, ..Options::default() };
            let batch =
                Batcher::whole(Header { markup: Markup::Conllu, ..Header::default() }, &treebank, options.clone());
            let words = Splitter::default().split(&model, &batch);
            let tagged = Tagger::default().tag(&model, kernel, &words, &options);
            let mut found = vec![];
            for mut rest in tagged.sentence_words() {
                while !rest.is_empty() {
                    let words = rest.start..rest.end.min(rest.start + rng.u32(1..2 + round));
                    rest.start = words.end;
                    found.push(Chunk { head: rng.u32(words.clone()), words });
                }
            }
            let chunks =
                Chunks { sureness: vec![0.5; tagged.tags.len()], ..Chunks::around(tagged.sentence_words(), found) };
            let arcs = [inside::parse, outside::parse].map(|parse| parse(&model, kernel, &tagged, &chunks, &options));
            let found = Found { words, tagged: Some(tagged), parse: Some((chunks, arcs)) };
            let parsed = Collator::default().collate(&model, kernel, batch, found).ok().unwrap();
            assert!(parsed.sentences().len() > 10);
            for sentence in parsed.sentences() {
                let heads: Vec<_> = sentence
                    .words()
                    .map(|word| word.head().unwrap().checked_sub(1).unwrap_or(word.id() - 1) as u16)
                    .collect();
                assert!(fixtures::is_tree(&heads), "{mix}: {heads:?}");
                assert!(sentence.words().all(|word| (word.deprel() == "root") == (word.head() == Some(0))));
                assert!(sentence.words().all(|word| (0.0..=1.0).contains(&word.head_probability().unwrap())));
            }
        }
    }
}

/// The chunker's own matches are judged here, by the definition of a valid chunk.
#[test]
fn a_rule_set_keeps_to_its_threshold() {
    let (treebank, mut sizes) = (fixtures::treebank().repeat(3), vec![]);
    for threshold in [0.0, 0.03, 0.5] {
        let (_, corpus, model, _) =
            start(&treebank, &format!("stages.tagger=given stages.chunker=rules chunks.threshold={threshold:?}"));
        let parsed = Parser::new(model).parse_document(
            Header { markup: Markup::Conllu, ..Header::default() },
            &treebank,
            Options::default(),
        );
        let mut counts = [0.0; 2];
        for (sentence, gold) in parsed.sentences().zip(corpus.sentences()) {
            for chunk in sentence.chunks().filter(|chunk| chunk.words.len() > 1) {
                let fits = |(index, word): (u32, &corpus::Word)| {
                    let (id, head) =
                        (index as usize + 1, if word.head == 0 { 0 } else { word.head_of(index) as usize + 1 });
                    let is_inner = chunk.words.contains(&id) && id != chunk.head;
                    if is_inner {
                        chunk.words.contains(&head)
                    } else {
                        !chunk.words.contains(&head) || head == chunk.head
                    }
                };
                counts[usize::from((0..).zip(gold).all(fits))] += 1.0;
            }
        }
        assert!(counts[0] <= threshold * counts[1] && counts[1] > 100.0, "{counts:?}");
        sizes.push(counts[0]);
    }
    assert!(sizes[2] > sizes[0]);
}

#[test]
fn a_prefix_is_taken_off_an_unseen_form() {
    let stems = "bouw maak werk speel lach woon leer hoor kook dans zeil fiets".split(' ');
    let lines: Vec<_> =
        stems.map(|stem| format!("ge{stem}d {stem}en VERB part, ver{stem}d ver{stem}en VERB part")).collect();
    let mut corpus = corpus(&[(&lexicon(&lines.join(",")), false)]);
    let tags = corpus.labels(1, &[]).unwrap().tags;
    let (rules, tag) = (lemmas::learn(&corpus, &tags, None), tags.iter().position(|tag| tag.xpos == "part").unwrap());
    assert_eq!(["geschilderd", "verwonderd"].map(|form| lemma(&rules, form, tag)), ["schilderen", "verwonderen"]);
}

fn lemma(rules: &crate::collator::lemmas::LemmaRules, form: &str, tag: usize) -> String {
    let mut lemma = String::new();
    rules.edits[usize::from(rules.look_up(form, tag as u16, &mut String::new()))].apply(form, &mut lemma);
    lemma
}

#[test]
fn no_gold_arc_enters_a_chunk_but_at_its_head() {
    let mut rng = Rng::with_seed(3);
    let mut joined = 0;
    for _ in 0..2000 {
        let heads: Vec<usize> = fixtures::random_tree(rng.u16(1..12), &mut rng).into_iter().map(usize::from).collect();
        let may_join: Vec<bool> = heads.iter().map(|_| rng.u8(..4) > 0).collect();

        let roles = roles(&heads, |word| may_join[word]);
        for chunk in
            Chunks::from_roles(std::iter::once(0..heads.len() as u32), |word| (roles[word as usize], true)).chunks
        {
            assert_eq!(roles[chunk.head as usize], Role::Head);
            joined += chunk.words.len() - 1;
            for (word, &head) in (0..).zip(&heads) {
                let (inside, head) = (chunk.words.contains(&word) && word != chunk.head, head as u32);
                assert!(!inside || (chunk.words.contains(&head) && head != word && may_join[word as usize]));
                assert!(inside || head == chunk.head || !chunk.words.contains(&head));
            }
        }
    }
    assert!(joined > 1000);
}

#[test]
fn multiword_tokens_that_their_words_do_not_spell_are_learned() {
    let sentence = |token: &str, first: &str, second: &str| {
        format!(
            "1-2\t{token}\t_\t_\t_\t_\t_\t_\t_\t_\n1\t{first}\t_\tX\t_\t_\t2\tcase\t_\t_\n2\t{second}\t_\tX\t_\t_\t0\troot\t_\t_\n\n"
        )
    };
    let text = sentence("do", "de", "o")
        + &sentence("vê-se", "vê", "se")
        + &sentence("dá-se", "dá", "se")
        + &sentence("lê-se", "lê", "se");
    let rules = multiword::learn(
        &corpus(&[(
            &(text + &lexicon("lado lado X _, base base X _, fase fase X _, tese tese X _, crise crise X _")),
            false,
        )]),
        None,
    );
    let words = |token: &str| {
        let rule = usize::from(rules.look_up(token, &mut String::new())).checked_sub(1)?;
        Expansion::apply(&rules.expansions[rule], token).map(|words| words.join(" "))
    };
    assert_eq!(
        ["Do", "DO", "faz-se", "lado", "frase"].map(words),
        [Some("De o".into()), Some("DE O".into()), Some("faz se".into()), None, None]
    );
}

#[test]
fn a_silver_lemma_gives_way_to_a_base_form_that_exists() {
    let treebank = lexicon("took take VERB VBD, baked bake VERB VBD, walked walk VERB VBD, walk walk VERB VB");
    let silver = lexicon(
        "shook shook VERB VBD, shake shake VERB VB, raked rak VERB VBD, rake rake VERB VB, hooked hook VERB VBD",
    );
    let mut corpus = corpus(&[(&treebank, false), (&silver, true)]);
    let tags = corpus.labels(1, &[]).unwrap().tags;
    let (rules, past) = (lemmas::learn(&corpus, &tags, None), tags.iter().position(|tag| tag.xpos == "VBD").unwrap());
    assert_eq!(["shook", "raked", "hooked"].map(|form| lemma(&rules, form, past)), ["shake", "rake", "hook"]);
}

#[test]
fn the_built_in_model_knows_irregular_lemmas_and_entities() {
    let options = crate::Options { annotations: crate::Annotations::all(), ..Default::default() };
    let text = "Anna Berg wore gloves in Oslo, shook the tree and picked strawberries.";
    let parsed = Parser::new(fixtures::MODEL.clone()).parse_document(Default::default(), text, options);
    let words: Vec<_> = parsed.sentences().flat_map(|sentence| sentence.words()).collect();
    assert_eq!([2, 7, 12].map(|index| words[index].lemma()), ["wear", "shake", "strawberry"]);
    let entities = parsed.sentences().flat_map(|sentence| sentence.entities()).map(|entity| (entity.kind, entity.span));
    assert_eq!(entities.collect::<Vec<_>>(), [("PER", 0..9), ("LOC", 25..29)]);
}
