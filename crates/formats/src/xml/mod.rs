//! Reads XML as a stream of events, from which one element at a time can be taken as a tree.
//!
//! No DTD is read, so no entity is fetched or expanded but the five that XML predefines. Ranges are
//! in bytes of the decoded text.

mod element;
mod reader;

pub(crate) use element::{Element, Node, Tag};
pub(crate) use reader::{Event, XmlReader};
