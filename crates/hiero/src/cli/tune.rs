//! `hiero tune`.

use std::path::PathBuf;

use hiero_console::{Console, within};
use hiero_text::OutputFile;
use itertools::Itertools;
use serde_json::json;

use super::observer;
use super::system::SystemFlags;
use crate::Result;
use crate::dev_set::DevSet;
use crate::held_out::renew_reranker;
use crate::hybrid::Hybrid;
use crate::manifest::{Learned, Manifest, WEIGHTS};
use crate::model::Parts;
use crate::steps::DEFAULT_SEED;
use crate::tuning::{DEFAULT_ITERATIONS, Tuning};

/// Tune the feature weights for BLEU on a dev set, by batch MIRA
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  hiero tune --model model --src dev.de --ref dev.en\n  \
    hiero tune --grammar grammar.bin --lm lm.bin --src dev.de --ref dev.en --out weights.txt")]
pub(super) struct Tune {
    /// The dev set's source text
    #[arg(long, value_name = "FILE")]
    src: PathBuf,
    /// Its reference translations, one file for each
    #[arg(long = "ref", value_name = "FILE", required = true, num_args = 1..)]
    references: Vec<PathBuf>,
    /// Where to write the weights [default: into the model]
    #[arg(long, value_name = "WEIGHTS", required_unless_present = "model")]
    out: Option<PathBuf>,
    #[command(flatten)]
    tuning: TuningFlags,
    /// Report as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    system: SystemFlags,
}

#[derive(clap::Args)]
pub(super) struct TuningFlags {
    /// Rounds of decoding and MIRA
    #[arg(long, value_name = "N", default_value_t = DEFAULT_ITERATIONS, value_parser = within(0..=100))]
    iterations: usize,
    /// Features to hold at 0, separated by commas; distortion, rarity and orientation name groups
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    without: Vec<String>,
    /// The seed of all that is random
    #[arg(long, value_name = "N", default_value_t = DEFAULT_SEED)]
    seed: u64,
}

impl From<TuningFlags> for Tuning {
    fn from(TuningFlags { iterations, without, seed }: TuningFlags) -> Self {
        Self { iterations, without, seed }
    }
}

impl Tune {
    pub fn run(self, console: &Console) -> Result<()> {
        let parts = if self.out.is_none() { Parts::All } else { Parts::Statistical };
        let mut model = self.system.open(parts)?;
        let hybrid = model.hybrid.take();
        let reranker = model.reranker.take();
        let directory = self.system.model.as_deref();
        let manifest = directory.map(Manifest::read).transpose()?;
        let path = self
            .out
            .clone()
            .or_else(|| Some(directory?.join(WEIGHTS)))
            .expect("clap requires one of the two");
        let out = OutputFile::apart_from(
            &path,
            self.system.files()?.iter().chain([&self.src]).chain(&self.references),
        )?;
        let mut tuning = Tuning::from(self.tuning);
        tuning.without = manifest
            .iter()
            .flat_map(|manifest| manifest.without.clone())
            .chain(tuning.without)
            .unique()
            .collect();
        let dev = DevSet::read(&self.src, &self.references, model.text)?;
        console.step("tune");
        let bleu = tuning.run(&mut model, &dev, &observer(console))?;
        let in_place = directory.zip(manifest).filter(|_| self.out.is_none());
        // The old reranker has the old weights in it, also of features that are now held at 0.
        let is_usable = in_place.as_ref().is_some_and(|(_, old)| old.without == tuning.without);
        let spares_dev =
            hybrid.is_some() || in_place.as_ref().is_some_and(|(_, old)| old.spares_dev);
        let renew = |old| {
            if !spares_dev {
                console.step("rerank");
                return renew_reranker(
                    &mut model,
                    is_usable.then_some(old),
                    &dev,
                    bleu,
                    tuning.seed,
                );
            }
            model.reranker = is_usable.then_some(old);
            if !is_usable {
                console.warn("the reranker has weights for what --without names, and is removed; `hiero train` makes a new one");
            }
            Ok(if is_usable { "kept as it was, since it spares the dev set" } else { "removed" }
                .to_owned())
        };
        let reranking = reranker.filter(|_| in_place.is_some()).map(renew).transpose()?;
        let hybrid = hybrid.map(|Hybrid { transformer, .. }| {
            console.step("hybrid");
            Hybrid::train(&model, transformer, &dev, tuning.seed, &observer(console))
        });
        let (hybrid, report) = hybrid.transpose()?.unzip();
        let weights = model.decoder.weights();
        if let Some((directory, mut manifest)) = in_place {
            // The weights are only as good as reported under the settings that they were tuned with.
            (manifest.search, manifest.without) = (model.decoder.limits, tuning.without);
            let hybrid = hybrid.as_ref().map(|hybrid| &*hybrid.reranker);
            manifest.write_with(
                directory,
                Learned { weights, reranker: model.reranker.as_deref(), hybrid },
            )?;
        } else {
            out.write(|out| weights.write(out))?;
        }
        let signature = dev.signature;
        let figures = json!({"dev_bleu": bleu, "reranker": reranking, "hybrid": report, "signature": signature});
        let reranking =
            reranking.map(|outcome| format!("\nreranker {outcome}")).unwrap_or_default();
        let hybrid = report.map(|report| format!("\nhybrid {report}")).unwrap_or_default();
        console.conclude(
            self.json,
            &figures,
            &format!("dev BLEU {bleu:.2} ({signature}){reranking}{hybrid}"),
            &path,
        )
    }
}
