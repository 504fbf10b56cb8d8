//! hiero's one text path: from a user's line to a model's tokens, and from the model's output back
//! to text. It is the same for all languages and all kinds of model.
//!
//! | module | job |
//! |---|---|
//! | `plain` | the reversible tokenizer, for words and punctuation |
//! | `spans` | finds what must not be translated: tags, placeholders, code and addresses |
//! | `conventions`, `learning` | how a language is written, and how its training text shows that |
//! | `input` | a [`Reader`] turns text into a [`Line`]: tokens, sentences, markup and constraints |
//! | `glossary` | forces the translations of a line's terms |
//! | `output` | a [`Writer`] turns a [`Draft`], which is a model's tokens with links, into text |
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

pub mod casing;
mod conventions;
mod entities;
mod glossary;
mod input;
mod invisible;
mod learning;
mod no_break_spaces;
pub mod numbers;
mod offsets;
mod output;
mod plain;
mod quotes;
mod spans;
mod text_form;

pub use conventions::Conventions;
pub use entities::{EntitySet, MOSES_ENTITIES, decode_entities, is_moses_escaped, unescape};
pub use glossary::Glossary;
pub use input::line::{Constraints, Forced, ForcedKind, ForcedTranslation, Line, Wall};
pub use input::reader::Reader;
pub use input::training_pairs::parallel_sentences;
pub use offsets::Token;
pub use output::draft::Draft;
pub use output::repair::NumberConversions;
pub use output::writer::{CaseLexicon, Writer, Written};
pub use plain::detokenizer::detokenize;
pub use plain::marks::{unmarked, with_text};
pub use plain::tokenizer::{tokenize, tokenize_verbatim};
pub use quotes::apostrophe_spellings;
pub use spans::class::{PLACEHOLDER, is_class_token};
pub use spans::inventory::Inventory;
pub use spans::scan::Patterns;
pub use text_form::{TextForm, TokenizerVersion, whitespace_tokens};
