//! How a language is written. It is all learned from the training text, so that no language needs a
//! list of its own, and is stored with the model.

use std::collections::BTreeSet;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::casing::CaseMapping;
use crate::no_break_spaces::NoBreakSpaces;
use crate::numbers::NumberFormat;

/// The conventions of one language. The default is that of a language of which nothing is known.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Conventions {
    /// Whether its sentences begin with a capital, as a speech recognizer's do not.
    pub cased: bool,
    /// How its capitals pair with its small letters.
    pub case_mapping: CaseMapping,
    /// Whether one word in emphasis is a name that translators leave, as the `*timeout*` of a
    /// program's manual is.
    pub(crate) emphasis_is_name: bool,
    /// The usual opening and closing quotation marks, as tokens with their spacing marks.
    pub(crate) quotes: Option<[String; 2]>,
    /// The words, in lower case, whose full stop is their own.
    pub(crate) abbreviations: BTreeSet<String>,
    /// Frequent words that have a capital only at the start of a sentence.
    pub(crate) sentence_starters: BTreeSet<String>,
    /// Those of them that begin a sentence even where the one before it lacks its stop.
    pub(crate) sure_starters: BTreeSet<String>,
    /// Whether its common nouns have a capital, as German's do.
    pub(crate) capitalizes_nouns: bool,
    /// The separators in its numbers.
    pub numbers: NumberFormat,
    pub(crate) no_break_spaces: NoBreakSpaces,
}

impl Conventions {
    /// The conventions by which to read a text that may be in any of these `languages`.
    pub fn of_any<'a>(languages: impl Iterator<Item = &'a Self> + Clone) -> Self {
        let all = || languages.clone();
        Self {
            cased: all().any(|it| it.cased),
            case_mapping: all().map(|it| it.case_mapping).all_equal_value().unwrap_or_default(),
            emphasis_is_name: all().any(|it| it.emphasis_is_name),
            abbreviations: all().flat_map(|it| it.abbreviations.clone()).collect(),
            sentence_starters: all().flat_map(|it| it.sentence_starters.clone()).collect(),
            sure_starters: all().flat_map(|it| it.sure_starters.clone()).collect(),
            capitalizes_nouns: all().any(|it| it.capitalizes_nouns),
            numbers: all().map(|it| it.numbers).all_equal_value().unwrap_or_default(),
            ..Self::default()
        }
    }
}
