//! `hiero compare`.

use std::path::{Path, PathBuf};

use hiero_corpus::Side;
use hiero_io::Result;
use hiero_metrics::{Document, MetricKind};
use hiero_report::{Comparison, Inputs, Report, Settings, System};
use itertools::{Itertools, chain};
use serde_json::json;

use super::score::flags::{MetricFlags, SamplingFlags};
use crate::console::{Console, print};
use crate::output::output_file;

const EXAMPLES: &str = "Examples:
  hiero compare --ref test.en old=old.en new=new.en
  hiero compare --ref test.en --src test.de old=old.en new=new.json --html report.html";

/// Compare systems: a table with intervals and significance, and an HTML report
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
#[command(mut_arg("metric", |arg| arg.default_value("all")))]
pub(super) struct Compare {
    /// Each system's name and translations, as text or from `decode --format json`. The first is
    /// the baseline
    #[arg(value_name = "NAME=HYP", required = true, value_parser = named('=', "HYP"))]
    systems: Vec<(String, PathBuf)>,
    /// Reference translations; repeat the flag for several
    #[arg(long = "ref", value_name = "FILE", required = true)]
    references: Vec<PathBuf>,
    /// The source text: shown in the report, and a sample of a wrong language
    #[arg(long = "src", value_name = "FILE")]
    source: Option<PathBuf>,
    /// Text in a further language that the output should not be in; repeat for several
    #[arg(long, value_name = "NAME:FILE", value_parser = named(':', "FILE"))]
    other_language: Vec<(String, PathBuf)>,
    /// Also write the report, as one page that needs nothing else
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

/// Parses a name and a path, which the first `separator` parts.
fn named(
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
        let files = chain!(named_files, &self.references, &self.source);
        let page = self.html.as_ref().map(|path| output_file(path, files)).transpose()?;
        let wordnet = self.metrics.wordnet()?;
        let inputs = self.read()?;
        // BLEU is always reported.
        let tokenization =
            self.metrics.tokenization(&[MetricKind::Bleu], &inputs.references, console);
        let settings = Settings {
            kinds: self.metrics.kinds(),
            metrics: self.metrics.settings(tokenization, wordnet.as_ref()),
            resampling: self.sampling.resampling(true),
        };
        let comparison = Comparison::new(inputs, &settings)?;
        let idle_flags = self.metrics.idle_flags(&settings.all_kinds());
        idle_flags.chain(comparison.warnings().to_vec()).for_each(|text| console.warn(&text));
        let figures =
            if self.json { json!(comparison).to_string() } else { comparison.to_string() };
        let (Some(page), Some(path)) = (page, &self.html) else { return print(figures) };
        let report =
            Report { title: self.title, comparisons: vec![comparison], ..Report::default() };
        page.write(|out| report.write_html(out))?;
        console.report(&figures, path)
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
