//! Reading and writing weights files, in hiero's format and in those of the peers: cdec, Joshua and
//! Moses.

use hiero_decoder::{
    FeatureGroup, default_weights, feature_groups, read_any_weights, write_peer_weights,
};
use hiero_grammar::{Grammar, Import, Toolkit, write_text};
use hiero_io::LineReader;
use hiero_nbest::Weights;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn two_weights() -> Weights {
    [("LanguageModel".to_owned(), 1.0), ("Glue".to_owned(), 2.0)].into_iter().collect()
}

/// Reads `text` for a system that has only the features of [`two_weights`].
fn read(text: &str) -> Result<Vec<f32>, String> {
    let weights = read_any_weights(&two_weights(), &mut LineReader::from_text("w", text));
    weights.map(|weights| weights.values().to_vec()).map_err(|error| error.to_string())
}

#[test]
fn format_1_and_handwritten_files_are_read() {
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
fn errors_give_their_cause_and_line() {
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

/// The untuned weights for one LM and a grammar with these features.
fn untuned(grammar_features: &[impl AsRef<str>]) -> Weights {
    default_weights(
        [false].into_iter(),
        grammar_features.iter().map(|name| (name.as_ref(), 1.0)),
        false,
    )
}

fn weight(weights: &Weights, name: &str) -> f32 {
    weights.values()[weights.position(name).unwrap()]
}

/// Also checks that `GlueJump`, which the file lacks, gets its untuned weight at the scale of the
/// LM's.
#[track_caller]
fn assert_peer_file_gives(text: &str, grammar_features: &[&str], expected: &[(&str, f32)]) {
    let read = read_any_weights(&untuned(grammar_features), &mut LineReader::from_text("w", text))
        .unwrap();
    for &(name, value) in expected {
        assert!((weight(&read, name) - value).abs() < 1e-4, "{name}: {read:?}");
    }
    let scale =
        weight(&read, "LanguageModel") / weight(&untuned(grammar_features), "LanguageModel");
    let jump = scale * weight(&untuned(grammar_features), "GlueJump");
    assert!(jump < 0.0 && (weight(&read, "GlueJump") - jump).abs() < 1e-5, "{read:?}");
}

#[test]
fn peer_names_are_suggested_and_unknown_peer_features_of_weight_0_are_ignored() {
    let untuned = untuned(&["TranslationModel0_0", "TranslationModel0_1"]);
    for (text, expected) in [
        ("WordPenalti 1", "did you mean \"WordPenalty\""),
        ("lm0= 1", "did you mean \"LM0\""),
        ("LanguageModel_OVV 1", "did you mean \"LanguageModel_OOV\""),
        ("TranslatonModel0= 1 1", "did you mean \"TranslationModel0_0\""),
        ("TranslationModel0= 1 1 1", "\"TranslationModel0_2\" with this grammar"),
        ("LM0= 1\nLexicalReordering0= 1 1", "delete its line"),
        ("[weight-t]\n0.2", "old moses.ini"),
    ] {
        let error = read_any_weights(&untuned, &mut LineReader::from_text("w", text)).unwrap_err();
        assert!(error.to_string().contains(expected), "{error}");
    }
    assert_peer_file_gives(
        "lm_0 1\nDistortion 0.25\nPhrasePenalty 2\nSourcePath 0\n",
        &[],
        &[("GlueDistortion", -0.25), ("Distortion", 0.0), ("RuleCount", 2.0)],
    );
}

#[test]
fn peer_units_are_converted() {
    assert_peer_file_gives(
        "WordPenalty -2\nLanguageModel 0.5\nLanguageModel_OOV -2\nGlue 0.1\nPhraseModel_0 -3\n",
        &["PhraseModel_0"],
        &[
            ("WordCount", 0.86859),
            ("LanguageModel", 0.5),
            ("LanguageModelUnknown", -2.0),
            ("PhraseModel_0", -3.0),
        ],
    );
    assert_peer_file_gives(
        "[feature]\nKENLM name=LM0 path=lm\n[weight]\nLM0= 0.5\nWordPenalty0= -1\nPhrasePenalty0= 0.25\n\
         TranslationModel0= 0.1 0.2\nTranslationModel1= 1\nUnknownWordPenalty0= 1\n[threads]\n4\n",
        &["TranslationModel0_0", "TranslationModel0_1"],
        &[
            ("WordCount", 1.0),
            ("LanguageModel", 1.15129),
            ("Glue", 1.25),
            ("RuleCount", 0.25),
            ("PassThrough", -100.0),
            ("TranslationModel0_1", 0.2),
        ],
    );
    assert_peer_file_gives(
        "LM0= 1\nTranslationModel0= 0.3\n",
        &["TranslationModel0_0"],
        &[("TranslationModel0_0", 0.3)],
    );
    assert_peer_file_gives(
        "tm = thrax -owner pt -path grammar.gz\ntop-n = 1\nlm_0 2\ntm_pt_0 0.7\ntm_glue_0 1\nOOVPenalty 0.01\n",
        &["tm_pt_0"],
        &[("LanguageModel", 2.0), ("tm_pt_0", 0.7), ("Glue", 1.0), ("PassThrough", -1.0)],
    );
}

fn imported(text: &str, toolkit: Toolkit) -> Grammar {
    let mut stored = Vec::new();
    let import = Import::read(&mut LineReader::from_text("rules", text), Some(toolkit));
    import.unwrap().write(&mut stored).unwrap();
    Grammar::from_bytes(&stored).unwrap()
}

/// The scores of each rule of `grammar` and of a copied word, without the LM, in ascending order.
fn scores(grammar: &Grammar, weights: &Weights) -> Vec<f32> {
    let weight_of = |name| weight(weights, name);
    let mut scores = vec![weight_of("RuleCount") + weight_of("PassThrough")];
    let visited = grammar.try_for_each_side(|symbols, rules| {
        let has_gaps = symbols.iter().any(|symbol| symbol.word().is_none());
        for rule in rules {
            let shape_score = weight_of("RuleCount")
                + weight_of("GappedRule") * f32::from(has_gaps)
                + weight_of("Swap") * f32::from(rule.is_swapped());
            let features = grammar.feature_names().iter().zip(rule.features());
            scores.push(
                shape_score + features.map(|(name, value)| weight_of(name) * value).sum::<f32>(),
            );
        }
        Ok::<_, ()>(())
    });
    visited.unwrap();
    scores.sort_by(f32::total_cmp);
    scores
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn weights_read_back_exactly(values in prop::array::uniform2(-1e6f32..1e6)) {
        let mut weights = two_weights();
        weights.values_mut().copy_from_slice(&values);
        let mut text = Vec::new();
        weights.write(&mut text).unwrap();
        prop_assert_eq!(read(str::from_utf8(&text).unwrap()), Ok(values.to_vec()));
    }

    #[test]
    fn exported_weights_read_back_for_the_imported_grammar(
        values in prop::collection::vec(-9f32..9.0, 24),
        toolkit in prop::sample::select(&[Toolkit::Cdec, Toolkit::Joshua, Toolkit::Moses][..]),
    ) {
        // The values of B exceed the range of Moses' logs, so export must scale them.
        let rules = "[X] ||| a ||| b ||| A=-1 B=99\n\
                     [X] ||| c ||| d ||| A=-2 B=-150 PassThrough=1\n\
                     [X] ||| a [X,1] ||| b [X,1] ||| A=-3 B=0\n\
                     [X] ||| [X,1] c [X,2] ||| d [X,2] [X,1] ||| A=-4 B=1\n";
        let grammar = imported(rules, Toolkit::Cdec);
        let mut weights = untuned(grammar.feature_names());
        weights.values_mut().copy_from_slice(&values);
        let (mut exported_rules, mut exported_weights) = (Vec::new(), Vec::new());
        write_text(&grammar, toolkit, &mut exported_rules).unwrap();
        write_peer_weights(&weights, toolkit, &grammar, &mut exported_weights).unwrap();

        let reimported = imported(str::from_utf8(&exported_rules).unwrap(), toolkit);
        let mut reader = LineReader::from_text("w", str::from_utf8(&exported_weights).unwrap());
        let read = read_any_weights(&untuned(reimported.feature_names()), &mut reader).unwrap();
        let [before, after] = [scores(&grammar, &weights), scores(&reimported, &read)];
        prop_assert_eq!(before.len(), after.len());
        for (before, after) in before.iter().zip(after) {
            prop_assert!((before - after).abs() < 1e-3, "{} became {}", before, after);
        }
        // The weights of the other features come back exactly, except that orientations are not
        // exported.
        let [_, FeatureGroup { name: _, features: orientation }, _] = feature_groups();
        let rule_features = ["A", "B", "PassThrough", "RuleCount", "GappedRule", "Swap"];
        for name in weights.names().iter().filter(|name| !rule_features.contains(&name.as_str())) {
            let expected = if orientation.contains(&&**name) { 0.0 } else { weight(&weights, name) };
            prop_assert_eq!(weight(&read, name), expected, "{}", name);
        }
    }
}
