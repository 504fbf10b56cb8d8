//! The sparse features of the groups AL (word alignments by IBM Model 1), RU (the derivation's rules
//! and links) and NG (n-grams). Each counts an event in a candidate.
//!
//! A feature's name is its [`Template`] followed by some words. Each `add_` function gives the sink
//! one event for each occurrence of a feature.

use std::sync::Arc;

use hiero_io::words;
use hiero_nbest::DerivationStep;
use itertools::Itertools;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::features::id::FeatureId;
use crate::features::model1::{Model1Aligner, Model1Scores, TargetWord};

/// Longer jumps in the source are clamped to this distance.
const MAX_JUMP: i64 = 2;
const JUMPS: [Word; 5] =
    [Word::new("-2"), Word::new("-1"), Word::new("+0"), Word::new("+1"), Word::new("+2")];
/// The empty word of an alignment, or the boundary before and after a sentence.
const NO_WORD: Word = Word::new("∅");
const TO: Word = Word::new("→");
const FROM: Word = Word::new("←");

/// A word of a feature's name.
#[derive(Clone, Copy)]
pub(super) struct Word<'a> {
    text: &'a str,
    id: FeatureId,
}

impl<'a> Word<'a> {
    pub const fn new(text: &'a str) -> Self {
        Self { text, id: FeatureId::of_word(text) }
    }
}

/// The two words with which the names of some features begin.
#[derive(Clone, Copy)]
struct Template([Word<'static>; 2]);

impl Template {
    const fn new(group: &'static str, kind: &'static str) -> Self {
        Self([Word::new(group), Word::new(kind)])
    }
}

/// Receives the occurrences of features.
pub(super) trait Events {
    /// `name` gives the name that `id` is the hash of.
    fn add(&mut self, id: FeatureId, name: impl FnOnce() -> String);
}

#[inline(always)]
fn add<const N: usize>(events: &mut impl Events, Template(first): Template, words: [Word; N]) {
    let id = words.iter().fold(first[0].id.then(first[1].id), |id, word| id.then(word.id));
    events.add(id, || first.iter().chain(&words).map(|word| word.text).join(" "));
}

/// The words of one N-best list.
pub(super) struct ListWords<'a> {
    /// The source sentence, in lower case.
    pub source: Vec<Word<'a>>,
    /// By [`TargetWord`].
    pub target: Vec<Word<'a>>,
}

impl ListWords<'_> {
    #[inline]
    fn source_at(&self, position: usize) -> Word<'_> {
        self.source.get(position).copied().unwrap_or(NO_WORD)
    }

    #[inline]
    fn target_at(&self, sentence: &[TargetWord], position: usize) -> Word<'_> {
        sentence.get(position).map_or(NO_WORD, |word| self.target[word.index()])
    }

    /// Adds the word pairs of AL: each word with the one that the Viterbi alignment generates it
    /// from, in both directions. Returns the group's dense features.
    pub fn add_word_pairs(
        &self,
        aligner: &Model1Aligner,
        sentence: &[TargetWord],
        events: &mut impl Events,
    ) -> Model1Scores {
        const LINK: Template = Template::new("AL", "link:");
        const BACK_LINK: Template = Template::new("AL", "back");
        for &target in sentence {
            let source = aligner.best_source(target).map_or(NO_WORD, |at| self.source[at as usize]);
            add(events, LINK, [source, TO, self.target[target.index()]]);
        }
        let (targets, scores) = aligner.best_targets(sentence);
        for (target, &source) in targets.iter().zip(&self.source) {
            let target = target.map_or(NO_WORD, |target| self.target[target.index()]);
            add(events, BACK_LINK, [const { Word::new("link:") }, source, FROM, target]);
        }
        scores
    }

    /// Adds the features of RU that come from the derivation's links: each linked pair of words, each
    /// word without a link, a target word with the neighbours of its source, and the jumps between
    /// the source words in the order in which they are translated.
    pub fn add_links(
        &self,
        derivation: &[Arc<DerivationStep>],
        sentence: &[TargetWord],
        events: &mut impl Events,
    ) {
        const LINK: Template = Template::new("RU", "link:");
        const INSERTED: Template = Template::new("RU", "inserted:");
        const DROPPED: Template = Template::new("RU", "dropped:");
        const DROPPED_AFTER: Template = Template::new("RU", "dropped-after:");
        const DROPPED_BEFORE: Template = Template::new("RU", "dropped-before:");
        const AFTER: Template = Template::new("RU", "after:");
        const BEFORE: Template = Template::new("RU", "before:");
        const JUMP: Template = Template::new("RU", "jump:");
        const ORDER: Template = Template::new("RU", "order:");

        let mut links: SmallVec<[_; 64]> = derivation
            .iter()
            .flat_map(|step| &step.links)
            .map(|&(source, target)| (target, source))
            .collect();
        links.sort_unstable();
        let mut is_linked = SmallVec::<[bool; 128]>::from_elem(false, self.source.len());
        let mut previous = usize::MAX;
        for &(target, source) in &links {
            add(events, LINK, [self.source_at(source), TO, self.target_at(sentence, target)]);
            is_linked.get_mut(source).into_iter().for_each(|is_linked| *is_linked = true);
            let distance = (source.wrapping_sub(previous) as i64).clamp(-MAX_JUMP, MAX_JUMP);
            if distance != 0 {
                let jump = JUMPS[(distance + MAX_JUMP) as usize];
                let (from, to) = (self.source_at(previous), self.source_at(source));
                add(events, JUMP, [jump, const { Word::new("to") }, to]);
                add(events, JUMP, [jump, const { Word::new("from") }, from]);
                add(events, ORDER, [from, to]);
            }
            previous = source;
        }
        // A target word without a link goes with the source of the next one that has a link.
        let mut later_links = &links[..];
        for position in 0..sentence.len() {
            while let [(target, _), rest @ ..] = later_links
                && *target < position
            {
                later_links = rest;
            }
            let word = self.target_at(sentence, position);
            let (target, source) =
                later_links.first().copied().unwrap_or((usize::MAX, self.source.len()));
            if target != position {
                add(events, INSERTED, [word]);
            }
            add(events, AFTER, [self.source_at(source.wrapping_sub(1)), TO, word]);
            add(events, BEFORE, [self.source_at(source.wrapping_add(1)), TO, word]);
        }
        for position in is_linked.iter().positions(|is_linked| !is_linked) {
            let word = self.source[position];
            add(events, DROPPED, [word]);
            add(events, DROPPED_AFTER, [self.source_at(position.wrapping_sub(1)), word]);
            add(events, DROPPED_BEFORE, [word, self.source_at(position + 1)]);
        }
    }

    /// Adds the unigram and the bigram that end at each word of `sentence`, and at its end.
    pub fn add_short_ngrams(&self, sentence: &[TargetWord], events: &mut impl Events) {
        const WORD: Template = Template::new("NG", "word:");
        const BIGRAM: Template = Template::new("NG", "bigram:");
        for position in 0..=sentence.len() {
            let [previous, word] =
                [1, 0].map(|back| self.target_at(sentence, position.wrapping_sub(back)));
            add(events, WORD, [word]);
            add(events, BIGRAM, [previous, word]);
        }
    }

    /// Adds the trigrams of `sentence`, with and without their middle words.
    pub fn add_trigrams(&self, sentence: &[TargetWord], events: &mut impl Events) {
        const TRIGRAM: Template = Template::new("NG", "trigram:");
        const SKIP: Template = Template::new("NG", "skip:");
        for position in 0..=sentence.len() {
            let words = [2, 1, 0].map(|back| self.target_at(sentence, position.wrapping_sub(back)));
            add(events, TRIGRAM, words);
            add(events, SKIP, [words[0], words[2]]);
        }
    }
}

/// A rule's side with `w` for each word: `das [X,1] lesen` gives `w [X,1] w`.
fn pattern(side: &str) -> impl Iterator<Item = &str> {
    let symbols = words(side).map(|symbol| if symbol.starts_with("[X") { symbol } else { "w" });
    symbols.pad_using(1, |_| "")
}

fn rule_name(DerivationStep { source, target, .. }: &DerivationStep) -> String {
    ["RU rule: ", source, " → ", target].concat()
}

/// The name of a rule's [`pattern`], with how many source spans it leaves to later rules.
fn pattern_name(DerivationStep { source, target, children, .. }: &DerivationStep) -> String {
    let mut name = String::with_capacity(80) + "RU pattern:";
    name.extend(pattern(source).chain(["→"]).chain(pattern(target)).flat_map(|it| [" ", it]));
    name + ", leaving " + &children.len().to_string()
}

/// The ids of the rule and the pattern of each step that a list's candidates share.
#[derive(Default)]
pub(super) struct StepIds(FxHashMap<*const DerivationStep, [FeatureId; 2]>);

impl StepIds {
    /// Adds the rules and the rule patterns of RU. The steps must outlive `self`.
    pub fn add_rules(&mut self, derivation: &[Arc<DerivationStep>], events: &mut impl Events) {
        for step in derivation {
            let ids =
                || [rule_name(step), pattern_name(step)].map(|name| FeatureId::of_name(&name));
            let [rule, pattern] = *self.0.entry(Arc::as_ptr(step)).or_insert_with(ids);
            events.add(rule, || rule_name(step));
            events.add(pattern, || pattern_name(step));
        }
    }
}
