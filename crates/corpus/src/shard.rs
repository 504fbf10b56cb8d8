//! Shards: ranges of a file's lines, for work that is spread over several machines.

use std::ops::Range;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// Merging keeps every shard's file open, and a process is often limited to 1,024 open files.
const MAX_SHARDS: usize = 500;

/// The Kth of N equal ranges of lines, written `K/N` and counted from 1.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Shard {
    number: usize,
    of: usize,
}

impl Shard {
    /// All `count` shards, in order.
    pub fn all(count: usize) -> impl Iterator<Item = Self> {
        (1..=count).map(move |number| Self { number, of: count })
    }

    /// Whether K is from 1 to N, and N is within the limit. Deserializing does not check this.
    pub fn is_valid(&self) -> bool {
        (1..=self.of).contains(&self.number) && self.of <= MAX_SHARDS
    }

    /// K, the shard's number, counted from 1.
    pub fn number(self) -> usize {
        self.number
    }

    /// N, the number of shards.
    pub fn count(self) -> usize {
        self.of
    }

    /// The indices of this shard's lines in a file of `line_count` lines. Shard 2/3 of 10 lines is
    /// `3..6`.
    pub fn range(self, line_count: usize) -> Range<usize> {
        line_count * (self.number - 1) / self.of..line_count * self.number / self.of
    }
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parse = |(number, of): (&str, &str)| {
            Some(Self { number: number.parse().ok()?, of: of.parse().ok()? })
        };
        text.split_once('/')
            .and_then(parse)
            .filter(Self::is_valid)
            .ok_or_else(|| format!("write K/N, with K from 1 to N and N up to {MAX_SHARDS}"))
    }
}
