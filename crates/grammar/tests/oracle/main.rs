//! Compares extraction with an oracle: a slow enumeration that follows the definitions literally.
//!
//! As in the papers, `f` is a position or span of the source and `e` is one of the target.

mod indexed;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use hiero_align::{Alignment, Link};
use hiero_corpus::{Corpus, ParallelCorpus};
use hiero_grammar::{
    ExtractSettings, Extraction, Grammar, Part, RuleBuffer, RuleSource, Rules, SourcePrefix,
    Symbol, TargetNormalizedRule, extract, merge_parts, source_text, target_text,
};
use hiero_io::scratch::Scratch;
use itertools::{Itertools, iproduct};
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

#[derive(Clone)]
struct SentencePair {
    source: Vec<String>,
    target: Vec<String>,
    /// The links, as `(f, e)`.
    links: BTreeSet<(usize, usize)>,
}

#[derive(Clone)]
struct PhrasePair {
    source: Range<usize>,
    target: Range<usize>,
}

/// The two sides of a rule as text, which identify it.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Sides {
    source: String,
    target: String,
}

/// The links within a rule, as `(f, e)`.
type Links = Vec<(usize, usize)>;

/// What the oracle counts for one rule.
#[derive(Default, Debug)]
struct Counts {
    count: f64,
    orientations: [u32; 5],
    /// The count of each set of links that the rule was seen with.
    links: BTreeMap<Links, f64>,
}

fn spans(length: usize) -> impl Iterator<Item = Range<usize>> + Clone {
    (0..length).flat_map(move |start| (start + 1..=length).map(move |end| start..end))
}

impl SentencePair {
    /// Each source word gets up to two links near the diagonal.
    fn random(random: &mut impl Rng, max_length: usize, vocabulary_size: usize) -> Self {
        let mut side = |name: &str| {
            (0..random.random_range(1..=max_length))
                .map(|_| format!("{name}{}", random.random_range(0..vocabulary_size)))
                .collect_vec()
        };
        let (source, target) = (side("f"), side("e"));
        let (mut links, noise) = (BTreeSet::new(), random.random_range(0..4));
        for f in 0..source.len() {
            for _ in 0..[0, 1, 1, 1, 1, 2][random.random_range(0..6)] {
                let near = f * target.len() / source.len() + random.random_range(0..=2 * noise);
                links.insert((f, near.saturating_sub(noise).min(target.len() - 1)));
            }
        }
        // In about half of the pairs, the end of the target is reversed, which gives swapped gaps.
        let (pivot, last) = (random.random_range(0..=2 * target.len()), target.len() - 1);
        let links = links
            .into_iter()
            .map(|(f, e)| (f, if e >= pivot { last + pivot - e } else { e }))
            .collect();
        Self { source, target, links }
    }

    fn source_aligned(&self, f: usize) -> bool {
        self.links.iter().any(|&(linked, _)| linked == f)
    }

    fn target_aligned(&self, e: usize) -> bool {
        self.links.iter().any(|&(_, linked)| linked == e)
    }

    /// The initial phrases: all phrase pairs that are consistent with the alignment.
    fn initial_phrases(&self) -> Vec<PhrasePair> {
        let is_consistent = |PhrasePair { source, target }: &PhrasePair| {
            self.links.iter().all(|(f, e)| source.contains(f) == target.contains(e))
                && self.links.iter().any(|(f, _)| source.contains(f))
        };
        iproduct!(spans(self.source.len()).filter(|f| f.len() <= 10), spans(self.target.len()))
            .map(|(source, target)| PhrasePair { source, target })
            .filter(is_consistent)
            .collect()
    }

    /// The gaps, in target order, of each rule of `initial`. A gap is one of the `phrases`.
    fn rules(
        &self,
        initial: &PhrasePair,
        phrases: &[PhrasePair],
        max_gaps: usize,
    ) -> Vec<Vec<PhrasePair>> {
        let contains = |outer: &Range<usize>, inner: &Range<usize>| {
            outer.start <= inner.start && inner.end <= outer.end
        };
        let gaps = phrases.iter().filter(|PhrasePair { source, target }| {
            contains(&initial.source, source)
                && contains(&initial.target, target)
                && self.source_aligned(source.start)
                && self.source_aligned(source.end - 1)
                && self.target_aligned(target.end - 1)
        });
        let gaps = gaps.cloned().collect_vec();
        let is_allowed = |gaps: &Vec<PhrasePair>| {
            let words = target_words(initial, gaps);
            let covered: usize = gaps.iter().map(|gap| gap.source.len()).sum();
            let symbols = initial.source.len() + gaps.len() - covered.min(initial.source.len());
            gaps.last().is_none_or(|gap| gap.target.end == initial.target.end)
                && gaps.iter().tuple_windows().all(|(a, b)| {
                    a.target.end == b.target.start
                        && (a.source.end < b.source.start || b.source.end < a.source.start)
                })
                && words.clone().any(|e| self.target_aligned(e))
                && words.len() <= 10
                && symbols <= if gaps.is_empty() { 7 } else { 5 }
        };
        (0..=max_gaps)
            .flat_map(|count| gaps.iter().cloned().permutations(count))
            .filter(is_allowed)
            .collect()
    }

    /// The index in `Orientation::ALL` for a rule whose source words are at the positions `words`.
    fn orientation(&self, words: &[usize], target_start: usize) -> usize {
        let first_link =
            |f: usize| self.links.iter().filter(|&&(linked, _)| linked == f).map(|&(_, e)| e).min();
        let left = (0..words[0]).rev().find_map(first_link).filter(|&e| e >= target_start);
        let right = (words[words.len() - 1] + 1..self.source.len())
            .find_map(first_link)
            .filter(|&e| e >= target_start);
        match (left, right) {
            (Some(left), Some(right)) => 3 + usize::from(right < left),
            _ => usize::from(left.is_some()) + 2 * usize::from(right.is_some()),
        }
    }

    fn count_into(&self, max_gaps: usize, rules: &mut BTreeMap<Sides, Counts>) {
        let phrases = self.initial_phrases();
        for initial in &phrases {
            let gap_choices = self.rules(initial, &phrases, max_gaps);
            let fractional_count = 1.0 / gap_choices.len() as f64;
            for gaps in &gap_choices {
                let gap_at = |f: usize| gaps.iter().find(|gap| gap.source.contains(&f));
                let starts_symbol = |&f: &usize| gap_at(f).is_none_or(|gap| gap.source.start == f);
                let symbol_starts = initial.source.clone().filter(starts_symbol).collect_vec();
                let gap_name = |gap: &PhrasePair| {
                    let earlier = gaps.iter().filter(|other| other.source.start < gap.source.start);
                    format!("[X,{}]", 1 + earlier.count())
                };
                let source = symbol_starts
                    .iter()
                    .map(|&f| gap_at(f).map_or(self.source[f].clone(), gap_name))
                    .join(" ");
                let words = target_words(initial, gaps);
                let target = self.target[words.clone()]
                    .iter()
                    .cloned()
                    .chain(gaps.iter().map(gap_name))
                    .join(" ");
                let links = self.links.iter().filter(|(_, e)| words.contains(e));
                let links = links
                    .map(|(f, e)| (symbol_starts.binary_search(f).unwrap(), e - words.start))
                    .collect();
                let terminals =
                    symbol_starts.iter().copied().filter(|&f| gap_at(f).is_none()).collect_vec();
                let counts = rules.entry(Sides { source, target }).or_default();
                counts.count += fractional_count;
                counts.orientations[self.orientation(&terminals, words.start)] += 1;
                *counts.links.entry(links).or_default() += fractional_count;
            }
        }
    }
}

/// The target positions of `initial` that lie before its `gaps`.
fn target_words(initial: &PhrasePair, gaps: &[PhrasePair]) -> Range<usize> {
    initial.target.start..gaps.first().map_or(initial.target.end, |gap| gap.target.start)
}

fn aligned_corpus(pairs: &[SentencePair]) -> (ParallelCorpus, [Alignment; 1]) {
    let source = Corpus::from_lines("source", pairs.iter().map(|pair| pair.source.join(" ")));
    let target = Corpus::from_lines("target", pairs.iter().map(|pair| pair.target.join(" ")));
    let mut alignment = Alignment::default();
    for pair in pairs {
        alignment
            .push(pair.links.iter().map(|&(f, e)| Link { source: f as u16, target: e as u16 }));
    }
    (ParallelCorpus::new(source, target).unwrap(), [alignment])
}

fn table_bytes(extraction: Extraction) -> Vec<u8> {
    let mut bytes = Vec::new();
    extraction.write(&mut bytes).unwrap();
    bytes
}

/// The bytes of the extracted table, or `None` if the pairs give no rule.
fn extract_bytes(pairs: &[SentencePair], max_gaps: usize) -> Option<Vec<u8>> {
    let (corpus, alignment) = aligned_corpus(pairs);
    let settings = ExtractSettings { max_gaps, ..ExtractSettings::default() };
    extract(&corpus, &alignment, settings, &Scratch::default(), &|_, _| {}).ok().map(table_bytes)
}

/// What the extracted table has for one rule.
struct StoredRule {
    count: f64,
    orientations: [u32; 5],
    links: Links,
    features: BTreeMap<String, f64>,
}

/// Extracts a table and reads all its rules.
fn stored_rules(pairs: &[SentencePair], max_gaps: usize) -> BTreeMap<Sides, StoredRule> {
    extract_bytes(pairs, max_gaps).map(|bytes| rules_of(&bytes)).unwrap_or_default()
}

/// Reads all the rules of a grammar. Also checks their order and their count, and that the decoder
/// finds the same ones.
fn rules_of(bytes: &[u8]) -> BTreeMap<Sides, StoredRule> {
    let (mut rules, mut buffer) = (BTreeMap::new(), RuleBuffer::default());
    let grammar = Grammar::from_bytes(bytes).unwrap();
    let visit = |symbols: &[Symbol], of_side: Rules| {
        let of_side = of_side.collect_vec();
        let prefix = symbols.iter().try_fold(grammar.root(), |prefix, &symbol| prefix.then(symbol));
        buffer.clear();
        grammar.list(prefix.and_then(|it| it.side()).unwrap(), symbols, usize::MAX, &mut buffer);
        let values = |rule: &TargetNormalizedRule| {
            (rule.target().collect_vec(), rule.features().collect_vec())
        };
        let listed = buffer.listed.between(0..buffer.listed.end()).map(|rule| values(&rule));
        assert!(listed.eq(of_side.iter().map(values)));
        let word = |symbol: &Symbol| symbol.word().map(|id| grammar.source_words().word(id));
        let gaps = symbols.iter().filter(|symbol| word(symbol).is_none()).count();
        assert!(of_side.is_sorted_by(|a, b| a.count() >= b.count()));
        for rule in of_side {
            let target = target_text(
                rule.target().map(|id| grammar.target_words().word(id)),
                gaps,
                rule.is_swapped(),
            );
            let features = grammar
                .feature_names()
                .iter()
                .cloned()
                .zip(rule.features().map(f64::from))
                .collect();
            let stored = StoredRule {
                count: rule.count(),
                orientations: rule.orientations().0,
                links: rule.links().collect(),
                features,
            };
            let source = source_text(symbols.iter().map(word));
            assert!(rules.insert(Sides { source, target }, stored).is_none());
        }
        Ok::<(), ()>(())
    };
    grammar.try_for_each_side(visit).unwrap();
    assert!(grammar.is_indexed() || grammar.rule_count() == rules.len() as u64);
    rules
}

fn oracle_rules(pairs: &[SentencePair], max_gaps: usize) -> BTreeMap<Sides, Counts> {
    let mut rules = BTreeMap::new();
    pairs.iter().for_each(|pair| pair.count_into(max_gaps, &mut rules));
    rules
}

fn assert_close(found: f64, expected: f64, what: impl std::fmt::Debug) {
    assert!(
        (found - expected).abs() <= 2e-3 * expected.abs().max(1.0),
        "{what:?}: {found} is not {expected}"
    );
}

#[test]
fn rules_and_counts_equal_the_oracles() {
    let mut swaps = 0;
    for seed in 0..300 {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
        let (max_length, vocabulary_size) = if seed % 3 == 0 { (14, 300) } else { (7, 3) };
        let pairs = (0..4)
            .map(|_| SentencePair::random(&mut random, max_length, vocabulary_size))
            .collect_vec();
        let max_gaps = [2, 2, 2, 1, 0][seed as usize % 5];
        let (stored, oracle) = (stored_rules(&pairs, max_gaps), oracle_rules(&pairs, max_gaps));
        assert_eq!(stored.keys().collect_vec(), oracle.keys().collect_vec(), "seed {seed}");
        for ((rule, stored), oracle) in stored.iter().zip(oracle.values()) {
            assert_close(stored.count, oracle.count, rule);
            assert_eq!(stored.orientations, oracle.orientations, "{rule:?}");
            assert_close(
                oracle.links[&stored.links],
                oracle.links.values().copied().fold(0.0, f64::max),
                rule,
            );
            let is_gap = rule.target.split(' ').map(|symbol| symbol.starts_with('[')).collect_vec();
            assert!(!is_gap[0] && is_gap.is_sorted(), "{rule:?} is not in target normalized form");
            swaps += usize::from(rule.target.ends_with("[X,2] [X,1]"));
        }
    }
    assert!(swaps > 20, "only {swaps} rules with swapped gaps were tried");
}

/// The lexical features of one side of a rule.
struct LexicalScore {
    log_weight: f64,
    unexplained_words: f64,
}

/// Scores `words` given the rule's other side, `given_words`. Both `corpus_links` and `rule_links`
/// are pairs of (given word, word). In `corpus_links`, "" is the empty word.
fn lexical_score(
    corpus_links: &[(&str, &str)],
    given_words: &[&str],
    words: &[&str],
    rule_links: &[(usize, usize)],
) -> LexicalScore {
    let count = |given: &str, word: &str| {
        corpus_links.iter().filter(|&&link| link == (given, word)).count() as f64
    };
    let probability = |given: &str, word: &str| {
        count(given, word) / corpus_links.iter().filter(|&&(from, _)| from == given).count() as f64
    };
    let max_count = |given: &str| {
        corpus_links
            .iter()
            .filter(|(_, word)| !word.is_empty())
            .map(|(_, word)| count(given, word))
            .fold(0.0, f64::max)
    };
    let explains = |given: &str, word: &str| {
        count(given, word) > 0.0 && count(given, word) >= 0.1 * max_count(given)
    };
    let mut score = LexicalScore { log_weight: 0.0, unexplained_words: 0.0 };
    for (position, word) in words.iter().enumerate().filter(|(_, word)| !word.starts_with('[')) {
        let linked = rule_links
            .iter()
            .filter(|&&(_, to)| to == position)
            .map(|&(from, _)| given_words[from])
            .pad_using(1, |_| "")
            .collect_vec();
        let sum: f64 = linked.iter().map(|given| probability(given, word)).sum();
        score.log_weight += (sum / linked.len() as f64).ln();
        score.unexplained_words +=
            f64::from(!given_words.iter().any(|given| explains(given, word)));
    }
    score
}

#[test]
fn features_follow_their_definitions() {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(7);
    let pairs = (0..25).map(|_| SentencePair::random(&mut random, 6, 7)).collect_vec();
    let mut links = Vec::new();
    for pair in &pairs {
        links.extend(pair.links.iter().map(|&(f, e)| (&*pair.source[f], &*pair.target[e])));
        links.extend(
            (0..pair.source.len())
                .filter(|&f| !pair.source_aligned(f))
                .map(|f| (&*pair.source[f], "")),
        );
        links.extend(
            (0..pair.target.len())
                .filter(|&e| !pair.target_aligned(e))
                .map(|e| ("", &*pair.target[e])),
        );
    }
    let reversed = links.iter().map(|&(f, e)| (e, f)).collect_vec();
    let oracle = oracle_rules(&pairs, 2);
    // The e of p(f|e) does not include the order of the gaps.
    let unnumbered = |target: &str| target.replace("[X,2]", "[X,1]");
    for (rule, stored) in stored_rules(&pairs, 2) {
        let log_relative_frequency = |has_same_side: &dyn Fn(&Sides) -> bool| {
            let same_side = oracle.iter().filter(|(other, _)| has_same_side(other));
            (oracle[&rule].count / same_side.map(|(_, counts)| counts.count).sum::<f64>()).ln()
        };
        let has_same_source = |other: &Sides| other.source == rule.source;
        let has_same_target = |other: &Sides| unnumbered(&other.target) == unnumbered(&rule.target);
        let source = rule.source.split(' ').collect_vec();
        let target = rule.target.split(' ').collect_vec();
        let target_score = lexical_score(&links, &source, &target, &stored.links);
        let source_score = lexical_score(
            &reversed,
            &target,
            &source,
            &stored.links.iter().map(|&(f, e)| (e, f)).collect_vec(),
        );
        let occurrences = f64::from(stored.orientations.iter().sum::<u32>());
        for (name, expected) in [
            ("TargetGivenSource", log_relative_frequency(&has_same_source)),
            ("SourceGivenTarget", log_relative_frequency(&has_same_target)),
            ("LexTargetGivenSource", target_score.log_weight),
            ("LexSourceGivenTarget", source_score.log_weight),
            ("Insertion", target_score.unexplained_words),
            ("Deletion", source_score.unexplained_words),
            ("Singleton", f64::from(occurrences == 1.0)),
            ("InverseCount", 1.0 / occurrences),
        ] {
            assert_close(stored.features[name], expected, (&rule, name));
        }
    }
}

#[test]
fn many_runs_and_partitions_merge_to_the_same_counts_on_any_number_of_threads() {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
    let once = (0..700).map(|_| SentencePair::random(&mut random, 10, 40)).collect_vec();
    let seven_times = once.iter().cycle().take(7 * once.len()).cloned().collect_vec();
    let (single, repeated) = (stored_rules(&once, 2), stored_rules(&seven_times, 2));
    assert!(single.keys().eq(repeated.keys()));
    for (single, repeated) in single.values().zip(repeated.values()) {
        assert_eq!(single.orientations.map(|count| 7 * count), repeated.orientations);
        assert_close(7.0 * single.count, repeated.count, "the count");
    }
    let on_threads = |threads| {
        rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .unwrap()
            .install(|| extract_bytes(&seven_times, 2))
    };
    assert!(on_threads(1) == on_threads(3));
}

#[test]
fn memory_and_shards_change_no_byte() {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(2);
    let directory = tempfile::tempdir().unwrap();
    // These limits on memory force several merge passes. In the last case, some shards have no
    // lines.
    for (lines, vocabulary_size, shards, limit) in
        [(400, 40, 3, 600_000), (400, 3, 1, 200_000), (4, 9, 6, 30_000)]
    {
        let pairs = (0..lines)
            .map(|_| SentencePair::random(&mut random, 10, vocabulary_size))
            .collect_vec();
        let (whole, (corpus, alignment)) =
            (extract_bytes(&pairs, 2).unwrap(), aligned_corpus(&pairs));
        let (settings, limited) =
            (ExtractSettings::default(), Scratch::new(limit, directory.path()).unwrap());
        assert!(
            whole
                == table_bytes(
                    extract(&corpus, &alignment, settings, &limited, &|_, _| {}).unwrap()
                )
        );
        for scratch in [Scratch::default(), limited] {
            let write_part = |number| {
                let (shard, path) = (
                    format!("{number}/{shards}").parse().unwrap(),
                    directory.path().join(format!("{number}")),
                );
                let part =
                    Part::extract(&corpus, &alignment, (shard, settings), &scratch, &|_, _| {});
                part.unwrap().write(&mut std::fs::File::create(&path).unwrap()).unwrap();
                path
            };
            let parts = (1..=shards).rev().map(write_part).collect_vec();
            assert!(whole == table_bytes(merge_parts(&parts, &scratch, &|_, _| {}).unwrap()));
        }
    }
}
