//! The left-to-right hierarchical decoder of hiero.
