//! The steps of training, from checked input to a model directory.

use std::path::Path;
use std::time::Instant;
use std::{fs, io};

use hiero_lm::LanguageModel;
use hiero_text::{Corpus, Error, Result};

use crate::combination::store_hybrid;
use crate::directory::StagedDirectory;
use crate::event::Observer;
use crate::held_out::{self, train_reranker};
use crate::hybrid::Hybrid;
use crate::manifest::{GRAMMAR, Learned, Manifest};
use crate::parts::PartMaker;
use crate::preparation::Preparation;
use crate::training_data::TrainingData;
use crate::tuning::Tuning;
use crate::{Event, Model, Step, Summary, Training};

/// The settings of tuning, if the features that they name exist.
pub(crate) fn tuning(training: &Training) -> Result<Tuning> {
    let Training { iterations, seed, .. } = *training;
    let tuning = Tuning { iterations, seed, without: training.without.clone() };
    let is_class_model = [
        Some(false),
        (training.classes > 0).then_some(true),
        (!training.monolingual.is_empty()).then_some(false),
    ];
    let rule_features = hiero_grammar::extracted_features();
    tuning.free_features(&hiero_decoder::default_weights(
        is_class_model.into_iter().flatten(),
        rule_features,
        true,
    ))?;
    Ok(tuning)
}

pub(crate) fn train(training: &Training, out: &Path, observer: Observer) -> Result<Summary> {
    let Training { pretokenized, lowercase, spoken, split_unknown, seed, .. } = *training;
    let text = Preparation { pretokenized, lowercase, spoken, split_unknown, capitalize: false };
    let tuning = tuning(training)?;
    let transformer = training.partner.as_ref().map(|partner| partner.start(text)).transpose()?;
    let staged = StagedDirectory::create(out)?;
    let parts =
        PartMaker { training, directory: &staged.steps(), scratch: &training.scratch, observer };
    let mut steps = Vec::new();
    let mut data =
        step(&mut steps, observer, "read", || TrainingData::read(training, text, observer))?;
    // The greatest need is checked before the long work.
    let text_bytes = data.bytes_in_memory(training.views);
    let list_bytes = if training.rerank { held_out::bytes_in_memory(&data, training) } else { 0 };
    training.scratch.beside(
        text_bytes + list_bytes.max(tuning.bytes_in_memory(&data.dev)),
        "the training text and the N-best lists of the dev set and of --held-out sentences",
    )?;
    if data.alignments.is_empty() {
        let monolingual = data.all_target.as_ref().map_or(0, Corpus::bytes_in_memory);
        let scratch = &training.scratch.beside(monolingual, "the monolingual text")?;
        let align = || PartMaker { scratch, ..parts }.align(&data.corpus);
        data.alignments = step(&mut steps, observer, "align", align)?;
    }
    let scratch = training.scratch.beside(text_bytes, "the training text")?;
    let parts = PartMaker { scratch: &scratch, ..parts };
    let lms = step(&mut steps, observer, "lm", || {
        parts.language_models(data.corpus.target(), data.all_target.as_ref(), data.lm.as_ref())
    })?;
    let grammar =
        step(&mut steps, observer, "extract", || parts.grammar(&data.corpus, &data.alignments))?;
    let text = text.fitted_to(data.corpus.target());
    let mut model = Model {
        text,
        ..Model::from_parts(&grammar, &lms.iter().map(|lm| &lm.1).collect::<Vec<_>>())?
    };
    model.decoder.limits = training.limits;
    let dev_bleu =
        step(&mut steps, observer, "tune", || tuning.run(&mut model, &data.dev, observer))?;

    let reranking = training.rerank.then(|| {
        let scratch = scratch.beside(list_bytes, "the reranker's lists")?;
        let train = || train_reranker(&mut model, &data, PartMaker { scratch: &scratch, ..parts });
        step(&mut steps, observer, "rerank", train)
    });
    let reranking = reranking.transpose()?.flatten();
    let hybrid = transformer.map(|transformer| {
        let train = || Hybrid::train(&model, transformer, &data.dev, seed, observer);
        step(&mut steps, observer, "hybrid", train)
    });
    let hybrid = hybrid.transpose()?;

    let directory = staged.path();
    let mut manifest = Manifest::new(
        text,
        training.limits,
        tuning.without,
        lms.iter().map(|lm| lm.0.to_owned()).collect(),
    );
    manifest.spares_dev = training.spares_dev;
    if let Some(((hybrid, _), partner)) = hybrid.as_ref().zip(training.partner.as_ref()) {
        store_hybrid(hybrid, partner, &mut manifest, &directory)?;
    }
    let (weights, reranker) = (model.decoder.weights(), model.reranker.as_deref());
    manifest.write_with(&directory, Learned { weights, reranker, hybrid: None })?;
    let failed = |cause| Error::io(out.display(), cause);
    for (name, path) in lms.iter().chain([&(GRAMMAR, grammar)]) {
        // A link leaves the part among the finished steps, in case this run is killed even now.
        let place = directory.join(name);
        fs::hard_link(path, &place).or_else(|_| fs::rename(path, &place)).map_err(failed)?;
    }
    let bytes = manifest
        .files(&directory)?
        .iter()
        .map(|path| Ok(path.metadata()?.len()))
        .sum::<io::Result<u64>>()
        .map_err(failed)?;
    let models = model.decoder.models();
    let summary = Summary {
        pairs: (0..data.corpus.len()).filter_map(|line| data.corpus.pair(line)).count(),
        rules: models.grammar().rule_count(),
        ngrams: models.language_models().iter().flat_map(LanguageModel::ngram_counts).sum(),
        bytes,
        steps,
        dev_bleu,
        signature: data.dev.signature,
        reranking,
        hybrid: hybrid.map(|hybrid| hybrid.1),
    };
    // NFS cannot remove the work directory while files in it are mapped.
    drop(model);
    staged.commit()?;
    Ok(summary)
}

/// Announces and times a step.
fn step<T>(
    steps: &mut Vec<Step>,
    observer: Observer,
    name: &'static str,
    work: impl FnOnce() -> Result<T>,
) -> Result<T> {
    observer(Event::Step(name));
    let start = Instant::now();
    let result = work();
    steps.push(Step { name, seconds: start.elapsed().as_secs_f64() });
    result
}
