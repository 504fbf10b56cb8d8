//! Hierarchical rules in target normalized form (Watanabe et al. 2006): a rule's target side is
//! some words, followed only by nonterminals, which are called *gaps* here.
//!
//! The modules outside the folders are independent of how rules are stored. They define the rule,
//! the [`RuleSource`] trait through which the decoder finds rules, the enumeration of the rules of
//! a sentence pair, and a rule's features. The folders build on them:
//!
//! - `extraction` counts and scores all the rules of a corpus, and writes them as a table.
//! - `table` reads, writes and filters that table, which is a [`Grammar`].
//! - `exchange` imports and exports the text grammars of cdec, Joshua and Moses.
//!
//! This crate is internal: programs should depend on `hiero`.

mod enumeration;
mod exchange;
mod extraction;
mod features;
mod key;
mod lexical_tables;
mod lexicon;
mod orientation;
mod per_side;
mod phrase_pairs;
mod rule;
mod rule_list;
mod source;
mod symbol;
mod table;

pub use exchange::{
    Escaper, Import, Toolkit, exported_features, source_text, target_text, write_text,
};
pub use extraction::{
    ExtractSettings, Extraction, PART_FORMAT, Part, expected_table_bytes, extract, merge_parts,
};
pub use features::extracted_features;
pub use lexical_tables::{LexicalRow, LexicalTables};
pub use orientation::{Boundary, Orientation, OrientationCounts, PerOrientation};
pub use rule::{MAX_GAPS, TargetNormalizedRule};
pub use rule_list::{RuleList, RuleOffset};
pub use source::{Revision, RuleSource, SourcePrefix, SourceSide};
pub use symbol::Symbol;
pub use table::{FORMAT, Grammar, write_filtered};
