//! `hiero decode`: translates a file with any kind of model.
//!
//! A *hybrid* is a statistical system whose candidates a Transformer adds to and rescores.

use std::path::PathBuf;

use hiero_corpus::{SentenceReader, Shard, Side};
use hiero_engine::internal::{LimitChanges, LoadScope};
use hiero_engine::{Engine, Model, Options, UnknownWords};
use hiero_io::{Error, Result};
use hiero_nbest::MAX_NBEST;
use hiero_neural::files::is_transformer;
use hiero_neural::{Precision, Translator};

use crate::console::{Console, integer_within};
use crate::flags::system::SystemFlags;
use crate::flags::text::TextFlags;
use crate::translating::{OutputFormat, translate_and_learn, translate_file};

/// Translate text, line by line
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  hiero decode --model model test.de > test.en\n  \
    hiero decode --grammar grammar.bin --lm lm.bin --weights weights.txt --nbest 100 test.de")]
pub(super) struct Decode {
    /// The text to translate; a line may have several sentences, and inline markup
    #[arg(default_value = "-")]
    file: PathBuf,
    /// Write up to N distinct translations of each line, tokenized and with their features
    #[arg(long, value_name = "N", value_parser = integer_within(1..=MAX_NBEST))]
    nbest: Option<usize>,
    /// The output format
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    /// What to do with a word that has no translation
    #[arg(long, value_enum, default_value_t = Unknown::Copy)]
    unknown: Unknown,
    /// The target language; required if the model is a Transformer with several
    #[arg(long, value_name = "LANGUAGE")]
    to: Option<String>,
    /// Keep the decoder's own ranking, without a reranker or a hybrid's Transformer
    #[arg(long)]
    no_rerank: bool,
    /// Decode every sentence, even one that the model was trained on or has learned
    #[arg(long)]
    no_memory: bool,
    /// After each line, learn its translation in this file, in memory only; this simulates a
    /// translator who corrects every line
    #[arg(long, value_name = "REF", conflicts_with = "shard")]
    learn_from: Option<PathBuf>,
    /// The precision of a Transformer's matrix products
    #[arg(long, default_value = "auto")]
    precision: Precision,
    /// Translate only the Kth of N ranges of lines; the N outputs, concatenated, equal the output
    /// of one run
    #[arg(long, value_name = "K/N")]
    shard: Option<Shard>,
    #[command(flatten)]
    text: TextFlags,
    #[command(flatten)]
    system: SystemFlags,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    /// Plain lines, or Moses' format with --nbest
    Text,
    /// One JSON object per line, with the features, derivation and word alignment
    Json,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Unknown {
    /// Copy it
    Copy,
    /// Leave it out
    Drop,
    /// Copy it as ⟦word⟧
    Mark,
}

impl Decode {
    pub fn run(self, console: &Console) -> Result<()> {
        let engine = Engine::on_current_pool(self.open_model()?.learning_in_memory());
        let input = match self.shard {
            Some(shard) => SentenceReader::open_shard(&self.file, Side::Source, shard)?,
            None => SentenceReader::open(&self.file, Side::Source)?,
        };
        let format = match (self.format, self.nbest) {
            (Format::Text, None) => OutputFormat::Plain,
            (Format::Text, Some(_)) => OutputFormat::Moses,
            (Format::Json, _) => OutputFormat::Json,
        };
        let mut options = self.options();
        self.text.apply(&engine.model(), &mut options)?;
        match &self.learn_from {
            Some(path) => {
                let references = SentenceReader::open(path, Side::Target)?;
                translate_and_learn(&engine, &options, [input, references], format)
            }
            None => translate_file(&engine, &options, input, format, console),
        }
    }

    fn open_model(&self) -> Result<Model> {
        let has_weights = self.system.weights.is_some();
        match self.system.model.as_ref().filter(|directory| is_transformer(directory)) {
            Some(_) if has_weights => {
                Err(Error::Usage("--weights does not apply to a Transformer".to_owned()))
            }
            Some(directory) => {
                Translator::open(directory, self.precision).map(Model::from_transformer)
            }
            None => {
                // The decoder's scope loads neither the reranker nor a hybrid's Transformer.
                let scope = match self.no_rerank || has_weights {
                    true => LoadScope::Decoder,
                    false => LoadScope::All(self.precision),
                };
                let system = self.system.open(scope)?;
                self.system
                    .model
                    .iter()
                    .try_fold(system, |system, path| system.with_journal(path))
                    .map(Model::from_system)
            }
        }
    }

    fn options(&self) -> Options {
        let mut options = Options::default();
        options.nbest = self.nbest.unwrap_or(1);
        options.memory = !self.no_memory;
        options.links = self.format == Format::Json;
        options.target_language.clone_from(&self.to);
        options.unknown_words = match self.unknown {
            Unknown::Copy => UnknownWords::Copy,
            Unknown::Drop => UnknownWords::Drop,
            Unknown::Mark => UnknownWords::Mark,
        };
        LimitChanges {
            fast: options.fast,
            beam: options.beam,
            max_span: options.max_span,
            max_jump: options.max_jump,
            max_translations: options.max_translations,
        } = self.system.search.changes();
        options
    }
}
