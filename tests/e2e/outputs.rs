//! Output is written whole or not at all, and never over something else of the user's.

use crate::sandbox::{GRAMMAR_AND_LM, Sandbox, TRAIN_FEW};

/// Every call that writes a file, with that file.
fn calls_that_write() -> [(String, &'static str); 10] {
    let dev = "--src few-dev.de --ref few-dev.en --iterations 1";
    [
        ("align --src few.de --tgt few.en --out train.align".to_owned(), "train.align"),
        ("lm build few.en --out lm.bin".to_owned(), "lm.bin"),
        ("lm build few.en --out lm.arpa".to_owned(), "lm.arpa"),
        (
            "extract --src few.de --tgt few.en --align few.align --out grammar.bin".to_owned(),
            "grammar.bin",
        ),
        ("grammar import few.cdec --out grammar.bin".to_owned(), "grammar.bin"),
        ("grammar export grammar.bin --out lm.arpa".to_owned(), "lm.arpa"),
        ("grammar filter grammar.bin --src test.de --out lm.bin".to_owned(), "lm.bin"),
        (format!("tune {GRAMMAR_AND_LM} {dev} --out weights.txt"), "weights.txt"),
        (format!("tune --model model {dev} --beam 9"), "model"),
        (format!("{TRAIN_FEW} --out model"), "model"),
    ]
}

/// A shell command that runs `call` under a limit on file size, which simulates a full disk. A
/// write past the limit raises SIGXFSZ, which kills the process; if the signal is ignored, the
/// write fails instead. A weights file is smaller than one block, so it needs a lower limit.
fn with_file_size_limit(call: &str) -> String {
    let blocks = u8::from(!call.starts_with("tune"));
    format!("ulimit -c 0; ulimit -f {blocks}; exec \"$HIERO\" {call}")
}

#[test]
fn a_failed_write_leaves_the_earlier_output_and_no_other_file() {
    for (call, output) in calls_that_write() {
        let sandbox = Sandbox::new();
        let before = sandbox.files(".");
        sandbox.shell(&format!("trap '' XFSZ; {}", with_file_size_limit(&call))).fails(&[output]);
        let after = sandbox.files(".");
        assert!(before.iter().all(|(name, bytes)| after.get(name) == Some(bytes)), "{call}");
        let left: Vec<_> = after.keys().filter(|name| !before.contains_key(*name)).collect();
        assert!(left.is_empty(), "`{call}` left {left:?}");
    }
}

#[test]
fn a_killed_write_leaves_the_earlier_output_and_the_next_run_works() {
    for (call, output) in calls_that_write() {
        let sandbox = Sandbox::new();
        let before = sandbox.files(output);
        assert_eq!(sandbox.shell(&with_file_size_limit(&call)).status, None, "{call}");
        let after = sandbox.files(output);
        assert!(before.iter().all(|(name, bytes)| after.get(name) == Some(bytes)), "{call}");
        sandbox.ok(&call);
        assert!(sandbox.files(output) != before, "{call}");
    }
}

#[test]
fn a_killed_first_run_leaves_nothing_under_the_output_name() {
    let sandbox = Sandbox::new();
    for call in ["lm build few.en", "align --src few.de --tgt few.en", TRAIN_FEW] {
        assert_eq!(sandbox.shell(&with_file_size_limit(&format!("{call} --out out"))).status, None);
        assert!(!sandbox.path("out").exists(), "{call}");
        let is_left = |name: &std::path::PathBuf| name.to_string_lossy().contains(".hiero-");
        assert!(!cfg!(target_os = "linux") || !sandbox.files(".").keys().any(is_left), "{call}");
    }
}

#[test]
fn a_model_whose_tuning_was_killed_can_be_trained_again() {
    let sandbox = Sandbox::new();
    let tune = "tune --model model --src few-dev.de --ref few-dev.en --iterations 1 --beam 9";
    assert_eq!(sandbox.shell(&with_file_size_limit(tune)).status, None);
    sandbox.ok(&format!("{TRAIN_FEW} --out model"));
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_under_standard_output_is_an_error() {
    let sandbox = Sandbox::new();
    for call in crate::pipes::STDOUT_CALLS {
        sandbox.shell(&format!("\"$HIERO\" {call} >/dev/full")).fails(&["standard output"]);
    }
}

#[test]
fn a_redirected_descriptor_is_written_to_and_not_replaced() {
    let sandbox = Sandbox::new();
    for name in ["/dev/stdout", "/dev/fd/1"] {
        let align = format!("\"$HIERO\" align --src train.de --tgt train.en --out {name}");
        sandbox.shell(&format!("echo earlier > log; {align} >> log")).succeeds();
        assert!(sandbox.text("log") == format!("earlier\n{}", sandbox.text("train.align")));
    }
}

#[test]
fn a_directory_that_holds_something_else_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.write("model/notes.txt", "mine");
    sandbox.write("other/model.toml", "layers = 6\n");
    sandbox.write("parts/grammar.bin", sandbox.bytes("grammar.bin"));
    sandbox.write("busy.partial/notes.txt", "mine");
    let before = sandbox.files(".");
    for out in ["raw", "model", "other", "parts", "busy", "test.de", "."] {
        sandbox.run(&format!("{TRAIN_FEW} --out {out}")).fails(&[out]).before_long_work();
    }
    for (call, _) in calls_that_write() {
        let call = call.split(" --out").next().unwrap();
        sandbox.run(&format!("{call} --out raw")).fails(&["raw"]).before_long_work();
    }
    // The sandbox has a `test.de` that differs from the demo's.
    sandbox.run("demo .").fails(&["test.de"]);
    assert!(sandbox.files(".") == before);
}

#[test]
fn a_reranker_that_the_user_keeps_in_a_model_is_not_removed() {
    let sandbox = Sandbox::new();
    let train = format!("{TRAIN_FEW} --no-rerank --out plain");
    sandbox.ok(&train);
    sandbox.write("plain/reranker.bin", "mine");
    sandbox.ok("tune --model plain --src few-dev.de --ref few-dev.en --iterations 1 --beam 9");
    sandbox.ok("tune --model plain --undo");
    sandbox.run(&train).fails(&["reranker.bin"]);
    assert_eq!(sandbox.text("plain/reranker.bin"), "mine");
}

#[test]
fn a_model_goes_where_a_link_points_even_if_nothing_is_there() {
    let sandbox = Sandbox::new();
    sandbox.shell("ln -s ../real raw/link").succeeds();
    for out in ["raw/link/", "raw/link"] {
        sandbox.ok(&format!("{TRAIN_FEW} --out {out}"));
        assert!(sandbox.path("raw/link").is_symlink() && sandbox.path("real/model.toml").exists());
    }
}

#[test]
fn an_output_that_cannot_be_written_is_refused_before_long_work() {
    let sandbox = Sandbox::new();
    for (call, _) in calls_that_write() {
        let call = call.split(" --out").next().unwrap();
        sandbox
            .run(&format!("{call} --out test.de/out"))
            .fails(&["test.de/out"])
            .before_long_work();
    }
}

#[test]
fn training_fills_an_empty_directory_or_replaces_a_model() {
    let sandbox = Sandbox::new();
    std::fs::create_dir(sandbox.path("empty")).unwrap();
    for out in ["new", "empty", "model/"] {
        sandbox.ok(&format!("{TRAIN_FEW} --out {out}"));
        assert!(sandbox.files(out) == sandbox.files("new"), "{out}");
    }
    let files = sandbox.files(".");
    assert!(!files.keys().any(|name| name.to_string_lossy().contains("partial")));
}

#[test]
fn a_command_does_not_write_over_its_own_input() {
    let sandbox = Sandbox::new();
    let before = sandbox.files(".");
    for call in [
        "align --src few.de --tgt few.en --out ./few.en",
        "align --src few.de --tgt few.en --out same --save-model same",
        "lm build few.en --out few.en",
        "align --bitext few.de --out few.de",
        "grammar import few.de --out few.de",
        "grammar export model --weights-out model/weights.txt",
        "grammar export grammar.bin --out same --weights-out same",
        "extract --src few.de --tgt few.en --align few.align --out few.align",
        "tune --model model --src dev.de --ref dev.en --out model/grammar.bin",
    ] {
        sandbox.run(call).fails(&["also uses this file"]).before_long_work();
    }
    sandbox.run(&format!("{TRAIN_FEW} --out -")).fails(&["directory"]);
    sandbox.run("align --src - --tgt - --out out").fails(&["only one input"]);
    assert!(sandbox.files(".") == before);
}
