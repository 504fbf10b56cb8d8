//! Translation metrics for hiero.
