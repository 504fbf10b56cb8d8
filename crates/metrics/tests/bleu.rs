//! Checks BLEU against sacreBLEU 2.6.0's scores for model-written sentences, and against slow,
//! obvious implementations of the n-gram counts and the tokenizers.

use hiero_metrics::{Bleu, BleuStatistics, Tokenization};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use regex::Regex;

/// A hypothesis and its two references.
const SEGMENTS: [[&str; 3]; 6] = [
    [
        "The ferry leaves at 7:30, and a ticket costs $4.50.",
        "The ferry leaves at 7:30 and a ticket costs $4.50.",
        "A ticket for the 7:30 ferry costs $4.50.",
    ],
    [
        "„Wo ist der SCHLÜSSEL?“, fragte sie – zum 3. Mal.",
        "„Wo ist der Schlüssel?“, fragte sie zum 3. Mal.",
        "Sie fragte zum dritten Mal: „Wo ist der Schlüssel?“",
    ],
    [
        "我们明天去北京，坐10-12点的火车。",
        "我们明天坐火车去北京。",
        "明天我们去北京，坐10点的火车。",
    ],
    ["Salt &amp; pepper aren't on the the table", "Salt & pepper aren't on the table.", ""],
    ["", "Nobody answered.", "There was no answer."],
    ["Yes.", "", "Yes, of course it is."],
];

/// sacreBLEU's scores for each tokenizer: with the first reference, with both, and with both and
/// lowercasing.
const SCORES: [(&str, [f64; 3]); 5] = [
    ("13a", [66.175293789, 67.127701051, 75.427716117]),
    ("intl", [57.251075364, 58.440313449, 66.425527192]),
    ("zh", [50.513295303, 62.297843377, 68.203331854]),
    ("char", [70.818933558, 77.186445462, 84.403201803]),
    ("none", [44.120936681, 44.120936681, 56.892448437]),
];

fn assert_close(found: f64, expected: f64) {
    assert!((found - expected).abs() < 1e-8, "{found} is not {expected}");
}

fn words(tokenization: Tokenization, segment: &str) -> Vec<String> {
    let mut words = Vec::new();
    tokenization.for_each_word(segment, |word| words.push(word.to_owned()));
    words
}

#[test]
fn corpus_scores_are_sacrebleus() {
    for (name, scores) in SCORES {
        for ((count, lowercase), expected) in
            [(1, false), (2, false), (2, true)].into_iter().zip(scores)
        {
            let bleu = Bleu { tokenization: name.parse().unwrap(), lowercase };
            let total: BleuStatistics = SEGMENTS
                .iter()
                .map(|lines| bleu.references(lines[1..=count].to_vec()).statistics(lines[0]))
                .sum();
            assert_close(total.score(), expected);
        }
    }
}

#[test]
fn smoothing_and_zeros_are_sacrebleus() {
    for (hypothesis, reference, score, precisions, penalty) in [
        (
            "the dog slept here today",
            "the dog barked here all day",
            19.357693494,
            [60.0, 25.0, 16.666666667, 12.5],
            0.818730753,
        ),
        ("a b c", "a b c", 0.0, [100.0, 100.0, 100.0, 0.0], 1.0),
        ("a b c d", "e f g h i", 0.0, [0.0; 4], 0.778800783),
        ("", "a", 0.0, [0.0; 4], 0.0),
        ("", "", 0.0, [0.0; 4], 1.0),
    ] {
        let statistics = Bleu::default().references([reference]).statistics(hypothesis);
        assert_close(statistics.score(), score);
        assert_close(statistics.brevity_penalty(), penalty);
        for (found, expected) in statistics.precisions().into_iter().zip(precisions) {
            assert_close(found, expected);
        }
    }
}

#[test]
fn sentence_scores_are_sacrebleus() {
    for (hypothesis, reference, score) in [
        ("the dog slept here today", "the dog barked here all day", 19.357693494),
        ("a b c", "a b c", 100.0),
        ("good night", "good day to you", 18.393972059),
        ("x", "y", 0.0),
        ("", "a", 0.0),
    ] {
        let statistics = Bleu::default().references([reference]).statistics(hypothesis);
        assert_close(statistics.sentence_score(), score);
    }
}

#[test]
fn sacrebleus_quirks_are_kept() {
    use Tokenization::{Chinese, International, None, V13a};
    assert_eq!(words(V13a, "a<skipped>b &amp;lt; &amp;quot;"), ["ab", "<", "&", "quot", ";"]);
    assert_eq!(words(International, "in 2024. "), ["in", "2024."]);
    assert_eq!(words(Chinese, " .5 a—b 𠀀𠀁"), [".5", "a", "—", "b", "𠀀𠀁"]);
    assert_eq!(words(None, "a\x1fb\u{a0}c\u{200b}d"), ["a", "b", "c\u{200b}d"]);
}

#[test]
fn settings_have_names() {
    for tokenization in Tokenization::ALL {
        assert_eq!(tokenization.to_string().parse::<Tokenization>().unwrap(), tokenization);
    }
    let error = "13b".parse::<Tokenization>().unwrap_err().to_string();
    assert_eq!(error, "unknown tokenization `13b`; choose from 13a, intl, zh, char, none");
    let signature = Bleu::default().signature(4);
    assert!(signature.starts_with("nrefs:4|case:mixed|eff:no|tok:13a|smooth:exp|version:hiero-"));
}

fn config() -> ProptestConfig {
    ProptestConfig {
        cases: 2000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    }
}

#[test]
fn one_pass_equals_the_chain_of_substitutions() {
    // Each tokenizer comes with its patterns for symbols, separators and non-digits, and its
    // padding.
    for (tokenization, symbol, separator, non_digit, pad) in [
        (Tokenization::V13a, r"[[:punct:]--[-.,']]", "[.,]", "[^0-9]", " "),
        (Tokenization::International, r"\p{S}", r"\p{P}", r"\P{N}", ""),
    ] {
        let mut chain = vec![
            (format!("({non_digit})({separator})"), "$1 $2 "),
            (format!("({separator})({non_digit})"), " $1 $2"),
            (format!("({symbol})"), " $1 "),
        ];
        if tokenization == Tokenization::V13a {
            chain.rotate_right(1);
            chain.push(("([0-9])-".to_owned(), "$1 - "));
        }
        let chain: Vec<_> =
            chain.iter().map(|(from, to)| (Regex::new(from).unwrap(), *to)).collect();
        proptest!(config(), |(segment in "[-a1 .,.,'$(½„€]{0,16}")| {
            let mut text = format!("{pad}{}{pad}", segment.trim_end());
            for (from, to) in &chain {
                text = from.replace_all(&text, *to).into_owned();
            }
            prop_assert_eq!(words(tokenization, &segment), text.split_whitespace().collect::<Vec<_>>());
        });
    }
}

/// Counts BLEU's statistics by brute force, taking each byte as a word.
fn count_slowly(hypothesis: &str, references: &[String]) -> BleuStatistics {
    let occurrences = |text: &[u8], ngram: &[u8]| {
        text.windows(ngram.len()).filter(|&other| other == ngram).count()
    };
    let hypothesis = hypothesis.as_bytes();
    let mut statistics = BleuStatistics::default();
    for n in 0..4 {
        for (at, ngram) in hypothesis.windows(n + 1).enumerate() {
            let so_far = occurrences(&hypothesis[..=at + n], ngram);
            let matched =
                references.iter().any(|text| occurrences(text.as_bytes(), ngram) >= so_far);
            statistics.matches[n] += u64::from(matched);
            statistics.totals[n] += 1;
        }
    }
    let mut lengths: Vec<_> = references.iter().map(String::len).collect();
    lengths.sort();
    lengths.sort_by_key(|length| length.abs_diff(hypothesis.len()));
    statistics.hypothesis_length = hypothesis.len() as u64;
    statistics.reference_length = lengths.first().map_or(0, |&length| length as u64);
    statistics
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn statistics_equal_a_slow_count(
        hypothesis in "[aabbcd]{0,14}",
        references in prop::collection::vec("[aabbc]{0,14}", 0..4),
    ) {
        let bleu = Bleu { tokenization: Tokenization::Characters, lowercase: false };
        let prepared = bleu.references(references.iter().map(String::as_str));
        let statistics = prepared.statistics(&hypothesis);
        prop_assert_eq!(statistics, count_slowly(&hypothesis, &references));
        prop_assert!((0.0..=100.0).contains(&statistics.score()));

        let mut total = prepared.statistics("abc");
        total += statistics;
        prop_assert_eq!(total - statistics, prepared.statistics("abc"));
    }
}
