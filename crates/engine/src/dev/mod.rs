//! Dev sets: reading them, checking them, and keeping them apart from the training text.

pub(crate) mod checks;
pub(crate) mod files;
pub(crate) mod set;
pub(crate) mod split;
