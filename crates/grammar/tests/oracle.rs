//! Extraction against a slow enumeration that follows the definitions word for word.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use hiero_align::{Alignment, Link};
use hiero_corpus::{Corpus, ParallelCorpus};
use hiero_grammar::{
    ExtractSettings, Extraction, Grammar, Part, RuleSource, SourcePrefix, Symbol, extract,
    merge_parts, source_text, target_text,
};
use hiero_io::scratch::Scratch;
use itertools::{Itertools, iproduct};
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

#[derive(Clone)]
struct Pair {
    source: Vec<String>,
    target: Vec<String>,
    links: BTreeSet<(usize, usize)>,
}

type Phrase = (Range<usize>, Range<usize>);
type Links = Vec<(usize, usize)>;

#[derive(Default, Debug)]
struct Counts {
    count: f64,
    orientations: [u32; 5],
    links: BTreeMap<Links, f64>,
}

fn spans(length: usize) -> impl Iterator<Item = Range<usize>> + Clone {
    (0..length).flat_map(move |start| (start + 1..=length).map(move |end| start..end))
}

impl Pair {
    fn random(random: &mut impl Rng, longest: usize, words: usize) -> Self {
        let mut side = |name: &str| {
            (0..random.random_range(1..=longest))
                .map(|_| format!("{name}{}", random.random_range(0..words)))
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
        // Reversing the end of the target nests its phrases the other way round, as swaps need.
        let (pivot, last) = (random.random_range(0..=2 * target.len()), target.len() - 1);
        let links = links
            .into_iter()
            .map(|(f, e)| (f, if e >= pivot { last + pivot - e } else { e }))
            .collect();
        Self { source, target, links }
    }

    fn source_aligned(&self, f: usize) -> bool {
        self.links.iter().any(|link| link.0 == f)
    }

    fn target_aligned(&self, e: usize) -> bool {
        self.links.iter().any(|link| link.1 == e)
    }

    fn phrases(&self) -> Vec<Phrase> {
        let consistent = |(f, e): &Phrase| {
            self.links.iter().all(|link| f.contains(&link.0) == e.contains(&link.1))
                && self.links.iter().any(|link| f.contains(&link.0))
        };
        iproduct!(spans(self.source.len()).filter(|f| f.len() <= 10), spans(self.target.len()))
            .filter(consistent)
            .collect()
    }

    /// The gaps, in target order, of each rule of `initial`.
    fn rules(&self, initial: &Phrase, phrases: &[Phrase], max_gaps: usize) -> Vec<Vec<Phrase>> {
        let inside = |outer: &Range<usize>, inner: &Range<usize>| {
            outer.start <= inner.start && inner.end <= outer.end
        };
        let gaps = phrases.iter().filter(|(f, e)| {
            inside(&initial.0, f)
                && inside(&initial.1, e)
                && self.source_aligned(f.start)
                && self.source_aligned(f.end - 1)
                && self.target_aligned(e.end - 1)
        });
        let gaps = gaps.cloned().collect_vec();
        let allowed = |gaps: &Vec<Phrase>| {
            let words = initial.1.start..gaps.first().map_or(initial.1.end, |gap| gap.1.start);
            let symbols = initial.0.len() + gaps.len()
                - gaps.iter().map(|gap| gap.0.len()).sum::<usize>().min(initial.0.len());
            gaps.last().is_none_or(|gap| gap.1.end == initial.1.end)
                && gaps.iter().tuple_windows().all(|(a, b)| {
                    a.1.end == b.1.start && (a.0.end < b.0.start || b.0.end < a.0.start)
                })
                && words.clone().any(|e| self.target_aligned(e))
                && words.len() <= 10
                && symbols <= if gaps.is_empty() { 7 } else { 5 }
        };
        (0..=max_gaps)
            .flat_map(|count| gaps.iter().cloned().permutations(count))
            .filter(allowed)
            .collect()
    }

    fn orientation(&self, words: &[usize], target_start: usize) -> usize {
        let time = |f: usize| self.links.iter().filter(|link| link.0 == f).map(|link| link.1).min();
        let left = (0..words[0]).rev().find_map(time).filter(|&e| e >= target_start);
        let right = (words[words.len() - 1] + 1..self.source.len())
            .find_map(time)
            .filter(|&e| e >= target_start);
        match (left, right) {
            (Some(left), Some(right)) => 3 + usize::from(right < left),
            _ => usize::from(left.is_some()) + 2 * usize::from(right.is_some()),
        }
    }

    fn count_into(&self, max_gaps: usize, rules: &mut BTreeMap<(String, String), Counts>) {
        let phrases = self.phrases();
        for initial in &phrases {
            let found = self.rules(initial, &phrases, max_gaps);
            for gaps in &found {
                let gap_at = |f: usize| gaps.iter().find(|gap| gap.0.contains(&f));
                let symbols = initial
                    .0
                    .clone()
                    .filter(|&f| gap_at(f).is_none_or(|gap| gap.0.start == f))
                    .collect_vec();
                let name = |gap: &Phrase| {
                    format!(
                        "[X,{}]",
                        1 + gaps.iter().filter(|other| other.0.start < gap.0.start).count()
                    )
                };
                let source = symbols
                    .iter()
                    .map(|&f| gap_at(f).map_or(self.source[f].clone(), name))
                    .join(" ");
                let words = initial.1.start..gaps.first().map_or(initial.1.end, |gap| gap.1.start);
                let target = self.target[words.clone()]
                    .iter()
                    .cloned()
                    .chain(gaps.iter().map(name))
                    .join(" ");
                let links = self.links.iter().filter(|link| words.contains(&link.1));
                let links = links
                    .map(|link| (symbols.binary_search(&link.0).unwrap(), link.1 - words.start))
                    .collect();
                let terminals =
                    symbols.iter().copied().filter(|&f| gap_at(f).is_none()).collect_vec();
                let counts = rules.entry((source, target)).or_default();
                counts.count += 1.0 / found.len() as f64;
                counts.orientations[self.orientation(&terminals, words.start)] += 1;
                *counts.links.entry(links).or_default() += 1.0 / found.len() as f64;
            }
        }
    }
}

fn aligned(pairs: &[Pair]) -> (ParallelCorpus, [Alignment; 1]) {
    let source = Corpus::from_lines("source", pairs.iter().map(|pair| pair.source.join(" ")));
    let target = Corpus::from_lines("target", pairs.iter().map(|pair| pair.target.join(" ")));
    let mut alignment = Alignment::default();
    for pair in pairs {
        alignment
            .push(pair.links.iter().map(|&(f, e)| Link { source: f as u16, target: e as u16 }));
    }
    (ParallelCorpus::new(source, target).unwrap(), [alignment])
}

fn written(extraction: Extraction) -> Vec<u8> {
    let mut bytes = Vec::new();
    extraction.write(&mut bytes).unwrap();
    bytes
}

fn bytes_of(pairs: &[Pair], max_gaps: usize) -> Option<Vec<u8>> {
    let (corpus, alignment) = aligned(pairs);
    let settings = ExtractSettings { max_gaps, ..ExtractSettings::default() };
    extract(&corpus, &alignment, settings, &Scratch::default(), &|_, _| {}).ok().map(written)
}

struct Stored {
    count: f64,
    orientations: [u32; 5],
    links: Links,
    features: BTreeMap<String, f64>,
}

fn stored_rules(pairs: &[Pair], max_gaps: usize) -> BTreeMap<(String, String), Stored> {
    let mut rules = BTreeMap::new();
    let Some(bytes) = bytes_of(pairs, max_gaps) else { return rules };
    let grammar = Grammar::from_bytes(&bytes).unwrap();
    let visit = |symbols: &[Symbol], side| {
        let by_prefix =
            symbols.iter().try_fold(grammar.root(), |prefix, &symbol| prefix.then(symbol));
        assert_eq!(by_prefix.and_then(|prefix| prefix.side()), Some(side));
        let word = |symbol: &Symbol| {
            if let Symbol::Word(id) = symbol {
                Some(grammar.source_words().word(*id))
            } else {
                None
            }
        };
        let gaps = symbols.iter().filter(|symbol| word(symbol).is_none()).count();
        assert!(grammar.rules(side).is_sorted_by(|a, b| a.count() >= b.count()));
        for rule in grammar.rules(side) {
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
            let stored = Stored {
                count: rule.count(),
                orientations: rule.orientations().0,
                links: rule.links().collect(),
                features,
            };
            assert!(
                rules.insert((source_text(symbols.iter().map(word)), target), stored).is_none()
            );
        }
        Ok::<(), ()>(())
    };
    grammar.try_for_each_side(visit).unwrap();
    assert_eq!(grammar.rule_count(), rules.len() as u64);
    rules
}

fn slow_rules(pairs: &[Pair], max_gaps: usize) -> BTreeMap<(String, String), Counts> {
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
fn rules_and_counts_equal_the_slow_enumeration() {
    let mut swaps = 0;
    for seed in 0..300 {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
        let (longest, words) = if seed % 3 == 0 { (14, 300) } else { (7, 3) };
        let pairs = (0..4).map(|_| Pair::random(&mut random, longest, words)).collect_vec();
        let max_gaps = [2, 2, 2, 1, 0][seed as usize % 5];
        let (stored, slow) = (stored_rules(&pairs, max_gaps), slow_rules(&pairs, max_gaps));
        assert_eq!(stored.keys().collect_vec(), slow.keys().collect_vec(), "seed {seed}");
        for ((rule, stored), slow) in stored.iter().zip(slow.values()) {
            assert_close(stored.count, slow.count, rule);
            assert_eq!(stored.orientations, slow.orientations, "{rule:?}");
            assert_close(
                slow.links[&stored.links],
                slow.links.values().copied().fold(0.0, f64::max),
                rule,
            );
            let is_gap = rule.1.split(' ').map(|symbol| symbol.starts_with('[')).collect_vec();
            assert!(!is_gap[0] && is_gap.is_sorted(), "{rule:?} is not in target normalized form");
            swaps += usize::from(rule.1.ends_with("[X,2] [X,1]"));
        }
    }
    assert!(swaps > 20, "only {swaps} rules with swapped gaps were tried");
}

/// The log lexical weight and the unexplained words of `words` given `others`, from all the
/// corpus's links as (other, word), with "" for no word.
fn lexical(
    all: &[(&str, &str)],
    others: &[&str],
    words: &[&str],
    links: &[(usize, usize)],
) -> (f64, f64) {
    let count =
        |other: &str, word: &str| all.iter().filter(|&&link| link == (other, word)).count() as f64;
    let probability = |other: &str, word: &str| {
        count(other, word) / all.iter().filter(|link| link.0 == other).count() as f64
    };
    let best = |other: &str| {
        all.iter()
            .filter(|link| !link.1.is_empty())
            .map(|link| count(other, link.1))
            .fold(0.0, f64::max)
    };
    let (mut weight, mut unexplained) = (0.0, 0.0);
    for (position, word) in words.iter().enumerate().filter(|(_, word)| !word.starts_with('[')) {
        let linked = links
            .iter()
            .filter(|link| link.1 == position)
            .map(|link| others[link.0])
            .pad_using(1, |_| "")
            .collect_vec();
        weight += (linked.iter().map(|other| probability(other, word)).sum::<f64>()
            / linked.len() as f64)
            .ln();
        unexplained += f64::from(
            !others
                .iter()
                .any(|other| count(other, word) > 0.0 && count(other, word) >= 0.1 * best(other)),
        );
    }
    (weight, unexplained)
}

#[test]
fn features_follow_their_definitions() {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(7);
    let pairs = (0..25).map(|_| Pair::random(&mut random, 6, 7)).collect_vec();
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
    let slow = slow_rules(&pairs, 2);
    let unnumbered = |target: &str| target.replace("[X,2]", "[X,1]");
    for (rule, stored) in stored_rules(&pairs, 2) {
        let same_source =
            slow.iter().filter(|other| other.0.0 == rule.0).map(|other| other.1).collect_vec();
        let same_target = slow
            .iter()
            .filter(|other| unnumbered(&other.0.1) == unnumbered(&rule.1))
            .map(|other| other.1)
            .collect_vec();
        let log_share = |rivals: &[&Counts]| {
            (slow[&rule].count / rivals.iter().map(|rival| rival.count).sum::<f64>()).ln()
        };
        let (source, target) = (rule.0.split(' ').collect_vec(), rule.1.split(' ').collect_vec());
        let of_target = lexical(&links, &source, &target, &stored.links);
        let of_source = lexical(
            &reversed,
            &target,
            &source,
            &stored.links.iter().map(|&(f, e)| (e, f)).collect_vec(),
        );
        let occurrences = f64::from(stored.orientations.iter().sum::<u32>());
        for (name, expected) in [
            ("TargetGivenSource", log_share(&same_source)),
            ("SourceGivenTarget", log_share(&same_target)),
            ("LexTargetGivenSource", of_target.0),
            ("LexSourceGivenTarget", of_source.0),
            ("Insertion", of_target.1),
            ("Deletion", of_source.1),
            ("Singleton", f64::from(occurrences == 1.0)),
            ("InverseCount", 1.0 / occurrences),
        ] {
            assert_close(stored.features[name], expected, (&rule, name));
        }
    }
}

#[test]
fn many_runs_and_parts_merge_to_the_same_counts_on_any_number_of_threads() {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
    let once = (0..700).map(|_| Pair::random(&mut random, 10, 40)).collect_vec();
    let seven_times = once.iter().cycle().take(7 * once.len()).cloned().collect_vec();
    let (single, repeated) = (stored_rules(&once, 2), stored_rules(&seven_times, 2));
    assert!(single.keys().eq(repeated.keys()));
    for (single, repeated) in single.values().zip(repeated.values()) {
        assert_eq!(single.orientations.map(|count| 7 * count), repeated.orientations);
        assert_close(7.0 * single.count, repeated.count, "the count");
    }
    let on = |threads| {
        rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .unwrap()
            .install(|| bytes_of(&seven_times, 2))
    };
    assert!(on(1) == on(3));
}

#[test]
fn memory_and_shards_change_no_byte() {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(2);
    let directory = tempfile::tempdir().unwrap();
    // With so little, runs are merged in several rounds. The last has shards without lines.
    for (lines, words, shards, limit) in
        [(400, 40, 3, 600_000), (400, 3, 1, 200_000), (4, 9, 6, 30_000)]
    {
        let pairs = (0..lines).map(|_| Pair::random(&mut random, 10, words)).collect_vec();
        let (whole, (corpus, alignment)) = (bytes_of(&pairs, 2).unwrap(), aligned(&pairs));
        let (settings, tight) =
            (ExtractSettings::default(), Scratch::new(limit, directory.path()).unwrap());
        assert!(
            whole == written(extract(&corpus, &alignment, settings, &tight, &|_, _| {}).unwrap())
        );
        for scratch in [Scratch::default(), tight] {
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
            assert!(whole == written(merge_parts(&parts, &scratch, &|_, _| {}).unwrap()));
        }
    }
}
