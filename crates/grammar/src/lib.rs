//! Hierarchical rules in target normalized form (Watanabe et al. 2006): a rule's target side is
//! some words, followed only by nonterminals, which are called *gaps* here.
//!
//! The modules outside the folders define the rule, the [`RuleSource`] trait through which the
//! decoder finds rules, the enumeration of the rules of a sentence pair or of one place in it, a
//! rule's features, and the stored [`Grammar`]. The folders are:
//!
//! - `table`, which reads and writes rules that are scored ahead of time.
//! - `extraction`, which counts and scores all the rules of a corpus, and writes them as a table.
//! - `index`, which keeps the corpus and extracts most rules from it on demand.
//! - `learned`, which adapts a grammar to sentence pairs that come after training.
//! - `exchange`, which imports and exports the text grammars of cdec, Joshua and Moses.
//!
//! This crate is internal: programs should depend on `hiero`.

mod all_sides;
mod boundaries;
mod enumeration;
mod exchange;
mod extraction;
mod features;
mod filter;
mod grammar;
mod index;
mod key;
mod learned;
mod lexical_rows;
mod lexical_tables;
mod lexicon;
mod occurrences;
mod orientation;
mod per_side;
mod phrase_pairs;
mod rule;
mod rule_buffer;
mod rule_list;
mod settings;
mod source;
mod symbol;
mod table;
mod tally;

pub use exchange::{
    Escaper, Import, Toolkit, exported_features, source_text, target_text, write_text,
};
pub use extraction::{Extraction, PART_FORMAT, Part, expected_table_bytes, extract, merge_parts};
pub use features::extracted_features;
pub use filter::{write_filtered, write_table};
pub use grammar::Grammar;
pub use index::build::{IndexBuilder, index_bytes};
pub use index::memory::MemoryEntry;
pub use index::settings::IndexSettings;
pub use learned::adapted::AdaptedGrammar;
pub use learned::text::{LearnedText, PairText};
pub use lexical_tables::{FUNCTION_WORD_SHARE, LexicalRow, LexicalTables};
pub use orientation::{Boundary, Orientation, OrientationCounts, PerOrientation};
pub use rule::{MAX_GAPS, Rules, TargetNormalizedRule};
pub use rule_buffer::RuleBuffer;
pub use rule_list::{RuleList, RuleOffset};
pub use settings::ExtractSettings;
pub use source::{Revision, RuleSource, SourcePrefix, SourceSide};
pub use symbol::Symbol;
pub use table::FORMAT;
