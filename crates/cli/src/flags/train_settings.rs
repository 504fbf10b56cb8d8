//! The flags of `hiero train` that fill its [`TrainSettings`].

use hiero_engine::internal::{LimitChanges, Tuning, ranges};
use hiero_engine::{Pruning, TrainSettings};

use super::memory::MemoryFlags;
use super::rules::RuleFlags;
use super::system::SearchFlags;
use super::tuning::TuningFlags;
use crate::console::integer_within;

#[derive(clap::Args)]
pub(crate) struct SettingsFlags {
    /// The text is already tokenized: split it only at spaces, and do not detokenize the output
    #[arg(long)]
    pretokenized: bool,
    /// Lowercase both languages
    #[arg(long)]
    lowercase: bool,
    /// Translate a speech recognizer's output: ignore the source's case and punctuation
    #[arg(long)]
    spoken: bool,
    /// The number of alignments whose rules are pooled; each is of a differently preprocessed view
    /// of the corpus, or by another aligner
    #[arg(long, value_name = "N", default_value_t = TrainSettings::default().views, value_parser = integer_within(ranges::VIEWS), conflicts_with = "align")]
    views: usize,
    #[arg(long, help = format!("The n-gram order of the language models over words [default: {}]", TrainSettings::DEFAULT_ORDER), value_name = "N", value_parser = integer_within(ranges::ORDER))]
    order: Option<usize>,
    /// In the language models over words, prune n-grams with at most these counts, one count per
    /// order; the last also applies to higher orders
    #[arg(long, value_name = "0,0,1")]
    prune: Option<Pruning>,
    /// The number of word classes for the class language model; 0 for no such model
    #[arg(long, value_name = "N", default_value_t = TrainSettings::default().classes, value_parser = integer_within(ranges::CLASSES))]
    classes: usize,
    /// Do not split unknown words into known ones
    #[arg(long)]
    no_split: bool,
    /// List every rule in a table, in place of an index of the training text; the model is then
    /// many times larger
    #[arg(long)]
    no_index: bool,
    #[command(flatten)]
    rules: RuleFlags,
    #[command(flatten)]
    memory: MemoryFlags,
    #[command(flatten)]
    tuning: TuningFlags,
    /// Do not train a reranker
    #[arg(long, conflicts_with = "nmt")]
    no_rerank: bool,
    /// The number of training sentences to hold out and translate, as training data for the
    /// reranker
    #[arg(long, value_name = "N", default_value_t = TrainSettings::default().held_out, value_parser = integer_within(ranges::HELD_OUT), conflicts_with = "no_rerank")]
    held_out: usize,
    /// Do not train the reranker on the dev set, so that a later `hiero combine --nmt` can use it;
    /// --nmt implies this
    #[arg(long, conflicts_with = "no_rerank")]
    spare_dev: bool,
    #[command(flatten)]
    search: SearchFlags,
}

impl SettingsFlags {
    pub fn settings(self) -> TrainSettings {
        let mut settings = TrainSettings::default();
        settings.pretokenized = self.pretokenized;
        settings.lowercase = self.lowercase;
        settings.spoken = self.spoken;
        settings.split_unknown = !self.no_split;
        settings.index = !self.no_index;
        settings.views = self.views;
        settings.order = self.order;
        settings.prune = self.prune;
        settings.classes = self.classes;
        settings.metric = self.tuning.metric.unwrap_or_default();
        settings.rerank = !self.no_rerank;
        settings.held_out = self.held_out;
        settings.spare_dev = self.spare_dev;
        RuleFlags {
            max_gaps: settings.max_gaps,
            min_gapped_count: settings.min_gapped_count,
            min_count: settings.min_count,
        } = self.rules;
        MemoryFlags { memory: settings.memory, temp_dir: settings.temp_dir } = self.memory;
        Tuning {
            iterations: settings.iterations,
            without: settings.without,
            seed: settings.seed,
        } = self.tuning.tuning();
        LimitChanges {
            fast: settings.fast,
            beam: settings.beam,
            max_span: settings.max_span,
            max_jump: settings.max_jump,
            max_translations: settings.max_translations,
        } = self.search.changes();

        settings
    }
}
