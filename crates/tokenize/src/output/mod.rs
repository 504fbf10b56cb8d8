//! The second half of the text path: from a model's tokens, with their links to the source, to
//! text.
//!
//! | module | job |
//! |---|---|
//! | `draft` | the translation's words, by sentence |
//! | `repair` | makes each protected span and each forced translation come out exactly once |
//! | `placement` | finds where a pair of source positions lies in the translation |
//! | `brackets` | balances brackets and quotes |
//! | `recasing` | makes capitals follow the source |
//! | `rendering` | joins the words and the tags |
//! | `writer` | runs those steps in that order |
//! | `pivot` | makes a translation into a line, for a second model |

pub(crate) mod brackets;
pub(crate) mod draft;
pub(crate) mod pivot;
pub(crate) mod placement;
pub(crate) mod recasing;
pub(crate) mod rendering;
pub(crate) mod repair;
pub(crate) mod writer;
