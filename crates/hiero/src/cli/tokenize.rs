//! `hiero tokenize` and `hiero detokenize`.

use std::path::PathBuf;

use hiero_console::print;
use hiero_text::{SentenceReader, Side};

use crate::Result;

#[derive(clap::Args)]
pub(super) struct Filter {
    /// The text, one sentence a line
    #[arg(default_value = "-")]
    file: PathBuf,
}

impl Filter {
    pub fn run(self, convert: fn(&str) -> String) -> Result<()> {
        let mut reader = SentenceReader::open(&self.file, Side::Only)?;
        while let Some(line) = reader.next_line()? {
            print(convert(line))?;
        }
        Ok(())
    }
}
