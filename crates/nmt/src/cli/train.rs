//! `hiero nmt train`.

use std::path::PathBuf;

use hiero_console::{Console, real_within, within};
use hiero_text::{Error, Result};
use hiero_tokenize::TextForm;
use itertools::Itertools;
use serde_json::json;

use super::{language_file, two_files};
use crate::backend::Backend;
use crate::manifest::{Manifest, Shape, Tag};
use crate::sides::LanguageFile;
use crate::training::losses::{AlignmentLoss, Objective};
use crate::training::optimizer::Method;
use crate::training::{Ending, Recipe, Training};

const CONSISTENCY: f64 = 0.25;

#[derive(Clone, Copy, clap::ValueEnum)]
enum Preset {
    /// 3 + 2 layers of width 128, for a small corpus on a CPU
    Tiny,
    /// Transformer-base: 6 + 6 layers of width 512, for a GPU
    Base,
}

/// Train one Transformer on any number of language pairs
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  hiero nmt train --pair de:a.de,en:a.en --pair fr:b.fr,en:b.en \\\n    \
    --dev de:dev.de,en:dev.en --dev fr:dev.fr,en:dev.en --preset tiny --out nmt"
)]
pub(super) struct Train {
    /// A parallel corpus, which is learned in both directions; repeat for more
    #[arg(long = "pair", value_name = "de:F,en:F", required = true, value_parser = two_files)]
    pairs: Vec<[LanguageFile; 2]>,
    /// A dev set, in any two of those languages; repeat for more
    #[arg(long, value_name = "de:F,en:F", required = true, value_parser = two_files)]
    dev: Vec<[LanguageFile; 2]>,
    /// The model's directory
    #[arg(long, value_name = "NMT")]
    out: PathBuf,
    /// The shape and schedule [default: tiny on a CPU and base on a GPU; with --init, the nearer]
    #[arg(long)]
    preset: Option<Preset>,
    /// Take the words between spaces as they are, and give tokenized output
    #[arg(long)]
    pretokenized: bool,
    /// Lowercase all languages
    #[arg(long)]
    lowercase: bool,
    /// Learn and judge each pair only from its first language to its second
    #[arg(long)]
    one_way: bool,
    /// Fine-tune this model, with its vocabulary, shape and text settings
    #[arg(long, value_name = "NMT")]
    init: Option<PathBuf>,
    /// Go on from the checkpoint in --out, if there is one
    #[arg(long)]
    resume: bool,
    /// Train even if the text looks wrong, as when its files seem not to pair up
    #[arg(long)]
    skip_checks: bool,
    /// One side of a text in three or more languages, whose context distances are logged; repeat
    #[arg(long, value_name = "de:F", value_parser = language_file)]
    text: Vec<LanguageFile>,
    /// The seed of all that is random
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    /// Report as JSON
    #[arg(long)]
    json: bool,
    /// Only check the flags, for `hiero experiment`
    #[arg(long, hide = true)]
    check: bool,
    #[command(flatten)]
    zero_shot: ZeroShot,
    #[command(flatten)]
    sizes: Sizes,
    #[command(flatten)]
    schedule: Schedule,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Zero-shot")]
struct ZeroShot {
    /// What draws the languages' encodings together [default: contrastive, or none for two languages]
    #[arg(long, value_name = "LOSS")]
    align_loss: Option<AlignmentLoss>,
    /// Its weight [default: 0.05 for contrastive, else 1]
    #[arg(long, value_name = "X", value_parser = real_within(0.0..=1000.0))]
    lambda: Option<f64>,
    /// The weight of the consistency loss [default: 0.25, or 0 without an alignment loss]
    #[arg(long, value_name = "X", value_parser = real_within(0.0..=1000.0))]
    consistency: Option<f64>,
    /// Add pairs between the other languages, made by --init from the hub's text
    #[arg(long, requires = "init")]
    synthesize: bool,
    /// The language that the others are paired with
    #[arg(long, value_name = "LANGUAGE", default_value = "en")]
    hub: String,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Shape [defaults: tiny / base]")]
#[group(conflicts_with = "init")]
struct Sizes {
    /// Subwords to learn [3000 / 32000]
    #[arg(long, value_name = "N", value_parser = within(1..=250_000))]
    subwords: Option<usize>,
    /// [3 / 6]
    #[arg(long, value_name = "N")]
    encoder_layers: Option<i64>,
    /// [2 / 6]
    #[arg(long, value_name = "N")]
    decoder_layers: Option<i64>,
    /// [128 / 512]
    #[arg(long, value_name = "N")]
    width: Option<i64>,
    /// [4 / 8]
    #[arg(long, value_name = "N")]
    heads: Option<i64>,
    /// The width of the feed-forward layers, and of the discriminator's [256 / 2048]
    #[arg(long, value_name = "N")]
    feed_forward: Option<i64>,
    /// Where the target language is given [decoder with the consistency loss, else encoder]
    #[arg(long, value_name = "PLACE")]
    tag: Option<Tag>,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Schedule [defaults: tiny / base]")]
struct Schedule {
    /// Target subwords in a batch [1500 / 12500]
    #[arg(long, value_name = "N", value_parser = within(1..=1_000_000))]
    batch_tokens: Option<usize>,
    /// Batches in a step [1 / 2]
    #[arg(long, value_name = "N", value_parser = within(1..=1024))]
    accumulate: Option<usize>,
    /// [muon / adam]
    #[arg(long, value_name = "METHOD")]
    optimizer: Option<Method>,
    /// Each step shrinks the weights by this times the rate [0.1 / 0]
    #[arg(long, value_name = "X", value_parser = real_within(0.0..=10.0))]
    weight_decay: Option<f64>,
    /// The peak rate [0.006 for muon; 0.002 / 0.0007 for adam; half with --init]
    #[arg(long, value_name = "X", value_parser = real_within(0.0..=1e30))]
    learning_rate: Option<f64>,
    /// Steps to the peak [400 / 4000; a quarter with --init]
    #[arg(long, value_name = "N", value_parser = within(1..=1_000_000_000))]
    warmup: Option<usize>,
    /// [10000 / 100000]
    #[arg(long, value_name = "N", value_parser = within(1..=1_000_000_000))]
    max_steps: Option<usize>,
    /// Steps between validations, each with a checkpoint [500 / 1000]
    #[arg(long, value_name = "N", value_parser = within(1..=1_000_000_000))]
    validate_every: Option<usize>,
    /// Stop after this many validations with no better BLEU or loss
    #[arg(long, value_name = "N", default_value_t = 5, value_parser = within(1..=1_000_000))]
    patience: usize,
    /// Validate a running average of the weights, over about this share of the steps [0.1 / 0]
    #[arg(long, value_name = "X", value_parser = real_within(0.0..=1.0))]
    running_average: Option<f64>,
    /// Average the weights of this many validations, where that lowers the dev loss
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = within(1..=50))]
    average: usize,
    /// The share of the states that are dropped
    #[arg(long, value_name = "X", default_value_t = 0.1, value_parser = real_within(0.0..=0.9))]
    dropout: f64,
    /// The share of a target's probability that is spread over all subwords
    #[arg(long, value_name = "X", default_value_t = 0.1, value_parser = real_within(0.0..=0.9))]
    label_smoothing: f64,
    /// A corpus is sampled by its size to the power of 1/X; 1 keeps the sizes
    #[arg(long, value_name = "X", default_value_t = 5.0, value_parser = real_within(1.0..=1000.0))]
    temperature: f64,
}

impl Preset {
    fn pick<T>(self, given: Option<T>, tiny: T, base: T) -> T {
        given.unwrap_or(if matches!(self, Self::Tiny) { tiny } else { base })
    }
}

impl ZeroShot {
    fn objective(&self, languages: usize, label_smoothing: f64) -> Objective {
        let alignment = self.align_loss.unwrap_or(if languages > 2 {
            AlignmentLoss::Contrastive
        } else {
            AlignmentLoss::None
        });
        Objective {
            label_smoothing,
            alignment,
            lambda: self.lambda.unwrap_or(if alignment == AlignmentLoss::Contrastive {
                0.05
            } else {
                1.0
            }),
            consistency: self.consistency.unwrap_or(if alignment == AlignmentLoss::None {
                0.0
            } else {
                CONSISTENCY
            }),
        }
    }
}

impl Sizes {
    fn shape(&self, preset: Preset, objective: Objective) -> Result<Shape> {
        let shape = Shape {
            encoder_layers: preset.pick(self.encoder_layers, 3, 6),
            decoder_layers: preset.pick(self.decoder_layers, 2, 6),
            width: preset.pick(self.width, 128, 512),
            heads: preset.pick(self.heads, 4, 8),
            feed_forward: preset.pick(self.feed_forward, 256, 2048),
            tag: self.tag.unwrap_or(if objective.consistency > 0.0 {
                Tag::Decoder
            } else {
                Tag::Encoder
            }),
        };
        shape.check().map(|()| shape).map_err(Error::Usage)
    }
}

impl Train {
    pub fn run(self, backend: Backend, console: &Console) -> Result<()> {
        let Self { pairs, dev, out, init, zero_shot, sizes, schedule, .. } = self;
        if (1..3).contains(&self.text.len()) {
            return Err(Error::Usage(
                "context distances need --text in three or more languages".to_owned(),
            ));
        }
        let languages =
            pairs.iter().flatten().map(|file| file.language.clone()).sorted().dedup().collect_vec();
        let objective = zero_shot.objective(languages.len(), schedule.label_smoothing);
        if zero_shot.lambda.is_some() && zero_shot.align_loss.is_none() && languages.len() <= 2 {
            console.warn("--lambda has no effect: two languages get no --align-loss by default");
        }
        let earlier = init.as_deref().filter(|_| !self.check).map(Manifest::read).transpose()?;
        let is_large =
            earlier.as_ref().map_or(backend.device.is_cuda(), |earlier| earlier.shape.width > 256);
        let preset = self.preset.unwrap_or(if is_large { Preset::Base } else { Preset::Tiny });
        let text = TextForm { pretokenized: self.pretokenized, lowercase: self.lowercase };
        let manifest = match earlier {
            None => Manifest::new(languages, text, sizes.shape(preset, objective)?),
            Some(earlier)
                if (text.pretokenized && !earlier.text.pretokenized)
                    || (text.lowercase && !earlier.text.lowercase) =>
            {
                return Err(Error::Invalid(
                    "--pretokenized and --lowercase must be as the --init model was trained"
                        .to_owned(),
                ));
            }
            Some(earlier) => earlier,
        };
        if self.check {
            return Ok(());
        }
        let gentler = if init.is_some() { 2 } else { 1 };
        let optimizer = preset.pick(schedule.optimizer, Method::Muon, Method::Adam);
        let rate = match optimizer {
            Method::Muon => 0.006,
            Method::Adam => preset.pick(None, 0.002, 0.0007),
        };
        let recipe = Recipe {
            objective,
            hub: zero_shot.hub,
            one_way: self.one_way,
            synthesize: zero_shot.synthesize,
            subwords: preset.pick(sizes.subwords, 3000, 32_000),
            dropout: schedule.dropout,
            temperature: schedule.temperature,
            batch_tokens: preset.pick(schedule.batch_tokens, 1500, 12_500),
            accumulate: preset.pick(schedule.accumulate, 1, 2),
            optimizer,
            weight_decay: preset.pick(schedule.weight_decay, 0.1, 0.0),
            learning_rate: schedule.learning_rate.unwrap_or(rate / gentler as f64),
            warmup: preset.pick(
                schedule.warmup,
                400 / (gentler * gentler),
                4000 / (gentler * gentler),
            ) as u64,
            validate_every: preset.pick(schedule.validate_every, 500, 1000) as u64,
            running_average: preset.pick(schedule.running_average, 0.1, 0.0),
            average: schedule.average,
            seed: self.seed,
        };
        let ending = Ending {
            max_steps: preset.pick(schedule.max_steps, 10_000, 100_000) as u64,
            patience: schedule.patience as u64,
        };
        let training = Training {
            pairs,
            dev,
            probe: self.text,
            manifest,
            init,
            recipe,
            ending,
            out: out.clone(),
            resume: self.resume,
            skip_checks: self.skip_checks,
        };
        let standing = training.run(backend, console)?;
        let best = standing
            .best
            .ok_or_else(|| Error::file(out.display(), "the checkpoint has no validation"))?;
        let figures = json!({"steps": standing.step, "best_step": best.step, "averaged": best.averaged, "dev_bleu": best.bleu});
        let note = format!(
            "{}: {} steps; mean dev BLEU {:.2} at step {}, by greedy search",
            out.display(),
            standing.step,
            best.bleu,
            best.step
        );
        console.conclude(self.json, &figures, &note, &out)
    }
}
