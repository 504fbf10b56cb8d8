//! The settings of a Transformer's training. The command line and an experiment's tables both fill
//! this one type, which checks itself and supplies the defaults of each preset.
//!
//! The *shape* is the architecture. The *tag* is the token that tells the network its target
//! language. The *recipe* is the hyperparameters that the trained weights depend on.

use std::fmt::Debug;
use std::ops::RangeInclusive;

use hiero_io::{Error, Result};
use hiero_neural::recipe::{
    AlignmentLoss, Batching, InitialEmbeddings, Objective, OptimizerKind, Preset, Recipe,
};
use hiero_neural::{Positions, Shape, TagPosition};
use serde::Deserialize;

pub(super) const MAX_STEPS: usize = 1_000_000_000;
/// A default warmup takes at most this fraction of the steps.
const MAX_WARMUP_FRACTION: f64 = 0.2;

/// The value that was `given`, or else the default of `preset` among those for `tiny`, `small` and
/// `base`.
fn pick<T: Copy>(preset: Preset, given: Option<T>, defaults: [T; 3]) -> T {
    given.unwrap_or(defaults[preset as usize])
}

#[derive(Default, Deserialize, clap::Args)]
#[serde(default, rename_all = "kebab-case")]
pub(crate) struct TransformerSettings {
    /// The defaults for the shape and the schedule [default: tiny on a CPU and base on a GPU; with
    /// --minutes, the one that suits them; with --init, the one nearest to that model's width]
    #[arg(long)]
    pub preset: Option<Preset>,
    /// Take about this long: sets the number of steps by timing a few, in place of --max-steps
    #[arg(long, value_name = "N")]
    pub minutes: Option<f64>,
    /// Train and validate on each pair only from its first language to its second
    #[arg(long)]
    one_way: bool,
    /// The random seed [default: 1]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    #[command(flatten)]
    #[serde(flatten)]
    zero_shot: ZeroShot,
    #[command(flatten)]
    #[serde(flatten)]
    sizes: Sizes,
    #[command(flatten)]
    #[serde(flatten)]
    schedule: Schedule,
}

#[derive(Default, Deserialize, clap::Args)]
#[serde(default, rename_all = "kebab-case")]
#[command(next_help_heading = "Zero-shot")]
struct ZeroShot {
    /// The loss that aligns the encoder's representations across languages [default: contrastive,
    /// or none for two languages]
    #[arg(long, value_name = "LOSS")]
    align_loss: Option<AlignmentLoss>,
    /// The weight of the alignment loss [default: 0.05 for contrastive, else 1]
    #[arg(long, value_name = "X")]
    lambda: Option<f64>,
    /// The weight of the consistency loss, the KL divergence between predictions from the source
    /// and from the target itself [default: 0.25 with an alignment loss and no word-level one,
    /// else 0]
    #[arg(long, value_name = "X")]
    consistency: Option<f64>,
    /// The weight of the word-level contrastive loss, which encodes word-aligned words alike
    /// [default: 0.5 for tiny and small with the contrastive loss, else 0]
    #[arg(long, value_name = "X")]
    word_contrastive: Option<f64>,
    /// Add synthetic pairs between the non-hub languages, by translating the hub's text with the
    /// --init model
    #[arg(long)]
    synthesize: bool,
    /// The language that the others are paired with [default: en]
    #[arg(long, value_name = "LANGUAGE")]
    hub: Option<String>,
}

#[derive(Default, PartialEq, Deserialize, clap::Args)]
#[serde(default, rename_all = "kebab-case")]
#[command(next_help_heading = "Shape [defaults: tiny / small / base]")]
struct Sizes {
    /// The size of the BPE vocabulary [8000 / 8000 / 32000]
    #[arg(long, value_name = "N")]
    subwords: Option<usize>,
    /// The number of encoder layers [3 / 4 / 6]
    #[arg(long, value_name = "N")]
    encoder_layers: Option<i64>,
    /// The number of decoder layers [2 / 2 / 6]
    #[arg(long, value_name = "N")]
    decoder_layers: Option<i64>,
    /// The size of embeddings and hidden states [128 / 256 / 512]
    #[arg(long, value_name = "N")]
    width: Option<i64>,
    /// The number of attention heads [4 / 4 / 8]
    #[arg(long, value_name = "N")]
    heads: Option<i64>,
    /// The inner size of the feed-forward sublayers, and of the discriminator's layers
    /// [256 / 768 / 2048]
    #[arg(long, value_name = "N")]
    feed_forward: Option<i64>,
    /// Where the target language's tag is given [decoder with the consistency or the word-level
    /// contrastive loss, else encoder]
    #[arg(long, value_name = "PLACE")]
    tag: Option<TagPosition>,
    /// How positions are encoded [rotary / rotary / absolute]
    #[arg(long, value_name = "KIND")]
    positions: Option<Positions>,
    /// How the embeddings start [aligned / aligned / random; random for three or more languages
    /// with none but the paper's losses]
    #[arg(long, value_name = "KIND")]
    initial_embeddings: Option<InitialEmbeddings>,
}

#[derive(Default, Deserialize, clap::Args)]
#[serde(default, rename_all = "kebab-case")]
#[command(next_help_heading = "Schedule [defaults: tiny / small / base]")]
struct Schedule {
    /// The batch size, in target subwords [1500 / 1500 / 12500]
    #[arg(long, value_name = "N")]
    batch_tokens: Option<usize>,
    /// Which pairs share a batch [mixed / mixed / sorted]
    #[arg(long, value_name = "KIND")]
    batching: Option<Batching>,
    /// The number of batches whose gradients are accumulated for each step [1 / 1 / 2]
    #[arg(long, value_name = "N")]
    accumulate: Option<usize>,
    /// The optimizer [muon / muon / adam]
    #[arg(long, value_name = "METHOD")]
    optimizer: Option<OptimizerKind>,
    /// Each step shrinks the weights by this times the learning rate [0.1 / 0.1 / 0]
    #[arg(long, value_name = "X")]
    weight_decay: Option<f64>,
    /// The peak learning rate [0.006 / 0.003 / 0.006 for muon; 0.002 / 0.0015 / 0.0007 for adam;
    /// half with --init]
    #[arg(long, value_name = "X")]
    learning_rate: Option<f64>,
    /// The number of warmup steps, up to the peak learning rate [400 / 400 / 4000; a quarter with
    /// --init; a short run peaks after a fifth of its steps]
    #[arg(long, value_name = "N")]
    warmup: Option<usize>,
    /// The maximum number of steps [10000 / 30000 / 100000]
    #[arg(long, value_name = "N")]
    max_steps: Option<usize>,
    /// Validate and write a checkpoint every N steps [500 / 500 / 1000]
    #[arg(long, value_name = "N")]
    validate_every: Option<usize>,
    /// Stop after this many validations in a row with no better BLEU or loss [default: 5]
    #[arg(long, value_name = "N")]
    patience: Option<usize>,
    /// Validate and keep a running average of the weights, over about this fraction of the steps so
    /// far; 0 for none [0.1 / 0.1 / 0]
    #[arg(long, value_name = "X")]
    running_average: Option<f64>,
    /// Average the last N checkpoints, if that lowers the dev loss [default: 3]
    #[arg(long, value_name = "N")]
    average: Option<usize>,
    /// The dropout rate [default: 0.1]
    #[arg(long, value_name = "X")]
    dropout: Option<f64>,
    /// The probability that a rare word and its translation are replaced by another such pair
    /// [0.3 / 0.3 / 0; 0 with --init]
    #[arg(long, value_name = "X")]
    substitution: Option<f64>,
    /// Dropout and substitution rise from 0 over this many passes through the text [10 / 10 / 0; 0
    /// with --init or --dropout]
    #[arg(long, value_name = "PASSES")]
    noise_warmup: Option<f64>,
    /// Label smoothing: the probability mass that is spread over all subwords [default: 0.1]
    #[arg(long, value_name = "X")]
    label_smoothing: Option<f64>,
    /// The sampling temperature: a corpus is sampled in proportion to its size to the power 1/X
    /// [default: 5]
    #[arg(long, value_name = "X")]
    temperature: Option<f64>,
}

/// Checks that a `value` that was given lies in `range`.
fn check_range<T: PartialOrd + Debug>(
    name: &str,
    value: Option<T>,
    range: RangeInclusive<T>,
) -> Result<()> {
    value.filter(|value| !range.contains(value)).map_or(Ok(()), |value| {
        let (least, most) = range.into_inner();
        Err(Error::Usage(format!("--{name} is {value:?}; it must be {least:?} to {most:?}")))
    })
}

impl TransformerSettings {
    /// Checks all settings except the shape, which depends on the preset. `is_fine_tuning` says
    /// whether there is an `--init` model.
    pub fn check(&self, is_fine_tuning: bool) -> Result<()> {
        let Self { zero_shot, sizes, schedule, .. } = self;
        if is_fine_tuning && *sizes != Sizes::default() {
            return Err(Error::Usage("--init keeps the model's shape, so --subwords, --encoder-layers, --decoder-layers, --width, --heads, --feed-forward, --tag, --positions and --initial-embeddings cannot be used with it".to_owned()));
        } else if zero_shot.synthesize && !is_fine_tuning {
            return Err(Error::Usage("--synthesize needs --init".to_owned()));
        } else if self.minutes.is_some() && schedule.max_steps.is_some() {
            return Err(Error::Usage(
                "--minutes sets the number of steps, so --max-steps cannot be used with it"
                    .to_owned(),
            ));
        }
        check_range("minutes", self.minutes, 0.01..=100_000.0)?;
        check_range("lambda", zero_shot.lambda, 0.0..=1000.0)?;
        check_range("consistency", zero_shot.consistency, 0.0..=1000.0)?;
        check_range("word-contrastive", zero_shot.word_contrastive, 0.0..=1000.0)?;
        check_range("subwords", sizes.subwords, 1..=250_000)?;
        check_range("batch-tokens", schedule.batch_tokens, 1..=1_000_000)?;
        check_range("accumulate", schedule.accumulate, 1..=1024)?;
        check_range("weight-decay", schedule.weight_decay, 0.0..=10.0)?;
        check_range("learning-rate", schedule.learning_rate, 0.0..=1e30)?;
        check_range("warmup", schedule.warmup, 1..=MAX_STEPS)?;
        check_range("max-steps", schedule.max_steps, 1..=MAX_STEPS)?;
        check_range("validate-every", schedule.validate_every, 1..=MAX_STEPS)?;
        check_range("patience", schedule.patience, 1..=1_000_000)?;
        check_range("running-average", schedule.running_average, 0.0..=1.0)?;
        check_range("average", schedule.average, 1..=50)?;
        check_range("dropout", schedule.dropout, 0.0..=0.9)?;
        check_range("substitution", schedule.substitution, 0.0..=1.0)?;
        check_range("noise-warmup", schedule.noise_warmup, 0.0..=1000.0)?;
        check_range("label-smoothing", schedule.label_smoothing, 0.0..=0.9)?;
        check_range("temperature", schedule.temperature, 1.0..=1000.0)
    }

    /// The preset that was given, or else the default for the device.
    pub fn preset_for_device(&self, is_gpu: bool) -> Preset {
        self.preset.unwrap_or(if is_gpu { Preset::Base } else { Preset::Tiny })
    }

    /// Whether the network's size is left for `--minutes` to choose.
    pub fn leaves_size_open(&self) -> bool {
        let Sizes { encoder_layers, decoder_layers, width, heads, feed_forward, .. } = self.sizes;
        let sizes = [encoder_layers, decoder_layers, width, heads, feed_forward];
        self.minutes.is_some() && self.preset.is_none() && sizes.iter().all(Option::is_none)
    }

    /// Takes the defaults that version 0.1 had for `preset`, so that a run which began with that
    /// version goes on as it began.
    pub fn default_to_version_1(&mut self, preset: Preset) {
        let Self { zero_shot, sizes, schedule, .. } = self;
        if preset == Preset::Tiny {
            sizes.subwords.get_or_insert(3000);
        }
        zero_shot.word_contrastive.get_or_insert(0.0);
        schedule.batching.get_or_insert(Batching::Sorted);
        schedule.substitution.get_or_insert(0.0);
        schedule.noise_warmup.get_or_insert(0.0);
        sizes.positions.get_or_insert(Positions::Absolute);
        sizes.initial_embeddings.get_or_insert(InitialEmbeddings::Random);
    }

    /// Whether `--lambda` was given although there is no alignment loss, because two `languages`
    /// get none by default.
    pub fn has_unused_lambda(&self, languages: usize) -> bool {
        self.zero_shot.lambda.is_some() && self.zero_shot.align_loss.is_none() && languages <= 2
    }

    fn objective(&self, preset: Preset, languages: usize) -> Objective {
        let ZeroShot { align_loss, lambda, consistency, word_contrastive, .. } = self.zero_shot;
        let by_default =
            if languages > 2 { AlignmentLoss::Contrastive } else { AlignmentLoss::None };
        let alignment = align_loss.unwrap_or(by_default);
        let is_contrastive = alignment == AlignmentLoss::Contrastive;
        let word_contrastive = match is_contrastive {
            true => pick(preset, word_contrastive, [0.5, 0.5, 0.0]),
            false => word_contrastive.unwrap_or(0.0),
        };
        // The word-level loss does the work of the consistency loss, in less time.
        let needs_consistency = alignment != AlignmentLoss::None && word_contrastive == 0.0;
        Objective {
            label_smoothing: self.schedule.label_smoothing.unwrap_or(0.1),
            alignment,
            lambda: lambda.unwrap_or(if is_contrastive { 0.05 } else { 1.0 }),
            consistency: consistency.unwrap_or(if needs_consistency { 0.25 } else { 0.0 }),
            word_contrastive,
        }
    }

    /// The checked shape of a new network for this number of `languages`.
    pub fn shape(&self, preset: Preset, languages: usize) -> Result<Shape> {
        let (sizes, objective) = (&self.sizes, self.objective(preset, languages));
        let shape = Shape {
            encoder_layers: pick(preset, sizes.encoder_layers, [3, 4, 6]),
            decoder_layers: pick(preset, sizes.decoder_layers, [2, 2, 6]),
            width: pick(preset, sizes.width, [128, 256, 512]),
            heads: pick(preset, sizes.heads, [4, 4, 8]),
            feed_forward: pick(preset, sizes.feed_forward, [256, 768, 2048]),
            tag: sizes.tag.unwrap_or(if objective.compares_positions() {
                TagPosition::Decoder
            } else {
                TagPosition::Encoder
            }),
            positions: pick(
                preset,
                sizes.positions,
                [Positions::Rotary, Positions::Rotary, Positions::Absolute],
            ),
        };
        shape.check().map(|()| shape).map_err(Error::Usage)
    }

    pub fn recipe(&self, preset: Preset, languages: usize, is_fine_tuning: bool) -> Recipe {
        let Self { zero_shot, schedule, .. } = self;
        let optimizer = pick(
            preset,
            schedule.optimizer,
            [OptimizerKind::Muon, OptimizerKind::Muon, OptimizerKind::Adam],
        );
        let rate = match optimizer {
            OptimizerKind::Muon => pick(preset, None, [0.006, 0.003, 0.006]),
            OptimizerKind::Adam => pick(preset, None, [0.002, 0.0015, 0.0007]),
        };
        let warmup = pick(preset, None, [400, 400, 4000]);
        let (rate, warmup) = if is_fine_tuning { (rate / 2.0, warmup / 4) } else { (rate, warmup) };
        let warmup = schedule.warmup.unwrap_or(warmup) as u64;
        let objective = self.objective(preset, languages);
        let is_taught = preset != Preset::Base && !is_fine_tuning;
        // Aligned embeddings bring all languages together, which in the paper's models only their
        // own losses may do.
        let is_from_paper = languages > 2
            && objective.alignment != AlignmentLoss::Contrastive
            && !objective.compares_positions();
        let embeddings = match is_taught && !is_from_paper {
            true => InitialEmbeddings::Aligned,
            false => InitialEmbeddings::Random,
        };
        let substitution = if is_taught { 0.3 } else { 0.0 };
        // A dropout rate that is given holds from the first step.
        let warms_noise_up = is_taught && schedule.dropout.is_none();
        Recipe {
            objective,
            hub: zero_shot.hub.clone().unwrap_or_else(|| "en".to_owned()),
            one_way: self.one_way,
            synthesize: zero_shot.synthesize,
            subwords: pick(preset, self.sizes.subwords, [8000, 8000, 32_000]),
            initial_embeddings: self.sizes.initial_embeddings.unwrap_or(embeddings),
            dropout: schedule.dropout.unwrap_or(0.1),
            substitution: schedule.substitution.unwrap_or(substitution),
            noise_warmup: schedule.noise_warmup.unwrap_or(if warms_noise_up { 10.0 } else { 0.0 }),
            steps_per_pass: 1.0,
            temperature: schedule.temperature.unwrap_or(5.0),
            batch_tokens: pick(preset, schedule.batch_tokens, [1500, 1500, 12_500]),
            batching: pick(
                preset,
                schedule.batching,
                [Batching::Mixed, Batching::Mixed, Batching::Sorted],
            ),
            accumulate: pick(preset, schedule.accumulate, [1, 1, 2]),
            optimizer,
            weight_decay: pick(preset, schedule.weight_decay, [0.1, 0.1, 0.0]),
            learning_rate: schedule.learning_rate.unwrap_or(rate),
            warmup,
            peak_step: warmup,
            validate_every: pick(preset, schedule.validate_every, [500, 500, 1000]) as u64,
            running_average: pick(preset, schedule.running_average, [0.1, 0.1, 0.0]),
            average: schedule.average.unwrap_or(3),
            seed: self.seed.unwrap_or(1),
        }
    }

    /// The steps that were given.
    pub fn max_steps(&self) -> Option<u64> {
        self.schedule.max_steps.map(|steps| steps as u64)
    }

    pub fn default_max_steps(preset: Preset) -> u64 {
        pick(preset, None, [10_000, 30_000, 100_000])
    }

    /// The step at which the learning rate peaks, in a run of `steps` whose recipe has this
    /// `warmup`. Only a default warmup is fitted to the steps.
    pub fn peak_step(&self, warmup: u64, steps: u64) -> u64 {
        match self.schedule.warmup {
            Some(_) => warmup,
            None => warmup.min((steps as f64 * MAX_WARMUP_FRACTION).ceil() as u64),
        }
    }

    pub fn patience(&self) -> u64 {
        self.schedule.patience.unwrap_or(5) as u64
    }
}
