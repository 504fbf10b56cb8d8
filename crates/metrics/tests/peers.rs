//! Checks each metric against the scores that another implementation gave for the same
//! model-written text: sacreBLEU 2.6.0, mteval-v13a, NLTK 3.10.4 or jiwer 4.0.0.

mod common;

use common::{FIRST_REFERENCES, HYPOTHESES, SECOND_REFERENCES, score};
use hiero_metrics::MetricKind::{self, Bleu, Chrf, ChrfPlusPlus, Meteor, Nist, Ter, Wer};
use hiero_metrics::{MetricSettings, Preprocessing};

#[track_caller]
fn assert_close(found: &[f64], expected: &[f64]) {
    let is_close = found.iter().zip(expected).all(|(one, other)| (one - other).abs() < 1e-4);
    assert!(is_close && found.len() == expected.len(), "found {found:?}, expected {expected:?}");
}

/// The corpus scores against one reference and against both.
fn corpus_scores(kind: MetricKind, settings: MetricSettings) -> [f64; 2] {
    [&[FIRST_REFERENCES][..], &[FIRST_REFERENCES, SECOND_REFERENCES]]
        .map(|references| score(kind, settings, HYPOTHESES, references).0)
}

#[test]
fn corpus_scores_equal_the_peers() {
    for (kind, expected) in [
        (Bleu, [35.2762, 57.1469]),
        (Chrf, [66.9364, 72.3682]),
        (ChrfPlusPlus, [64.1359, 70.7877]),
        (Ter, [55.7377, 37.0968]),
        (Nist, [4.2037, 5.6941]),
        (Meteor, [65.9884, 71.5765]),
        (Wer, [65.2778, 41.3793]),
    ] {
        assert_close(&corpus_scores(kind, MetricSettings::default()), &expected);
    }
}

#[test]
fn sentence_scores_equal_the_peers() {
    for (kind, expected) in [
        (Bleu, [62.2333, 71.0299, 73.9807, 57.9716, 52.8097, 0.0, 30.3265, 33.5689]),
        (Chrf, [86.6048, 74.5905, 85.6802, 70.9743, 62.8768, 0.0, 42.668, 75.642]),
        (ChrfPlusPlus, [81.898, 76.9082, 83.4569, 68.7203, 63.2971, 0.0, 36.4885, 72.3401]),
        (Ter, [31.5789, 19.0476, 20.0, 25.0, 70.0, 66.6667, 50.0, 44.4444]),
        (Meteor, [98.65, 89.7297, 76.2189, 74.5429, 83.2212, 0.0, 64.6552, 85.5941]),
    ] {
        let (_, found) = score(
            kind,
            MetricSettings::default(),
            HYPOTHESES,
            &[FIRST_REFERENCES, SECOND_REFERENCES],
        );
        assert_close(&found, &expected);
    }
}

#[test]
fn chrf_can_ignore_case() {
    let preprocessing = Preprocessing { lowercase: true, ..Default::default() };
    let settings = MetricSettings { preprocessing, ..Default::default() };
    assert_close(&corpus_scores(Chrf, settings), &[69.4847, 75.0545]);
}

#[test]
fn meteor_stems_in_the_language_given_or_not_at_all() {
    let stems = |code: &str| MetricSettings { language: code.parse().ok(), ..Default::default() };
    assert_close(&corpus_scores(Meteor, stems("none")), &[61.0901, 69.5956]);
    let german = ["de", "en"].map(|code| {
        let references = ["Das Kind spielt im Garten"];
        score(Meteor, stems(code), "Die Kinder spielen in den Gärten", &references).0
    });
    assert_close(&german, &[19.6078, 0.0]);
}

fn ter_edits(hypothesis: &[String], reference: &[String]) -> f64 {
    let (rate, _) =
        score(Ter, MetricSettings::default(), &hypothesis.join(" "), &[&reference.join(" ")]);
    (rate / 100.0 * reference.len() as f64).round()
}

#[test]
fn ter_searches_as_sacrebleu_does_in_long_and_lopsided_lines() {
    let words = |length: usize, vocabulary_size: u32, mut state: u32| -> Vec<String> {
        let next = |_| {
            state = (state * 75 + 74) % 65537;
            format!("w{}", state % vocabulary_size)
        };
        (0..length).map(next).collect()
    };
    for (hypothesis_length, reference_length, vocabulary_size, edits) in [
        (12, 12, 3, 5.0),
        (30, 25, 5, 12.0),
        (40, 40, 2, 10.0),
        (70, 90, 12, 65.0),
        (120, 100, 60, 105.0),
        (2, 150, 9, 148.0),
        (150, 2, 9, 148.0),
        (20, 130, 30, 118.0),
    ] {
        assert_eq!(
            ter_edits(
                &words(hypothesis_length, vocabulary_size, 1),
                &words(reference_length, vocabulary_size, 2)
            ),
            edits
        );
    }
}

#[test]
fn ter_shifts_ten_words_at_most_and_by_fifty_at_most() {
    for (length, moved, edits) in
        [(30, 10, 1.0), (30, 11, 2.0), (55, 5, 1.0), (56, 5, 10.0), (80, 30, 80.0)]
    {
        let reference: Vec<_> = (0..length).map(|n| format!("w{n}")).collect();
        let rotated = [&reference[moved..], &reference[..moved]].concat();
        assert_eq!(ter_edits(&rotated, &reference), edits);
    }
}

#[test]
fn blank_text_scores_as_in_sacrebleu_and_never_nan() {
    for (hypothesis, reference, errors) in
        [("\n", "\n", 0.0), ("a b", "\n", 100.0), ("\n", "a b", 100.0)]
    {
        for kind in MetricKind::ALL {
            let is_rate = matches!(kind, Ter | Wer | MetricKind::Per);
            let expected = if is_rate { errors } else { 0.0 };
            let found = score(kind, MetricSettings::default(), hypothesis, &[reference]);
            assert_eq!(found, (expected, vec![expected]), "{kind:?}");
        }
    }
}
