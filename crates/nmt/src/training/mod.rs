//! Trains a Transformer.
//!
//! This module prepares a run: it reads and checks the text, learns or loads the vocabulary, and
//! encodes the corpora. [`trainer`] has the training loop.
//!
//! The model's *manifest* holds its languages, text settings and architecture. The *recipe* is the
//! hyperparameters. The *hub* is the language that all others are paired with.

mod checkpoint;
mod checks;
pub mod data;
mod directory;
mod encoding;
pub mod losses;
pub mod muon;
pub mod optimizer;
mod trainer;
mod validation;

use std::sync::Arc;

use data::{DirectedCorpus, synthesize};
use directory::RunDirectory;
use encoding::encode;
use hiero_cli::Console;
use hiero_io::{Error, Result};
use hiero_metrics::Document;
use hiero_neural::recipe::{AlignmentLoss, Recipe, TrainingOutcome, TrainingRun};
use hiero_neural::{
    EncodedText, LanguageFile, Manifest, TrainingCorpus, Vocabulary, learn_conventions,
    read_parallel, unescape_corpora,
};
use itertools::Itertools;
use serde_json::json;
use trainer::Trainer;
use validation::DevSets;

use crate::device::{Placement, copy_to_host};
use crate::model::Model;

/// The two sides of a parallel corpus.
type Corpus = Vec<Document>;

/// Trains the model that `run` describes, and writes it to `run.out`.
pub fn train(run: TrainingRun, placement: Placement, console: &Console) -> Result<TrainingOutcome> {
    let TrainingRun {
        pairs,
        dev,
        multiway_text,
        mut manifest,
        init,
        recipe,
        stopping,
        out,
        resume,
        skip_checks,
    } = run;
    // From here on, `resume` also means that there is a checkpoint to resume from.
    let resume = RunDirectory::check(&out, resume)?;
    pairs
        .iter()
        .chain(&dev)
        .flatten()
        .chain(&multiway_text)
        .try_for_each(|file| manifest.language(&file.language).map(drop))?;
    let hub = (recipe.synthesize || recipe.objective.alignment == AlignmentLoss::Adversarial)
        .then(|| {
            manifest
                .language(&recipe.hub)
                .map_err(|error| Error::Invalid(format!("--hub: {error}")))
        })
        .transpose()?;

    console.start_stage("read");
    let read_all = |sets: &[[LanguageFile; 2]]| {
        sets.iter().map(|set| read_parallel(set)).collect::<Result<Vec<Corpus>>>()
    };
    let (mut corpora, mut dev_texts, multiway_documents) =
        (read_all(&pairs)?, read_all(&dev)?, read_parallel(&multiway_text)?);
    // A resumed run reads its text as it began to, which may have been with an older tokenizer.
    if resume {
        manifest.text.tokenizer = Manifest::read(&out)?.text.tokenizer;
    }
    unescape_corpora(&manifest, corpora.iter_mut().chain(&mut dev_texts).flatten());
    if init.is_none() {
        learn_conventions(&mut manifest, &with_files(&pairs, &mut corpora));
    }
    let sentences = with_files(&pairs, &mut corpora)
        .iter_mut()
        .map(|corpus| corpus.tokenize(&manifest))
        .collect_vec();
    let mut run_settings = run_settings(&recipe, &manifest, corpora.iter().chain(&dev_texts));
    let files = pairs.iter().chain(&dev).flatten();
    run_settings["files in the languages"] = json!(files.map(|file| &file.language).collect_vec());
    if !skip_checks {
        checks::check((&pairs, &corpora), (&dev, &mut dev_texts), &manifest, console)?;
    }
    for (mut corpus, sentences) in with_files(&pairs, &mut corpora).into_iter().zip(sentences) {
        corpus.learn_words(&mut manifest);
        corpus.finish(&manifest, sentences);
    }
    let mut model = match if resume { Some(&out) } else { init.as_ref() } {
        Some(directory) => Model::open(directory, placement)?,
        None => {
            let lines = corpora.iter().flatten().flat_map(|side| &side.lines);
            let vocabulary = Vocabulary::learn(lines, manifest.languages.len(), recipe.subwords)?;
            Model::new(hiero_neural::Model { manifest, vocabulary }, placement)
        }
    };
    run_settings["subwords with the checksum"] = json!(model.definition.vocabulary.checksum());
    let mut directions = pairs
        .iter()
        .zip(corpora)
        .map(|(files, corpus)| encode(&model, files, corpus, console))
        .collect::<Result<Vec<_>>>()?;
    // A resumed run's vocabulary already has the counts of this text.
    if !resume {
        for side in directions.iter().flat_map(|corpus| [&corpus.source, &corpus.target]) {
            Arc::make_mut(&mut model.definition).vocabulary.count(side.language, &side.ids);
        }
    }
    let sets = dev
        .iter()
        .zip(dev_texts)
        .map(|(files, texts)| EncodedText::encode_all(&model.definition, files, texts))
        .collect::<Result<_>>()?;
    let dev = DevSets {
        sets,
        one_way: recipe.one_way,
        multiway_text: EncodedText::encode_all(
            &model.definition,
            &multiway_text,
            multiway_documents,
        )?,
    };

    let weights = match &init {
        Some(directory) => model.read_weights(directory)?,
        None => model.layout.initial(recipe.seed).to(placement.device),
    };
    let checksum = || crc32fast::hash(bytemuck::cast_slice(&copy_to_host::<f32>(&weights)));
    run_settings["--init with the checksum"] = json!(init.is_some().then(checksum));
    let mut synthetic = Vec::new();
    if let Some(hub) = hub.filter(|_| recipe.synthesize) {
        console.start_stage("synthesize");
        synthetic = synthesize(&directions, hub, &model.translator(&weights))?;
    }
    if !recipe.one_way {
        directions.extend(directions.iter().map(DirectedCorpus::reversed).collect_vec());
    }
    directions.extend(synthetic);
    // `only_sources` lists the languages that the model cannot translate into.
    for DirectedCorpus { target, .. } in &directions {
        let Manifest { languages, only_sources, .. } =
            &mut Arc::make_mut(&mut model.definition).manifest;
        only_sources.retain(|name| *name != languages[target.language.0]);
    }
    console.note(&format!(
        "{} weights, {} subwords, on {:?} in {:?}; pairs: {}",
        model.layout.size(),
        model.definition.vocabulary.size(),
        placement.device,
        placement.matmul_kind,
        directions
            .iter()
            .map(|corpus| format!(
                "{} {}",
                model.definition.manifest.direction(corpus.source.language, corpus.target.language),
                corpus.pair_count()
            ))
            .join(", "),
    ));
    let directory = RunDirectory::open(&out, resume)?;
    let progress = Trainer {
        model: &model,
        recipe: &recipe,
        run_settings,
        hub,
        dev: &dev,
        directory,
        console,
    }
    .run(&weights, &directions, resume, stopping)?;
    let best = progress
        .best
        .ok_or_else(|| Error::file(out.display(), "the checkpoint has no validation"))?;
    Ok(TrainingOutcome {
        steps: progress.step,
        best_step: best.step,
        averaged: best.averaged,
        dev_bleu: best.bleu,
    })
}

fn with_files<'a>(
    files: &'a [[LanguageFile; 2]],
    corpora: &'a mut [Corpus],
) -> Vec<TrainingCorpus<'a>> {
    files.iter().zip(corpora).map(|(files, sides)| TrainingCorpus { files, sides }).collect()
}

/// The settings that a resumed run must share with its checkpoint, as a JSON object. Its keys are
/// stored in the checkpoint, and are worded to fit the error "the run had KEY OLD, and now has
/// NEW".
fn run_settings<'a>(
    recipe: &Recipe,
    manifest: &Manifest,
    corpora: impl Iterator<Item = &'a Corpus>,
) -> serde_json::Value {
    let mut hasher = crc32fast::Hasher::new();
    corpora
        .flatten()
        .flat_map(|side| &side.lines)
        .flat_map(|line| [line.as_bytes(), b"\n"])
        .for_each(|bytes| hasher.update(bytes));
    let mut run_settings = json!(recipe);
    run_settings["languages"] = json!(manifest.languages);
    run_settings["text settings"] = json!(manifest.text);
    run_settings["shape"] = json!(manifest.shape);
    run_settings["text with the checksum"] = json!(hasher.finalize());
    run_settings
}
