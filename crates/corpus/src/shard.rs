//! A share of a file's lines, for work that is spread over several machines.

use std::ops::Range;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// Merging keeps every shard's file open, and a process may often have only 1,024 files.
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

    /// Whether K and N are within their ranges, which those of a stored one need not be.
    pub fn is_valid(&self) -> bool {
        (1..=self.of).contains(&self.number) && self.of <= MAX_SHARDS
    }

    /// K.
    pub fn number(self) -> usize {
        self.number
    }

    /// N.
    pub fn of(self) -> usize {
        self.of
    }

    /// Its share of so many `lines`, counted from 0.
    pub fn range(self, lines: usize) -> Range<usize> {
        lines * (self.number - 1) / self.of..lines * self.number / self.of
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
