//! The flags that name a model's languages.

use clap::builder::NonEmptyStringValueParser;
use hiero_engine::internal::Languages;

#[derive(clap::Args)]
pub(crate) struct LanguageFlags {
    /// The source language, such as de, to record in the model; with --nmt, use the Transformer's
    /// name for it
    #[arg(long, value_name = "LANGUAGE", requires = "to", value_parser = NonEmptyStringValueParser::new())]
    pub from: Option<String>,
    /// The target language, such as en
    #[arg(long, value_name = "LANGUAGE", requires = "from", value_parser = NonEmptyStringValueParser::new())]
    pub to: Option<String>,
}

impl LanguageFlags {
    pub fn languages(self) -> Option<Languages> {
        Some(Languages { from: self.from?, to: self.to? })
    }
}
