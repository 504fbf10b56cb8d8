//! The flags that several commands share.

pub(crate) mod bitext;
pub(crate) mod damage;
pub(crate) mod grammar_source;
pub(crate) mod languages;
pub(crate) mod memory;
pub(crate) mod metrics;
pub(crate) mod rules;
pub(crate) mod system;
pub(crate) mod text;
pub(crate) mod train_settings;
pub(crate) mod tuning;
