//! Grammars and weights, to and from cdec, Joshua and Moses.

use serde_json::json;

use crate::sandbox::{GRAMMAR_AND_LM, Sandbox, assert_close, json_lines, number};

pub const FORMATS: [&str; 3] = ["cdec", "moses", "joshua"];

#[test]
fn an_exported_grammar_is_imported_and_translates_the_same_with_its_weights() {
    let sandbox = Sandbox::new();
    sandbox.ok(&format!(
        "tune {GRAMMAR_AND_LM} --src dev.de --ref dev.en --without orientation --out own"
    ));
    sandbox.write("input", sandbox.text("test.de") + "ein Kaffeebuch für PAUL und Xaver .\n");
    let decode = |grammar: &str, weights: &str| {
        let system = format!("--grammar {grammar} --lm lm.bin --weights {weights}");
        json_lines(&sandbox.ok(&format!("decode {system} --format json input")))
    };
    let expected = decode("grammar.bin", "own");
    for format in FORMATS {
        let export = "grammar export grammar.bin --out rules.gz --weights own --weights-out theirs";
        sandbox.ok(&format!("{export} --format {format}"));
        let report = sandbox.json(&format!("grammar import rules.gz --format {format} --out new"));
        assert_eq!(report["left_out"], 0);
        for (found, expected) in decode("new", "theirs").iter().zip(&expected) {
            assert_eq!(
                (&found["text"], &found["alignment"]),
                (&expected["text"], &expected["alignment"])
            );
            assert_close(number(&found["score"]), number(&expected["score"]));
        }
    }
}

#[test]
fn an_imported_grammar_translates_untuned_and_can_be_tuned_and_filtered() {
    let sandbox = Sandbox::new();
    let system = "--grammar new --lm lm.bin";
    let bleu = |flags: &str| {
        sandbox.bleu(&sandbox.ok(&format!("decode {system} {flags} test.de")), "--ref test.en")
    };
    for format in FORMATS {
        sandbox.ok(&format!("grammar export grammar.bin --format {format} --out rules"));
        sandbox.ok(&format!("grammar import rules --format {format} --out new"));
        assert!(bleu("") > 70.0, "{format}");
        sandbox.write("poor", "LanguageModel 1\n");
        sandbox.ok(&format!("tune {system} --weights poor --src dev.de --ref dev.en --out tuned"));
        assert!(bleu("--weights tuned") > bleu("--weights poor") + 10.0, "{format}");
        sandbox.ok("grammar filter new --src test.de --out small");
        let list = |grammar| {
            sandbox.ok(&format!("decode --grammar {grammar} --lm lm.bin --nbest 2 test.de"))
        };
        assert_eq!(list("small"), list("new"));
    }
}

#[test]
fn a_models_export_warns_of_what_a_peer_lacks_and_works_with_one_lm() {
    let sandbox = Sandbox::new();
    let run =
        sandbox.run("grammar export model --format moses --out rules --weights-out w").succeeds();
    assert_eq!(["ClassModel", "recased"].map(|part| run.warnings(part).len()), [1, 1]);
    sandbox.ok("grammar import rules --out new");
    let run = sandbox.pipe("decode --grammar new --lm model/lm.bin --weights w", "das buch");
    assert!(run.succeeds().stdout.to_lowercase().contains("the book"));
    sandbox.run("grammar export model --weights-out -").exits(2);
}

#[test]
fn each_toolkits_way_of_writing_a_rule_is_read() {
    let sandbox = Sandbox::empty();
    let rule = "[X] ||| das [X,1] von [X,2] ||| the [X,2] [X,1] |||";
    for (flag, text, values) in [
        (
            "",
            "[X] ||| das [X,1] von [X,2] ||| the [2] [1] ||| p(e|f)=0.5;B=-1 ||| 0-0",
            "p(e|f)=0.5 B=-1",
        ),
        (
            "--format cdec",
            "[X] ||| das [X,2] von [X,1] ||| the [X,1] [X,2] ||| 2 A=1 3 ||| 0-0",
            "PhraseModel_0=2 A=1 PhraseModel_1=3",
        ),
        (
            "--format joshua",
            "[X] ||| das [X,1] von [X,2] ||| the [X,2] [X,1] ||| 0.5 A=1 ||| 0-0",
            "tm_pt_0=-0.5 A=1",
        ),
        (
            "",
            "das [X][X] von [X][X] [X] ||| the [X][X] [X][X] [X] ||| 1 0.5 0 ||| 0-0 1-2 3-1 ||| 10 8 4 ||| |||",
            "TranslationModel0_0=0 TranslationModel0_1=-0.6931472 TranslationModel0_2=-100",
        ),
    ] {
        sandbox.pipe(&format!("grammar import - {flag} --out grammar"), text).succeeds();
        let first = sandbox.ok("grammar export grammar").lines().next().map(str::to_owned);
        assert_eq!(
            first.unwrap(),
            format!("{rule} {values} RuleCount=1 GappedRule=1 Swap=1 ||| 0-0")
        );
    }
    sandbox
        .pipe("grammar import - --out grammar", "haus ||| a house ||| 1\n[sic] ||| [sic] ||| 1\n")
        .succeeds();
    let export = sandbox.ok("grammar export grammar --format moses");
    assert_eq!(export, "haus [X] ||| a house [X] ||| 1 1 1 1 ||| 0-0 0-1\n");
}

#[test]
fn the_rules_that_are_left_out_are_counted_by_reason() {
    let sandbox = Sandbox::empty();
    let long = format!("[X] ||| {} ||| a ||| A=1", "b ".repeat(17));
    let rules = [
        "[X] ||| haus ||| house ||| A=1",
        "[X] ||| haus ||| house ||| A=2",
        "[S] ||| [S,1] [X,2] ||| [1] [2] ||| A=1",
        "[X] ||| ja [X,1] ||| [X,1] ||| A=1",
        "[X] ||| [X,1] haus ||| [X,1] house ||| A=1",
        "[X] ||| a [X,1] b ||| a [X,1] b ||| A=1",
        "[X] ||| [X,1] a [X,2] b [X,3] ||| a [1] [2] [3] ||| A=1",
        "[X] ||| a [X,1] [X,2] ||| a [1] [2] ||| A=1",
        &long,
    ];
    sandbox.write_lines("rules", &rules);
    let reasons = json!({
        "a nonterminal other than X": 1,
        "no word on one side": 1,
        "a target word after a gap": 2,
        "more than 2 gaps": 1,
        "adjacent gaps in the source": 1,
        "more than 16 symbols on one side": 1,
        "the sides of an earlier rule": 1,
    });
    let report = sandbox.json("grammar import rules --out grammar");
    assert_eq!(report, json!({"rules": 1, "left_out": 8, "reasons": reasons}));
    let run = sandbox.run("grammar import rules --out grammar").succeeds();
    assert!(run.stderr.contains("2 with a target word after a gap"), "{run:?}");
    sandbox
        .pipe("grammar import - --out none", rules[4])
        .fails(&["no rule", "1 with a target word"]);
}

#[test]
fn a_bad_rule_is_an_error_with_its_line() {
    let sandbox = Sandbox::empty();
    let many: String = (0..201).map(|number| format!(" F{number}=1")).collect();
    for (flag, rule, cause) in [
        ("", "a house", "|||"),
        ("", "[X] ||| a ||| b ||| 0.5", "--format"),
        ("--format moses", "[X] ||| a ||| b ||| 0.5", "cdec or joshua"),
        ("--format cdec", "a [X] ||| b [X] ||| 0.5", "moses"),
        ("", "[X] ||| a ||| b ||| A=NaN", "NaN"),
        ("", "[X] ||| a ||| b ||| A=1e30", "beyond"),
        ("", "[X] ||| a ||| b ||| A#=1", "cannot name"),
        ("", "[X] ||| a ||| b ||| A=1 ||| 0-1", "past the end"),
        ("", "[X] ||| a [X,1] ||| b [X,2] ||| A=1", "no [X,2]"),
        ("", "[X] ||| a [X,1] ||| b ||| A=1", "pair up"),
        ("", "a [X][X] [X] ||| b [X][X] [X] ||| 0.5 ||| 0-0", "not linked"),
        ("", "a ||| b ||| 0.5 ||| 0-0 ||| ||| EscapedTarget1 1", "marks no word"),
        ("", "a ||| b ||| -0.5", "probabilities"),
        ("", &format!("[X] ||| a ||| b |||{many}"), "limit of 200"),
    ] {
        sandbox.write_lines("rules", &["", rule]);
        sandbox.run(&format!("grammar import rules {flag} --out out")).fails(&["rules:2:", cause]);
        assert!(!sandbox.path("out").exists());
    }
    let cut = sandbox.pipe("grammar import - --out out", "a ||| b ||| 0.5 0.5\nc ||| d ||| 0.0");
    cut.fails(&[":2:", "2 scores"]);
}

#[test]
fn the_best_rules_are_searched_wherever_the_file_has_them() {
    let sandbox = Sandbox::new();
    let cost = |number: usize| if number == 150 { 0 } else { 5 + number % 7 };
    let rule = |number| format!("[X] ||| a ||| word{number} ||| {}", cost(number));
    sandbox.write_lines("rules", &(0..200).map(rule).collect::<Vec<_>>());
    for format in ["cdec", "joshua"] {
        sandbox.ok(&format!("grammar import rules --format {format} --out new"));
        assert_eq!(sandbox.pipe("decode --grammar new --lm lm.bin", "a").stdout, "word150\n");
    }
}
