//! The flags that constrain a translation, for `hiero decode` and `hiero nmt translate`.

use std::path::PathBuf;

use hiero_engine::{Model, Options};
use hiero_formats::WantedLanguages;
use hiero_io::Result;

#[derive(clap::Args)]
pub(crate) struct TextFlags {
    /// Terms and their prescribed translations, as TSV, CSV or TBX
    #[arg(long, value_name = "FILE")]
    glossary: Option<PathBuf>,
    /// The source language, by which a glossary of several languages is read [default: the model's]
    #[arg(long, value_name = "LANGUAGE", requires = "glossary")]
    from: Option<String>,
    /// A regular expression for text that must be copied unchanged; may be repeated
    #[arg(long, value_name = "REGEX", allow_hyphen_values = true)]
    protect: Vec<String>,
    /// Obey Moses' XML markup: <np translation="…">…</np>, <wall/> and <zone>
    #[arg(long)]
    xml_input: bool,
}

impl TextFlags {
    /// Sets the `options` for `model` that these flags give.
    pub fn apply(&self, model: &Model, options: &mut Options) -> Result<()> {
        if let Some(path) = &self.glossary {
            let asked = WantedLanguages {
                from: self.from.as_deref(),
                to: options.target_language.as_deref(),
            };
            options.glossary = Some(model.open_glossary(path, asked)?);
            // If the model has no record of its languages, `--to` is only for the glossary.
            options.target_language.take_if(|_| model.target_languages().is_empty());
        }
        (options.protect, options.xml_input) = (self.protect.clone(), self.xml_input);
        // In a file of lines, the space at their ends is an accident.
        options.keep_whitespace = false;
        Ok(())
    }
}
