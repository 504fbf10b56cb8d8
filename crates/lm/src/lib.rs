//! N-gram language models for hiero.
