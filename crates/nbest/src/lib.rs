//! Candidates, features and weights for hiero.
