//! Text with inline codes, and its way through the engine.
//!
//! The engine takes a line with tags and placeholders in it, and puts them into the translation. A
//! format's own markup cannot be sent as it is: its text is escaped, and its attributes must not be
//! touched. So each code gets a *stand-in* in the line, such as `<g1>` or `%s`, and is restored
//! where that comes out. Training text gets the same stand-ins.

mod from_xml;
mod part;
mod segment;
mod stand_ins;

pub(crate) use from_xml::InlineReader;
pub(crate) use part::{Code, CodeKind, Part, Piece, codes_for_matches, has_words, protect_matches};
pub(crate) use segment::Segment;
pub(crate) use stand_ins::training_pair;
