//! What `hiero` and a running `hiero-nmt` say to each other: one JSON value a line, in turns. The
//! two are always of one version, so this is no stored format. All text is tokenized.
//! Once it is ready, the Transformer speaks first, and says how it reads text.

use serde::{Deserialize, Serialize};

/// The features that a Transformer gives a candidate: its log probability, and its source's.
pub const NEURAL_SCORES: [&str; 2] = ["NmtTargetGivenSource", "NmtSourceGivenTarget"];
/// What a hybrid is told besides: other sums over the candidate's subwords.
pub const DETAILED_SCORES: [&str; 3] = ["NmtWholeWords", "NmtExpectedSubwords", "NmtObjection"];

/// A batch of work for the Transformer.
#[derive(Serialize, Deserialize)]
pub enum Question {
    /// So many translations of each of these sources. The answer has a list of texts for each.
    Translate(usize, Vec<String>),
    /// Sources, each with its candidates. The answer has, in one list, each candidate's
    /// [`NEURAL_SCORES`] and its [`DETAILED_SCORES`].
    Score(Vec<(String, Vec<String>)>),
}
