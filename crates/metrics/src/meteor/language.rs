//! The languages whose words METEOR can stem, with the Snowball stemmers.

use std::borrow::Cow;
use std::str::FromStr;

use hiero_io::{Error, Result};
use rust_stemmers::{Algorithm, Stemmer};

/// Longer strings are not stemmed. No real word is so long, and the stemmers take quadratic time on
/// some strings.
const MAX_WORD_BYTES: usize = 256;

/// A language that has a stemmer.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Language {
    code: &'static str,
    algorithm: Algorithm,
}

impl Language {
    /// English, whose stemmer is also known as Porter2.
    pub const ENGLISH: Self = Self::new("en", Algorithm::English);

    /// Every language.
    pub const ALL: [Self; 18] = [
        Self::new("ar", Algorithm::Arabic),
        Self::new("da", Algorithm::Danish),
        Self::new("de", Algorithm::German),
        Self::new("el", Algorithm::Greek),
        Self::ENGLISH,
        Self::new("es", Algorithm::Spanish),
        Self::new("fi", Algorithm::Finnish),
        Self::new("fr", Algorithm::French),
        Self::new("hu", Algorithm::Hungarian),
        Self::new("it", Algorithm::Italian),
        Self::new("nl", Algorithm::Dutch),
        Self::new("no", Algorithm::Norwegian),
        Self::new("pt", Algorithm::Portuguese),
        Self::new("ro", Algorithm::Romanian),
        Self::new("ru", Algorithm::Russian),
        Self::new("sv", Algorithm::Swedish),
        Self::new("ta", Algorithm::Tamil),
        Self::new("tr", Algorithm::Turkish),
    ];

    const fn new(code: &'static str, algorithm: Algorithm) -> Self {
        Self { code, algorithm }
    }

    /// The language's two-letter ISO 639 code.
    pub fn code(self) -> &'static str {
        self.code
    }

    pub(super) fn stem(self, word: &str) -> Cow<'_, str> {
        if word.len() > MAX_WORD_BYTES {
            word.into()
        } else {
            Stemmer::create(self.algorithm).stem(word)
        }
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
