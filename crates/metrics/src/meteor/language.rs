//! The languages whose words METEOR can stem, with the Snowball stemmers.

use std::borrow::Cow;
use std::str::FromStr;

use hiero_io::{Error, Result};
use rust_stemmers::{Algorithm, Stemmer};

/// Anything longer is no inflected word, and the stemmers take quadratic time on some strings.
const MAX_WORD_BYTES: usize = 256;

/// A language that has a stemmer.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Language(&'static str, Algorithm);

impl Language {
    /// English, whose stemmer is also known as Porter2.
    pub const ENGLISH: Self = Self("en", Algorithm::English);

    /// Every language.
    pub const ALL: [Self; 18] = [
        Self("ar", Algorithm::Arabic),
        Self("da", Algorithm::Danish),
        Self("de", Algorithm::German),
        Self("el", Algorithm::Greek),
        Self::ENGLISH,
        Self("es", Algorithm::Spanish),
        Self("fi", Algorithm::Finnish),
        Self("fr", Algorithm::French),
        Self("hu", Algorithm::Hungarian),
        Self("it", Algorithm::Italian),
        Self("nl", Algorithm::Dutch),
        Self("no", Algorithm::Norwegian),
        Self("pt", Algorithm::Portuguese),
        Self("ro", Algorithm::Romanian),
        Self("ru", Algorithm::Russian),
        Self("sv", Algorithm::Swedish),
        Self("ta", Algorithm::Tamil),
        Self("tr", Algorithm::Turkish),
    ];

    /// Its two-letter ISO 639 code.
    pub fn code(self) -> &'static str {
        self.0
    }

    pub(super) fn stem(self, word: &str) -> Cow<'_, str> {
        if word.len() > MAX_WORD_BYTES { word.into() } else { Stemmer::create(self.1).stem(word) }
    }
}

impl FromStr for Language {
    type Err = Error;

    fn from_str(code: &str) -> Result<Self> {
        Self::ALL.into_iter().find(|language| language.code() == code).ok_or_else(|| {
            let codes = Self::ALL.map(Self::code).join(", ");
            Error::Invalid(format!("no stemmer for `{code}`; choose from {codes}"))
        })
    }
}
