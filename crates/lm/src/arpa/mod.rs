//! ARPA, the text format in which toolkits exchange back-off models.

mod fill;
mod read;
mod respell;
mod write;

pub(crate) use read::read;
pub(crate) use write::write;
