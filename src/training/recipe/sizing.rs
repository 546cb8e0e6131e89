//! The settings that follow from the data, where a recipe leaves them out.

use super::{
    defaults,
    settings::{Schedule, Settings},
};
use crate::{
    Error, Model,
    eval::is_ud_relation,
    text::universal,
    training::{Recipe, data::corpus::Corpus},
};

/// A relation can lie inside a chunk if this share of its dependents have none of their own.
const LEAF_SHARE: f64 = 0.7;
/// The most tags that a model tells apart. Each costs time for every word.
const MAX_TAGS: usize = 1024;
/// From this many words on, the data itself keeps a network from learning it by heart.
const PLENTY: usize = 4_000_000;

pub fn settings(recipe: &Recipe, corpus: &Corpus, init: Option<&Model>) -> Result<Settings, Error> {
    let (words, silver) = (corpus.words.len(), corpus.silver_words());
    let mut sized = defaults();
    sized.training = schedule(sized.training, words, silver);
    sized.vocabulary.min_tag_count = min_tag_count(corpus);
    sized.chunks.relations = chunk_relations(corpus);
    if words >= PLENTY {
        sized.chunks.confidence = 0.8;
    } else if words < 20_000 {
        (sized.network.units, sized.network.tagger_layers) = (48, 2);
    }
    // With this little data, a reset gate costs time and brings no dev gain.
    if words < 60_000 {
        sized.network.gates = 2;
    }
    if let Some(model) = init {
        let old = Recipe::of_model(&model.about.recipe)?;
        let new_relations = corpus.deprels.strings.len() > model.labels.deprels.len();
        sized = Settings {
            training: adapting(sized.training, &old.training, words, new_relations),
            name: sized.name,
            ..old
        };
        // A new name for a function word's relation should not change its chunk, or the inside parser would never learn it.
        let is_new =
            |relation: &String| !model.labels.deprels.iter().any(|old| old == relation || universal(old) == relation);
        sized.chunks.relations.extend(chunk_relations(corpus).into_iter().filter(is_new));
        // Tags that lack a column which the model has would teach it to leave that out.
        let data_has = |column: usize| corpus.tags.strings.iter().any(|tag| tag.split('\t').nth(column) != Some("_"));
        let model_has =
            |column: usize| model.labels.tags.iter().any(|tag| [&tag.upos, &tag.xpos, &tag.feats][column] != "_");
        sized.vocabulary.min_tag_count = 2;
        if (1..3).any(|column| model_has(column) && !data_has(column)) {
            (sized.loss.tags, sized.vocabulary.min_tag_count) = (0.0, u32::MAX.into());
        }
        let needs = [model_has(0), model.labels.deprels.len() > 2];
        corpus
            .lacking
            .iter()
            .zip(needs)
            .find_map(|(lacking, needed)| lacking.clone().filter(|_| needed))
            .map_or(Ok(()), Err)?;
    }
    // A recipe that names its steps means them.
    if recipe.has("training.steps") {
        sized.training.patience = 0;
    }
    let settings = recipe.over(&sized)?;
    corpus.lacking[0].clone().filter(|_| settings.stages.reads_tags()).map_or(Ok(()), Err)?;
    // The built-in recipes list one subtype, and serve for treebanks without it too.
    let is_known = |relation: &str| {
        is_ud_relation(relation)
            || relation == "nmod:poss"
            || corpus.deprels.strings.iter().any(|deprel| relation == &**deprel || relation == universal(deprel))
    };
    if let Some(unknown) = settings.chunks.relations.iter().find(|relation| !is_known(relation))
        && recipe.has("chunks.relations")
    {
        return Err(Error::Training(format!(
            "chunks.relations has {unknown:?}, which is neither in UD nor in the data"
        )));
    }
    // The graph-based outside parsers share their layers, so one can take over from another.
    if settings.stages.outside.is_graph() && sized.stages.outside.is_graph() {
        sized.stages.outside = settings.stages.outside;
    }
    let fixed = |Settings { network, stages, counts, vocabulary, chunks, .. }: &Settings| {
        (network.clone(), *stages, *counts, vocabulary.affix_buckets, vocabulary.last_letter, chunks.threshold)
    };
    if init.is_some() && fixed(&settings) != fixed(&sized) {
        let fixed = "network, affixes, counts, rules and stages, but for the order of a graph-based outside parser";
        return Err(Error::Training(format!("a run with --init keeps the model's {fixed}")));
    }
    Ok(settings)
}

fn schedule(base: Schedule, words: usize, silver: usize) -> Schedule {
    let treebank_weight = (silver / (20 * (words - silver).max(1))).clamp(1, 10) as u32;
    if words >= PLENTY {
        let (batch_words, steps) = (16_000, (8 * words as u64 / 16_000).min(24_000));
        let regularised = Schedule {
            dropout: 0.0,
            word_dropout: 0.01,
            affix_dropout: 0.0,
            embedding_spread: 0.2,
            sentence_cuts: 0.0,
            weight_decay: 0.08,
            learning_rate: 0.008,
            ..base
        };
        return Schedule {
            steps,
            patience: 0,
            batch_words,
            paragraph_words: 768,
            treebank_weight,
            warmup_steps: 200,
            checkpoint_steps: steps / 10,
            ..regularised
        };
    }
    // Up to 200 epochs, but no more words than two cores get through in a few minutes.
    let batch_words = (words / 40).clamp(500, base.batch_words);
    let steps = ((200 * words).min(30_000_000) / batch_words).max(300) as u64;
    let ease = (400_000.0 / words as f32).sqrt().min(1.0);
    let rounded = |share: f32| (share * ease * 100.0).round() / 100.0;
    let [dropout, word_dropout, affix_dropout] = [base.dropout, base.word_dropout, base.affix_dropout].map(rounded);
    Schedule {
        steps,
        batch_words,
        treebank_weight,
        dropout,
        word_dropout,
        affix_dropout,
        checkpoint_steps: (steps / 30).max(base.warmup_steps),
        ..base
    }
}

/// Short and gentle, so that the model keeps what it knows. A new relation needs more to catch up with the old ones.
fn adapting(base: Schedule, old: &Schedule, words: usize, new_relations: bool) -> Schedule {
    let batch_words = (words / 10).clamp(200, base.batch_words);
    let steps = (15 * words / batch_words).clamp(if new_relations { 200 } else { 30 }, 6000) as u64;
    // A network that had data enough to need no dropout is wrecked by any. It also knows more than it can learn here, so
    // little but its classifiers may move: with all at 0.001, 400 sentences cost `en-fast` over a point of LAS.
    let is_settled = old.dropout == 0.0;
    let learning_rate = if new_relations { 0.004 } else { 0.001 } * if is_settled { 4.0 } else { 1.0 };
    Schedule {
        steps,
        patience: 0,
        batch_words,
        learning_rate,
        body_rate: if is_settled { 0.00015 / learning_rate } else { 1.0 },
        warmup_steps: 10,
        weight_decay: 0.0,
        dropout: base.dropout.min(old.dropout),
        word_dropout: base.word_dropout.min(old.word_dropout),
        affix_dropout: base.affix_dropout.min(old.affix_dropout),
        rounded_share: 0.3,
        checkpoint_steps: steps.div_ceil(3),
        ..base
    }
}

fn min_tag_count(corpus: &Corpus) -> u64 {
    let mut counts = vec![0; corpus.tags.strings.len()];
    corpus.words.iter().for_each(|word| counts[word.tag as usize] += 1);
    counts.sort_unstable_by(|a, b| b.cmp(a));
    counts.get(MAX_TAGS).map_or(1, |count| count + 1).max(if corpus.words.len() < 5000 { 1 } else { 2 })
}

/// Function words and simple modifiers, whatever the treebank calls them and whichever side they are on.
fn chunk_relations(corpus: &Corpus) -> Vec<String> {
    let mut counts = vec![[0.0; 2]; corpus.deprels.strings.len()];
    for words in corpus.sentences() {
        let mut is_leaf = vec![true; words.len()];
        (0..).zip(words).for_each(|(index, word)| is_leaf[word.head_of(index) as usize] = false);
        words
            .iter()
            .zip(is_leaf)
            .for_each(|(word, is_leaf)| counts[usize::from(word.deprel)][usize::from(is_leaf)] += 1.0);
    }
    let joins = |[inner, leaves]: [f64; 2]| leaves > 0.0 && leaves >= LEAF_SHARE * (inner + leaves);
    let mut relations: Vec<String> = corpus
        .deprels
        .strings
        .iter()
        .zip(counts)
        .filter(|&(_, count)| joins(count))
        .map(|(name, _)| name.to_string())
        .collect();
    relations.sort_unstable();
    relations
}
