//! The warning about sides that were prepared differently, on model-written sentences.

use hiero_metrics::{Reading, Tokenization, mismatch_warning};

const RAW: &str = "It's late.\nWe don't mind.\nIs that Ann's coat?\nThe bus left.\n";
const TOKENIZED: &str = "It 's late .\nWe do n't mind .\nIs that Ann 's coat ?\nThe bus left .\n";

#[test]
fn each_difference_is_named_with_its_side() {
    let (escaped, lower) = (TOKENIZED.replace('\'', "&apos;"), RAW.to_lowercase());
    for (hypotheses, references, expected) in [
        (TOKENIZED, RAW, "the translations look tokenized but the references do not;"),
        (RAW, &escaped, "the references look tokenized and Moses-escaped but the translations"),
        (&escaped, TOKENIZED, "the translations look Moses-escaped but"),
        (&lower, TOKENIZED, "lowercased but the references do not, and the references look tok"),
    ] {
        let warning = mismatch_warning(hypotheses.lines(), references.lines()).unwrap();
        assert!(warning.contains(expected), "{warning}");
    }
}

#[test]
fn like_sides_and_scant_evidence_pass() {
    let stray = format!("{}a stray line .", RAW.repeat(3));
    for (one, other) in [(RAW, &*stray), (TOKENIZED, TOKENIZED), ("yes .", "Yes."), ("", RAW)] {
        assert_eq!(mismatch_warning(one.lines(), other.lines()), None);
    }
}

#[test]
fn differences_that_the_reading_undoes_pass() {
    let warns = |tokenization, lowercase, one: &str, other: &str| {
        Reading { tokenization, lowercase }.mismatch_warning(one.lines(), other.lines()).is_some()
    };
    let (spaced, joined) = ("Say &quot; no &quot; .\n".repeat(5), "Say \"no\".\n".repeat(5));
    assert!(warns(Tokenization::None, false, &spaced, &joined));
    assert!(!warns(Tokenization::V13a, false, &spaced, &joined));
    assert!(warns(Tokenization::V13a, false, TOKENIZED, RAW));
    assert!(!warns(Tokenization::Characters, false, TOKENIZED, RAW));
    assert!(warns(Tokenization::V13a, false, &RAW.to_lowercase(), RAW));
    assert!(!warns(Tokenization::V13a, true, &RAW.to_lowercase(), RAW));
}
