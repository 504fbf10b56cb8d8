//! The reversible tokenizer of hiero.
