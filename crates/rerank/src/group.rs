//! The reranker's feature groups. SC, AL and RU are those of NTT's IWSLT 2006 system (Watanabe et
//! al. 2006), and NG is hiero's own.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// A group of features. Each feature's name begins with the [name](Self::name) of its group.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Group {
    /// SC: the scores from the baseline decoder, which are the feature values in the list.
    Scores,
    /// AL: the word pairs of IBM Model 1's Viterbi alignments of source and candidate.
    Alignment,
    /// RU: the rules of the derivation, their patterns of words and nonterminals, their links,
    /// and the jumps that they make in the source.
    Rules,
    /// NG: the candidate's n-grams of up to three words, and their agreement with the rest of the list.
    Ngrams,
}

impl Group {
    /// Every group.
    pub const ALL: [Self; 4] = [Self::Scores, Self::Alignment, Self::Rules, Self::Ngrams];

    /// Its short name, such as `SC`.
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
        let group = Self::ALL.into_iter().find(|group| group.name().eq_ignore_ascii_case(name));
        group.ok_or_else(|| format!("the groups are {}", Self::ALL.map(Self::name).join(", ")))
    }
}
