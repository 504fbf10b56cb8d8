//! Weights files as people type them, and as they mistype them.

use crate::sandbox::{GRAMMAR_AND_LM, Sandbox, TRAIN_FEW};

/// The longest feature name, and a misspelling of it.
fn name_and_typo(sandbox: &Sandbox) -> (String, String) {
    let file = sandbox.text("weights.txt");
    let names =
        file.lines().filter(|line| !line.starts_with('#')).flat_map(|l| l.split(' ').next());
    let name = names.max_by_key(|name| name.len()).unwrap();
    (name.to_owned(), format!("{}{}", &name[..2], &name[3..]))
}

fn assert_refused(sandbox: &Sandbox, weights: &str, message: &[&str]) {
    sandbox.write("model/weights.txt", weights);
    for system in [&format!("{GRAMMAR_AND_LM} --weights model/weights.txt"), "--model model"] {
        let run = sandbox.run(&format!("decode {system} test.de")).fails(message);
        assert_eq!(run.stdout, "");
        let tune = format!("tune {system} --src dev.de --ref dev.en --out out");
        sandbox.run(&tune).fails(message).before_long_work();
    }
}

#[test]
fn a_misspelled_feature_gets_the_nearest_name() {
    let sandbox = Sandbox::new();
    let (name, typo) = name_and_typo(&sandbox);
    for wrong in [typo, name.to_lowercase()] {
        let message = ["weights.txt:2:", &wrong, &format!("did you mean \"{name}\"")];
        assert_refused(&sandbox, &format!("# mine\n{wrong} 0.5\n"), &message);
    }
}

#[test]
fn a_weight_must_be_one_finite_number() {
    let sandbox = Sandbox::new();
    let (name, _) = name_and_typo(&sandbox);
    for value in ["NaN", "inf", "-inf", "1e39", "0,5", "high"] {
        assert_refused(&sandbox, &format!("{name} {value}\n"), &["weights.txt:1:", &name, value]);
    }
    assert_refused(&sandbox, &format!("{name}\n"), &["weights.txt:1:"]);
    assert_refused(&sandbox, &format!("{name} 1 2\n"), &["weights.txt:1:"]);
    assert_refused(&sandbox, &format!("{name} 1\n{name} 2\n"), &["weights.txt:2:", &name]);
    assert_refused(&sandbox, "", &["weights.txt", "no weights"]);
}

#[test]
fn a_typed_file_may_have_any_order_comments_and_equals_signs() {
    let sandbox = Sandbox::new();
    let file = sandbox.text("weights.txt");
    let lines = file.lines().rev().filter(|line| !line.starts_with('#'));
    sandbox.write("typed", lines.map(|l| l.replace(' ', "= ") + " # why\n\n").collect::<String>());
    let decode =
        |flags| sandbox.ok(&format!("decode {GRAMMAR_AND_LM} {flags} --nbest 3 few-dev.de"));
    assert_eq!(decode("--weights typed"), decode("--weights weights.txt"));
    assert_ne!(decode("--weights typed"), decode(""));
}

#[test]
fn tuning_holds_the_features_of_without_at_zero() {
    let sandbox = Sandbox::new();
    let (name, typo) = name_and_typo(&sandbox);
    let tune =
        format!("tune {GRAMMAR_AND_LM} --src few-dev.de --ref few-dev.en --iterations 2 --out out");
    sandbox.ok(&format!("{tune} --without {name}"));
    assert!(sandbox.lines("out").contains(&format!("{name} 0")));
    sandbox.run(&format!("{tune} --without {typo}")).fails(&[&typo, &name]);
}

#[test]
fn training_refuses_a_misspelled_feature_before_long_work() {
    let sandbox = Sandbox::new();
    let (name, typo) = name_and_typo(&sandbox);
    let run = sandbox.run(&format!("{TRAIN_FEW} --without {typo} --out out"));
    run.fails(&[&typo, &name]).before_long_work();
}

#[test]
fn tuning_a_model_again_keeps_its_held_features_and_stores_new_limits() {
    let sandbox = Sandbox::new();
    sandbox.ok(&format!("{TRAIN_FEW} --without orientation --out out"));
    sandbox.ok("tune --model out --src dev.de --ref dev.en --iterations 2 --beam 7");
    assert!(sandbox.lines("out/weights.txt").contains(&"RuleLeft 0".to_owned()));
    assert!(sandbox.lines("out/model.toml").contains(&"beam = 7".to_owned()));
}

#[test]
fn a_missing_lm_and_a_swapped_dev_set_are_named() {
    let sandbox = Sandbox::new();
    sandbox
        .run(&format!("decode {GRAMMAR_AND_LM} --weights model/weights.txt test.de"))
        .fails(&["ClassModel", "these LMs"]);
    let run = sandbox.run("tune --model model --src dev.en --ref dev.de --iterations 0").succeeds();
    assert_eq!(run.warnings("swapped").len(), 1);
}
