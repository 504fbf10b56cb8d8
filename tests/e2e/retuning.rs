//! `hiero tune --model`, which changes a model only for the better, and can be undone.

use serde_json::{Value, json};

use crate::sandbox::Sandbox;

const DEV: &str = "--src raw/dev.de --ref raw/dev.en";

/// Gives `model/` weights that are far worse than tuned ones. The model then does not use its
/// reranker.
fn write_bad_weights(sandbox: &Sandbox) {
    sandbox.write("model/weights.txt", "WordCount -3\nRuleCount 1\nLanguageModel 0.05\n");
}

fn changes(sandbox: &Sandbox, flags: &str) -> Value {
    sandbox.json(&format!("tune --model model {flags}"))["changes"].take()
}

fn test_bleu(sandbox: &Sandbox, flags: &str) -> f64 {
    sandbox.bleu(
        &sandbox.ok(&format!("decode --model model {flags} raw/test.de")),
        "--ref raw/test.en",
    )
}

#[test]
fn a_few_sentences_or_a_narrow_search_leave_a_good_model_as_it_is() {
    let sandbox = Sandbox::new();
    let before = sandbox.files("model");
    for count in [1, 2, 8] {
        for side in ["de", "en"] {
            sandbox.write_lines(side, &sandbox.lines(&format!("raw/test.{side}"))[..count]);
        }
        assert_eq!(changes(&sandbox, "--src de --ref en"), json!([]));
    }
    let run = sandbox.run(&format!("tune --model model {DEV} --fast")).succeeds();
    assert!(run.stderr.contains("weights   kept") && run.stderr.contains("changes   none"));
    assert!(sandbox.files("model") == before);
    sandbox.run("tune --model model --undo").fails(&["nothing to undo"]);
}

#[test]
fn better_weights_are_stored_and_each_tuning_can_be_undone_in_turn() {
    let sandbox = Sandbox::new();
    write_bad_weights(&sandbox);
    let (spoilt, bad) = (sandbox.files("model"), test_bleu(&sandbox, "--no-rerank"));
    let first = changes(&sandbox, &format!("{DEV} --fast"));
    assert!(
        first[0] == "new weights" && first[1].as_str().unwrap().contains("reranker"),
        "{first}"
    );
    let good = test_bleu(&sandbox, "");
    assert!(good > bad + 10.0, "{bad} became {good}");
    assert!(sandbox.lines("model/model.toml").contains(&"beam = 400".to_owned()));
    let tuned = sandbox.files("model");

    let second = changes(
        &sandbox,
        "--src raw/dev.de --ref raw/dev.en --iterations 0 --beam 7 --without Swap",
    );
    assert_eq!(second.as_array().unwrap()[..2], ["beam 400 → 7", "Swap held at 0"]);
    assert!(sandbox.lines("model/weights.txt").contains(&"Swap 0".to_owned()));
    sandbox.ok("info model");
    for expected in [tuned, spoilt] {
        sandbox.ok("tune --model model --undo");
        assert!(sandbox.files("model") == expected);
    }
}

#[test]
fn a_removed_reranker_comes_back_and_training_replaces_the_history() {
    let sandbox = Sandbox::new();
    let before = sandbox.files("model");
    let tune = "--src few-dev.de --ref few-dev.en --iterations 0 --without orientation";
    assert_eq!(changes(&sandbox, tune), json!(["orientation held at 0", "no reranker"]));
    assert!(!sandbox.path("model/reranker.bin").exists());
    sandbox.ok("tune --model model --undo");
    assert!(sandbox.files("model") == before);

    changes(&sandbox, tune);
    sandbox.ok(&format!("{} --out model", crate::sandbox::TRAIN_FEW));
    assert!(!sandbox.path("model/earlier-tunings").exists());
}

#[test]
fn naming_the_models_own_weights_as_the_output_is_tuning_in_place() {
    let sandbox = Sandbox::new();
    let flags = "--src few-dev.de --ref few-dev.en --iterations 0 --out model/weights.txt";
    assert_eq!(changes(&sandbox, flags), json!([]));
}

#[test]
fn a_model_of_format_1_is_tuned_into_the_newest_format_and_back() {
    let sandbox = Sandbox::of_fixture("default-1");
    let before = sandbox.files("model");
    let flags = "--src test.de --ref reranked.en --iterations 0 --max-translations 19";
    assert_eq!(changes(&sandbox, flags), json!(["max_translations 20 → 19"]));
    assert_eq!(sandbox.json("info model")["files"][0]["version"], 2);
    assert_eq!(
        sandbox.ok("decode --model model --max-translations 20 test.de"),
        sandbox.text("reranked.en")
    );
    sandbox.ok("tune --model model --undo");
    assert!(sandbox.files("model") == before);
}

#[test]
fn a_damaged_earlier_state_does_not_replace_a_model_that_works() {
    let sandbox = Sandbox::new();
    changes(&sandbox, "--src few-dev.de --ref few-dev.en --iterations 0 --beam 9");
    let path = "model/earlier-tunings/1/reranker.bin";
    let mut bytes = sandbox.bytes(path);
    bytes[9000] ^= 1;
    sandbox.write(path, bytes);
    let before = sandbox.files("model");
    sandbox.run("tune --model model --undo").fails(&[path, "damaged"]);
    assert!(sandbox.files("model") == before);
}
