//! Reads the SGML and XML files of the IWSLT and WMT campaigns, a line at a time.
//!
//! In a [dev or test set](test_set) the sentences are the `<seg>` elements. In one of IWSLT's
//! [`train.tags` files](train_tags) they are the lines between the metadata. In this module a
//! *segment* is a sentence of either kind, and a *document* is a talk or a news story.
//!
//! Only tags and known metadata are dropped. Any other text is either a sentence or an error, so no
//! text is lost silently.

mod detection;
mod error;
mod parser;
mod segment;
mod side_selection;
mod tag;
mod test_set;
mod train_tags;

pub use detection::ForeignFormat;
pub(crate) use detection::{DetectedFormat, is_train_tags_markup};
pub(crate) use parser::MarkupParser;
pub(crate) use segment::Segment;
