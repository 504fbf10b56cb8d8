//! The first half of the text path, which training and translation share: from a user's text to a
//! [`Line`](line::Line).

pub(crate) mod layout;
pub(crate) mod line;
pub(crate) mod reader;
pub(crate) mod sentences;
pub(crate) mod training_pairs;
pub(crate) mod xml_input;
