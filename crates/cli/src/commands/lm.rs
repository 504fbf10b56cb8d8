//! `hiero lm build` and `hiero lm score`.

use std::path::PathBuf;

use hiero_corpus::{Corpus, SentenceReader, Side};
use hiero_engine::TrainSettings;
use hiero_engine::internal::{estimate_lm, output_file};
use hiero_io::{Error, Result, strip_compression_extension, words};
use hiero_lm::{LanguageModel, LmSettings, MAX_CLASSES, MAX_ORDER, Pruning, TextScore};
use itertools::Itertools;
use serde_json::json;

use crate::console::{Console, integer_within, observer, print};
use crate::flags::memory::MemoryFlags;

/// Build and query n-gram language models
#[derive(clap::Subcommand)]
pub(super) enum Lm {
    Build(Build),
    Score(Score),
}

/// Estimate a modified Kneser-Ney model from tokenized text
#[derive(clap::Args)]
#[command(after_help = "Example:\n  hiero lm build train.en --out lm.bin")]
pub(super) struct Build {
    /// The training text, one sentence per line
    #[arg(required = true)]
    text: Vec<PathBuf>,
    /// Where to write the model: as ARPA if the name ends in .arpa, or in .arpa.gz or the like
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// The n-gram order
    #[arg(long, value_name = "N", default_value_t = TrainSettings::DEFAULT_ORDER, value_parser = integer_within(1..=MAX_ORDER))]
    order: usize,
    /// Group the words into N classes, and model the sequence of classes
    #[arg(long, value_name = "N", default_value_t = 0, hide_default_value = true, value_parser = integer_within(0..=MAX_CLASSES))]
    classes: usize,
    /// Prune n-grams with at most these counts, one count per order; the last also applies to
    /// higher orders
    #[arg(long, value_name = "0,0,1")]
    prune: Option<Pruning>,
    /// Round the scores to about two decimals, which nearly halves the binary file
    #[arg(long)]
    quantize: bool,
    #[command(flatten)]
    memory: MemoryFlags,
    /// Report as JSON
    #[arg(long)]
    json: bool,
}

/// Compute the perplexity of tokenized text
#[derive(clap::Args)]
#[command(after_help = "Example:\n  hiero lm score --lm lm.bin test.en")]
pub(super) struct Score {
    /// The model, binary or ARPA
    #[arg(long, value_name = "FILE")]
    lm: PathBuf,
    /// The text to score, one sentence per line
    #[arg(default_value = "-")]
    text: PathBuf,
    /// Report on each line as it is read, instead of on the whole text
    #[arg(long)]
    sentences: bool,
    /// Report as JSON
    #[arg(long)]
    json: bool,
}

impl Lm {
    pub fn run(self, console: &Console) -> Result<()> {
        match self {
            Self::Build(command) => command.run(console),
            Self::Score(command) => command.run(),
        }
    }
}

impl Build {
    fn run(self, console: &Console) -> Result<()> {
        let name = self.out.to_string_lossy().to_lowercase();
        let is_arpa = strip_compression_extension(&name).ends_with(".arpa");
        if is_arpa && self.classes > 0 {
            let message =
                "ARPA text cannot hold a model over word classes; give --out another ending";
            return Err(Error::Usage(message.to_owned()));
        }
        let out = output_file(&self.out, &self.text)?;
        let scratch = self.memory.scratch(&self.out)?;
        let mut corpus = Corpus::new(&self.text.iter().map(|path| path.display()).join(" + "));
        for path in &self.text {
            corpus.append(&mut SentenceReader::open(path, Side::Target)?, |line| line.into())?;
        }
        console.start_stage("lm");
        let Self { order, classes, quantize, .. } = self;
        let pruning = self.prune.unwrap_or_default();
        let settings = LmSettings { order, classes, pruning, quantize };
        let estimate = estimate_lm(&corpus, &settings, &scratch, &observer(console))?;
        let counts = estimate.ngram_counts().to_vec();
        if is_arpa {
            let lm = estimate.into_model()?;
            out.write(|out| lm.write_arpa(out))?;
        } else {
            out.write(|out| estimate.write_binary(out))?;
        }
        let note = format!("n-grams by order: {}", counts.iter().join(", "));
        console.summarize(self.json, &json!({"ngrams": counts}), &note, &self.out)
    }
}

impl Score {
    fn run(self) -> Result<()> {
        let mut reader = SentenceReader::open(&self.text, Side::Target)?;
        let lm = LanguageModel::open(&self.lm)?;
        // The LM is memory-mapped, so a score is reported only after `check_unchanged` has found
        // that no other program overwrote the file.
        let mut total = TextScore::default();
        while let Some(line) = reader.next_line()? {
            let score = lm.score_sentence(words(line));
            if self.sentences {
                lm.check_unchanged()?;
                self.report(&score)?;
            }
            total += score;
        }
        lm.check_unchanged()?;
        match (self.sentences, total.tokens) {
            (true, _) => Ok(()),
            (false, 0) => Err(Error::file(reader.name(), "the file is empty")),
            (false, _) => self.report(&total),
        }
    }

    fn report(&self, score: &TextScore) -> Result<()> {
        let (perplexity, TextScore { log10_probability, tokens, oovs }) =
            (score.perplexity(), score);
        if self.json {
            print(
                json!({"perplexity": perplexity, "oovs": oovs, "tokens": tokens, "log10_probability": log10_probability}),
            )
        } else {
            print(format!(
                "perplexity {perplexity:.6}, log10 probability {log10_probability:.4}, {oovs} OOVs in {tokens} tokens"
            ))
        }
    }
}
