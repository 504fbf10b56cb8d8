//! Indexed grammars contain the training text. The tables that are made of them do not, and
//! translate alike.

use crate::learning::learn;
use crate::sandbox::{Sandbox, TRAIN_FEW};

const CONTAINS_TEXT: &str = "contains_training_text\":true";

#[test]
fn a_shipped_copy_neither_has_nor_quotes_the_text_and_translates_as_well() {
    let sandbox = Sandbox::new();
    sandbox
        .write("more.de", sandbox.text("raw/train.de") + "Zorro vergräbt sein Gold unterm Turm.");
    sandbox.write("more.en", sandbox.text("raw/train.en") + "Zorro buries his gold under towers.");
    sandbox.ok("train --src more.de --tgt more.en --dev-src raw/dev.de --dev-ref raw/dev.en --iterations 0 --out model");
    let bleu = |model: &str| {
        sandbox.bleu(&sandbox.ok(&format!("decode --model {model} raw/dev.de")), "--ref raw/dev.en")
    };
    let original = bleu("model");
    learn(&sandbox, "Das Passwort ist geheim. ||| The password is swordfish.");
    let run = sandbox.run("ship --model model --out shipped").succeeds();
    assert_eq!((run.warnings("learned").len(), run.warnings("").len()), (1, 1));
    assert!(bleu("shipped") > original - 2.0);
    for (model, quotes) in [("model", true), ("shipped", false)] {
        let rules = sandbox.ok(&format!("grammar export {model} --lm-out {model}.arpa"));
        assert_eq!(rules.contains("Zorro vergräbt sein Gold"), quotes);
        assert_eq!(
            sandbox.text(&format!("{model}.arpa")).contains("Zorro buries his gold"),
            quotes
        );
    }
    assert!(sandbox.json("info model").to_string().contains(CONTAINS_TEXT));
    assert!(!sandbox.json("info shipped").to_string().contains(CONTAINS_TEXT));
    let has_secret = |bytes: &Vec<u8>| String::from_utf8_lossy(bytes).contains("swordfish");
    assert!(!sandbox.files("shipped").values().any(has_secret));
    sandbox.run("ship --model model --out model").fails(&["itself"]);
}

#[test]
fn the_summary_of_training_says_whether_the_model_contains_its_text() {
    let sandbox = Sandbox::new();
    for (flags, contains_text) in [("", true), ("--no-index", false)] {
        let run = sandbox.run(&format!("{TRAIN_FEW} --no-rerank {flags} --out small")).succeeds();
        assert_eq!(
            format!("{}{}", run.stdout, run.stderr).contains("contains its training text"),
            contains_text
        );
        assert_eq!(sandbox.json("info small").to_string().contains(CONTAINS_TEXT), contains_text);
        assert!(run.stderr.contains("disk: about"), "{run:?}");
    }
}

#[test]
fn an_indexed_grammar_is_exported_and_filtered_as_a_table_is() {
    let sandbox = Sandbox::new();
    sandbox
        .ok("extract --src train.de --tgt train.en --align train.align --index --out indexed.bin");
    let sides = |grammar| {
        let rules = sandbox.rules(grammar);
        rules
            .iter()
            .map(|rule| rule.split(" ||| ").take(3).collect())
            .collect::<std::collections::BTreeSet<String>>()
    };
    assert!(sides("indexed.bin") == sides("grammar.bin"));
    sandbox.ok("grammar filter indexed.bin --src test.de --out filtered.bin");
    let lists = |grammar: &str| {
        sandbox.ok(&format!("decode --grammar {grammar} --lm lm.bin --no-memory --nbest 5 test.de"))
    };
    assert!(lists("filtered.bin") == lists("indexed.bin"));
    assert!(!sandbox.json("info filtered.bin").to_string().contains(CONTAINS_TEXT));
}
