//! `hiero learn`: adds sentence pairs to a trained model, or takes them out again.

use std::path::{Path, PathBuf};

use hiero_corpus::check_word_count;
use hiero_engine::{Engine, Model};
use hiero_io::{Error, Result};
use serde_json::json;

use crate::console::Console;
use crate::flags::bitext::BitextFlags;

/// Teach a model sentence pairs, such as corrected translations, without training it again
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  hiero learn --model model --src new.de --tgt new.en\n  \
    hiero learn --model model --bitext reviewed.xlf\n  \
    echo 'Guten Morgen! ||| Good morning!' | hiero learn --model model --bitext -")]
pub(super) struct Learn {
    /// A directory that `hiero train` or `hiero combine` wrote
    #[arg(long, value_name = "MODEL")]
    model: PathBuf,
    #[command(flatten)]
    bitext: BitextFlags,
    /// Take these pairs out of those that the model has learned
    #[arg(long)]
    forget: bool,
    /// Report as JSON
    #[arg(long)]
    json: bool,
}

impl Learn {
    pub fn run(self, console: &Console) -> Result<()> {
        let engine = Engine::on_current_pool(Model::open(&self.model)?);
        let pairs = self.read_pairs(&engine.model(), console)?;
        let (name, count) = if self.forget {
            ("forgotten", engine.forget_all(&pairs)?)
        } else {
            console.start_stage("learn");
            engine.learn_all(&pairs).map(|()| ("learned", pairs.len()))?
        };
        if self.forget && count < pairs.iter().collect::<std::collections::HashSet<_>>().len() {
            console.warn("the model had not learned all of these pairs; both sides must be as they were learned");
        }
        let note = format!("{count} {} {name}", if count == 1 { "pair" } else { "pairs" });
        console.summarize(self.json, &json!({name: count}), &note, Path::new(""))
    }

    /// The pairs that have words on both sides, as they are written.
    fn read_pairs(&self, model: &Model, console: &Console) -> Result<Vec<(String, String)>> {
        let languages = model.direction(self.bitext.languages.wanted());
        let text = self.bitext.read_as_written(languages, !self.forget, console)?;
        let (mut pairs, mut empty) = (Vec::new(), Vec::new());
        for (index, (source, target)) in text.pairs.into_iter().enumerate() {
            for side in [&text.source, &text.target] {
                check_word_count(side.sentence(index).len()).map_err(|message| {
                    Error::line(side.name(), side.outline().line(index), message)
                })?;
            }
            match [&source, &target].map(|side| side.trim().is_empty()) {
                [false, false] => pairs.push((source, target)),
                [true, true] => {}
                _ => empty.push(text.source.outline().line(index)),
            }
        }
        if let Some(first) = empty.first() {
            console.warn(&format!(
                "skipped {} of the pairs for an empty side, the first at line {first}",
                empty.len()
            ));
        }
        Ok(pairs)
    }
}
