//! `hiero nmt translate`: translates a file with a Transformer.

use std::path::PathBuf;

use hiero_corpus::{SentenceReader, Side};
use hiero_engine::{Engine, Model, Options};
use hiero_io::Result;
use hiero_neural::{BeamSearch, MAX_BEAM, Translator};

use super::flags::{ModelFlag, SearchFlags};
use crate::console::{Console, integer_within};
use crate::flags::text::TextFlags;
use crate::translating::{OutputFormat, translate_file};

/// Translate from any of the model's languages into one of them
#[derive(clap::Args)]
#[command(after_help = "Example:\n  hiero nmt translate --model nmt --to fr test.de > test.fr")]
pub(super) struct Translate {
    #[command(flatten)]
    pub model: ModelFlag,
    /// The target language
    #[arg(long, value_name = "LANGUAGE")]
    to: String,
    /// Pivot: translate into this language first, and from it into --to
    #[arg(long, value_name = "LANGUAGE")]
    pivot: Option<String>,
    /// Write up to N distinct translations of each line, tokenized, as an N-best list
    #[arg(long, value_name = "N", value_parser = integer_within(1..=MAX_BEAM))]
    nbest: Option<usize>,
    #[command(flatten)]
    search: SearchFlags,
    #[command(flatten)]
    text: TextFlags,
    /// The text to translate; a line may have several sentences, and inline markup
    #[arg(default_value = "-")]
    file: PathBuf,
}

impl Translate {
    pub fn run(&self, translator: Translator, console: &Console) -> Result<()> {
        let BeamSearch { beam, restrict, length_penalty } = self.search.search(&translator);
        let mut options = Options::default();
        options.target_language = Some(self.to.clone());
        options.pivot_language.clone_from(&self.pivot);
        options.nbest = self.nbest.unwrap_or(1);
        options.beam = Some(beam);
        options.length_penalty = Some(length_penalty);
        options.restrict_subwords = restrict;
        let format = if self.nbest.is_some() { OutputFormat::Moses } else { OutputFormat::Plain };
        let input = SentenceReader::open(&self.file, Side::Source)?;
        let model = Model::from_transformer(translator);
        options.links = false;
        self.text.apply(&model, &mut options)?;
        translate_file(&Engine::on_current_pool(model), &options, input, format, console)
    }
}
