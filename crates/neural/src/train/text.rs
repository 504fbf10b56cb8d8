//! The first two stages of a run: its text is read and checked, and then encoded as subwords.
//!
//! The model's *manifest* holds its languages, text settings and architecture. The *recipe* is the
//! hyperparameters. The *hub* is the language that all others are paired with.

use std::path::PathBuf;
use std::sync::Arc;

use hiero_io::{Error, Result, words};
use hiero_metrics::Document;
use itertools::Itertools;
use serde_json::json;

use super::checks;
use super::data::{DirectedCorpus, synthesize};
use super::directory::RunDirectory;
use super::encoding::encode;
use super::prepared::PreparedRun;
use super::reporter::Reporter;
use super::sampling::steps_per_pass;
use super::teacher::{align_embeddings, link_words};
use super::validation::DevSets;
use crate::learner::{Device, LearningTask};
use crate::manifest::Manifest;
use crate::model::Model;
use crate::parallel_text::{EncodedText, LanguageFile, read_parallel};
use crate::recipe::{AlignmentLoss, InitialEmbeddings, Recipe};
use crate::shape::Shape;
use crate::text::training::{TrainingCorpus, learn_conventions, unescape_corpora};
use crate::translator::Translator;
use crate::vocabulary::{Language, Vocabulary};

/// A training run: its files and its settings.
pub struct TrainingRun {
    /// The parallel corpora.
    pub pairs: Vec<[LanguageFile; 2]>,
    /// The dev sets.
    pub dev: Vec<[LanguageFile; 2]>,
    /// A multi-way parallel text in three or more languages, or no files. Each validation logs its
    /// [context distances](crate::analysis::context_distances).
    pub multiway_text: Vec<LanguageFile>,
    /// The languages, text settings and architecture of the new model, or those of the `init` model
    /// when fine-tuning.
    pub manifest: Manifest,
    /// The directory of a model to fine-tune.
    pub init: Option<PathBuf>,
    /// How to train.
    pub recipe: Recipe,
    /// The directory to write the model to.
    pub out: PathBuf,
    /// Whether to continue from the checkpoint in `out`, if there is one.
    pub resume: bool,
    /// Whether to skip the checks of [`hiero_corpus::checks`], such as that two sides are aligned
    /// line by line. Dev pairs that occur in the training text are then kept too.
    pub skip_checks: bool,
}

/// The two sides of a parallel corpus.
type Corpus = Vec<Document>;

/// A run whose text is read, tokenized and checked.
pub struct TrainingText {
    /// From here on, its `resume` also means that there is a checkpoint to resume from.
    run: TrainingRun,
    /// The hub, if it is one of the languages. The adversarial loss and `--synthesize` need it.
    hub: Option<Language>,
    corpora: Vec<Corpus>,
    dev_texts: Vec<Corpus>,
    multiway_text: Vec<Document>,
    /// Of the training text and the dev sets.
    checksum: u32,
}

impl TrainingText {
    /// Checks that `run` may write its directory, and reads its text.
    pub fn read(mut run: TrainingRun, reporter: &dyn Reporter) -> Result<Self> {
        run.resume = RunDirectory::check(&run.out, run.resume)?;
        let TrainingRun {
            pairs,
            dev,
            multiway_text,
            manifest,
            init,
            recipe,
            out,
            resume,
            skip_checks,
        } = &mut run;
        let mut files = pairs.iter().chain(&*dev).flatten().chain(&*multiway_text);
        files.try_for_each(|file| manifest.language(&file.language).map(drop))?;
        let needs_hub =
            recipe.synthesize || recipe.objective.alignment == AlignmentLoss::Adversarial;
        let hub = match manifest.language(&recipe.hub) {
            Err(error) if needs_hub => return Err(Error::Invalid(format!("--hub: {error}"))),
            Err(error) if recipe.objective.word_contrastive > 0.0 => {
                reporter.warn(&format!(
                    "--hub: {error}; name the language that the others are paired with, so that the word-level loss draws them to it"
                ));
                None
            }
            found => found.ok(),
        };

        reporter.start_stage("read");
        let read_all = |sets: &[[LanguageFile; 2]]| {
            sets.iter().map(|set| read_parallel(set)).collect::<Result<Vec<Corpus>>>()
        };
        let (mut corpora, mut dev_texts, multiway_text) =
            (read_all(pairs)?, read_all(dev)?, read_parallel(multiway_text)?);
        // A resumed run reads its text as it began to, which may have been with an older tokenizer.
        if *resume {
            manifest.text.tokenizer = Manifest::read(out)?.text.tokenizer;
        }
        unescape_corpora(manifest, corpora.iter_mut().chain(&mut dev_texts).flatten());
        if init.is_none() {
            learn_conventions(manifest, &with_files(pairs, &mut corpora));
        }
        let sentences = with_files(pairs, &mut corpora)
            .iter_mut()
            .map(|corpus| corpus.tokenize(manifest))
            .collect_vec();
        let checksum = checksum(corpora.iter().chain(&dev_texts));
        if !*skip_checks {
            checks::check((pairs, &corpora), (dev, &mut dev_texts), manifest, reporter)?;
        }
        for (mut corpus, sentences) in with_files(pairs, &mut corpora).into_iter().zip(sentences) {
            corpus.learn_words(manifest);
            corpus.finish(manifest, sentences);
        }
        Ok(Self { run, hub, corpora, dev_texts, multiway_text, checksum })
    }

    /// The number of words in the training text, counting both sides.
    pub fn word_count(&self) -> usize {
        self.corpora
            .iter()
            .flatten()
            .flat_map(|side| &side.lines)
            .map(|line| words(line).count())
            .sum()
    }

    /// Gives the new network another `shape`, and the `recipe` that suits it.
    pub fn resize(&mut self, shape: Shape, recipe: Recipe) {
        (self.run.manifest.shape, self.run.recipe) = (shape, recipe);
    }

    /// Makes the model and its training data. `device` translates for `--synthesize`.
    pub fn prepare(self, device: &dyn Device, reporter: &dyn Reporter) -> Result<PreparedRun> {
        let TrainingRun {
            pairs, dev, multiway_text, manifest, init, mut recipe, out, resume, ..
        } = self.run;
        // The keys are stored in the checkpoint, and are worded to fit the error "the run had KEY
        // OLD, and now has NEW".
        let mut identity = json!({
            "languages": manifest.languages,
            "text settings": manifest.text,
            "shape": manifest.shape,
            "text with the checksum": self.checksum,
            "files in the languages": pairs.iter().chain(&dev).flatten().map(|file| &file.language).collect_vec(),
        });
        let mut model = match if resume { Some(&out) } else { init.as_ref() } {
            Some(directory) => Model::open(directory)?,
            None => {
                let lines = self.corpora.iter().flatten().flat_map(|side| &side.lines);
                let vocabulary =
                    Vocabulary::learn(lines, manifest.languages.len(), recipe.subwords)?;
                Model { manifest, vocabulary }
            }
        };
        identity["subwords with the checksum"] = json!(model.vocabulary.checksum());
        let encoded = pairs
            .iter()
            .zip(self.corpora)
            .map(|(files, corpus)| encode(&model, files, corpus, reporter));
        let mut directions = encoded.collect::<Result<Vec<_>>>()?;
        // A resumed run's vocabulary already has the counts of this text.
        if !resume {
            for side in directions.iter().flat_map(|corpus| [&corpus.source, &corpus.target]) {
                model.vocabulary.count(side.language, &side.ids);
            }
        }
        let sets = dev
            .iter()
            .zip(self.dev_texts)
            .map(|(files, texts)| EncodedText::encode_all(&model, files, texts));
        let dev = DevSets {
            sets: sets.collect::<Result<_>>()?,
            one_way: recipe.one_way,
            multiway_text: EncodedText::encode_all(&model, &multiway_text, self.multiway_text)?,
        };

        let architecture = model.architecture();
        if recipe.needs_word_links() {
            reporter.start_stage("align");
            for corpus in &mut directions {
                link_words(corpus, &model.vocabulary, recipe.seed);
            }
        }
        let mut weights = match &init {
            Some(directory) => model.read_weights(directory)?.values,
            None => architecture.layout.initial(recipe.seed),
        };
        if recipe.initial_embeddings == InitialEmbeddings::Aligned {
            align_embeddings(&directions, &architecture, &mut weights);
        }
        identity["--init with the checksum"] =
            json!(init.is_some().then(|| crc32fast::hash(bytemuck::cast_slice(&weights))));
        let mut model = Arc::new(model);
        let mut synthetic = Vec::new();
        if let Some(hub) = self.hub.filter(|_| recipe.synthesize) {
            reporter.start_stage("synthesize");
            synthetic =
                synthesize(&directions, hub, &Translator::without_links(&model, &weights, device))?;
        }
        if !recipe.one_way {
            directions.extend(directions.iter().map(DirectedCorpus::reversed).collect_vec());
        }
        directions.extend(synthetic);
        recipe.steps_per_pass = steps_per_pass(&directions, &recipe);
        // `only_sources` lists the languages that the model cannot translate into.
        let Manifest { languages, only_sources, .. } = &mut Arc::make_mut(&mut model).manifest;
        for DirectedCorpus { target, .. } in &directions {
            only_sources.retain(|name| *name != languages[target.language.0]);
        }
        let task = LearningTask { architecture, recipe, hub: self.hub.map(Language::tag) };
        Ok(PreparedRun { model, task, weights, directions, dev, identity, out, resume })
    }
}

fn with_files<'a>(
    files: &'a [[LanguageFile; 2]],
    corpora: &'a mut [Corpus],
) -> Vec<TrainingCorpus<'a>> {
    files.iter().zip(corpora).map(|(files, sides)| TrainingCorpus { files, sides }).collect()
}

fn checksum<'a>(corpora: impl Iterator<Item = &'a Corpus>) -> u32 {
    let mut hasher = crc32fast::Hasher::new();
    for line in corpora.flatten().flat_map(|side| &side.lines) {
        hasher.update(line.as_bytes());
        hasher.update(b"\n");
    }
    hasher.finalize()
}
