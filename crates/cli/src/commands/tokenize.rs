//! `hiero tokenize` and `hiero detokenize`.
//!
//! Both are a [`Filter`]: they read a file, convert each line and print it.

use std::path::PathBuf;

use hiero_corpus::{SentenceReader, Side};
use hiero_io::Result;

use crate::console::print;

#[derive(clap::Args)]
pub(super) struct Filter {
    /// The text, one sentence per line
    #[arg(default_value = "-")]
    file: PathBuf,
    /// Which text to read, if the file is a WMT set that holds several
    #[arg(long, value_enum)]
    side: Option<SideFlag>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum SideFlag {
    Source,
    Reference,
    Output,
}

impl Filter {
    pub fn run(self, convert: fn(&str) -> String) -> Result<()> {
        let side = self.side.map_or(Side::Only, |side| match side {
            SideFlag::Source => Side::Source,
            SideFlag::Reference => Side::Target,
            SideFlag::Output => Side::Hypothesis(None),
        });
        let mut reader = SentenceReader::open(&self.file, side)?;
        while let Some(line) = reader.next_line()? {
            print(convert(line))?;
        }
        Ok(())
    }
}
