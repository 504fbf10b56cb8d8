//! The flags that name parallel text.

use std::path::PathBuf;

use hiero_console::Console;
use hiero_text::{Bitext, Columns, ParallelCorpus};

use super::observer;
use crate::Result;
use crate::steps::warn_of_skipped;

#[derive(clap::Args)]
pub(super) struct BitextFlags {
    /// The source text, one sentence a line
    #[arg(long, value_name = "FILE", required_unless_present = "bitext")]
    src: Option<PathBuf>,
    /// Its translation, line by line
    #[arg(long, value_name = "FILE", required_unless_present = "bitext")]
    tgt: Option<PathBuf>,
    /// Both in one file, as CSV or with ||| or a tab between them, in place of --src and --tgt
    #[arg(long, value_name = "FILE", conflicts_with_all = ["src", "tgt"])]
    bitext: Option<PathBuf>,
    /// The columns of --bitext that hold the source and the target: numbers from 1, or names in
    /// its header
    #[arg(long, value_name = "SRC,TGT", requires = "bitext", conflicts_with_all = ["src", "tgt"])]
    columns: Option<Columns>,
}

impl BitextFlags {
    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        [&self.src, &self.tgt, &self.bitext].into_iter().flatten()
    }

    pub fn text(&self) -> Bitext {
        let apart =
            self.src.clone().zip(self.tgt.clone()).map(|(src, tgt)| Bitext::Apart(src, tgt));
        let joined =
            self.bitext.clone().map(|path| Bitext::Joined { path, columns: self.columns.clone() });
        apart.or(joined).expect("clap requires one of the two")
    }

    /// Reads it as tokenized text.
    pub fn read(&self, console: &Console) -> Result<ParallelCorpus> {
        let corpus = self.text().read(|line| line.into())?;
        warn_of_skipped(&corpus, &observer(console));
        Ok(corpus)
    }
}
