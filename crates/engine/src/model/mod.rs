//! A model in memory, and its directory: opening, writing, replacing and changing it.

pub(crate) mod checksum;
pub(crate) mod edited_weights;
pub(crate) mod files;
pub(crate) mod handle;
mod handover;
pub(crate) mod history;
pub(crate) mod inspection;
pub(crate) mod journal;
pub(crate) mod learned;
pub(crate) mod lock;
pub(crate) mod manifest;
pub(crate) mod opening;
pub(crate) mod output;
pub(crate) mod staging;
pub(crate) mod system;
pub(crate) mod writing;
