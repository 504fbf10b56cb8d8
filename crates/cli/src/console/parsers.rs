//! Parsers of the numbers that flags take.

use std::ops::RangeInclusive;

use clap::builder::RangedU64ValueParser;

/// Parses a count that must lie in `range`.
pub fn integer_within(range: RangeInclusive<usize>) -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(*range.start() as u64..=*range.end() as u64)
}

/// Parses a number that must lie in `range`.
pub fn real_within(range: RangeInclusive<f64>) -> impl Fn(&str) -> Result<f64, String> + Clone {
    move |text| {
        let number = text.parse().ok().filter(|number| range.contains(number));
        number.ok_or_else(|| {
            format!("expected a number from {:?} to {:?}", range.start(), range.end())
        })
    }
}
