//! The weights file and the N-best formats.

use hiero_nbest::{Candidate, Weights, write_moses};
use hiero_text::LineReader;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn known() -> Weights {
    [("LanguageModel".to_owned(), 1.0), ("Glue".to_owned(), 2.0)].into_iter().collect()
}

fn read(text: &str) -> Result<Vec<f32>, String> {
    let weights = known().read_alike(&mut LineReader::from_text("w", text));
    weights.map(|weights| weights.values().to_vec()).map_err(|error| error.to_string())
}

#[test]
fn format_1_and_typed_files_are_read() {
    assert_eq!(
        read("# hiero weights, format 1\nLanguageModel 0.5\nGlue -0.25\n# end\n"),
        Ok(vec![0.5, -0.25])
    );
    assert_eq!(
        read("\u{feff}\r\n Glue=\t-.25 # mine\r\nLanguageModel = 5e-1"),
        Ok(vec![0.5, -0.25])
    );
    assert_eq!(read("Glue 3"), Ok(vec![0.0, 3.0]));
}

#[test]
fn faults_are_named_with_their_line() {
    for (text, expected) in [
        (
            "Glue 1\nlanguagemodl 1",
            "w:2: there is no feature \"languagemodl\"; did you mean \"LanguageModel\"?",
        ),
        ("Glue NaN", "w:1: the weight of Glue is \"NaN\""),
        ("Glue 1e30", "w:1: the weight of Glue is \"1e30\""),
        ("Glue 0,5", "w:1: the weight of Glue is \"0,5\""),
        ("Glue 1 2", "w:1: expected a feature's name and one weight"),
        ("Glue 1\nGlue 2", "w:2: Glue already has a weight"),
        ("\n", "w: there are no weights"),
        ("# hiero weights, format 1\nGlue 0.1", "w: the weights are truncated"),
        ("# hiero weights, format 2\nGlue 0.1\n# end", "w:1: the weights are in format 2, newer"),
    ] {
        let error = read(text).unwrap_err();
        assert!(error.starts_with(expected), "{error}");
    }
}

#[test]
fn words_that_look_like_syntax_are_escaped_in_moses_lists() {
    let line = |text: &str| {
        let mut out = Vec::new();
        let candidate = Candidate {
            text: text.to_owned(),
            features: vec![-1.5, 2.0],
            score: 2.5,
            ..Candidate::default()
        };
        write_moses(&mut out, 7, known().names(), &candidate).unwrap();
        String::from_utf8(out).unwrap()
    };
    assert_eq!(
        line("a|b ||| <s>"),
        "7 ||| a|b \\||| \\<s> ||| LanguageModel= -1.5 Glue= 2 ||| 2.5\n"
    );
    assert_eq!(line(""), "7 |||  ||| LanguageModel= -1.5 Glue= 2 ||| 2.5\n");
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn weights_read_back_exactly(values in prop::array::uniform2(-1e6f32..1e6)) {
        let mut weights = known();
        weights.values_mut().copy_from_slice(&values);
        let mut text = Vec::new();
        weights.write(&mut text).unwrap();
        prop_assert_eq!(read(str::from_utf8(&text).unwrap()), Ok(values.to_vec()));
    }
}
