//! `hiero compare`: scores several systems on one test set, against the first as the baseline.

use std::path::{Path, PathBuf};

use hiero_corpus::Side;
use hiero_engine::internal::output_file;
use hiero_io::Result;
use hiero_metrics::{Document, MetricKind};
use hiero_report::{Comparison, Inputs, Report, Settings, System};
use itertools::{Itertools, chain};
use serde_json::json;

use crate::console::{Console, print};
use crate::flags::damage::DamageFlags;
use crate::flags::metrics::{MetricFlags, SamplingFlags};

const EXAMPLES: &str = "Examples:
  hiero compare --ref test.en old=old.en new=new.en
  hiero compare --ref test.en --src test.de old=old.en new=new.json --html report.html";

/// Compare systems, with confidence intervals, significance tests and an optional HTML report
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
#[command(mut_arg("metric", |arg| arg.default_value("all")))]
pub(super) struct Compare {
    /// Each system's name and translations, as text or from `decode --format json`. The first is
    /// the baseline
    #[arg(value_name = "NAME=HYP", required = true, value_parser = named_file_parser('=', "HYP"))]
    systems: Vec<(String, PathBuf)>,
    /// Reference translations; repeat the flag for several
    #[arg(long = "ref", value_name = "FILE", required = true)]
    references: Vec<PathBuf>,
    /// The source text, to show in the report, to count damaged tags, placeholders and numbers, and
    /// to detect output that is in the source language
    #[arg(long = "src", value_name = "FILE")]
    source: Option<PathBuf>,
    #[command(flatten)]
    damage: DamageFlags,
    /// Sample text in another language, to detect output that is in that language; repeat for
    /// several
    #[arg(long, value_name = "NAME:FILE", value_parser = named_file_parser(':', "FILE"))]
    other_language: Vec<(String, PathBuf)>,
    /// Also write the report as one self-contained HTML page
    #[arg(long, value_name = "OUT")]
    html: Option<PathBuf>,
    /// The heading of the report
    #[arg(long, value_name = "TEXT", default_value = "Comparison of systems")]
    title: String,
    #[command(flatten)]
    metrics: MetricFlags,
    #[command(flatten)]
    sampling: SamplingFlags,
    /// Report as JSON
    #[arg(long)]
    json: bool,
}

/// A parser for a name and a path, split at the first `separator`. `file` is the placeholder for
/// the path in the error message.
fn named_file_parser(
    separator: char,
    file: &'static str,
) -> impl Fn(&str) -> Result<(String, PathBuf), String> + Clone {
    move |text| {
        let parts = text.split_once(separator);
        let parts = parts.filter(|(name, path)| !name.is_empty() && !path.is_empty());
        let parts = parts.map(|(name, path)| (name.to_owned(), path.into()));
        parts.ok_or_else(|| {
            format!("expected NAME{separator}{file}: a name, `{separator}` and a file")
        })
    }
}

impl Compare {
    pub fn run(self, console: &Console) -> Result<()> {
        let named_files = chain(&self.systems, &self.other_language).map(|(_, path)| path);
        let files = chain!(named_files, &self.references, &self.source, self.damage.file());
        let html_file = self.html.as_ref().map(|path| output_file(path, files)).transpose()?;
        let wordnet = self.metrics.wordnet()?;
        let (inputs, to_keep) = (self.read()?, self.damage.read()?);
        // BLEU is always reported.
        let tokenization =
            self.metrics.tokenization(&[MetricKind::Bleu], &inputs.references, console);
        let settings = Settings {
            kinds: self.metrics.kinds(),
            metrics: self.metrics.settings(tokenization, wordnet.as_ref()),
            // A comparison always has confidence intervals.
            resampling: self.sampling.resampling(true),
            damage: to_keep.settings(),
        };
        let comparison = Comparison::new(inputs, &settings)?;
        let unused_flags = self.metrics.unused_flag_warnings(&settings.all_kinds());
        unused_flags.chain(comparison.warnings().to_vec()).for_each(|text| console.warn(&text));
        let results =
            if self.json { json!(comparison).to_string() } else { comparison.to_string() };
        let (Some(html_file), Some(path)) = (html_file, &self.html) else { return print(results) };
        let report =
            Report { title: self.title, comparisons: vec![comparison], ..Report::default() };
        html_file.write(|out| report.write_html(out))?;
        console.report(&results, path)
    }

    fn read(&self) -> Result<Inputs> {
        let sample = |name: &str, path: &Path| {
            Document::read(path, Side::Language(name.to_owned()))
                .map(|text| Document { name: name.to_owned(), ..text })
        };
        Ok(Inputs {
            title: self.title.clone(),
            source: self
                .source
                .as_deref()
                .map(|path| Document::read(path, Side::Source))
                .transpose()?,
            references: Document::read_references(&self.references)?,
            systems: self
                .systems
                .iter()
                .map(|(name, path)| System::read(name, path))
                .try_collect()?,
            other_languages: self
                .other_language
                .iter()
                .map(|(name, path)| sample(name, path))
                .try_collect()?,
        })
    }
}
