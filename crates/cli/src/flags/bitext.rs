//! The flags that name a parallel text, and `--skip-checks`.

use std::path::PathBuf;

use hiero_corpus::checks::check_training;
use hiero_corpus::{Columns, Corpus, ParallelCorpus};
use hiero_engine::internal::warn_of_skipped;
use hiero_formats::{Bitext, WantedLanguages, WrittenPairs};
use hiero_io::Result;

use super::languages::LanguageFlags;
use crate::console::{Console, observer};

/// `align`, `extract` and `learn` do not check a text with fewer pairs than this. It is probably a toy
/// example, whose two sides may well be the same.
const MIN_CHECKED_PAIRS: usize = 100;

#[derive(clap::Args)]
pub(crate) struct CheckFlag {
    /// Continue even if the text looks wrong, for example if its files do not seem to be parallel
    #[arg(long)]
    pub skip_checks: bool,
}

#[derive(clap::Args)]
pub(crate) struct BitextFlags {
    /// The source text, one sentence per line
    #[arg(long, value_name = "FILE", required_unless_present = "bitext")]
    src: Option<PathBuf>,
    /// The target text, parallel to --src line by line
    #[arg(long, value_name = "FILE", required_unless_present = "bitext")]
    tgt: Option<PathBuf>,
    /// Source and target in one file, instead of --src and --tgt: TMX, XLIFF, PO, CSV, or lines
    /// with ||| or a tab between the two
    #[arg(long, value_name = "FILE", conflicts_with_all = ["src", "tgt"])]
    bitext: Option<PathBuf>,
    /// The columns of --bitext that hold the source and the target: numbers from 1, or names in
    /// its header
    #[arg(long, value_name = "SRC,TGT", requires = "bitext", conflicts_with_all = ["src", "tgt"])]
    columns: Option<Columns>,
    #[command(flatten)]
    pub languages: LanguageFlags,
    #[command(flatten)]
    pub checks: CheckFlag,
}

impl BitextFlags {
    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        [&self.src, &self.tgt, &self.bitext].into_iter().flatten()
    }

    pub fn text(&self) -> Bitext {
        let apart =
            self.src.clone().zip(self.tgt.clone()).map(|(src, tgt)| Bitext::TwoFiles(src, tgt));
        let joined =
            self.bitext.clone().map(|path| Bitext::OneFile { path, columns: self.columns.clone() });
        apart.or(joined).expect("clap requires one of the two")
    }

    /// Reads the text, split at spaces, and each pair as it is written. If `checks` is set, the text is
    /// checked too.
    pub fn read_as_written(
        &self,
        languages: WantedLanguages,
        checks: bool,
        console: &Console,
    ) -> Result<WrittenPairs> {
        let (text, notes) = self.text().read_as_written(languages)?;
        notes.warning().inspect(|warning| console.warn(warning));
        if checks {
            self.check(&text.source, &text.target)?;
        }
        Ok(text)
    }

    fn check(&self, source: &Corpus, target: &Corpus) -> Result<()> {
        if !self.checks.skip_checks && source.len() >= MIN_CHECKED_PAIRS {
            check_training(source, target)?;
        }
        Ok(())
    }

    /// Reads the text as already tokenized, and checks it.
    pub fn read(&self, console: &Console) -> Result<ParallelCorpus> {
        let (corpus, notes) = self.text().read(self.languages.wanted(), |line| line.into())?;
        notes.warning().inspect(|warning| console.warn(warning));
        self.check(corpus.source(), corpus.target())?;
        warn_of_skipped(&corpus, &observer(console));
        Ok(corpus)
    }
}
