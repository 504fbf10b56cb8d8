//! The layout of a grammar's file, on which the reader and the writer agree.
//!
//! | section | contents |
//! |---|---|
//! | `source`, `target`, `lexicon` | the vocabularies and the lexical tables |
//! | `boundaries` | each source word's orientation counts at phrase edges; empty if imported |
//! | `rules` | for each source side, its number of rules and then the rules, the best first |
//! | `index` | an fst from each source side, encoded as bytes, to its offset in `rules` |
//! | `header` | the [`Header`] |
//! | `weights` | the starting weights; only in an imported grammar |
//! | `pairs` | the sorted hashes of the training sentence pairs |
//! | `origin` | the checksum of the unfiltered grammar; only in a filtered grammar |
//!
//! An indexed grammar has these too. A table that is made from one keeps the first, and if it is
//! filtered, the second with only the sentences that it was filtered for.
//!
//! | section | contents |
//! |---|---|
//! | `source.counts` | the number of occurrences of each source word |
//! | `corpus.*`, `memory` | the training text with its links, and the pairs of the translation memory |
//! | `extracting` | the settings of extraction on demand |
//! | `suffixes`, `suffixes.words` | the suffix array of the source text |
//! | `target.counts`, `target.codes` | the numbers of occurrences of target words and phrases |
//! | `lexicon.*` | an index into the lexical tables |

use hiero_io::store::Format;
use serde::{Deserialize, Serialize};

use crate::orientation::PerOrientation;

/// The format that a grammar is stored in. Version 1 is always a table of exact rules, and lacks the
/// sections `pairs` and `origin`.
pub const FORMAT: Format = Format { kind: "grammar", version: 2 };

#[derive(Serialize, Deserialize)]
pub(crate) struct Header {
    /// The file names its own features, so a reader assumes nothing about their number.
    pub feature_names: Vec<String>,
    pub rule_count: u64,
    /// How often each [`Orientation`](crate::Orientation) occurs among all phrases of the training
    /// text.
    pub orientations: PerOrientation<u64>,
}
