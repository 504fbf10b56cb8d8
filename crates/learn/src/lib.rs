//! Weight tuning over N-best lists for hiero.
