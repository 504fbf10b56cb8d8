//! Builds and runs the commands that train each model, and that translate with each system.
//!
//! An [`Artifact`] is a file or directory that a command made in the [`Workspace`], which skips a
//! command whose artifact exists. A *pivot* chains two statistical systems through the hub
//! language. A *hybrid* is a statistical system or a pivot, combined with a Transformer.

use std::collections::HashMap;

use hiero_io::{Error, LineReader, Result, words};
use hiero_neural::MAX_SUBWORDS;

use super::config::Config;
use super::corpora::Corpora;
use super::flags::Flags;
use super::system::{Direction, System, TransformerVariant};
use super::training_commands::{statistical_training, transformer_training, with_seeded_flags};
use super::workspace::{Artifact, Invocation, TrainedModel, Workspace};

/// Makes each model when it is first needed.
pub(super) struct Models<'a> {
    config: &'a Config,
    corpora: &'a Corpora,
    workspace: &'a Workspace<'a>,
    cache: HashMap<String, TrainedModel>,
    /// The models used so far, with their names, for the report's notes.
    pub used: Vec<(String, Artifact)>,
}

impl<'a> Models<'a> {
    pub fn new(config: &'a Config, corpora: &'a Corpora, workspace: &'a Workspace) -> Self {
        Self { config, corpora, workspace, cache: HashMap::new(), used: Vec::new() }
    }

    /// Returns the model called `name`, calling `make` the first time that it is requested.
    fn get_or_make(
        &mut self,
        name: String,
        make: impl FnOnce(&mut Self, &str) -> Result<TrainedModel>,
    ) -> Result<TrainedModel> {
        if let Some(model) = self.cache.get(&name) {
            return Ok(model.clone());
        }
        let model = make(self, &name)?;
        self.used.push((name.clone(), model.artifact.clone()));
        Ok(self.cache.entry(name).or_insert(model).clone())
    }

    fn with_dev(&self, invocation: Invocation, direction: &Direction) -> Result<Invocation> {
        let [source, reference] =
            self.corpora.sides(&self.config.dev, direction, self.workspace)?;
        Ok(invocation.flag("dev-src", source).flag("dev-ref", reference))
    }

    fn statistical(&mut self, direction: &Direction) -> Result<TrainedModel> {
        self.get_or_make(format!("smt-{direction}"), |models, name| {
            let [source, target] =
                models.corpora.sides(&models.config.train, direction, models.workspace)?;
            let invocation =
                statistical_training(models.config).flag("src", source).flag("tgt", target);
            models.workspace.model(name, models.with_dev(invocation, direction)?)
        })
    }

    fn pivot(&mut self, direction: &Direction) -> Result<TrainedModel> {
        self.get_or_make(format!("smt-pivot-{direction}"), |models, name| {
            let [first, second] = direction.pivot_legs(&models.config.hub);
            let invocation =
                Invocation::new("combine").model("model", &models.statistical(&first)?);
            models.workspace.model(name, invocation.model("then", &models.statistical(&second)?))
        })
    }

    fn hybrid(&mut self, direction: &Direction) -> Result<TrainedModel> {
        self.get_or_make(format!("hybrid-{direction}"), |models, name| {
            let system = if models.config.has_training_text(direction) {
                models.statistical(direction)?
            } else {
                models.pivot(direction)?
            };
            let invocation = Invocation::new("combine")
                .model("model", &system)
                .model("nmt", &models.neural(TransformerVariant::Nmt)?);
            let invocation = invocation.flag("from", &direction.from).flag("to", &direction.to);
            let invocation = with_seeded_flags(invocation, &Flags::default(), models.config);
            models.workspace.model(name, models.with_dev(invocation, direction)?)
        })
    }

    /// The Transformer of `variant`: the one that the config's `[trained]` table names, or else one
    /// that the experiment trains.
    pub fn neural(&mut self, variant: TransformerVariant) -> Result<TrainedModel> {
        self.get_or_make(variant.name().to_owned(), |models, _| {
            let Some(path) = models.config.trained.get(&variant) else {
                return models.train(variant);
            };
            let absolute = path.canonicalize().map_err(|cause| Error::io(path.display(), cause))?;
            models
                .workspace
                .with_checksum(Artifact(absolute.display().to_string()), Invocation::default())
        })
    }

    fn train(&mut self, variant: TransformerVariant) -> Result<TrainedModel> {
        let mut invocation = transformer_training(self.config, variant);
        if let Some(parent) = variant.parent() {
            invocation = invocation.model("init", &self.neural(parent)?);
        }
        let invocation = match variant {
            TransformerVariant::ZeroResourceSmt => self.with_synthetic_text(invocation)?,
            _ => self.with_given_text(invocation)?,
        };
        self.workspace.transformer(variant.name(), invocation)
    }

    /// Adds the text of `zero-resource-smt`. For German to Vietnamese through English, that is the
    /// real German with its English side translated into Vietnamese, and the real Vietnamese with
    /// its English side translated into German.
    fn with_synthetic_text(&mut self, mut invocation: Invocation) -> Result<Invocation> {
        let (config, corpora, workspace) = (self.config, self.corpora, self.workspace);
        for direction in config.directions_for(System::Direct(TransformerVariant::ZeroResourceSmt))
        {
            let [source, synthetic_target] = self.with_translated_hub(direction)?;
            let [target, synthetic_source] = self.with_translated_hub(&direction.reversed())?;
            let dev = corpora.sides(&config.dev, direction, workspace)?;
            invocation = invocation
                .flag("pair", language_files(direction, [source, synthetic_target]))
                .flag("pair", language_files(direction, [synthetic_source, target]))
                .flag("dev", language_files(direction, dev));
        }
        Ok(invocation)
    }

    /// The training text in `direction.from`, and a statistical system's translation of its side
    /// in the hub language into `direction.to`.
    fn with_translated_hub(&mut self, direction: &Direction) -> Result<[Artifact; 2]> {
        let [into_hub, from_hub] = direction.pivot_legs(&self.config.hub);
        let [real, hub_side] = self.corpora.sides(&self.config.train, &into_hub, self.workspace)?;
        let decode = Invocation::new("decode --fast --no-rerank")
            .model("model", &self.statistical(&from_hub)?)
            .args([self.without_long_lines(&hub_side)?.0]);
        Ok([real, self.workspace.output(&format!("{direction}-synthetic"), decode)?])
    }

    /// A copy of `text` in which the lines that are too long to train a Transformer on are blank.
    fn without_long_lines(&self, text: &Artifact) -> Result<Artifact> {
        let name = text.0.strip_prefix("data/").expect("it is a text");
        self.workspace.text(&format!("short-{name}"), |write| {
            let mut reader = LineReader::open(&self.workspace.path(&text.0))?;
            while let Some(line) = reader.next_line()? {
                write(if words(line).count() > MAX_SUBWORDS { "" } else { line })?;
                write("\n")?;
            }
            Ok(())
        })
    }

    /// Adds the config's text. A Transformer is validated only on the pairs that have training
    /// text, so that the other directions stay zero-shot.
    fn with_given_text(&self, mut invocation: Invocation) -> Result<Invocation> {
        let (config, corpora, workspace) = (self.config, self.corpora, self.workspace);
        for pair in config.learned_pairs() {
            for (flag, sets) in [("pair", &config.train), ("dev", &config.dev)] {
                let files = corpora.sides(sets, &pair, workspace)?;
                invocation = invocation.flag(flag, language_files(&pair, files));
            }
        }
        let languages = config.languages();
        // The first dev set with three or more of the languages is given as `--text`, on which
        // training logs how much the decoder's context vectors depend on the source language.
        let mut dev_sides = config.dev.iter().map(|set| {
            set.keys().filter(|language| languages.contains(language)).map(move |it| (set, it))
        });
        for (set, language) in
            dev_sides.find(|sides| sides.clone().count() > 2).into_iter().flatten()
        {
            invocation = invocation.flag(
                "text",
                format!("{language}:{}", corpora.concatenated(&[set], language, workspace)?),
            );
        }
        Ok(invocation)
    }

    /// Translates the test set with `system`. The output is JSON if the system has derivations, and
    /// plain text otherwise.
    pub fn translation(&mut self, system: System, direction: &Direction) -> Result<Artifact> {
        let decode = |model| Invocation::new("decode --format=json").model("model", &model);
        let invocation = match system {
            System::Smt => decode(self.statistical(direction)?).args(["--no-rerank"]),
            System::Reranked => decode(self.statistical(direction)?),
            System::SmtPivot => decode(self.pivot(direction)?),
            System::Hybrid => {
                let precision =
                    self.config.flags(TransformerVariant::Nmt).filtered(|name| name == "precision");
                decode(self.hybrid(direction)?).args(precision.arguments())
            }
            System::Direct(variant) | System::Pivot(variant) => {
                let invocation = Invocation::new("nmt translate").flag("to", &direction.to);
                let pivot = (system == System::Pivot(variant))
                    .then(|| format!("--pivot={}", self.config.hub));
                let device = self
                    .config
                    .flags(variant)
                    .filtered(|name| ["device", "precision"].contains(&name));
                invocation
                    .args(pivot)
                    .args(device.arguments())
                    .model("model", &self.neural(variant)?)
            }
        };
        let test = self.config.test_set(direction);
        let source = self.corpora.concatenated(&[test], &direction.from, self.workspace)?;
        self.workspace.output(&format!("{direction}-{system}"), invocation.args([source.0]))
    }
}

/// The value of `--pair` or `--dev`.
fn language_files(direction: &Direction, [source, target]: [Artifact; 2]) -> String {
    format!("{}:{source},{}:{target}", direction.from, direction.to)
}
