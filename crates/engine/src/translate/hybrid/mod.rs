//! The hybrid system: a Transformer adds its own translations to the decoder's and scores them all,
//! and a second voted perceptron chooses.

pub(crate) mod agreement;
pub(crate) mod lists;
pub(crate) mod merge;
pub(crate) mod splice;
