//! Hierarchical phrase-based machine translation: train a system and translate with it.
