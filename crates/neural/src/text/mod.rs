//! A Transformer's side of the text path.
//!
//! | module | job |
//! |---|---|
//! | `direction` | reads and writes text for one target language |
//! | `source` | makes a sentence into subwords that the network can cope with |
//! | `training` | prepares a training corpus |

pub(crate) mod direction;
pub(crate) mod source;
pub(crate) mod training;
