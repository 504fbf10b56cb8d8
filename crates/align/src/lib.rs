//! Word alignment for hiero.
