//! The settings of training. The command line, an experiment's `[smt]` table and programs all fill
//! this one type, and it checks itself.

use std::ops::RangeInclusive;
use std::path::PathBuf;

use hiero_decoder::Limits;
use hiero_grammar::MAX_GAPS;
use hiero_io::{Error, Result};
use hiero_lm::Pruning;
use hiero_metrics::TuningMetric;
use serde::de::Error as _;
use serde::{Deserialize, Deserializer};

use crate::model::system::Languages;
use crate::train::memory::{MIN_MEMORY, parse_memory};
use crate::train::tuning::Tuning;
use crate::translate::options::LimitChanges;

/// The values that the numeric settings may have. The step commands share them.
pub mod ranges {
    use std::ops::RangeInclusive;

    /// For `--views`.
    pub const VIEWS: RangeInclusive<usize> = 1..=crate::train::views::VIEWS.len();
    /// For `--order`.
    pub const ORDER: RangeInclusive<usize> = 1..=hiero_lm::MAX_ORDER;
    /// For `--classes`.
    pub const CLASSES: RangeInclusive<usize> = 0..=hiero_lm::MAX_CLASSES;
    /// For `--max-gaps`.
    pub const GAPS: RangeInclusive<usize> = 0..=hiero_grammar::MAX_GAPS;
    /// For `--min-count` and `--min-gapped-count`.
    pub const MIN_COUNT: RangeInclusive<usize> = 1..=1_000_000;
    /// For `--iterations`.
    pub const ITERATIONS: RangeInclusive<usize> = 0..=100;
    /// For `--held-out`.
    pub const HELD_OUT: RangeInclusive<usize> = 0..=100_000;
}

/// How to train: every setting of `hiero train` that does not name a text or a model.
///
/// With serde, it is read from the names of the command's flags, as in `max-gaps = 1`, `no-split =
/// true` or `memory = "4G"`. A setting that is left out has its default.
#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[non_exhaustive]
pub struct TrainSettings {
    /// The source language, such as `de`, for the model to record. Give both languages or neither.
    #[serde(rename = "from")]
    pub source_language: Option<String>,
    /// The target language.
    #[serde(rename = "to")]
    pub target_language: Option<String>,
    /// Take the words between spaces as they are, and give tokenized output.
    pub pretokenized: bool,
    /// Lowercase both languages.
    pub lowercase: bool,
    /// The input will be a speech recognizer's output, without case or punctuation.
    pub spoken: bool,
    /// Take unknown compounds apart into known words.
    #[serde(rename = "no-split", deserialize_with = "negated")]
    pub split_unknown: bool,
    /// Train even if the text looks wrong, as when its files seem not to pair up.
    pub skip_checks: bool,
    /// The seed of all that is random. The same input and seed give the same model.
    pub seed: u64,

    /// How many word alignments to make and pool, from 1 to 4. Each is of a differently preprocessed
    /// copy of the corpus.
    pub views: usize,
    /// The most gaps in a rule, up to 2. With 0, the rules are plain phrases.
    pub max_gaps: usize,
    /// Leave out any rule that occurs less often than this, except those for a single word.
    pub min_count: usize,
    /// Leave out rules with gaps that occur less often than this over all alignments. `None` is the
    /// number of views, or 1 if alignments are given.
    pub min_gapped_count: Option<usize>,

    /// The longest n-gram of the LMs over words. `None` is 5.
    pub order: Option<usize>,
    /// For each order of those LMs, the count up to which n-grams are left out, as in `"0,0,1".parse()`.
    #[serde(deserialize_with = "pruning")]
    pub prune: Option<Pruning>,
    /// The word classes for an LM over classes. With 0, there is no such LM.
    pub classes: usize,

    /// What tuning and the reranker maximize.
    pub metric: TuningMetric,
    /// The rounds of decoding and MIRA.
    pub iterations: usize,
    /// Features to hold at 0. `distortion`, `rarity` and `orientation` name groups of them.
    #[serde(deserialize_with = "comma_separated")]
    pub without: Vec<String>,
    /// Train a reranker. It is kept if it gains on sentences that it was not trained on.
    #[serde(rename = "no-rerank", deserialize_with = "negated")]
    pub rerank: bool,
    /// The training sentences to hold out and translate, for the reranker to learn from.
    pub held_out: usize,
    /// Keep the dev set from the reranker, so that a hybrid can later be trained on it.
    pub spare_dev: bool,

    /// Store a narrow search in the model, as [`Options::fast`](crate::Options::fast) asks for one.
    pub fast: bool,
    /// The model's own [`Options::beam`](crate::Options::beam). `None` is 400.
    pub beam: Option<usize>,
    /// The model's own [`Options::max_span`](crate::Options::max_span). `None` is 15.
    pub max_span: Option<usize>,
    /// The model's own [`Options::max_jump`](crate::Options::max_jump). `None` is 12.
    pub max_jump: Option<usize>,
    /// The model's own [`Options::max_translations`](crate::Options::max_translations). `None` is 20.
    pub max_translations: Option<usize>,

    /// Keep the process within so many bytes, at least 64 million, and hold the rest on disk. With
    /// glibc, this also sets the process's allocator to give large buffers back at once.
    #[serde(deserialize_with = "memory")]
    pub memory: Option<usize>,
    /// Where the rest goes. `None` is beside the model.
    pub temp_dir: Option<PathBuf>,
}

impl Default for TrainSettings {
    fn default() -> Self {
        Self {
            source_language: None,
            target_language: None,
            pretokenized: false,
            lowercase: false,
            spoken: false,
            split_unknown: true,
            skip_checks: false,
            seed: 1,
            views: 3,
            max_gaps: MAX_GAPS,
            min_count: 1,
            min_gapped_count: None,
            order: None,
            prune: None,
            classes: 100,
            metric: TuningMetric::default(),
            iterations: 6,
            without: Vec::new(),
            rerank: true,
            held_out: 10_000,
            spare_dev: false,
            fast: false,
            beam: None,
            max_span: None,
            max_jump: None,
            max_translations: None,
            memory: None,
            temp_dir: None,
        }
    }
}

impl TrainSettings {
    /// The order of the LMs over words, unless another is given.
    pub const DEFAULT_ORDER: usize = 5;

    /// Checks the settings, as training does before any work.
    ///
    /// # Errors
    ///
    /// Fails if one is out of its range, or if some do not go together. The message calls each
    /// setting by its flag.
    pub fn check(&self) -> Result<()> {
        self.check_for(false)
    }

    /// The same for a run that `has_monolingual` text or not, which adds an LM and so two features.
    pub(crate) fn check_for(&self, has_monolingual: bool) -> Result<()> {
        let counts: [(&str, Option<usize>, RangeInclusive<usize>); 8] = [
            ("views", Some(self.views), ranges::VIEWS),
            ("max-gaps", Some(self.max_gaps), ranges::GAPS),
            ("min-count", Some(self.min_count), ranges::MIN_COUNT),
            ("min-gapped-count", self.min_gapped_count, ranges::MIN_COUNT),
            ("order", self.order, ranges::ORDER),
            ("classes", Some(self.classes), ranges::CLASSES),
            ("iterations", Some(self.iterations), ranges::ITERATIONS),
            ("held-out", Some(self.held_out), ranges::HELD_OUT),
        ];
        for (name, count, range) in counts {
            if let Some(count) = count.filter(|count| !range.contains(count)) {
                let (least, most) = range.into_inner();
                return Err(Error::Usage(format!(
                    "{name} is {count}; it must be {least} to {most}"
                )));
            }
        }
        self.limits().check().map_err(|message| Error::Usage(message.replace('_', "-")))?;
        let refuse = |message: &str| Err(Error::Usage(message.to_owned()));
        let languages = [&self.source_language, &self.target_language];
        if self.source_language.is_some() != self.target_language.is_some() {
            return refuse("give both the source and the target language, or neither");
        } else if languages.into_iter().flatten().any(String::is_empty) {
            return refuse("the name of a language is empty");
        } else if self.memory.is_some_and(|bytes| bytes < MIN_MEMORY) {
            return refuse("memory must be at least 64M");
        } else if self.temp_dir.is_some() && self.memory.is_none() {
            return refuse("temp-dir is used only with a limit on memory");
        }
        let lms_over_classes =
            [Some(false), (self.classes > 0).then_some(true), has_monolingual.then_some(false)];
        let (lms, rule_features) =
            (lms_over_classes.into_iter().flatten(), hiero_grammar::extracted_features());
        self.tuning()
            .free_features(&hiero_decoder::default_weights(lms, rule_features, true))
            .map(drop)
    }

    pub(crate) fn languages(&self) -> Option<Languages> {
        Some(Languages { from: self.source_language.clone()?, to: self.target_language.clone()? })
    }

    pub(crate) fn limits(&self) -> Limits {
        let Self { fast, beam, max_span, max_jump, max_translations, .. } = *self;
        LimitChanges { fast, beam, max_span, max_jump, max_translations }
            .applied_to(Limits::default())
    }

    pub(crate) fn tuning(&self) -> Tuning {
        Tuning { iterations: self.iterations, seed: self.seed, without: self.without.clone() }
    }
}

fn negated<'de, D: Deserializer<'de>>(deserializer: D) -> Result<bool, D::Error> {
    bool::deserialize(deserializer).map(|is_given| !is_given)
}

/// A flag's value as it would be typed. A file may give a number for it.
fn flag_text<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "expected a string")]
    enum Value {
        Text(String),
        Number(u64),
    }
    Ok(match Value::deserialize(deserializer)? {
        Value::Text(text) => text,
        Value::Number(number) => number.to_string(),
    })
}

fn comma_separated<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    Ok(flag_text(deserializer)?.split(',').map(str::to_owned).collect())
}

fn pruning<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Pruning>, D::Error> {
    flag_text(deserializer)?.parse().map(Some).map_err(D::Error::custom)
}

fn memory<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<usize>, D::Error> {
    parse_memory(&flag_text(deserializer)?).map(Some).map_err(D::Error::custom)
}
