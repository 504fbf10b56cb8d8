//! The flags of `hiero score` and `hiero compare` that say what else a translation must keep of its
//! source.

use std::path::PathBuf;

use hiero_engine::Glossary;
use hiero_io::{Error, Result};
use hiero_metrics::DamageSettings;
use hiero_tokenize::Patterns;

#[derive(clap::Args)]
pub(crate) struct DamageFlags {
    /// Count the terms of this TSV, CSV or TBX file whose translations are missing
    #[arg(long, value_name = "FILE", requires = "source")]
    glossary: Option<PathBuf>,
    /// The source language, by which a glossary of several languages is read
    #[arg(long, value_name = "LANGUAGE", requires = "glossary")]
    from: Option<String>,
    /// The target language, for the same
    #[arg(long, value_name = "LANGUAGE", requires = "glossary")]
    to: Option<String>,
    /// A regular expression whose matches count as placeholders; may be repeated
    #[arg(long, value_name = "REGEX", allow_hyphen_values = true, requires = "source")]
    protect: Vec<String>,
}

/// What the flags name.
pub(crate) struct DamageInputs {
    glossary: Option<Glossary>,
    patterns: Patterns,
}

impl DamageFlags {
    /// The glossary's file.
    pub fn file(&self) -> Option<&PathBuf> {
        self.glossary.as_ref()
    }

    pub fn read(&self) -> Result<DamageInputs> {
        let open = |path| Glossary::open(path, self.from.as_deref(), self.to.as_deref());
        Ok(DamageInputs {
            patterns: Patterns::new(&self.protect).map_err(Error::Usage)?,
            glossary: self.glossary.as_ref().map(open).transpose()?,
        })
    }
}

impl DamageInputs {
    pub fn settings(&self) -> DamageSettings<'_> {
        DamageSettings {
            glossary: self.glossary.as_ref().map(Glossary::terms),
            patterns: Some(&self.patterns),
        }
    }
}
