//! Imports and exports grammars in the text formats of cdec, Joshua and Moses.
//!
//! On import, `parser` reads any well-formed rule, `normal_form` decides whether the decoder can
//! use it, and `import` stores the usable rules with the weights that `starting_weights` guesses.
//!
//! On export, `columns` lists the feature values that a rule gets, `escaping` protects the words
//! that the toolkit would read as syntax, and `export` writes the lines.

mod columns;
mod escaping;
mod export;
mod import;
mod normal_form;
mod parser;
mod shape_feature;
mod starting_weights;
mod toolkit;

pub use columns::exported_features;
pub use escaping::Escaper;
pub use export::{source_text, target_text, write_text};
pub use import::Import;
pub use toolkit::Toolkit;
