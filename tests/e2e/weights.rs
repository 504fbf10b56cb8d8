//! Weights files as people type them, and as they mistype them.

use crate::sandbox::{PARTS, Sandbox, TRAIN_FEW};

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
    for system in [&format!("{PARTS} --weights model/weights.txt"), "--model model"] {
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
    let decode = |flags| sandbox.ok(&format!("decode {PARTS} {flags} --nbest 3 few-dev.de"));
    assert_eq!(decode("--weights typed"), decode("--weights weights.txt"));
    assert_ne!(decode("--weights typed"), decode(""));
}

#[test]
fn tuning_holds_the_features_of_without_at_zero() {
    let sandbox = Sandbox::new();
    let (name, typo) = name_and_typo(&sandbox);
    let tune = format!("tune {PARTS} --src few-dev.de --ref few-dev.en --iterations 2 --out out");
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
