//! The inputs that `train` can build on: several alignments, monolingual target text, and the
//! finished stages of an interrupted run.

use crate::sandbox::{Sandbox, TRAIN_FEW, number};

/// Kills a training run as it writes the grammar, which is its first file to exceed the size limit.
fn interrupt(sandbox: &Sandbox, flags: &str) {
    let call = format!(
        "train --src train.de --tgt train.en --dev-src dev.de --dev-ref dev.en --pretokenized --classes 0 {flags}"
    );
    assert_eq!(
        sandbox
            .shell(&format!("ulimit -c 0; ulimit -f 400; exec \"$HIERO\" {call} --out out"))
            .status,
        None
    );
}

#[test]
fn an_interrupted_run_keeps_the_steps_whose_inputs_and_settings_are_unchanged() {
    let train = "train --src train.de --tgt train.en --dev-src dev.de --dev-ref dev.en --pretokenized --classes 0 --iterations 1";
    let reused = |sandbox: &Sandbox, flags: &str| {
        let run = sandbox.run(&format!("{train} {flags} --out out")).succeeds();
        sandbox.ok(&format!("{train} {flags} --out fresh"));
        assert!(sandbox.files("out").into_values().eq(sandbox.files("fresh").into_values()));
        assert!(!sandbox.path("out.partial").exists());
        ["view1.align", "lm.bin"].map(|name| run.stderr.contains(&format!("reusing {name}")))
    };
    let sandbox = Sandbox::new();
    for (flags, expected) in
        [("", [true, true]), ("--order 3", [true, false]), ("--seed 9", [false, true])]
    {
        interrupt(&sandbox, "");
        assert_eq!(reused(&sandbox, flags), expected, "{flags}");
    }
    interrupt(&sandbox, "");
    sandbox.set_line("train.en", 1, "Something else .");
    assert_eq!(reused(&sandbox, ""), [false, false]);
}

#[test]
fn pooling_keeps_the_rules_of_every_alignment() {
    let sandbox = Sandbox::new();
    sandbox.ok("align --src few.de --tgt few.en --method diagonal --out other.align");
    let rules = |alignments: &str| {
        sandbox.ok(&format!("extract --src few.de --tgt few.en {alignments} --out pooled.bin"));
        let sides = |rule: &String| rule.split(" ||| ").take(3).collect::<Vec<_>>().join("|");
        sandbox.rules("pooled.bin").iter().map(sides).collect::<std::collections::BTreeSet<_>>()
    };
    let (first, second) = (rules("--align few.align"), rules("--align other.align"));
    assert_ne!(first, second);
    assert_eq!(rules("--align few.align --align other.align"), &first | &second);
    let pruned = rules("--align few.align --align other.align --min-gapped-count 2");
    assert!(pruned.is_superset(&(&first & &second)));
    let left_out = &(&first | &second) - &pruned;
    assert!(!left_out.is_empty() && left_out.iter().all(|rule| rule.contains("[X,1]")));
    let count = |views| {
        number(
            &sandbox.json(&format!("{TRAIN_FEW} --views {views} --min-gapped-count 1 --out out"))["rules"],
        )
    };
    assert!(count(1) < count(3));
}

#[test]
fn a_saved_aligner_aligns_new_pairs() {
    let sandbox = Sandbox::new();
    sandbox.ok("align --src train.de --tgt train.en --out again.align --save-model aligner.bin");
    assert_eq!(sandbox.text("again.align"), sandbox.text("train.align"));
    sandbox.write("new.de", "Paul muss das Buch lesen .\n");
    sandbox.write("new.en", "Paul must read the book .\n");
    assert_eq!(
        sandbox.ok("align --model aligner.bin --src new.de --tgt new.en --out -"),
        "0-0 1-1 2-3 3-4 4-2 5-5\n"
    );
}

#[test]
fn monolingual_text_becomes_a_second_lm_with_its_own_weight() {
    let sandbox = Sandbox::new();
    sandbox.ok(&format!("{TRAIN_FEW} --mono train.en --mono dev.en --out out"));
    let perplexity =
        |lm: &str| number(&sandbox.json(&format!("lm score --lm out/{lm} test.en"))["perplexity"]);
    assert!(perplexity("mono-lm.bin") < perplexity("lm.bin") / 2.0);
    assert!(sandbox.text("out/weights.txt").contains("\nLanguageModel2 "));
    assert!(sandbox.ok("decode --model out --nbest 1 few-dev.de").contains(" LanguageModel2= -"));
    sandbox
        .run(&format!("{TRAIN_FEW} --mono missing.en --out out"))
        .fails(&["missing.en"])
        .before_long_work();
}
