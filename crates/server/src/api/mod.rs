//! The calls that clients make.

pub(crate) mod libre_translate;
pub(crate) mod opus_cat;
pub(crate) mod page;
