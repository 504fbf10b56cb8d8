//! The groups of features that can be chosen.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// A group of features. Their names begin with its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Group {
    /// The scores that the list has.
    Scores,
    /// Word pairs from a Viterbi alignment of source and candidate.
    Alignment,
    /// The rules of the derivation, their patterns, and the jumps that they make in the source.
    Rules,
    /// The candidate's words and bigrams, and their agreement with the rest of the list.
    Ngrams,
}

impl Group {
    /// Every group.
    pub const ALL: [Self; 4] = [Self::Scores, Self::Alignment, Self::Rules, Self::Ngrams];

    /// Its short name, as in the NTT slides.
    pub fn name(self) -> &'static str {
        ["SC", "AL", "RU", "NG"][self as usize]
    }
}

impl fmt::Display for Group {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl FromStr for Group {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let found = Self::ALL.into_iter().find(|group| group.name().eq_ignore_ascii_case(name));
        found.ok_or_else(|| format!("the groups are {}", Self::ALL.map(Self::name).join(", ")))
    }
}
