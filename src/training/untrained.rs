//! All of a model that is counted from the data or learned apart from the network, and the network's first weights.

use super::{
    Run,
    data::{Data, corpus::Corpus, gold_chunks},
    network::weights::Weights,
    recipe::settings::Settings,
    tables::{chunk_rules, eager, lemmas, multiword, splitter, vocabulary},
};
use crate::{
    About, Error, Model,
    chunker::Role,
    model::{
        Derived,
        counts::{CountWeights, WEIGHTS},
        stages::ChunkerKind,
    },
    text::hash,
};
use fastrand::Rng;

/// Also gives each word of the corpus its gold role in a chunk.
pub fn model(settings: &Settings, data: &mut Data, run: &Run) -> Result<(Model, Weights), Error> {
    let (Data { corpus, init, .. }, seed, stages) = (&mut *data, u64::from(settings.seed), settings.stages);
    let init = init.as_ref();
    corpus.arrange(settings.training.treebank_weight, settings.training.paragraph_words);
    let labels = corpus.labels(settings.vocabulary.min_tag_count, init.map_or(&[], |model| &model.labels.tags))?;
    let features = vocabulary::features(corpus, &settings.vocabulary, init.map(|model| &model.features));
    let (boundaries, (multiword, lemmas)) = match stages.reads_tags() {
        true => Default::default(),
        false => rayon::join(
            || splitter::train(corpus, seed, init.map(|model| &model.boundaries)),
            || {
                (
                    multiword::learn(corpus, init.map(|model| &model.multiword)),
                    lemmas::learn(corpus, &labels.tags, init.map(|model| &model.lemmas)),
                )
            },
        ),
    };
    let chunk_rules = match init {
        Some(model) => model.chunk_rules.clone(),
        None if stages.has_rules() => chunk_rules::learn(corpus, &labels, settings.chunks.threshold),
        None => Default::default(),
    };

    let shapes = settings.network.shapes(stages, labels.classes());
    let mut weights = Weights::random(
        &shapes.list(|&shape| shape),
        (features.rows(), settings.network.embedding, settings.training.embedding_spread),
        &mut Rng::with_seed(seed),
    );
    weights.sparse = vec![0.0; if settings.uses_counts() { WEIGHTS } else { 0 }];
    init.into_iter().for_each(|model| weights.start_from(model, &features, &labels.tags, &shapes));
    let mut model = Model {
        about: About {
            name: settings.name.clone(),
            language: settings.language.clone(),
            licence: settings.licence.clone(),
            recipe: settings.to_toml(),
            data: data.files.clone(),
            scores: vec![],
            identity: identity(settings, data),
        },
        labels: labels.into(),
        boundaries,
        multiword,
        features,
        embeddings: weights.int8_embeddings(),
        sizes: settings.network.clone(),
        network: weights.int8_network(&shapes).map_err(super::diverged)?,
        chunk_confidence: settings.chunks.confidence,
        lemmas,
        sharpness: 16,
        stages,
        chunk_rules,
        eager: None,
        pruning: settings.chart.pruning,
        counts: count_weights(settings, data, run)?,
        derived: Derived::default(),
    };
    model.derive(0);
    assign_roles(&mut data.corpus, settings, &model);
    let known = data.init.as_ref().and_then(|model| model.eager.clone());
    model.eager = stages.has_eager().then(|| known.unwrap_or_else(|| eager::train(&data.corpus, &model, seed)));
    Ok((model, weights))
}

/// A hash of the settings and data, by which a checkpoint or model is matched to its run.
pub fn identity(settings: &Settings, data: &Data) -> u64 {
    hash(&settings.to_toml(), data.identity)
}

fn count_weights(settings: &Settings, data: &Data, run: &Run) -> Result<Option<CountWeights>, Error> {
    let known = data.init.as_ref().and_then(|model| model.counts.clone());
    match (settings.uses_counts(), data.counts.clone().zip(run.counts.clone())) {
        (false, None) => Ok(None),
        (false, Some(_)) => Err(Error::Training(
            "the recipe uses no counts: set counts.surface or counts.syntactic, or leave out --counts".into(),
        )),
        (true, None) => {
            known.map(Some).ok_or(Error::Training("the recipe uses counts: give their table with --counts".into()))
        }
        (true, Some((table, path)))
            if (settings.counts.surface && !table.summary().surface)
                || (settings.counts.syntactic && !table.summary().syntactic) =>
        {
            let kind = if settings.counts.surface && !table.summary().surface { "surface" } else { "syntactic" };
            Err(Error::file(&path, format!("the table has no {kind} counts, which the recipe uses")))
        }
        (true, Some((table, path))) => Ok(Some(CountWeights {
            kinds: settings.counts,
            path,
            fingerprint: table.fingerprint(),
            weights: vec![0.0; WEIGHTS],
            table: Some(table),
        })),
    }
}

pub fn assign_roles(corpus: &mut Corpus, settings: &Settings, model: &Model) {
    let may_hold: Vec<bool> = corpus.deprels.strings.iter().map(|deprel| settings.chunks.may_hold(deprel)).collect();
    for words in corpus.words.split_inclusive_mut(|word| word.ends_sentence) {
        let roles = match model.stages.chunker {
            ChunkerKind::Roles => {
                let heads: Vec<usize> = (0..).zip(&*words).map(|(index, word)| word.head_of(index) as usize).collect();
                gold_chunks::roles(&heads, |word| may_hold[usize::from(words[word].deprel)])
            }
            ChunkerKind::Rules | ChunkerKind::Bio => {
                chunk_rules::roles(&model.chunk_rules, words, &model.derived.parts_of_speech)
            }
            ChunkerKind::None => vec![Role::Head; words.len()],
        };
        words.iter_mut().zip(roles).for_each(|(word, role)| word.role = role);
    }
}
