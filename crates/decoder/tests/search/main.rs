//! Tests of the search, on small random grammars with random weights.
//!
//! `system` builds those, and `brute_force` is the oracle. The other modules have the tests.

mod brute_force;
mod constraints;
mod long_lines;
mod nbest_lists;
mod option_cache;
mod system;
