//! Source words that differ from those of the training text: in case, as compounds, or as
//! unpunctuated speech.

use serde_json::json;

use crate::sandbox::{GRAMMAR_AND_LM, Sandbox, json_lines};

const TRAIN_RAW: &str = "train --src raw/train.de --tgt raw/train.en --dev-src raw/dev.de --dev-ref raw/dev.en --out out";

fn translate(sandbox: &Sandbox, system: &str, line: &str) -> String {
    sandbox.pipe(&format!("decode {system}"), line).succeeds().stdout.trim_end().to_owned()
}

#[test]
fn case_does_not_make_a_word_unknown() {
    let sandbox = Sandbox::new();
    for line in
        ["PAUL MUSS DAS BUCH LESEN.", "Paul Muss Das Buch Lesen.", "paul muss das buch lesen."]
    {
        let expected = if line.ends_with("LESEN.") {
            "PAUL MUST READ THE BOOK."
        } else {
            "Paul must read the book."
        };
        assert_eq!(translate(&sandbox, "--model model", line), expected);
        let tokens = line.replace('.', " .");
        let by_parts = translate(
            &sandbox,
            &format!("{GRAMMAR_AND_LM} --weights weights.txt --unknown mark"),
            &tokens,
        );
        assert_eq!(by_parts, "Paul must read the book .");
    }
    assert!(translate(&sandbox, "--model model", "McDuff muss das Buch lesen.").contains("McDuff"));
}

#[test]
fn an_unknown_compound_is_translated_by_its_parts_and_keeps_its_position() {
    let sandbox = Sandbox::new();
    let line = "Paul muss das Küchenbuch lesen.";
    let best = &json_lines(&translate(&sandbox, "--model model --format json", line))[0];
    let words: Vec<_> = best["tokens"].as_str().unwrap().split(' ').collect();
    for part in ["kitchen", "book"] {
        let link = json!([3, words.iter().position(|&word| word == part).unwrap()]);
        assert!(best["alignment"].as_array().unwrap().contains(&link), "{best}");
    }
    assert_eq!(best["derivation"][0]["span"], json!([0, 6]));

    sandbox.ok(&format!("{TRAIN_RAW} --no-split --iterations 0"));
    assert!(translate(&sandbox, "--model out", line).contains("Küchenbuch"));
}

#[test]
fn a_spoken_model_restores_case_and_punctuation() {
    let sandbox = Sandbox::new();
    // The positions in a given alignment count the punctuation, although the model then drops it.
    for flags in ["", "--align train.align"] {
        sandbox.ok(&format!("{TRAIN_RAW} --spoken {flags}"));
        // A reranker from so little text prefers the question mark at some seeds.
        assert_eq!(
            translate(&sandbox, "--model out --no-rerank", "paul muss das buch lesen"),
            "Paul must read the book."
        );
        sandbox.write(
            "heard",
            sandbox.text("raw/test.de").to_lowercase().replace([',', '.', '?', '!'], ""),
        );
        let translations = sandbox.ok("decode --model out heard");
        assert_eq!(translations, sandbox.ok("decode --model out raw/test.de"));
        assert!(sandbox.bleu(&translations, "--ref raw/test.en") > 60.0);
    }
}

#[test]
fn a_headline_may_spell_sharp_s_as_two_letters() {
    let sandbox = Sandbox::new();
    let [headline, plain] =
        ["ICH WEISS, DASS ER KAFFEE TRINKT.", "Ich weiß, dass er Kaffee trinkt."]
            .map(|line| translate(&sandbox, "--model model", line));
    assert_eq!(headline, plain.to_uppercase());
}
