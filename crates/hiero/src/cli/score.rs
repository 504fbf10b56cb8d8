//! `hiero score`.

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use hiero_metrics::{Bleu, BleuStatistics, Tokenization};
use itertools::Itertools;
use rayon::prelude::*;
use serde_json::json;

use super::console::print;
use crate::Result;
use crate::referenced::Referenced;

/// Score translations against references
#[derive(clap::Args)]
#[command(after_help = "Example:\n  hiero score output.en --ref test.en")]
pub(super) struct Score {
    /// The translations, one a line
    #[arg(value_name = "HYP", default_value = "-")]
    hypotheses: PathBuf,
    /// Reference translations; repeat for several
    #[arg(long = "ref", value_name = "FILE", required = true)]
    references: Vec<PathBuf>,
    /// The metric
    #[arg(long, value_name = "NAME", value_parser = ["bleu"], default_value = "bleu")]
    metric: Vec<String>,
    /// How to split the text into words; `none` for text that is already tokenized
    #[arg(long, value_name = "NAME", default_value = "13a",
        value_parser = PossibleValuesParser::new(Tokenization::ALL.map(|t| t.name())).try_map(|name| name.parse::<Tokenization>()))]
    tokenize: Tokenization,
    /// Ignore case
    #[arg(long)]
    lowercase: bool,
    /// Report as JSON
    #[arg(long)]
    json: bool,
}

impl Score {
    pub fn run(self) -> Result<()> {
        let text = Referenced::read(&self.hypotheses, &self.references)?;
        let bleu = Bleu { tokenization: self.tokenize, lowercase: self.lowercase };
        let segments = text.lines.par_iter().enumerate();
        let total: BleuStatistics =
            segments.map(|(index, line)| text.bleu_references(&bleu, index).statistics(line)).sum();
        let (score, signature) = (total.score(), bleu.signature(self.references.len()));
        let BleuStatistics { hypothesis_length, reference_length, .. } = total;
        if self.json {
            return print(json!({"bleu": {
                "score": score,
                "signature": signature,
                "precisions": total.precisions(),
                "brevity_penalty": total.brevity_penalty(),
                "hypothesis_length": hypothesis_length,
                "reference_length": reference_length,
            }}));
        }
        print(format!(
            "BLEU {score:.2} ({:.1}, BP {:.3}, length {hypothesis_length}/{reference_length}) {signature}",
            total.precisions().iter().format("/"),
            total.brevity_penalty(),
        ))
    }
}
