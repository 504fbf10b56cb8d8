//! `hiero ship`: copies a model without its training text.

use std::path::{Path, PathBuf};

use hiero_engine::internal::{Shipped, ranges, ship};
use hiero_io::Result;
use indicatif::{HumanBytes, HumanCount};
use serde_json::json;

use crate::console::{Console, integer_within, observer};

/// Make a copy of a model that has only a table of rules, and neither its training text nor the
/// pairs that it has learned
#[derive(clap::Args)]
#[command(after_help = "Example:\n  hiero ship --model model --out shipped")]
pub(super) struct Ship {
    /// A directory that `hiero train` or `hiero combine` wrote
    #[arg(long, value_name = "MODEL")]
    model: PathBuf,
    /// The directory to write the copy to; it must be new, empty or an earlier model
    #[arg(long, value_name = "MODEL")]
    out: PathBuf,
    /// Leave out rules that were extracted fewer than N times over all alignments, except those for
    /// a single word
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = integer_within(ranges::MIN_COUNT))]
    min_count: usize,
    /// Report as JSON
    #[arg(long)]
    json: bool,
}

impl Ship {
    pub fn run(self, console: &Console) -> Result<()> {
        let shipped @ Shipped { rules, bytes } =
            ship(&self.model, &self.out, self.min_count, &observer(console))?;
        let note = format!(
            "model     {} ({})\nsize      {} rules",
            self.out.display(),
            HumanBytes(bytes),
            HumanCount(rules)
        );
        console.summarize(self.json, &json!(shipped), &note, Path::new(""))
    }
}
