//! Checks confidence intervals and paired tests against exact answers, which are found by
//! enumerating every possible sample.

mod common;

use std::num::NonZeroUsize;

use common::{FIRST_REFERENCES, HYPOTHESES, SECOND_REFERENCES, document, score};
use hiero_metrics::{MetricKind, MetricSettings, PairedTest, Sampling, Scores};

const SAMPLING: Sampling = Sampling { samples: NonZeroUsize::new(20_000).unwrap(), seed: 1 };

fn p_value(kind: MetricKind, systems: [&str; 2], reference: &str, test: PairedTest) -> f64 {
    let references = [document(reference)];
    let metric = kind.build(MetricSettings::default(), &references);
    let [system, baseline] =
        systems.map(|text| Scores::new(&*metric, &document(text), &references).unwrap());
    system.p_value(&baseline, test, SAMPLING).unwrap()
}

/// Lines of 20 words, with the given number of wrong words in each.
fn with_errors(errors: [usize; 6]) -> String {
    errors.map(|wrong| "no ".repeat(wrong) + &"yes ".repeat(20 - wrong)).join("\n")
}

/// The WER of every possible bootstrap resample of the lines that `with_errors` makes.
fn every_resample(errors: [usize; 6]) -> Vec<f64> {
    let wrong = |draw: usize| (0..6).map(|i| errors[draw / 6usize.pow(i) % 6]).sum::<usize>();
    (0..6usize.pow(6)).map(|draw| 100.0 * wrong(draw) as f64 / 120.0).collect()
}

#[test]
fn randomization_approaches_the_test_over_all_swaps() {
    let pairs: Vec<_> =
        HYPOTHESES.lines().zip(SECOND_REFERENCES.lines()).map(<[_; 2]>::from).collect();
    for kind in MetricKind::ALL {
        // Bit `i` of `swaps` says which system's hypothesis is taken for segment `i`.
        let score_after = |swaps: usize| {
            let lines = pairs.iter().enumerate().map(|(at, pair)| pair[swaps >> at & 1]);
            score(
                kind,
                MetricSettings::default(),
                &lines.collect::<Vec<_>>().join("\n"),
                &[FIRST_REFERENCES],
            )
        };
        let scores: Vec<_> = (0..256).map(|swaps| score_after(swaps).0).collect();
        let difference = |swaps: usize| (scores[swaps] - scores[255 - swaps]).abs();
        let as_large = (0..256).filter(|&swaps| difference(swaps) > difference(0) - 1e-9).count();
        let found = p_value(
            kind,
            [HYPOTHESES, SECOND_REFERENCES],
            FIRST_REFERENCES,
            PairedTest::Randomization,
        );
        assert!((found - as_large as f64 / 256.0).abs() < 0.015, "{kind:?}: {found}, {as_large}");
    }
}

#[test]
fn the_paired_bootstrap_approaches_the_test_over_all_resamples() {
    let (system, baseline) = ([1, 7, 0, 12, 3, 5], [4, 6, 9, 8, 3, 10]);
    let pairs = every_resample(system).into_iter().zip(every_resample(baseline));
    let differences: Vec<_> = pairs.map(|(one, other)| (one - other).abs()).collect();
    let (observed, count) = (10.0, differences.len() as f64);
    let mean = differences.iter().sum::<f64>() / count;
    let exact = differences.iter().filter(|&found| found - mean >= observed).count() as f64 / count;
    let [system, baseline, reference] = [system, baseline, [0; 6]].map(with_errors);
    let found = p_value(MetricKind::Wer, [&system, &baseline], &reference, PairedTest::Bootstrap);
    assert!(exact > 0.05 && (found - exact).abs() < 0.015, "found {found}, expected {exact}");
}

#[test]
fn the_interval_holds_the_middle_95_percent_of_all_resamples() {
    let errors = [1, 7, 0, 18, 3, 11];
    let mut exact = every_resample(errors);
    exact.sort_by(f64::total_cmp);
    let references = [document(&with_errors([0; 6]))];
    let wer = MetricKind::Wer.build(MetricSettings::default(), &references);
    let scores = Scores::new(&*wer, &document(&with_errors(errors)), &references).unwrap();
    let interval = scores.interval(SAMPLING);
    // One wrong word more or less moves the score by 100/120.
    assert!((interval.low - exact[exact.len() / 40]).abs() < 0.9, "{interval:?}");
    assert!((interval.high - exact[exact.len() * 39 / 40]).abs() < 0.9, "{interval:?}");
}

#[test]
fn a_system_does_not_differ_from_itself() {
    for test in PairedTest::ALL {
        assert_eq!(
            p_value(MetricKind::Bleu, [HYPOTHESES, HYPOTHESES], FIRST_REFERENCES, test),
            1.0
        );
    }
}
