//! The reversible tokenizer of hiero, one for all languages.
//!
//! Each token has a default spacing: a comma leans on the word before it, `¿` on the word after
//! it. Where the text differs, the token gets a mark on that side: `￭` for no space, `▁` for a
//! space. So most tokens look ordinary, a translation model learns its target language's spacing
//! with its words, and [`detokenize`] restores the text exactly, except that white space is
//! normalized and Moses' entities stay unescaped.
//!
//! ```
//! use hiero_tokenize::{detokenize, tokenize};
//!
//! let text = "L'homme a-t-il payé 3,50 € ?";
//! assert_eq!(tokenize(text), "L' homme a-t ￭-￭ il payé 3,50 € ▁?");
//! assert_eq!(detokenize(&tokenize(text)), text);
//! ```

mod entities;
mod form;
mod marks;
mod offsets;
mod role;
mod split;

pub use entities::{ENTITIES, unescape};
pub use form::{TextForm, spaced_tokens};
pub use marks::{detokenize, tokenize, unmarked};
pub use offsets::{Detokenized, Token};
