//! The flags that name the languages of a model or of a file.

use clap::builder::NonEmptyStringValueParser;
use hiero_engine::internal::Languages;
use hiero_formats::WantedLanguages;

#[derive(clap::Args)]
pub(crate) struct LanguageFlags {
    /// The source language, such as de, where the model or the file does not settle it
    #[arg(long, value_name = "LANGUAGE", value_parser = NonEmptyStringValueParser::new())]
    pub from: Option<String>,
    /// The target language, such as en
    #[arg(long, value_name = "LANGUAGE", value_parser = NonEmptyStringValueParser::new())]
    pub to: Option<String>,
}

impl LanguageFlags {
    pub fn wanted(&self) -> WantedLanguages<'_> {
        WantedLanguages { from: self.from.as_deref(), to: self.to.as_deref() }
    }

    pub fn languages(self) -> Option<Languages> {
        Some(Languages { from: self.from?, to: self.to? })
    }
}
