//! `hiero nmt translate`.

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use hiero_console::{STDOUT, real_within, within};
use hiero_nbest::{Candidate, write_moses};
use hiero_text::{Error, Result, SentenceReader, Side, for_each_window};

use super::ModelFlag;
use crate::backend::Backend;
use crate::beam::Search;
use crate::translator::{Translation, Translator};

const MAX_BEAM: usize = 200;
/// The most lines that are sorted into batches together.
const WINDOW: usize = 2000;

#[derive(clap::Args)]
pub(super) struct SearchFlags {
    /// Hypotheses kept at each step; 1 is greedy search
    #[arg(long, value_name = "K", default_value_t = 4, value_parser = within(1..=MAX_BEAM))]
    beam: usize,
    /// Rank by the log probability over the length to this power
    #[arg(long, value_name = "X", default_value_t = 1.0, value_parser = real_within(0.0..=5.0))]
    length_penalty: f64,
    /// Use only the subwords of the target language's training text
    #[arg(long)]
    pub restrict: bool,
}

impl SearchFlags {
    pub fn search(&self, nbest: usize) -> Search {
        Search { beam: self.beam.max(nbest), length_penalty: self.length_penalty as f32 }
    }
}

/// Translate from any of the model's languages into one of them
#[derive(clap::Args)]
#[command(after_help = "Example:\n  hiero nmt translate --model nmt --to fr test.de > test.fr")]
pub(super) struct Translate {
    #[command(flatten)]
    model: ModelFlag,
    /// The target language
    #[arg(long, value_name = "LANGUAGE")]
    to: String,
    /// Translate into this language first, and from there
    #[arg(long, value_name = "LANGUAGE")]
    pivot: Option<String>,
    /// Write up to N distinct translations of each line, tokenized, as an N-best list
    #[arg(long, value_name = "N", value_parser = within(1..=MAX_BEAM))]
    nbest: Option<usize>,
    #[command(flatten)]
    search: SearchFlags,
    /// The text, one sentence a line
    #[arg(default_value = "-")]
    file: PathBuf,
}

impl Translate {
    pub fn run(self, backend: Backend) -> Result<()> {
        let (model, weights) = self.model.open(backend)?;
        let to = model.manifest.target(&self.to)?;
        let pivot = self.pivot.as_deref().map(|name| model.manifest.target(name)).transpose()?;
        let mut translator =
            Translator::new(&model, &weights, self.search.search(self.nbest.unwrap_or(1)));
        translator.restrict = self.search.restrict;
        let out = &mut BufWriter::new(io::stdout().lock());
        let subwords = |line: &str| model.subwords(&model.manifest.text.tokens(line));
        let input = SentenceReader::open(&self.file, Side::Source)?;
        for_each_window(input, WINDOW, subwords, |first, mut window| {
            if let Some(pivot) = pivot {
                window = translator.bridge(&window, pivot);
            }
            (first..)
                .zip(translator.translate(&window, to))
                .try_for_each(|(id, list)| self.write(&translator, id, list, out))
                .and_then(|()| out.flush())
                .map_err(|cause| Error::io(STDOUT, cause))
        })
    }

    fn write(
        &self,
        translator: &Translator,
        id: usize,
        list: Vec<Translation>,
        out: &mut impl Write,
    ) -> io::Result<()> {
        let Some(nbest) = self.nbest else {
            return writeln!(out, "{}", translator.model.manifest.text.output(&list[0].tokens));
        };
        let names = ["NmtLogProbability", "NmtLength"].map(String::from);
        list.into_iter().take(nbest).try_for_each(
            |Translation { tokens, log_probability, length }| {
                let score = translator.search.score(log_probability, length);
                let features = vec![log_probability, length as f32];
                write_moses(
                    out,
                    id,
                    &names,
                    &Candidate {
                        decoder_score: None,
                        text: tokens,
                        features,
                        score,
                        derivation: Vec::new(),
                    },
                )
            },
        )
    }
}
