//! The reversible tokenizer of hiero, one for all languages.
//!
//! Each token has a default spacing: a comma attaches to the word before it, and `¿` to the word
//! after it. Where the text differs from the default, the token gets a *mark* on that side: the
//! joiner `￭` for no space, or the spacer `▁` for a space. So most tokens look ordinary, and a
//! translation model learns its target language's spacing with its words. [`detokenize`] restores
//! the text exactly, except that white space is normalized and Moses' entities stay decoded.
//!
//! ```
//! use hiero_tokenize::{detokenize, tokenize};
//!
//! let text = "L'homme a-t-il payé 3,50 € ?";
//! assert_eq!(tokenize(text), "L' homme a-t ￭-￭ il payé 3,50 € ▁?");
//! assert_eq!(detokenize(&tokenize(text)), text);
//! ```

mod detokenizer;
mod entities;
mod marks;
mod offsets;
mod spacing;
mod split;
mod text_form;
mod tokenizer;

pub use detokenizer::detokenize;
pub use entities::{EntitySet, MOSES_ENTITIES, decode_entities, unescape};
pub use marks::unmarked;
pub use offsets::{Detokenized, Token};
pub use text_form::{TextForm, whitespace_tokens};
pub use tokenizer::tokenize;
