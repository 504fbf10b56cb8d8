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

use hiero_io::store::Format;
use serde::{Deserialize, Serialize};

use crate::orientation::PerOrientation;

/// The format that a grammar is stored in. Version 1 lacks the sections `pairs` and `origin`.
pub const FORMAT: Format = Format { kind: "grammar", version: 2 };

#[derive(Serialize, Deserialize)]
pub(super) struct Header {
    /// The file names its own features, so a reader assumes nothing about their number.
    pub feature_names: Vec<String>,
    pub rule_count: u64,
    /// How often each [`Orientation`](crate::Orientation) occurs among all phrases of the training
    /// text.
    pub orientations: PerOrientation<u64>,
}
