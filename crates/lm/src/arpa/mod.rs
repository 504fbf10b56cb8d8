//! ARPA, the text format in which toolkits exchange back-off models.

mod link;
mod read;
mod write;

pub(crate) use read::{ArpaModel, read};
pub(crate) use write::write;
