//! Reads a grammar's text into memory, and stores the rules that the search can use.
//!
//! The text has no counts, so the orientation features know nothing, and the lexical tables are
//! counted from the links of the rules.
//!
//! An exported grammar has columns for features that the search counts by itself. Such a column
//! must not count twice: it is dropped if it has the feature's name, and else starts at weight 0.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::ops::Range;

use hiero_corpus::{Vocabulary, WordId};
use hiero_io::scratch::Scratch;
use hiero_io::{Error, LineReader, Result};
use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::Toolkit;
use super::columns::Counted;
use super::line::{self, Name, Parser, Token, WrittenRule};
use super::normal_form::{Misfit, misfit};
use super::starting::{Extent, is_ranked, starting_weights};
use crate::OrientationCounts;
use crate::key::{self, Fields};
use crate::lexicon::{Lexicon, LinkCounts};
use crate::rule::RuleFields;
use crate::writer::{Blocks, GrammarWriter};

/// The most features of a grammar. Every rule has a value for each.
const MAX_FEATURES: usize = 200;

/// Where a rule's key and values are. Values past its last are 0.
#[derive(Clone)]
struct Entry {
    key: Range<usize>,
    values: Range<usize>,
}

/// The usable rules of a grammar's text.
#[derive(Default)]
pub struct Import {
    words: [Vocabulary; 2],
    names: Vocabulary,
    links: LinkCounts,
    keys: Vec<u8>,
    values: Vec<f32>,
    entries: Vec<Entry>,
    left_out: BTreeMap<Misfit, u64>,
}

impl Import {
    /// Reads the text of `toolkit`. Without one, it is told from the lines where they can tell it.
    pub fn read(reader: &mut LineReader, toolkit: Option<Toolkit>) -> Result<Self> {
        let (mut import, mut parser) = (Self::default(), Parser::new(toolkit));
        while let Some(line) = reader.next_line()? {
            if !line.trim_ascii().is_empty() {
                let added = parser.parse(line).and_then(|rule| import.add(rule));
                added.map_err(|message| reader.error(message))?;
            }
        }
        if import.entries.is_empty() {
            let reasons = import.left_out().map(|(why, count)| format!("; {count} with {why}"));
            let message = format!("it has no rule that can be used{}", reasons.format(""));
            return Err(Error::file(reader.name(), message));
        }
        import.group_by_source();
        Ok(import)
    }

    /// Each reason for leaving out rules, and their number.
    pub fn left_out(&self) -> impl Iterator<Item = (String, u64)> {
        self.left_out.iter().map(|(misfit, &count)| (misfit.to_string(), count))
    }

    fn add(&mut self, rule: WrittenRule) -> Result<(), String> {
        if let Some(misfit) = misfit(&rule) {
            *self.left_out.entry(misfit).or_default() += 1;
            return Ok(());
        }
        let (key_start, first_value) = (self.keys.len(), self.values.len());
        self.add_key(&rule);
        for (name, value) in rule.values {
            let place = first_value + self.feature(name)?;
            self.values.resize(self.values.len().max(place + 1), 0.0);
            self.values[place] += value;
        }
        let (key, values) = (key_start..self.keys.len(), first_value..self.values.len());
        self.entries.push(Entry { key, values });
        Ok(())
    }

    fn add_key(&mut self, rule: &WrittenRule) {
        let [source, target] = [(0, &rule.source), (1, &rule.target)].map(|(side, tokens)| {
            let id = |token: &Token| match token {
                Token::Word(word) => Some(self.words[side].intern(word)),
                Token::Gap(_) => None,
            };
            tokens.iter().map(id).collect::<Vec<Option<WordId>>>()
        });
        for symbol in &source {
            match *symbol {
                Some(word) => self.keys.extend(key::word_bytes(word)),
                None => self.keys.push(key::GAP),
            }
        }
        let gaps = line::gaps(&rule.target);
        key::push_target(
            &mut self.keys,
            target.iter().flatten().copied(),
            gaps.len(),
            !gaps.is_sorted(),
        );
        // A single word needs no links to show what it gives.
        let implied = (0..target.len()).filter(|_| rule.links.is_empty() && source.len() == 1);
        for (from, to) in rule.links.iter().copied().chain(implied.map(|to| (0, to))).unique() {
            if let Some(words) = source[from].zip(target[to]) {
                self.keys.push(key::pack_link(from, to));
                *self.links.entry(words).or_default() += 1;
            }
        }
    }

    fn feature(&mut self, name: Name) -> Result<usize, String> {
        let place = match name {
            Name::Numbered(toolkit, place) => self.names.intern(&toolkit.numbered_name(place)),
            Name::Given(name)
                if name.is_empty() || name.contains(['#', '=', '[']) || name.contains("|||") =>
            {
                return Err(format!("\"{name:.20}\" cannot name a feature in a weights file"));
            }
            Name::Given(name) => self.names.intern(name),
        };
        match place.index() {
            MAX_FEATURES.. => Err(format!("more features than the limit of {MAX_FEATURES}")),
            place => Ok(place),
        }
    }

    fn fields(&self, entry: &Entry) -> Fields<'_> {
        Fields::of(&self.keys[entry.key.clone()])
    }

    fn values(&self, entry: &Entry) -> &[f32] {
        &self.values[entry.values.clone()]
    }

    fn padded_values(&self, entry: &Entry) -> impl Iterator<Item = f32> {
        self.values(entry).iter().copied().pad_using(self.names.len(), |_| 0.0)
    }

    fn sides(&self) -> impl Iterator<Item = &[Entry]> + Clone {
        self.entries.chunk_by(|a, b| self.fields(a).source == self.fields(b).source)
    }

    /// Keeps the order of the file within each source side, and the first of equal rules.
    fn group_by_source(&mut self) {
        let mut entries = std::mem::take(&mut self.entries);
        entries.par_sort_by_key(|entry| self.fields(entry).source);
        let (all, mut source, mut seen) = (entries.len(), None, FxHashSet::default());
        entries.retain(|entry| {
            let fields = self.fields(entry);
            if source.replace(fields.source) != Some(fields.source) {
                seen = FxHashSet::default();
            }
            seen.insert((fields.target_side, fields.swapped))
        });
        if entries.len() < all {
            self.left_out.insert(Misfit::Repeated, (all - entries.len()) as u64);
        }
        self.entries = entries;
    }

    fn extents(&self) -> Vec<Extent> {
        let mut extents = vec![[f32::MAX, f32::MIN]; self.names.len()];
        for entry in &self.entries {
            for ([least, most], value) in extents.iter_mut().zip(self.padded_values(entry)) {
                (*least, *most) = (least.min(value), most.max(value));
            }
        }
        extents
    }

    /// Whether the feature at `place` is what the search counts, in every rule.
    fn repeats(&self, place: usize, counted: Counted) -> bool {
        self.entries.iter().all(|entry| {
            let fields = self.fields(entry);
            let count = f32::from(counted.applies(fields.has_gaps(), fields.swapped));
            self.values(entry).get(place).copied().unwrap_or(0.0) == count
        })
    }

    /// For each feature, which of the search's counts it repeats, if any.
    fn repeated_counts(&self) -> Vec<Option<Counted>> {
        let repeated = |place| Counted::ALL.into_iter().find(|&it| self.repeats(place, it));
        (0..self.names.len()).map(repeated).collect()
    }

    /// Writes the file that [`Grammar::open`](crate::Grammar::open) reads. Returns its number of rules.
    pub fn write(mut self, out: &mut dyn Write) -> io::Result<u64> {
        let words = [self.words[0].to_stored()?, self.words[1].to_stored()?];
        let sizes = self.words.each_ref().map(Vocabulary::len);
        let lexicon = Lexicon::estimate(std::mem::take(&mut self.links), sizes).entries();
        let mut writer = GrammarWriter::new(out, &words, &lexicon, &[], &Scratch::default())?;

        let names = self.names.iter().map(str::to_owned).collect_vec();
        let weights = starting_weights(&names, &self.extents(), &self.repeated_counts());
        let is_kept = |&place: &usize| {
            !Counted::ALL.iter().any(|&it| it.name() == names[place] && self.repeats(place, it))
        };
        let kept = (0..names.len()).filter(is_kept).collect_vec();
        let neighbours = self.sides().flat_map(|side| side.windows(2));
        let is_ranked =
            is_ranked(neighbours.map(|pair| [0, 1].map(|at| self.values(&pair[at]))), &weights);
        let score = |entry: &Entry| -> f32 {
            self.values(entry).iter().zip(&weights).map(|(value, weight)| value * weight).sum()
        };
        for side in self.sides() {
            let (mut side, mut block) = (side.to_vec(), Blocks::default());
            if !is_ranked {
                side.sort_by(|a, b| score(b).total_cmp(&score(a)));
            }
            block.begin(self.fields(&side[0]).source, side.len());
            for entry in &side {
                let fields = self.fields(entry);
                let value = |&place: &usize| self.values(entry).get(place).copied().unwrap_or(0.0);
                block.push(&RuleFields {
                    swapped: fields.swapped,
                    target: fields.target_words(),
                    links: fields.links,
                    count: 0,
                    orientations: OrientationCounts::default(),
                    features: bytemuck::cast_slice(&kept.iter().map(value).collect_vec()),
                });
            }
            writer.append(&block)?;
        }
        let (names, weights): (Vec<_>, Vec<_>) =
            kept.iter().map(|&place| (names[place].clone(), weights[place])).unzip();
        writer.finish(names, Some(&weights))
    }
}
