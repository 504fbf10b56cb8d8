//! Finds the parts of a line that must not be translated. They are of two kinds:
//!
//! - A *protected span*, such as a placeholder or a path, is a word to the model. It is given as a
//!   *class token*, such as `⟪code⟫`, and its own text is put back where that token comes out.
//! - A *tag*, such as `<b>` or Markdown's `**`, is lifted out of the text. It is put back by the
//!   links between the words of the source and of the translation.
//!
//! `scan` walks the line, and asks `tags`, `lightweight` and `placeholders` what begins at each
//! character. `pairing` then matches the tags, `joining` widens the spans, and `literals` looks at
//! the words between the spans.

pub(crate) mod class;
pub(crate) mod inventory;
pub(crate) mod joining;
pub(crate) mod lightweight;
pub(crate) mod literals;
pub(crate) mod pairing;
pub(crate) mod placeholders;
pub(crate) mod scan;
pub(crate) mod span;
pub(crate) mod tags;
