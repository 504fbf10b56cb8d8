//! The same input gives the same bytes at any number of threads.

use crate::sandbox::{PARTS, Sandbox};

fn assert_same_at_1_and_3_threads(sandbox: &Sandbox, call: &str) {
    let [one, three] = [1, 3].map(|threads| {
        sandbox.remove("out");
        (sandbox.ok(&format!("{call} --threads {threads}")), sandbox.files("out"))
    });
    assert!(!one.0.is_empty() || !one.1.is_empty(), "`{call}` wrote nothing");
    assert!(one == three, "`{call}` depends on the threads");
}

#[test]
fn the_steps() {
    let sandbox = Sandbox::new();
    // Enough lines for several tasks, in an order that gives each task other counts.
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
        &format!("tune {PARTS} --src dev.de --ref dev.en --iterations 2 --out out"),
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
