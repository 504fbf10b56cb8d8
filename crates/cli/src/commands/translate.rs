//! `hiero translate`: translates a document, and leaves all else in it as it was.

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use hiero_engine::internal::{OpenDocument, output_file};
use hiero_engine::{Engine, Model, Options};
use hiero_formats::{Direction, Format, WantedLanguages};
use hiero_io::Result;
use serde_json::json;

use crate::console::Console;
use crate::flags::languages::LanguageFlags;

/// Translate a document: XLIFF, PO, SRT subtitles, HTML or plain text
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  hiero translate --model model messages.pot --out fr.po\n  \
    hiero translate --model model --glossary terms.tsv manual.xlf --out manual.fr.xlf")]
pub(super) struct Translate {
    /// The file to translate; entries that have a translation keep it
    document: PathBuf,
    /// The directory of a model of any kind
    #[arg(long, value_name = "MODEL")]
    model: PathBuf,
    /// Where to write the translated document; it must not be the input
    #[arg(long, value_name = "DOCUMENT")]
    out: PathBuf,
    /// The document's format [default: by its beginning and its name]
    #[arg(long, value_parser = PossibleValuesParser::new(Format::DOCUMENTS.map(|(name, _)| name)).try_map(|name| name.parse::<Format>()))]
    format: Option<Format>,
    #[command(flatten)]
    languages: LanguageFlags,
    /// Terms and their prescribed translations, as TSV, CSV or TBX
    #[arg(long, value_name = "FILE")]
    glossary: Option<PathBuf>,
    /// A regular expression for text that must be copied unchanged; may be repeated
    #[arg(long, value_name = "REGEX", allow_hyphen_values = true)]
    protect: Vec<String>,
    /// Translate even if the document names other languages than the model's
    #[arg(long)]
    skip_checks: bool,
    /// Report as JSON
    #[arg(long)]
    json: bool,
}

impl Translate {
    pub fn run(self, console: &Console) -> Result<()> {
        let out = output_file(&self.out, [&self.document].into_iter().chain(&self.glossary))?;
        let (model, languages) = (Model::open(&self.model)?, self.languages.wanted());
        let direction = Direction { languages, skips_check: self.skip_checks };
        let mut opened = OpenDocument::open(&model, &self.document, self.format, direction)?;
        opened.document.keep_whole(|text, cells| model.has_learned_whole(text, cells));
        opened.document.warning().inspect(|warning| console.warn(warning));
        if model.is_pretokenized() {
            console.warn("the model was trained with --pretokenized, so it reads and writes only tokenized text");
        }

        let mut options = Options::default();
        (options.links, options.protect) = (false, self.protect.clone());
        options.target_language.clone_from(&opened.target_language);
        let to = languages.to.or(opened.document.target_language()).filter(|_| !self.skip_checks);
        let glossary = self
            .glossary
            .as_ref()
            .map(|it| model.open_glossary(it, WantedLanguages { to, ..languages }));
        options.glossary = glossary.transpose()?;

        let translations =
            translate_lines(&Engine::on_current_pool(model), &opened, &options, console)?;
        let merged = opened.document.merge(&translations);
        console.clear();
        out.write(|out| out.write_all(&merged))?;
        let (translated, kept) = (opened.document.untranslated(), opened.document.kept());
        let note = format!("segments translated: {translated}; existing translations kept: {kept}");
        console.summarize(
            self.json,
            &json!({"translated": translated, "kept": kept}),
            &note,
            &self.out,
        )
    }
}

fn translate_lines(
    engine: &Engine,
    opened: &OpenDocument,
    options: &Options,
    console: &Console,
) -> Result<Vec<String>> {
    let lines: Vec<_> = opened.document.lines().map(str::to_owned).collect();
    let (count, mut translations, mut truncated) = (lines.len(), Vec::new(), Vec::new());
    console.start_stage("translate");
    for (index, result) in engine.translate_stream(lines, options)?.enumerate() {
        let translation = result.map_err(|error| opened.locate(index, error))?;
        truncated.extend(translation.is_truncated.then_some(index));
        translations.push(translation.text);
        console.progress((index + 1) as f64 / count as f64);
    }
    if let Some(&first) = truncated.first() {
        let message = format!(
            "the Transformer reached its limit on length in {} of the segments, of which this is the \
             first; those translations are cut short",
            truncated.len()
        );
        console.warn(&opened.document.error(first, message).to_string());
    }
    Ok(translations)
}
