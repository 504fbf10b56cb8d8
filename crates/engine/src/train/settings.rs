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
use crate::text::processing::TextProcessing;
use crate::train::memory::{MIN_MEMORY, parse_memory};
use crate::translate::options::LimitChanges;

/// The values that the numeric settings may have. The commands that run one stage share them.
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

/// The settings of training: every option of `hiero train` that does not name a text or a model.
/// Start from [`TrainSettings::default`], and set the fields that should differ.
///
/// It deserializes from the names of the command's flags, as in `max-gaps = 1`, `no-split = true`
/// or `memory = "4G"`. A setting that is left out has its default.
#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[non_exhaustive]
pub struct TrainSettings {
    /// The source language, such as `de`, for the model to record. Give both languages or neither,
    /// unless the training text is TMX, XLIFF or PO, which name their own.
    #[serde(rename = "from")]
    pub source_language: Option<String>,
    /// The target language, such as `en`.
    #[serde(rename = "to")]
    pub target_language: Option<String>,
    /// The text is already tokenized. It is split only at spaces, and the output is not
    /// detokenized.
    pub pretokenized: bool,
    /// Lowercase both languages.
    pub lowercase: bool,
    /// The input will be a speech recognizer's output, without case or punctuation.
    pub spoken: bool,
    /// Split unknown compounds into known words when translating. The default is `true`.
    #[serde(rename = "no-split", deserialize_with = "negated")]
    pub split_unknown: bool,
    /// Train even if the text looks wrong, as when its files seem not to pair up.
    pub skip_checks: bool,
    /// The seed of all random choices. The same input, settings and seed give the same model.
    pub seed: u64,

    /// The number of word alignments whose rules are pooled, from 1 to 4. Each is made from a
    /// differently preprocessed copy of the corpus. The default is 3.
    pub views: usize,
    /// Keep the training text in the model, and extract rare rules from it on demand. With `false`,
    /// the model lists every rule, and is many times larger. The default is `true`.
    #[serde(rename = "no-index", deserialize_with = "negated")]
    pub index: bool,
    /// The most gaps (nonterminals) in a rule, up to the default of 2. With 0, the rules are plain
    /// phrase pairs.
    pub max_gaps: usize,
    /// Leave out any rule that occurs less often than this, except the rules for a single word. The
    /// default of 1 keeps all.
    pub min_count: usize,
    /// Leave out rules with gaps that occur less often than this in all alignments together. With
    /// `None`, it is the number of `views`, or 1 if alignments are given.
    pub min_gapped_count: Option<usize>,

    /// The n-gram order of the language models over words. With `None`, it is
    /// [`Self::DEFAULT_ORDER`].
    pub order: Option<usize>,
    /// Count pruning of those models, as in `"0,0,1".parse()`. For each order, it gives the count
    /// up to which n-grams are left out. With `None`, all are kept.
    #[serde(deserialize_with = "pruning")]
    pub prune: Option<Pruning>,
    /// The number of word classes for a class-based language model. With 0, there is no such model.
    /// The default is 100.
    pub classes: usize,

    /// The metric that tuning and the reranker maximize. The default is BLEU.
    pub metric: TuningMetric,
    /// The number of tuning iterations, each of which decodes the dev set and runs MIRA. The
    /// default is 6.
    pub iterations: usize,
    /// The names of features to disable, by holding their weights at 0. `distortion`, `rarity` and
    /// `orientation` name groups of features.
    #[serde(deserialize_with = "comma_separated")]
    pub without: Vec<String>,
    /// Train an N-best reranker. The model keeps it only if it gains in cross-validation. The
    /// default is `true`.
    #[serde(rename = "no-rerank", deserialize_with = "negated")]
    pub rerank: bool,
    /// About how many training sentences are held out and translated, for the reranker to learn
    /// from. The final model is trained on them too. The default is 10,000.
    pub held_out: usize,
    /// Do not train the reranker on the dev set, so that a hybrid of this model and a Transformer
    /// can later be trained on that set.
    pub spare_dev: bool,

    /// Make the narrow search of [`Options::fast`](crate::Options::fast) the model's default.
    pub fast: bool,
    /// The model's default for [`Options::beam`](crate::Options::beam). With `None`, training
    /// chooses 100, 200, 400 or 1,000, by the search errors that each makes on the dev set.
    pub beam: Option<usize>,
    /// The model's default for [`Options::max_span`](crate::Options::max_span). With `None`, it is
    /// 15.
    pub max_span: Option<usize>,
    /// The model's default for [`Options::max_jump`](crate::Options::max_jump). With `None`, it is
    /// 12.
    pub max_jump: Option<usize>,
    /// The model's default for [`Options::max_translations`](crate::Options::max_translations).
    /// With `None`, it is 20.
    pub max_translations: Option<usize>,

    /// A limit on the memory of the process, in bytes, of at least 64 million. Data that does not
    /// fit goes to temporary files. With glibc, a limit also makes the process's allocator return
    /// large buffers to the system at once. With `None`, training fits itself to the memory of the
    /// machine or its container.
    #[serde(deserialize_with = "memory")]
    pub memory: Option<usize>,
    /// The directory for those temporary files. With `None`, they go beside the model.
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
            index: true,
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
        self.check_both_languages().and_then(|()| self.check_for(false))
    }

    pub(crate) fn check_both_languages(&self) -> Result<()> {
        match self.source_language.is_some() == self.target_language.is_some() {
            true => Ok(()),
            false => Err(Error::Usage(
                "give both the source and the target language (--from and --to), or neither"
                    .to_owned(),
            )),
        }
    }

    /// Checks as [`Self::check`] does, but allows one language alone. Monolingual text adds an LM, and so two features that
    /// `without` may name.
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
                let (min, max) = range.into_inner();
                return Err(Error::Usage(format!("{name} is {count}; it must be {min} to {max}")));
            }
        }
        self.limits().check().map_err(|message| Error::Usage(message.replace('_', "-")))?;
        let refuse = |message: &str| Err(Error::Usage(message.to_owned()));
        let languages = [&self.source_language, &self.target_language];
        if languages.into_iter().flatten().any(String::is_empty) {
            return refuse("the name of a language is empty");
        } else if self.memory.is_some_and(|bytes| bytes < MIN_MEMORY) {
            return refuse("memory must be at least 64M");
        } else if self.temp_dir.is_some() && self.memory.is_none() {
            return refuse("temp-dir is used only with a limit on memory");
        }
        let is_class_lm =
            [Some(false), (self.classes > 0).then_some(true), has_monolingual.then_some(false)];
        let (lms, rule_features) =
            (is_class_lm.into_iter().flatten(), hiero_grammar::extracted_features());
        // This fails if `without` names a feature that the model will not have.
        let has_orientations = true;
        self.tuning()
            .free_features(&hiero_decoder::default_weights(lms, rule_features, has_orientations))
            .map(drop)
    }

    pub(crate) fn languages(&self) -> Option<Languages> {
        Some(Languages { from: self.source_language.clone()?, to: self.target_language.clone()? })
    }

    /// The text processing that they ask for. `capitalize` is learned from the training text later.
    pub(crate) fn text_processing(&self) -> TextProcessing {
        let Self { pretokenized, lowercase, spoken, split_unknown, .. } = *self;
        TextProcessing { pretokenized, lowercase, spoken, split_unknown, ..TextProcessing::none() }
    }

    pub(crate) fn limits(&self) -> Limits {
        let Self { fast, beam, max_span, max_jump, max_translations, .. } = *self;
        LimitChanges { fast, beam, max_span, max_jump, max_translations }
            .applied_to(Limits::default())
    }
}

/// Reads a flag such as `no-split` into the field that has the opposite meaning.
fn negated<'de, D: Deserializer<'de>>(deserializer: D) -> Result<bool, D::Error> {
    bool::deserialize(deserializer).map(|is_given| !is_given)
}

/// Reads a flag's value as the text that would be typed for it. A file may give a number instead.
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
