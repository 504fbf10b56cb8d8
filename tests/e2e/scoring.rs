//! `hiero score`. The expected figures are those of sacreBLEU 2.6.0 on the same model-written lines.

use crate::sandbox::{Sandbox, assert_close, number};

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::empty();
    sandbox.write("hyp", "The cat sat on the mat.\nIt is raining\nWe drink coffee, not tea.\n\n");
    sandbox.write("one", "the cat sat on a mat.\n\nWe drink coffee, and no tea.\nGood night.\n");
    sandbox.write("two", "A cat sat on the mat.\nIt is raining hard again today.\n\nSleep well.\n");
    sandbox
}

#[test]
fn empty_lines_and_flags_are_scored_as_sacrebleu_scores_them() {
    let sandbox = sandbox();
    for (flags, expected) in [
        ("--ref one", 31.2276),
        ("--ref one --ref two", 64.6173),
        ("--ref one --lowercase", 41.2599),
        ("--ref two --tokenize none", 49.9675),
        ("--ref one --tokenize char", 60.3993),
    ] {
        assert_close(
            number(&sandbox.json(&format!("score hyp {flags}"))["bleu"]["score"]),
            expected,
        );
    }
}

#[test]
fn the_score_comes_with_its_signature() {
    let sandbox = sandbox();
    let call = "score hyp --ref one --ref two --metric bleu";
    let figures = &sandbox.json(call)["bleu"];
    let signature = figures["signature"].as_str().unwrap();
    assert!(signature.starts_with("nrefs:2|case:mixed|eff:no|tok:13a|smooth:exp|"), "{signature}");
    let line = sandbox.ok(call);
    assert!(line.starts_with(&format!("BLEU {:.2} ", number(&figures["score"]))), "{line}");
    assert!(line.trim_end().ends_with(signature), "{line}");
}

#[test]
fn tuning_takes_blank_dev_lines() {
    let sandbox = Sandbox::new();
    sandbox.set_line("few-dev.de", 2, "");
    sandbox.set_line("few-dev.en", 4, "");
    let tuned = sandbox.json("tune --model model --src few-dev.de --ref few-dev.en --iterations 2");
    let bleu = sandbox.bleu(&sandbox.ok("decode --model model few-dev.de"), "--ref few-dev.en");
    assert_close(number(&tuned["dev_bleu"]), bleu);
}
