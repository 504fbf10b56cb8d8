//! The option cache must never change a translation. It has to be emptied when it is full or out of
//! date, and must hold nothing that points into a `RuleSource`.

use std::cell::Cell;

use hiero_align::Link;
use hiero_corpus::WordId;
use hiero_decoder::{Limits, Worker};
use hiero_grammar::{
    AdaptedGrammar, Boundary, Grammar, LearnedText, OrientationCounts, PairText, PerOrientation,
    Revision, RuleBuffer, RuleList, RuleOffset, RuleSource, Rules, SourcePrefix, SourceSide,
    Symbol,
};
use hiero_lm::CacheModel;
use itertools::Itertools;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus as Random;

use crate::system::{SOURCE_WORDS, System, random_system, translate};

struct ListedSide {
    symbols: Vec<Symbol>,
    rules: Vec<RuleOffset>,
}

/// A second implementation of `RuleSource`, which has a copy of a grammar's rules in a plain list.
/// It counts how often the decoder lists the rules of a side.
struct ListedRules<'g> {
    grammar: &'g Grammar,
    sides: Vec<ListedSide>,
    rules: RuleList,
    revision: Revision,
    look_ups: Cell<usize>,
}

impl<'g> ListedRules<'g> {
    fn new(grammar: &'g Grammar) -> Self {
        let (mut sides, mut rules) = (Vec::new(), RuleList::default());
        let copy = |symbols: &[Symbol], listed: Rules| {
            let offsets = listed.map(|rule| rules.push(&rule)).collect();
            sides.push(ListedSide { symbols: symbols.to_vec(), rules: offsets });
            Ok::<(), ()>(())
        };
        grammar.try_for_each_side(copy).unwrap();
        Self { grammar, sides, rules, revision: Revision::unique(), look_ups: Cell::new(0) }
    }
}

#[derive(Clone, Copy)]
struct ListedPrefix<'a> {
    source: &'a ListedRules<'a>,
    symbols: &'a [Symbol],
}

impl SourcePrefix for ListedPrefix<'_> {
    fn then(&self, symbol: Symbol) -> Option<Self> {
        let longer = [self.symbols, &[symbol]].concat();
        let side = self.source.sides.iter().find(|side| side.symbols.starts_with(&longer))?;
        Some(Self { symbols: &side.symbols[..longer.len()], ..*self })
    }

    fn side(&self) -> Option<SourceSide> {
        let index = self.source.sides.iter().position(|side| side.symbols == self.symbols)?;
        Some(SourceSide(index as u64))
    }
}

impl RuleSource for ListedRules<'_> {
    fn revision(&self) -> Revision {
        self.revision
    }

    fn root(&self) -> impl SourcePrefix {
        ListedPrefix { source: self, symbols: &[] }
    }

    fn list(&self, side: SourceSide, _: &[Symbol], most: usize, buffer: &mut RuleBuffer) {
        self.look_ups.update(|count| count + 1);
        for &offset in self.sides[side.0 as usize].rules.iter().take(most) {
            buffer.listed.push(&self.rules.get(offset));
        }
    }

    fn starting_weights(&self) -> impl Iterator<Item = (&str, f32)> {
        self.grammar.starting_weights()
    }

    fn source_word_id(&self, word: &str) -> Option<WordId> {
        self.grammar.source_word_id(word)
    }

    fn target_word_id(&self, word: &str) -> Option<WordId> {
        self.grammar.target_word_id(word)
    }

    fn target_word(&self, id: WordId) -> &str {
        self.grammar.target_word(id)
    }

    fn best_translation(&self, word: WordId) -> Option<WordId> {
        self.grammar.best_translation(word)
    }

    fn has_orientations(&self) -> bool {
        self.grammar.has_orientations()
    }

    fn orientation_totals(&self) -> PerOrientation<u64> {
        self.grammar.orientation_totals()
    }

    fn boundary_counts(&self, word: WordId, boundary: Boundary) -> OrientationCounts {
        self.grammar.boundary_counts(word, boundary)
    }
}

fn random_sentence(random: &mut Random) -> Vec<&'static str> {
    (0..random.random_range(1..9)).map(|_| *SOURCE_WORDS.choose(random).unwrap()).collect()
}

#[test]
fn a_full_cache_is_emptied_and_no_list_changes() {
    let mut total_look_ups = [0; 3];
    for seed in 0..40 {
        let mut random = Random::seed_from_u64(seed);
        let System { decoder, grammar, sources: mut sentences } = random_system(&mut random);
        sentences.extend((0..20).map(|_| random_sentence(&mut random)));
        let with_empty_cache =
            |words: &Vec<_>| translate(&mut Worker::default(), &decoder, &grammar, words, 5);
        let expected = sentences.iter().map(with_empty_cache).collect_vec();
        for (capacity, total) in [0, 12, usize::MAX].into_iter().zip(&mut total_look_ups) {
            let (mut worker, rules) =
                (Worker::with_cache_capacity(capacity), ListedRules::new(&grammar));
            let lists =
                sentences.iter().map(|words| translate(&mut worker, &decoder, &rules, words, 5));
            assert_eq!(lists.collect_vec(), expected, "seed {seed}, capacity {capacity}");
            *total += rules.look_ups.get();
            // With an unbounded cache, each side is listed at most once, even for the derivations.
            assert!(capacity < usize::MAX || rules.look_ups.get() <= rules.sides.len());
        }
    }
    // A larger cache needs fewer look-ups, which shows that the smaller ones did fill up.
    assert!(total_look_ups.is_sorted_by(|a, b| a > b), "{total_look_ups:?}");
}

#[test]
fn a_reused_worker_follows_changes_of_rules_weights_and_limits() {
    let mut random = Random::seed_from_u64(1);
    let mut systems = [(); 3].map(|()| random_system(&mut random));
    let (mut worker, mut current) = (Worker::default(), 0);
    for round in 0..600 {
        let decoder = &mut systems[current].decoder;
        match random.random_range(0..4) {
            0 => current = random.random_range(0..systems.len()),
            1 => {
                let weights =
                    decoder.weights().values().iter().map(|_| random.random_range(-1.0..1.0));
                decoder.set_weights(&weights.collect_vec());
            }
            2 => decoder.limits.max_translations = random.random_range(1..4),
            _ => decoder.limits = Limits { beam: random.random_range(1..30), ..decoder.limits },
        }
        let System { decoder, grammar, sources } = &systems[current];
        assert_eq!(
            translate(&mut worker, decoder, grammar, &sources[0], 5),
            translate(&mut Worker::default(), decoder, grammar, &sources[0], 5),
            "round {round}"
        );
    }
}

#[test]
fn sentences_with_and_without_a_cache_lm_do_not_empty_each_others_options() {
    let mut random = Random::seed_from_u64(1);
    let System { decoder, grammar, .. } = random_system(&mut random);
    let mut cache = CacheModel::default();
    cache.add((0..3).map(|id| grammar.target_word(WordId(id))));
    let decoders = [decoder.adapted(&cache, Revision::unique()), decoder];
    let (mut worker, rules) = (Worker::default(), ListedRules::new(&grammar));
    for decoder in decoders.iter().cycle().take(100) {
        let words = random_sentence(&mut random);
        assert_eq!(
            translate(&mut worker, decoder, &rules, &words, 5),
            translate(&mut Worker::default(), decoder, &grammar, &words, 5)
        );
    }
    assert!(rules.look_ups.get() <= 2 * rules.sides.len());
}

/// Workers share the sides that they have mixed through the learned text, as its snapshots do.
#[test]
fn what_other_workers_listed_from_learned_text_changes_no_list() {
    for seed in 0..20 {
        let mut random = Random::seed_from_u64(seed);
        let System { mut decoder, grammar, .. } = random_system(&mut random);
        let pairs = [(); 8].map(|()| [(); 2].map(|()| random_sentence(&mut random)));
        let with_pair = |mut text: LearnedText, [source, target]: &[Vec<&str>; 2]| {
            let positions = 0..source.len().min(target.len()) as u16;
            let links = positions.map(|position| Link { source: position, target: position });
            text.add(&grammar, PairText { source, target }, links.collect(), true);
            text
        };
        let mut snapshots = vec![LearnedText::new(&grammar)];
        for pair in &pairs {
            snapshots.push(with_pair(snapshots[snapshots.len() - 1].clone(), pair));
            for _ in 0..6 {
                let count = random.random_range(0..snapshots.len());
                let unused = pairs[..count].iter().fold(LearnedText::new(&grammar), with_pair);
                let words = random_sentence(&mut random);
                decoder.limits.max_translations = random.random_range(1..4);
                let [list, expected] = [&snapshots[count], &unused].map(|text| {
                    let rules = AdaptedGrammar::new(&grammar, Some(text));
                    translate(&mut Worker::default(), &decoder, &rules, &words, 5)
                });
                assert_eq!(list, expected, "seed {seed}, {count} pairs");
            }
        }
    }
}
