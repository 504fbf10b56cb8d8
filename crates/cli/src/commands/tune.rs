//! `hiero tune`: tunes a model in place, or writes tuned weights to a file.

use std::path::{Path, PathBuf};

use hiero_engine::Score;
use hiero_engine::internal::{
    DevFiles, DevScores, LoadScope, LockedModel, Manifest, Retuned, Retuning, WEIGHTS, output_file,
};
use hiero_io::Result;
use itertools::Itertools;
use serde_json::{Value, json};

use crate::console::{Console, observer};
use crate::flags::bitext::CheckFlag;
use crate::flags::system::SystemFlags;
use crate::flags::tuning::TuningFlags;

/// Tune the feature weights on a dev set, by batch MIRA
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  hiero tune --model model --src dev.de --ref dev.en\n  \
    hiero tune --model model --undo\n  \
    hiero tune --grammar grammar.bin --lm lm.bin --src dev.de --ref dev.en --out weights.txt")]
pub(super) struct Tune {
    /// The dev set's source text
    #[arg(long, value_name = "FILE", required_unless_present = "undo")]
    src: Option<PathBuf>,
    /// The dev set's references, one file for each
    #[arg(long = "ref", value_name = "FILE", required_unless_present = "undo", num_args = 1..)]
    references: Vec<PathBuf>,
    /// Where to write the weights [default: into the model, if they score better than its current
    /// ones]
    #[arg(long, value_name = "WEIGHTS", required_unless_present = "model")]
    out: Option<PathBuf>,
    /// Undo the last change that tuning made to the model
    #[arg(long, requires = "model", conflicts_with_all = ["src", "references", "out", "weights", "TuningFlags", "SearchFlags"])]
    undo: bool,
    #[command(flatten)]
    tuning: TuningFlags,
    #[command(flatten)]
    checks: CheckFlag,
    /// Report as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    system: SystemFlags,
}

impl Tune {
    pub fn run(self, console: &Console) -> Result<()> {
        let is_own_weights = |model: &Path, out: &Path| {
            let [own, out] = [&model.join(WEIGHTS), out].map(Path::canonicalize);
            own.is_ok_and(|own| out.is_ok_and(|out| own == out))
        };
        match (self.system.model.as_deref(), self.out.as_deref()) {
            (Some(model), _) if self.undo => {
                LockedModel::open(model)?.undo()?;
                let note = format!("{} is as it was before its last tuning", model.display());
                console.summarize(self.json, &json!({"undone": true}), &note, model)
            }
            (Some(model), None) => self.tune_in_place(model, console),
            (Some(model), Some(out)) if is_own_weights(model, out) => {
                self.tune_in_place(model, console)
            }
            (_, out) => self.write_weights(out.expect("clap requires --model or --out"), console),
        }
    }

    fn source(&self) -> &PathBuf {
        self.src.as_ref().expect("clap requires it")
    }

    fn write_weights(&self, path: &Path, console: &Console) -> Result<()> {
        // Only the decoder is tuned, so no Transformer is loaded and the reranker is dropped.
        let mut system = self.system.open(LoadScope::Statistical)?;
        system.reranker = None;
        system.decoder.limits = self.system.search.changes().applied_to(system.decoder.limits);
        let inputs = self.system.files()?;
        let out = output_file(path, inputs.iter().chain([self.source()]).chain(&self.references))?;
        let manifest = self.system.model.as_deref().map(Manifest::read).transpose()?;
        let mut tuning = self.tuning.tuning();
        // `without` names the features whose weights stay at 0. Those that the model was trained
        // without are added to the flag's.
        tuning.without.extend(manifest.iter().flat_map(|manifest| manifest.without.clone()));
        let metric = self.tuning.metric.or(manifest.map(|manifest| manifest.metric));
        let observer = observer(console);
        let dev = DevFiles::read(self.source(), &self.references)?.prepare_for(
            &system,
            metric.unwrap_or_default(),
            !self.checks.skip_checks,
            &observer,
        )?;
        console.start_stage("tune");
        let scores = tuning.run(&mut system, &dev, &observer)?;
        out.write(|out| system.decoder.weights().write(out))?;
        console.summarize(self.json, &scores_json(&scores), &describe(&scores), path)
    }

    fn tune_in_place(&self, model: &Path, console: &Console) -> Result<()> {
        let retuning = Retuning {
            tuning: self.tuning.tuning(),
            metric: self.tuning.metric,
            start: self.system.weights.clone(),
            limits: self.system.search.changes(),
            checks: !self.checks.skip_checks,
        };
        let dev = DevFiles::read(self.source(), &self.references)?;
        let Retuned { scores, weights, reranker, hybrid, changes } =
            retuning.run(model, &dev, &observer(console))?;
        let mut lines = vec![describe(&scores), format!("weights   {weights}")];
        lines.extend(reranker.iter().map(|outcome| format!("reranker  {outcome}")));
        lines.extend(hybrid.iter().map(|report| format!("hybrid    {report}")));
        lines.push(match &changes[..] {
            [] => "changes   none; to write new weights to a file whatever they gain, give --out"
                .into(),
            all => format!("changes   {}; `hiero tune --undo` takes them back", all.join(", ")),
        });
        let mut results = scores_json(&scores);
        (results["weights"], results["reranker"]) = (json!(weights), json!(reranker));
        (results["hybrid"], results["changes"]) = (json!(hybrid), json!(changes));
        console.summarize(self.json, &results, &lines.join("\n"), model)
    }
}

fn scores_json(DevScores { bleu, other }: &DevScores) -> Value {
    json!({"dev_bleu": bleu.score, "signature": bleu.signature, "dev_score": other})
}

fn describe(DevScores { bleu, other }: &DevScores) -> String {
    [bleu].into_iter().chain(other).map(describe_score).join("\n")
}

/// The line of a summary for one dev score.
pub(super) fn describe_score(Score { metric, score, signature, .. }: &Score) -> String {
    format!("dev {metric:5} {score:.2} ({signature})")
}
