use super::{gold_chunks::roles, *};
use crate::{
    Parser,
    chunker::{Chunks, Role},
    fixtures,
    splitter::multiword::Expansion,
};
use std::path::Path;

fn corpus(files: &[(&str, bool)]) -> Corpus {
    let mut corpus = Corpus::new();
    files.iter().for_each(|(text, silver)| corpus.add(Path::new("test"), text, 1, *silver).unwrap());
    corpus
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
    let mut recipe = Recipe::parse(include_str!("../../tests/fixtures/tiny.toml")).unwrap();
    // Dissolving a chunk is a jump, which has no derivative.
    recipe.chunks.confidence = 0.0;
    // One long paragraph, so that windows overlap, with an entity.
    let text = fixtures::treebank().replace("# newpar\n", "").replacen("\t_\t_\n", "\t_\tNER=B-PER\n", 1);
    let mut corpus = corpus(&[(&text, false)]);
    assert!(corpus.paragraphs[0].words.len() > 256);
    let classes = corpus.labels(1).unwrap().classes();
    let (shapes, features) = (recipe.network.shapes(classes), lexicon::features(&corpus, &recipe.vocabulary));
    let objective = Objective::new(&recipe, &corpus, &features, numbered(&shapes), classes);
    let gradient = |weights: &Weights| {
        let layers: Vec<_> = weights.layers.iter().map(|layer| Dense::new(layer, false)).collect();
        objective.gradient(&weights.embeddings, &layers, &corpus.epoch(), &mut Rng::with_seed(1))
    };

    let mut rng = Rng::with_seed(2);
    let weights = Weights::random(&shapes.list(|&shape| shape), features.rows(), &mut rng);
    let exact = gradient(&weights);
    let mut d_embeddings = weights.embeddings.zeros_like();
    for (word, rows) in exact.features.iter().enumerate() {
        rows.iter().for_each(|&row| matrix::add(d_embeddings.row_mut(row as usize), exact.inputs.row(word)));
    }
    for (index, exact) in exact.layers.iter().chain([&d_embeddings]).enumerate() {
        // Weights, then the last row, which holds a layer's biases.
        let split = exact.values.len() - exact.width;
        for part in [0..split, split..exact.values.len()] {
            // A random direction that leans on the gradient, so that the slope stands clear of rounding.
            let norm = exact.values[part.clone()].iter().map(|x| x * x).sum::<f32>().sqrt().max(1e-6);
            let noise = 2.0 / (part.len() as f32).sqrt();
            let direction: Vec<f32> =
                part.clone().map(|at| exact.values[at] / norm + noise * (rng.f32() - 0.5)).collect();
            let loss = |step: f32| {
                let mut moved = weights.clone();
                let values = &mut moved.layers.get_mut(index).unwrap_or(&mut moved.embeddings).values[part.clone()];
                values.iter_mut().zip(&direction).for_each(|(value, direction)| *value += step * direction);
                gradient(&moved).losses.iter().sum::<f64>()
            };
            let measured = (loss(0.005) - loss(-0.005)) / 0.01;
            let slope = f64::from(exact.values[part.clone()].iter().zip(&direction).map(|(a, b)| a * b).sum::<f32>());
            assert!(
                (measured - slope).abs() <= 0.02 * slope.abs() + 0.03,
                "matrix {index}, {part:?}: {measured} against {slope}"
            );
        }
    }
}

#[test]
fn no_gold_arc_enters_a_chunk_but_at_its_head() {
    let mut rng = Rng::with_seed(3);
    let mut joined = 0;
    for _ in 0..2000 {
        // Any tree, crossing arcs included.
        let mut order: Vec<usize> = (0..rng.usize(1..12)).collect();
        rng.shuffle(&mut order);
        let mut heads = vec![order[0]; order.len()];
        (1..order.len()).for_each(|index| heads[order[index]] = order[rng.usize(..index)]);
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
    let rules = lexicon::multiword_rules(&corpus(&[(
        &(text + &lexicon("lado lado X _, base base X _, fase fase X _, tese tese X _, crise crise X _")),
        false,
    )]));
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
    let tags = corpus.labels(1).unwrap().tags;
    let (rules, past) = (lemmas::learn(&corpus, &tags), tags.iter().position(|tag| tag.xpos == "VBD").unwrap() as u16);
    let lemma = |form: &str| {
        let mut lemma = String::new();
        rules.edits[usize::from(rules.look_up(form, past, &mut String::new()))].apply(form, &mut lemma);
        lemma
    };
    assert_eq!(["shook", "raked", "hooked"].map(lemma), ["shake", "rake", "hook"]);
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
