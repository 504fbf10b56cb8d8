//! Counts what BLEU cannot see: translations that damage the tags, placeholders or numbers of their
//! source, or that miss a glossary's term.

use std::fmt;

use hiero_tokenize::{Conventions, Glossary, Inventory, Patterns, Reader, TextForm};
use itertools::Itertools;
use rayon::prelude::*;
use serde::Serialize;

use crate::Document;

/// What translations must keep besides markup, placeholders and numbers.
#[derive(Clone, Copy, Debug, Default)]
pub struct DamageSettings<'a> {
    /// The terms whose translations are prescribed.
    pub glossary: Option<&'a Glossary>,
    /// The user's own patterns, whose matches count as placeholders.
    pub patterns: Option<&'a Patterns>,
}

/// The damage in one system's translations.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Damage {
    /// The lines that lose, gain, change or nest differently a tag.
    pub tags: DamageCount,
    /// The same for placeholders and code. A lost path, flag or identifier counts too.
    pub placeholders: DamageCount,
    /// The lines that lose or gain a number, where no reference does the same.
    pub numbers: DamageCount,
    /// The occurrences of terms that lack their translation, if there is a glossary.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub terms: Option<DamageCount>,
}

/// One kind of damage.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct DamageCount {
    /// The number of damaged lines, or of missed terms.
    pub damaged: usize,
    /// The number of source lines that have this kind of thing, or of all terms.
    pub total: usize,
    /// The numbers of the lines that have damage, counted from 1.
    pub lines: Vec<usize>,
}

/// One line's part of a [`DamageCount`].
#[derive(Clone, Copy, Default)]
struct LineCount {
    damaged: usize,
    total: usize,
}

impl LineCount {
    fn new(is_damaged: bool, has_any: bool) -> Self {
        Self { damaged: is_damaged.into(), total: has_any.into() }
    }
}

impl Damage {
    /// Compares `translations` with their `source`. All the documents must be paired up.
    pub fn count(
        source: &Document,
        translations: &Document,
        references: &[Document],
        settings: DamageSettings,
    ) -> Self {
        let (conventions, no_patterns) = (Conventions::default(), Patterns::default());
        let patterns = settings.patterns.unwrap_or(&no_patterns);
        let reader = Reader { patterns, ..Reader::new(TextForm::new(false, false), &conventions) };
        let count_line = |index: usize| {
            let inventory = |text: &Document| Inventory::of(&text.lines[index], patterns);
            let (wanted, found) = (inventory(source), inventory(translations));
            let translation = &translations.lines[index];
            let terms = settings.glossary.map_or_else(LineCount::default, |glossary| {
                let missed = glossary.missed(&reader.read(&source.lines[index]), translation);
                LineCount { damaged: missed.iter().filter(|&&it| it).count(), total: missed.len() }
            });
            [
                LineCount::new(wanted.tags != found.tags, !wanted.tags.is_empty()),
                placeholders(&wanted, &found, translation),
                numbers(&wanted, &found, &references.iter().map(inventory).collect_vec()),
                terms,
            ]
        };
        let counts: Vec<_> = (0..source.lines.len()).into_par_iter().map(count_line).collect();
        let [tags, placeholders, numbers, terms] = std::array::from_fn(|kind| {
            let counts = counts.iter().map(|line| line[kind]);
            let damaged = counts.clone().positions(|count| count.damaged > 0);
            DamageCount {
                damaged: counts.clone().map(|count| count.damaged).sum(),
                total: counts.map(|count| count.total).sum(),
                lines: damaged.map(|index| translations.outline.line(index)).collect(),
            }
        });
        Self { tags, placeholders, numbers, terms: settings.glossary.map(|_| terms) }
    }

    /// Each kind that was counted, with its label.
    pub fn kinds(&self) -> Vec<(&'static str, &DamageCount)> {
        let of_lines = [
            ("damaged tags", &self.tags),
            ("damaged placeholders", &self.placeholders),
            ("damaged numbers", &self.numbers),
        ];
        of_lines.into_iter().chain(self.terms.iter().map(|terms| ("missed terms", terms))).collect()
    }
}

fn placeholders(wanted: &Inventory, found: &Inventory, translation: &str) -> LineCount {
    // A literal is known only by its look, which the words of another language may have too.
    let has_literals = wanted.literals.iter().all(|literal| translation.contains(literal));
    let is_whole = has_literals
        && wanted.placeholders == found.placeholders
        && wanted.positional == found.positional;
    let lists = [&wanted.placeholders, &wanted.positional, &wanted.literals];
    LineCount::new(!is_whole, lists.iter().any(|list| !list.is_empty()))
}

/// A translator may write `two` for `2`, or `15 h` for `3 p.m.` So a value may occur as often as it
/// does in the source or in any reference.
fn numbers(wanted: &Inventory, found: &Inventory, references: &[Inventory]) -> LineCount {
    let is_damaged = |value: &String| {
        let count = |inventory: &Inventory| {
            let numbers = &inventory.numbers;
            numbers.partition_point(|it| it <= value) - numbers.partition_point(|it| it < value)
        };
        !references.iter().chain([wanted]).map(count).contains(&count(found))
    };
    let is_damaged = wanted.numbers.iter().chain(&found.numbers).any(is_damaged);
    LineCount::new(is_damaged, !wanted.numbers.is_empty())
}

impl fmt::Display for DamageCount {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{} of {}", self.damaged, self.total)
    }
}

impl fmt::Display for Damage {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let describe = |(label, count): (&str, &DamageCount)| {
            let first = count.lines.first().map(|line| format!(", the first at line {line}"));
            format!("{label}: {count}{}", first.unwrap_or_default())
        };
        write!(out, "{}", self.kinds().into_iter().map(describe).format("\n"))
    }
}
