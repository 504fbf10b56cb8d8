//! Training: from files and settings to a model directory.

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

use std::path::PathBuf;

use hiero_console::Console;
use hiero_metrics::Document;
use hiero_text::{Error, Result};
use itertools::Itertools;
use rayon::prelude::*;
use serde::Serialize;
use serde_json::json;

pub use checkpoint::Standing;
pub use trainer::Ending;

use crate::backend::{Backend, download};
use crate::beam::Search;
use crate::manifest::Manifest;
use crate::model::Model;
use crate::sides::{LanguageFile, Side, read_parallel};
use crate::translator::Translator;
use crate::vocabulary::Vocabulary;
use data::{Direction, synthesize};
use directory::RunDirectory;
use encoding::encode;
use losses::{AlignmentLoss, Objective};
use optimizer::Method;
use trainer::Trainer;
use validation::DevSets;

/// The settings that the weights depend on.
#[derive(Serialize)]
pub struct Recipe {
    #[serde(flatten)]
    pub objective: Objective,
    pub hub: String,
    pub one_way: bool,
    pub synthesize: bool,
    /// The subwords to learn.
    pub subwords: usize,
    pub dropout: f64,
    pub temperature: f64,
    pub batch_tokens: usize,
    pub accumulate: usize,
    pub optimizer: Method,
    pub learning_rate: f64,
    pub weight_decay: f64,
    pub warmup: u64,
    pub validate_every: u64,
    /// The share of the steps so far that the running average reaches back over.
    pub running_average: f64,
    pub average: usize,
    pub seed: u64,
}

impl Recipe {
    /// The rate rises linearly to its peak, and then falls with the step's square root.
    fn rate_at(&self, step: u64) -> f64 {
        let share = step as f64 / self.warmup as f64;
        self.learning_rate * share.min(share.sqrt().recip())
    }
}

pub struct Training {
    pub pairs: Vec<[LanguageFile; 2]>,
    pub dev: Vec<[LanguageFile; 2]>,
    pub probe: Vec<LanguageFile>,
    /// That of `init`, if there is one.
    pub manifest: Manifest,
    pub init: Option<PathBuf>,
    pub recipe: Recipe,
    pub ending: Ending,
    pub out: PathBuf,
    pub resume: bool,
    pub skip_checks: bool,
}

/// The sides of a corpus.
type Corpus = Vec<Document>;

impl Training {
    pub fn run(self, backend: Backend, console: &Console) -> Result<Standing> {
        let Self { pairs, dev, probe, manifest, init, recipe, ending, out, resume, skip_checks } =
            self;
        let resume = RunDirectory::check(&out, resume)?;
        pairs
            .iter()
            .chain(&dev)
            .flatten()
            .chain(&probe)
            .try_for_each(|file| manifest.language(&file.language).map(drop))?;
        let hub = (recipe.synthesize || recipe.objective.alignment == AlignmentLoss::Adversarial)
            .then(|| {
                manifest
                    .language(&recipe.hub)
                    .map_err(|error| Error::Invalid(format!("--hub: {error}")))
            })
            .transpose()?;

        console.step("read");
        let read_all = |sets: &[[LanguageFile; 2]]| {
            sets.iter().map(|set| read_parallel(set)).collect::<Result<Vec<Corpus>>>()
        };
        let (mut corpora, mut dev_texts, probe_texts) =
            (read_all(&pairs)?, read_all(&dev)?, read_parallel(&probe)?);
        let text = manifest.text;
        corpora
            .iter_mut()
            .flatten()
            .for_each(|side| side.lines.par_iter_mut().for_each(|line| *line = text.tokens(line)));
        let mut identity = identity(&recipe, &manifest, corpora.iter().chain(&dev_texts));
        let files = pairs.iter().chain(&dev).flatten();
        identity["files in the languages"] = json!(files.map(|file| &file.language).collect_vec());
        if !skip_checks {
            checks::check((&pairs, &corpora), (&dev, &mut dev_texts), text, console)?;
        }
        let mut model = match if resume { Some(&out) } else { init.as_ref() } {
            Some(directory) => Model::open(directory, backend)?,
            None => {
                let lines = corpora.iter().flatten().flat_map(|side| &side.lines);
                let vocabulary =
                    Vocabulary::learn(lines, manifest.languages.len(), recipe.subwords)?;
                Model::new(manifest, vocabulary, backend)
            }
        };
        identity["subwords with the checksum"] = json!(model.vocabulary.checksum());
        let mut directions = pairs
            .iter()
            .zip(corpora)
            .map(|(files, corpus)| encode(&model, files, corpus, console))
            .collect::<Result<Vec<_>>>()?;
        // A resumed run has counted its text already.
        if !resume {
            for side in directions.iter().flat_map(|Direction(source, target)| [source, target]) {
                model.vocabulary.count(side.language, &side.ids);
            }
        }
        let sets = dev
            .iter()
            .zip(dev_texts)
            .map(|(files, texts)| Side::all(&model, files, texts))
            .collect::<Result<_>>()?;
        let dev = DevSets {
            sets,
            one_way: recipe.one_way,
            probe: Side::all(&model, &probe, probe_texts)?,
        };

        let weights = match &init {
            Some(directory) => model.read_weights(directory)?,
            None => model.layout.initial(recipe.seed).to(backend.device),
        };
        let checksum = || crc32fast::hash(bytemuck::cast_slice(&download::<f32>(&weights)));
        identity["--init with the checksum"] = json!(init.is_some().then(checksum));
        let mut synthetic = Vec::new();
        if let Some(hub) = hub.filter(|_| recipe.synthesize) {
            console.step("synthesize");
            synthetic =
                synthesize(&directions, hub, &Translator::new(&model, &weights, Search::GREEDY))?;
        }
        if !recipe.one_way {
            directions.extend(directions.iter().map(Direction::reversed).collect_vec());
        }
        directions.extend(synthetic);
        for Direction(_, target) in &directions {
            let Manifest { languages, only_sources, .. } = &mut model.manifest;
            only_sources.retain(|name| *name != languages[target.language.0]);
        }
        console.note(&format!(
            "{} weights, {} subwords, on {:?} in {:?}; pairs: {}",
            model.layout.size(),
            model.vocabulary.size(),
            backend.device,
            backend.products,
            directions
                .iter()
                .map(|both| format!(
                    "{} {}",
                    model.manifest.direction(both.0.language, both.1.language),
                    both.pairs()
                ))
                .join(", "),
        ));
        let directory = RunDirectory::open(&out, resume)?;
        Trainer { model: &model, recipe: &recipe, identity, hub, dev: &dev, directory, console }
            .run(&weights, &directions, resume, ending)
    }
}

/// What a run that is resumed must share with its checkpoint.
fn identity<'a>(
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
    let mut identity = json!(recipe);
    identity["languages"] = json!(manifest.languages);
    identity["text settings"] = json!(manifest.text);
    identity["shape"] = json!(manifest.shape);
    identity["text with the checksum"] = json!(hasher.finalize());
    identity
}
