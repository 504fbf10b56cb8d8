//! `hiero align`: trains a word aligner, or applies a saved one.

use std::path::PathBuf;

use hiero_align::{
    Accuracy, AlignSettings, AlignmentModel, Gold, Symmetrization, TrainedAligner, align,
};
use hiero_engine::TrainSettings;
use hiero_engine::internal::{
    View, cut_for_aligning, limited_scratch, output_file, parse_memory, progress, ranges,
};
use hiero_io::scratch::Scratch;
use hiero_io::{LineReader, Progress, Result};
use serde_json::json;

use crate::console::{Console, integer_within, observer};
use crate::flags::bitext::BitextFlags;

/// Align the words of tokenized parallel text
#[derive(clap::Args)]
#[command(after_help = "Example:\n  hiero align --src train.de --tgt train.en --out train.align")]
pub(super) struct Align {
    #[command(flatten)]
    bitext: BitextFlags,
    /// Where to write the links, as "0-0 1-2" with the source position first
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// Gold alignments of the first lines; the alignment error rate against them is reported
    #[arg(long, value_name = "FILE")]
    gold: Option<PathBuf>,
    /// The alignment model to train
    #[arg(long, value_enum, default_value_t = Method::Hmm)]
    method: Method,
    /// Align the Nth of the views that `hiero train` aligns: 1 and 2 are the lowercased words by each
    /// method, 3 their first four letters, and 4 the words without punctuation
    #[arg(long, value_name = "N", value_parser = integer_within(ranges::VIEWS), conflicts_with_all = ["method", "save_model", "model"])]
    view: Option<usize>,
    /// Also save the trained model, for later use with --model
    #[arg(long, value_name = "FILE", conflicts_with = "memory")]
    save_model: Option<PathBuf>,
    /// Align with a saved model instead of training one. Pairs that it was trained on keep their
    /// links
    #[arg(long, value_name = "FILE", conflicts_with_all = ["method", "save_model", "seed", "memory"])]
    model: Option<PathBuf>,
    /// The random seed for Gibbs sampling
    #[arg(long, value_name = "N", default_value_t = TrainSettings::default().seed)]
    seed: u64,
    /// How to combine the alignments of the two directions [default: grow-diag-final-and, or the
    /// method saved in --model]
    #[arg(long, value_enum)]
    symmetrize: Option<SymmetrizationFlag>,
    /// Use at most this much memory, such as 4G. A corpus that does not fit is aligned in several
    /// batches
    #[arg(long, value_name = "SIZE", value_parser = parse_memory)]
    memory: Option<usize>,
    /// Report as JSON
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Method {
    /// An HMM with fertility, trained by Gibbs sampling; more accurate
    Hmm,
    /// IBM Model 2 with a diagonal prior, as in fast_align; faster
    Diagonal,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum SymmetrizationFlag {
    GrowDiagFinalAnd,
    Intersection,
    Union,
}

impl Align {
    pub fn run(self, console: &Console) -> Result<()> {
        let inputs = || self.bitext.files().chain(&self.gold).chain(&self.model);
        let out = output_file(&self.out, inputs().chain(&self.save_model))?;
        let model_out =
            self.save_model.as_ref().map(|path| output_file(path, inputs())).transpose()?;
        let saved = self.model.as_deref().map(TrainedAligner::open).transpose()?;
        // This only carries the `--memory` limit. A corpus that exceeds it is aligned in portions,
        // which are ranges of lines.
        let scratch = limited_scratch(self.memory, |limit| Ok(Scratch::without_disk(limit)))?;
        let corpus = self.bitext.read(console)?;
        let gold =
            self.gold.map(|path| Gold::read(&mut LineReader::open(&path)?, &corpus)).transpose()?;
        let symmetrization = match self.symmetrize {
            Some(SymmetrizationFlag::GrowDiagFinalAnd) => Symmetrization::GrowDiagFinalAnd,
            Some(SymmetrizationFlag::Intersection) => Symmetrization::Intersection,
            Some(SymmetrizationFlag::Union) => Symmetrization::Union,
            None => saved.as_ref().map(TrainedAligner::symmetrization).unwrap_or_default(),
        };
        let view = self.view.and_then(View::numbered);
        let model = match (view, self.method) {
            (Some(view), _) => view.model(),
            (None, Method::Hmm) => AlignmentModel::Hmm,
            (None, Method::Diagonal) => AlignmentModel::Diagonal,
        };
        let settings = AlignSettings { model, symmetrization, seed: self.seed };
        console.start_stage("align");
        let observer = observer(console);
        let progress = progress(&observer);
        let alignment = match (saved, model_out) {
            (Some(saved), _) => saved.apply(&corpus, symmetrization, &progress),
            (None, None) => {
                let portions = cut_for_aligning(&corpus, model, &scratch, &observer)?;
                let align = |text: &_, progress: Progress| match view {
                    Some(view) => view.align(text, &settings, progress),
                    None => align(text, &settings, progress),
                };
                scratch.install(|| Ok(portions.align(align, &progress)))?
            }
            (None, Some(model_out)) => {
                let (trained, alignment) = TrainedAligner::train(&corpus, &settings, &progress);
                model_out.write(|out| trained.write(out))?;
                alignment
            }
        };
        console.clear();
        out.write(|out| alignment.write(out))?;

        let report = match (gold.map(|gold| gold.evaluate(&alignment)), self.json) {
            (Some(Accuracy { aer, precision, recall, sentences }), true) => {
                json!({"lines": corpus.len(), "aer": aer, "precision": precision, "recall": recall, "gold_lines": sentences}).to_string()
            }
            (Some(Accuracy { aer, precision, recall, sentences }), false) => {
                format!("AER {aer:.4}, precision {precision:.4}, recall {recall:.4} on {sentences} lines")
            }
            (None, true) => json!({"lines": corpus.len()}).to_string(),
            (None, false) => return Ok(()),
        };
        console.report(&report, &self.out)
    }
}
