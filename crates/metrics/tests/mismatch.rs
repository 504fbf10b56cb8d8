//! The warning about hypotheses and references that were tokenized, escaped or cased differently.
//! The sentences are model-written.

use hiero_metrics::{Preprocessing, Tokenization};

const RAW: &str = "It's late.\nWe don't mind.\nIs that Ann's coat?\nThe bus left.\n";
const TOKENIZED: &str = "It 's late .\nWe do n't mind .\nIs that Ann 's coat ?\nThe bus left .\n";

/// The warning for a metric that neither tokenizes nor lowercases.
fn mismatch_warning(hypotheses: &str, references: &str) -> Option<String> {
    let verbatim = Preprocessing { tokenization: Tokenization::None, lowercase: false };
    verbatim.mismatch_warning(hypotheses.lines(), references.lines())
}

#[test]
fn each_difference_is_named_with_its_side() {
    let (escaped, lower) = (TOKENIZED.replace('\'', "&apos;"), RAW.to_lowercase());
    for (hypotheses, references, expected) in [
        (TOKENIZED, RAW, "the translations look tokenized but the references do not;"),
        (RAW, &escaped, "the references look tokenized and Moses-escaped but the translations"),
        (&escaped, TOKENIZED, "the translations look Moses-escaped but"),
        (&lower, TOKENIZED, "lowercased but the references do not, and the references look tok"),
    ] {
        let warning = mismatch_warning(hypotheses, references).unwrap();
        assert!(warning.contains(expected), "{warning}");
    }
}

#[test]
fn matching_sides_and_scant_evidence_get_no_warning() {
    let stray = format!("{}a stray line .", RAW.repeat(3));
    for (one, other) in [(RAW, &*stray), (TOKENIZED, TOKENIZED), ("yes .", "Yes."), ("", RAW)] {
        assert_eq!(mismatch_warning(one, other), None);
    }
}

#[test]
fn differences_that_preprocessing_removes_get_no_warning() {
    let warns = |tokenization, lowercase, one: &str, other: &str| {
        Preprocessing { tokenization, lowercase }
            .mismatch_warning(one.lines(), other.lines())
            .is_some()
    };
    let (spaced, joined) = ("Say &quot; no &quot; .\n".repeat(5), "Say \"no\".\n".repeat(5));
    assert!(warns(Tokenization::None, false, &spaced, &joined));
    assert!(!warns(Tokenization::V13a, false, &spaced, &joined));
    assert!(warns(Tokenization::V13a, false, TOKENIZED, RAW));
    assert!(!warns(Tokenization::Characters, false, TOKENIZED, RAW));
    assert!(warns(Tokenization::V13a, false, &RAW.to_lowercase(), RAW));
    assert!(!warns(Tokenization::V13a, true, &RAW.to_lowercase(), RAW));
}

/// Whether five copies of each line get a warning.
fn warns(tokenization: Tokenization, one: &str, other: &str) -> bool {
    Preprocessing { tokenization, lowercase: true }.mismatch_warning([one; 5], [other; 5]).is_some()
}

#[test]
fn splits_inside_words_are_noticed_in_any_language() {
    for (split, whole) in [
        ("L' homme dort", "L'homme dort"),
        ("il colore dell ' acqua", "il colore dell’acqua"),
        ("we do n't mind", "we don't mind"),
        ("ein rotes T - Shirt", "ein rotes T-Shirt"),
        ("私 は 毎朝 パン を 食べ ます 。", "私は毎朝パンを食べます。"),
        ("我们 明天 去 北京 。", "我们明天去北京。"),
    ] {
        for tokenization in [Tokenization::V13a, Tokenization::None] {
            assert!(warns(tokenization, split, whole), "{split}");
            assert!(!warns(tokenization, split, split) && !warns(tokenization, whole, whole));
        }
        assert!(!warns(Tokenization::Characters, split, whole), "{split}");
    }
    assert!(!warns(Tokenization::Chinese, "我们 明天 去 北京 。", "我们明天去北京。"));
}

#[test]
fn joiners_are_noticed_under_every_tokenization() {
    for marked in ["a well ￭-￭ known song", "a well @-@ known song", "a well-kno@@ wn song"] {
        for tokenization in Tokenization::ALL {
            assert!(warns(tokenization, marked, "a well-known song"), "{marked}");
            assert!(!warns(tokenization, marked, marked), "{marked}");
        }
    }
}

#[test]
fn dashes_and_quotation_marks_are_not_splits() {
    for (one, other) in [
        ("yes - a well-known song", "a well-known song"),
        ("she said 'stop' twice", "she didn't stop"),
    ] {
        assert!(!warns(Tokenization::V13a, one, other), "{one}");
    }
}
