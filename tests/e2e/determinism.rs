//! The same input gives the same bytes at any number of threads.

use crate::sandbox::{GRAMMAR_AND_LM, Sandbox};

fn assert_same_at_1_and_3_threads(sandbox: &Sandbox, call: &str) {
    let [one, three] = [1, 3].map(|threads| {
        sandbox.remove("out");
        (sandbox.ok(&format!("{call} --threads {threads}")), sandbox.files("out"))
    });
    let (stdout, files) = &one;
    assert!(!stdout.is_empty() || !files.is_empty(), "`{call}` wrote nothing");
    assert!(one == three, "`{call}` depends on the threads");
}

#[test]
fn the_steps() {
    let sandbox = Sandbox::new();
    // There are enough lines for several parallel tasks, in an order that gives each task different
    // counts.
    for side in ["de", "en"] {
        let lines = sandbox.lines(&format!("train.{side}"));
        let picked: Vec<_> = (0..4500).map(|n| &lines[n * n / 7 % lines.len()]).collect();
        sandbox.write_lines(&format!("big.{side}"), &picked);
    }
    assert_same_at_1_and_3_threads(&sandbox, "align --src big.de --tgt big.en --out out");
    sandbox.write("big.align", sandbox.bytes("out"));
    for call in [
        "extract --src big.de --tgt big.en --align big.align --out out",
        "lm build big.en --out out",
        &format!("tune {GRAMMAR_AND_LM} --src dev.de --ref dev.en --iterations 2 --out out"),
    ] {
        assert_same_at_1_and_3_threads(&sandbox, call);
    }
}

#[test]
fn training() {
    let call = "train --src raw/train.de --tgt raw/train.en --dev-src raw/dev.de \
        --dev-ref raw/dev.en --iterations 2 --seed 7 --out out";
    assert_same_at_1_and_3_threads(&Sandbox::new(), call);
}

#[test]
fn decoding() {
    let sandbox = Sandbox::new();
    for flags in ["", "--nbest 20", "--nbest 5 --format json"] {
        assert_same_at_1_and_3_threads(
            &sandbox,
            &format!("decode --model model {flags} raw/dev.de"),
        );
    }
}
