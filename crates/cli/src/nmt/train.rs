//! `hiero nmt train`: turns the flags into a [`TrainingRun`], and takes it through its stages.
//!
//! A model's *shape* is its architecture, which its *manifest* records with its languages and text
//! settings. A *preset* is a set of defaults. A *context distance* measures how much the
//! output of the decoder's attention depends on the source language.

use std::path::PathBuf;

use hiero_io::{Error, Result};
use hiero_neural::train::{TrainingOutcome, TrainingRun, TrainingText};
use hiero_neural::{Device, LanguageFile, Manifest};
use hiero_tokenize::TextForm;
use itertools::Itertools;
use serde_json::json;

use super::flags::{language_file, two_files};
use super::planning::{Beginning, Planner};
use super::train_settings::TransformerSettings;
use crate::console::Console;

/// Train one Transformer on any number of language pairs
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  hiero nmt train --pair de:a.de,en:a.en --pair fr:b.fr,en:b.en \\\n    \
    --dev de:dev.de,en:dev.en --dev fr:dev.fr,en:dev.en --minutes 15 --out nmt"
)]
pub(super) struct Train {
    /// A parallel corpus, to train on in both directions; repeat for more
    #[arg(long = "pair", value_name = "de:F,en:F", required = true, value_parser = two_files)]
    pairs: Vec<[LanguageFile; 2]>,
    /// A dev set, in any two of the training languages; repeat for more
    #[arg(long, value_name = "de:F,en:F", required = true, value_parser = two_files)]
    dev: Vec<[LanguageFile; 2]>,
    /// The directory to write the model to
    #[arg(long, value_name = "NMT")]
    out: PathBuf,
    /// The text is already tokenized: split it only at spaces, and do not detokenize the output
    #[arg(long)]
    pretokenized: bool,
    /// Lowercase all languages
    #[arg(long)]
    lowercase: bool,
    /// Fine-tune this model, keeping its vocabulary, shape and text settings
    #[arg(long, value_name = "NMT")]
    init: Option<PathBuf>,
    /// Continue from the checkpoint in --out, if there is one
    #[arg(long)]
    resume: bool,
    /// Train even if the text looks wrong, for example if its files do not seem to be parallel
    #[arg(long)]
    skip_checks: bool,
    /// One side of a multi-way parallel text, whose context distances are logged at each
    /// validation; repeat for three or more languages
    #[arg(long, value_name = "de:F", value_parser = language_file)]
    text: Vec<LanguageFile>,
    /// Report as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    settings: TransformerSettings,
}

impl Train {
    pub fn run(self, device: &dyn Device, console: &Console) -> Result<()> {
        let Self { pairs, dev, out, init, mut settings, .. } = self;
        settings.check(init.is_some())?;
        device.describe_training()?;
        if (1..3).contains(&self.text.len()) {
            return Err(Error::Usage(
                "context distances need --text in three or more languages".to_owned(),
            ));
        }
        let languages =
            pairs.iter().flatten().map(|file| file.language.clone()).sorted().dedup().collect_vec();
        if settings.has_unused_lambda(languages.len()) {
            console.warn("--lambda has no effect: two languages get no --align-loss by default");
        }
        let initial = init.as_deref().map(Manifest::read).transpose()?;
        let beginning = Beginning::read(self.resume.then_some(&out))?;
        let preset = beginning.preset(&settings, device, initial.as_ref());
        if beginning.was_with_version_1() {
            settings.default_to_version_1(preset);
        }
        let mut planner = Planner::new(&settings, device, preset, beginning, init.is_some());
        let language_count = languages.len();
        let recipe = settings.recipe(preset, language_count, init.is_some());
        let text = TextForm::new(self.pretokenized, self.lowercase);
        let manifest = match initial {
            None => {
                let shape = settings.shape(preset, language_count)?;
                Manifest::new(languages, text, shape)
            }
            Some(initial)
                if (text.pretokenized && !initial.text.pretokenized)
                    || (text.lowercase && !initial.text.lowercase) =>
            {
                let message =
                    "--pretokenized and --lowercase must be as the --init model was trained";
                return Err(Error::Invalid(message.to_owned()));
            }
            Some(initial) => initial,
        };
        let run = TrainingRun {
            pairs,
            dev,
            multiway_text: self.text,
            manifest,
            init,
            recipe,
            out: out.clone(),
            resume: self.resume,
            skip_checks: self.skip_checks,
        };
        let mut text = TrainingText::read(run, console)?;
        planner.choose_size(&mut text, language_count, console)?;
        let prepared = text.prepare(device, console)?;
        let plan = planner.plan(&prepared, console)?;
        let outcome @ TrainingOutcome { steps, best_step, dev_bleu, .. } =
            prepared.train(plan, settings.patience(), device, console)?;
        let note = format!(
            "{}: {steps} steps; mean dev BLEU {dev_bleu:.2} at step {best_step}, by greedy search",
            out.display()
        );
        console.summarize(self.json, &json!(outcome), &note, &out)
    }
}
