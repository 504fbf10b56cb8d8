//! Truncated, foreign, newer and damaged model files give an error that says which, and no output.

use crate::sandbox::{Sandbox, TRAIN_FEW};

const GRAMMAR: &str = "model/grammar.bin";
const LM: &str = "model/lm.bin";
/// The byte offset of the format version in a binary file.
const VERSION_OFFSET: usize = 28;

/// Writes `bytes` to `file`, and asserts that every command that opens it fails with `message`.
fn assert_refused(sandbox: &Sandbox, file: &str, bytes: &[u8], message: &str) {
    let mut calls = vec![
        "decode --model model test.de".to_owned(),
        "info model".to_owned(),
        "tune --model model --src dev.de --ref dev.en".to_owned(),
    ];
    let parts = format!("decode --grammar {GRAMMAR} --lm {LM} test.de");
    match file {
        GRAMMAR => calls.extend([parts, format!("grammar export {GRAMMAR}")]),
        LM => calls.extend([
            parts,
            format!("lm score --lm {LM} test.en"),
            format!("{TRAIN_FEW} --lm {LM} --out out"),
        ]),
        _ => {}
    }
    let whole = sandbox.bytes(file);
    sandbox.write(file, bytes);
    for call in calls {
        assert_eq!(sandbox.run(&call).fails(&[file, message]).before_long_work().stdout, "");
    }
    sandbox.write(file, whole);
}

#[test]
fn truncated_files() {
    let sandbox = Sandbox::new();
    for file in [GRAMMAR, LM, "model/weights.txt", "model/model.toml"] {
        let bytes = sandbox.bytes(file);
        for length in [40, bytes.len() / 2, bytes.len() - 2] {
            // Text files are cut at a line end, because a cut inside a line may be reported as a
            // syntax error instead.
            let whole_lines = bytes[..length].iter().rposition(|&byte| byte == b'\n');
            let length = whole_lines.filter(|_| file.ends_with(".txt")).unwrap_or(length);
            assert_refused(&sandbox, file, &bytes[..length], "truncated");
        }
        assert_refused(&sandbox, file, b"", "");
    }
    let arpa = sandbox.bytes("lm.arpa");
    for length in [20, arpa.len() / 2, arpa.len() - 3] {
        assert_refused(&sandbox, LM, &arpa[..length], "truncated");
    }
}

#[test]
fn no_prefix_of_a_text_file_passes_for_the_whole() {
    let sandbox = Sandbox::new();
    for file in ["model/model.toml", "model/weights.txt"] {
        let text = sandbox.text(file);
        for (line_end, _) in text.trim_end().match_indices('\n') {
            for length in [line_end - 1, line_end + 1] {
                sandbox.write(file, &text[..length]);
                sandbox.run("decode --model model").fails(&[file]);
            }
        }
        sandbox.write(file, text);
    }
}

#[test]
fn foreign_files() {
    let sandbox = Sandbox::new();
    let (grammar, lm) = (sandbox.bytes(GRAMMAR), sandbox.bytes(LM));
    assert_refused(&sandbox, GRAMMAR, &lm, "not a hiero grammar, but a hiero language model");
    assert_refused(&sandbox, LM, &grammar, "not a hiero language model, but a hiero grammar");
    assert_refused(&sandbox, GRAMMAR, b"[X] ||| a ||| b ||| 1\n", "not a hiero grammar");
    assert_refused(&sandbox, LM, &sandbox.bytes("test.en"), "ARPA");
    assert_refused(
        &sandbox,
        LM,
        b"mmap lm http://kheafield.com/code format version 5\n\0",
        "KenLM",
    );
    assert_refused(&sandbox, "model/model.toml", b"[model]\nlayers = 6\n", "not a hiero model");
    for path in ["raw", "grammar.bin"] {
        sandbox.run(&format!("decode --model {path}")).fails(&[path, "not a hiero model"]);
    }
}

#[test]
fn newer_files() {
    let sandbox = Sandbox::new();
    for file in [GRAMMAR, LM] {
        let mut bytes = sandbox.bytes(file);
        bytes[VERSION_OFFSET] += 1;
        assert_refused(&sandbox, file, &bytes, "newer");
    }
    for (file, field) in [("model/model.toml", "format = "), ("model/weights.txt", "format ")] {
        let text = sandbox.text(file).replacen(field, &format!("{field}9"), 1) + "novelty = 1\n";
        assert_refused(&sandbox, file, text.as_bytes(), "newer");
    }
}

#[test]
fn a_flipped_bit_anywhere_in_a_binary_file() {
    let sandbox = Sandbox::new();
    for file in [GRAMMAR, LM] {
        let whole = sandbox.bytes(file);
        let flipped = |at: usize| {
            let mut bytes = whole.clone();
            bytes[at] ^= 1 << (at % 8);
            bytes
        };
        for tenth in [1, 4, 7, 9] {
            assert_refused(&sandbox, file, &flipped(whole.len() * tenth / 10), "damaged");
        }
        for at in (0..36).chain(whole.len() - 36..whole.len()).step_by(3) {
            sandbox.write(file, flipped(at));
            assert_eq!(sandbox.run("decode --model model test.de").fails(&[file]).stdout, "");
        }
        sandbox.write(file, whole);
    }
}

#[test]
fn a_part_outside_the_model_is_refused_and_left_alone() {
    let sandbox = Sandbox::new();
    let (outside, before) = (format!("{:?}", sandbox.path("lm.bin")), sandbox.bytes("lm.bin"));
    sandbox.write(
        "model/model.toml",
        sandbox.text("model/model.toml").replace("\"lm.bin\"", &outside),
    );
    sandbox.run("combine --model model --then model --out out").fails(&["model.toml", "lm.bin"]);
    assert!(sandbox.bytes("lm.bin") == before);
}

#[test]
fn a_missing_part_is_named() {
    let sandbox = Sandbox::new();
    for (name, bytes) in sandbox.files("model") {
        let name = name.to_str().unwrap();
        sandbox.remove(&format!("model/{name}"));
        sandbox.run("decode --model model test.de").fails(&[name]);
        sandbox.run("info model").fails(&[name]);
        sandbox.write(format!("model/{name}"), bytes);
    }
}

#[test]
fn a_model_works_after_it_is_moved_away_from_its_training_files() {
    let (sandbox, elsewhere) = (Sandbox::new(), Sandbox::empty());
    sandbox.ok(&format!("{TRAIN_FEW} --lm lm.arpa --align few.align --out out"));
    let (input, expected) = (sandbox.text("test.de"), sandbox.ok("decode --model out test.de"));
    std::fs::rename(sandbox.path("out"), elsewhere.path("übersetzer")).unwrap();
    drop(sandbox);
    assert_eq!(elsewhere.pipe("decode --model übersetzer", input).succeeds().stdout, expected);
}
