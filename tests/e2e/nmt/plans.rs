//! `--minutes`, the presets, and the warmup that fits the steps.

use super::{DATA, SMALL, STORED, logged, sandbox};
use crate::binaries::repository;
use crate::sandbox::Sandbox;

/// The flags of a small network, which leave its warmup to the default.
fn train() -> String {
    format!("{DATA} {SMALL}").replace("--warmup 100", "")
}

fn planned(sandbox: &Sandbox, model: &str, key: &str) -> String {
    let lines = sandbox.lines(&format!("{model}/plan.toml"));
    lines.iter().find_map(|line| line.strip_prefix(&format!("{key} = "))).unwrap().to_owned()
}

#[test]
fn minutes_become_flags_that_are_printed_and_stored_and_repeat_the_run() {
    let sandbox = sandbox();
    let timed = format!("{} --minutes 0.02 --patience 999 --out timed", train());
    let run = sandbox.run(&timed).succeeds();
    let flags =
        run.stderr.lines().find_map(|line| line.strip_prefix("for 0.02 minutes: ")).unwrap();
    let steps = planned(&sandbox, "timed", "steps");
    assert_eq!(flags, format!("--preset tiny --max-steps {steps}"));
    assert_eq!(logged(&sandbox, "timed", "step").last(), Some(&steps.parse().unwrap()));
    sandbox.ok(&format!("{} {flags} --patience 999 --out repeated", train()));
    assert!(
        sandbox.bytes("timed/weights.safetensors") == sandbox.bytes("repeated/weights.safetensors")
    );

    // The steps are chosen once.
    let files = sandbox.files("timed");
    sandbox.ok(&format!("{timed} --resume"));
    sandbox.ok(&format!("{} --resume", timed.replace("--minutes 0.02", "")));
    assert!(sandbox.files("timed") == files);
}

#[test]
fn a_small_corpus_gets_the_smallest_network_however_many_minutes_there_are() {
    let sandbox = sandbox();
    sandbox.ok(&format!(
        "{DATA} --minutes 5 --learning-rate 0 --validate-every 1 --patience 1 --out new"
    ));
    assert_eq!(planned(&sandbox, "new", "preset"), "\"tiny\"");
}

#[test]
fn enough_text_and_time_get_small_and_too_little_time_does_not() {
    let sandbox = sandbox();
    for language in ["de", "en"] {
        let line = sandbox.lines(&format!("a.{language}"))[..12].join(" ");
        sandbox
            .write_lines(&format!("a.{language}"), &vec![&line; 510_000 / line.split(' ').count()]);
    }
    // Without learning, the second validation ends the run.
    let train = format!(
        "{DATA} --skip-checks --batch-tokens 50 --learning-rate 0 --validate-every 1 --patience 1"
    );
    for (minutes, preset, width) in [("0.01", "tiny", 128), ("10000", "small", 256)] {
        sandbox.ok(&format!("{train} --minutes {minutes} --out {preset}"));
        assert_eq!(planned(&sandbox, preset, "preset"), format!("\"{preset}\""));
        assert!(sandbox.text(&format!("{preset}/nmt.toml")).contains(&format!("width = {width}")));
    }
}

#[test]
fn wrong_minutes_are_refused() {
    let sandbox = sandbox();
    for flags in ["--minutes 0", "--minutes nan", "--minutes inf", "--minutes 1 --max-steps 5"] {
        sandbox.run(&format!("{DATA} {flags} --out new")).fails_in_usage(&["--minutes"]);
    }
}

#[test]
fn a_short_run_peaks_early_and_when_it_is_extended_decays_as_a_long_one_does() {
    let sandbox = sandbox();
    // Fine-tuning has a warmup of 100 steps.
    let train =
        format!("{DATA} --init model --batch-tokens 20 --learning-rate 0.004 --resume --out new");
    sandbox.ok(&format!("{train} --max-steps 20"));
    assert_eq!(planned(&sandbox, "new", "peak_step"), "4");
    sandbox.ok(&format!("{train} --max-steps 400"));
    // The log has step 20, and every 50th.
    let rates = logged(&sandbox, "new", "learning_rate");
    assert_eq!([0, 2, 8].map(|index| rates[index]), [0.004, 0.004, 0.002]);

    let given = sandbox.run(&format!("{DATA} {SMALL} --max-steps 3 --out given")).succeeds();
    assert_eq!(given.warnings("before its warmup of 100 steps").len(), 1);
}

#[test]
fn small_has_its_width_and_a_resumed_run_keeps_its_preset() {
    let sandbox = sandbox();
    let train = format!("{DATA} --batch-tokens 50 --resume --out new");
    sandbox.ok(&format!("{train} --preset small --max-steps 1"));
    assert!(sandbox.text("new/nmt.toml").contains("width = 256"));
    assert_eq!(sandbox.json(&format!("{train} --max-steps 2"))["steps"], 2);
    sandbox.ok(&format!("{DATA} --batch-tokens 50 --init new --max-steps 1 --out tuned"));
    assert_eq!(planned(&sandbox, "tuned", "preset"), "\"small\"");
}

#[test]
fn a_run_without_a_plan_resumes_with_the_warmup_that_was_not_fitted() {
    let sandbox = sandbox();
    let train = format!("{} --resume --out new", train());
    let as_version_1 = "--positions absolute --initial-embeddings random --batching sorted \
        --substitution 0 --noise-warmup 0 --word-contrastive 0 --subwords 3000";
    sandbox.ok(&format!("{train} {as_version_1} --max-steps 2"));
    sandbox.remove("new/plan.toml");
    sandbox.ok(&format!("{train} --max-steps 4"));
    assert_eq!(planned(&sandbox, "new", "peak_step"), "400");
}

#[test]
fn a_plan_of_format_1_is_followed_and_a_damaged_or_newer_one_is_refused() {
    let sandbox = sandbox();
    let plan =
        std::fs::read_to_string(repository().join("tests/fixtures/plan-1/plan.toml")).unwrap();
    let resume = format!("{DATA} {SMALL} {STORED} --minutes 30 --out model --resume");
    sandbox.write("model/plan.toml", plan.replace("format = 1", "format = 2"));
    sandbox.run(&resume).fails(&["plan.toml", "format 2"]);
    sandbox.write("model/plan.toml", plan.replace("610", "many"));
    sandbox.run(&resume).fails(&["plan.toml:3:"]);
    sandbox.write("model/plan.toml", &plan);
    assert_eq!(sandbox.json(&resume)["steps"], 610);
    assert_eq!(sandbox.text("model/plan.toml"), plan);
}
