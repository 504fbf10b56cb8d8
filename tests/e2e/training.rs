//! `hiero train` and its flags, the same training with a separate command for each stage, and the
//! demo.

use crate::sandbox::{GRAMMAR_AND_LM, Sandbox, TRAIN_FEW, assert_close, json_lines, number};

const TOKENIZED: &str = "--ref test.en --tokenize none";

#[test]
fn the_steps_chained_by_hand_match_training() {
    let sandbox = Sandbox::new();
    sandbox.ok("train --src train.de --tgt train.en --dev-src dev.de --dev-ref dev.en \
        --pretokenized --align train.align --classes 0 --no-rerank --out out");
    sandbox.build_as_training_does();
    sandbox.ok(&format!("tune {GRAMMAR_AND_LM} --src dev.de --ref dev.en --out weights.txt"));
    let by_hand = sandbox.ok(&format!("decode {GRAMMAR_AND_LM} --weights weights.txt test.de"));
    assert_eq!(by_hand, sandbox.ok("decode --model out test.de"));
    assert!(sandbox.bleu(&by_hand, TOKENIZED) > 65.0);
}

#[test]
fn the_summary_describes_the_model() {
    let sandbox = Sandbox::new();
    let summary = sandbox.json(&format!("{TRAIN_FEW} --out out"));
    assert_eq!(summary["pairs"], 40);
    let full_table = sandbox.json(&format!("{TRAIN_FEW} --no-index --out table"));
    assert_eq!(full_table["rules"], sandbox.rules("table").len());
    // An indexed grammar lists only some of its rules.
    assert!((1.0..number(&full_table["rules"])).contains(&number(&summary["rules"])));
    assert_eq!(summary["bytes"], sandbox.files("out").values().map(Vec::len).sum::<usize>());
    let steps = summary["steps"].as_array().unwrap();
    assert!(!steps.is_empty());
    assert!(steps.iter().all(|step| step["name"].is_string() && step["seconds"].is_number()));
    let translations = sandbox.ok("decode --model out --no-rerank few-dev.de");
    let bleu = sandbox.bleu(&translations, "--ref few-dev.en --tokenize none");
    assert_close(number(&summary["dev_bleu"]), bleu);

    let run = sandbox.run(&format!("{TRAIN_FEW} --out out")).succeeds();
    assert!(
        run.stdout.is_empty() && run.stderr.contains(&format!("dev BLEU  {bleu:.2}")),
        "{run:?}"
    );
}

#[test]
fn a_given_alignment_replaces_the_built_in_one() {
    let sandbox = Sandbox::empty();
    sandbox.write("src", "a b\na\nb\n");
    sandbox.write("tgt", "x y\nx\ny\n");
    sandbox.write("crossed", "0-1 1-0\n\n\n");
    let train = "train --src src --tgt tgt --dev-src src --dev-ref tgt --pretokenized --out out";
    for (flags, expected) in [("", "x\n"), ("--align crossed", "y\n")] {
        sandbox.ok(&format!("{train} {flags}"));
        assert_eq!(sandbox.pipe("decode --model out", "a\n").succeeds().stdout, expected);
    }
}

#[test]
fn several_alignments_pool_their_rules() {
    let sandbox = Sandbox::empty();
    for (name, text) in [("src", "a b"), ("tgt", "x y"), ("one", "0-0 1-1"), ("two", "0-1 1-0")] {
        sandbox.write(name, text);
    }
    sandbox.ok("extract --src src --tgt tgt --align one --align two --out grammar");
    let rules = sandbox.ok("grammar export grammar");
    assert!(rules.contains("||| a ||| x |||") && rules.contains("||| a ||| y |||"), "{rules}");
}

#[test]
fn a_given_lm_scores_the_translations() {
    let sandbox = Sandbox::new();
    sandbox.ok("lm build dev.en test.en --order 3 --out other.arpa");
    sandbox.ok(&format!("{TRAIN_FEW} --lm other.arpa --out out"));
    let best = &json_lines(&sandbox.ok("decode --model out --format json few-dev.de"))[0];
    sandbox.write("best", best["tokens"].as_str().unwrap());
    let expected = number(&sandbox.json("lm score --lm other.arpa best")["log10_probability"]);
    let mut features = best["features"].as_object().unwrap().values();
    assert!(features.any(|value| (number(value) - expected).abs() < 1e-3), "{expected}: {best}");
}

#[test]
fn every_reference_counts_in_tuning() {
    let sandbox = Sandbox::new();
    sandbox.write("poor", "nothing of the kind\n".repeat(8));
    let data = "--src few.de --tgt few.en --dev-src few-dev.de --pretokenized";
    let calls = [
        format!("train {data} --dev-ref poor --dev-ref few-dev.en --out out"),
        "tune --model out --src few-dev.de --ref poor --ref few-dev.en".to_owned(),
    ];
    for call in calls {
        let figures = sandbox.json(&format!("{call} --iterations 1"));
        assert!(figures["signature"].as_str().unwrap().starts_with("nrefs:2|"));
        let translations = sandbox.ok("decode --model out --no-rerank few-dev.de");
        let bleu = sandbox.bleu(&translations, "--ref poor --ref few-dev.en --tokenize none");
        assert!(bleu > 10.0, "{call}: {bleu}");
        assert_close(number(&figures["dev_bleu"]), bleu);
    }
}

#[test]
fn tuning_recovers_from_bad_weights() {
    let sandbox = Sandbox::new();
    let file = sandbox.text("weights.txt");
    let names =
        file.lines().filter(|line| !line.starts_with('#')).flat_map(|l| l.split(' ').next());
    sandbox.write("bad", names.map(|name| format!("{name} 0.01\n")).collect::<String>());
    sandbox.ok(&format!("tune {GRAMMAR_AND_LM} --weights bad --src dev.de --ref dev.en --out out"));
    let bleu = |weights| {
        sandbox.bleu(
            &sandbox.ok(&format!("decode {GRAMMAR_AND_LM} --weights {weights} test.de")),
            TOKENIZED,
        )
    };
    let (before, after) = (bleu("bad"), bleu("out"));
    assert!(after > before + 5.0, "from {before} to {after}");
}

#[test]
fn a_model_remembers_pretokenized_and_lowercase() {
    let sandbox = Sandbox::empty();
    sandbox.write("src", "Haus.\n");
    sandbox.write("tgt", "House &amp; Garden .\n");
    sandbox.write("links", "0-0 0-1 0-2 0-3\n");
    let train = "train --src src --tgt tgt --dev-src src --dev-ref tgt --align links --out out";
    for (flags, expected) in [
        ("--pretokenized", "House &amp; Garden .\nBAUM.\n"),
        ("--pretokenized --lowercase", "house &amp; garden .\nbaum.\n"),
    ] {
        sandbox.ok(&format!("{train} {flags}"));
        assert_eq!(
            sandbox.pipe("decode --model out", "Haus.\nBAUM.\n").succeeds().stdout,
            expected
        );
    }
}

#[test]
fn the_demo_shows_translations_a_derivation_and_bleu() {
    let sandbox = Sandbox::empty();
    let shown = sandbox.ok("demo kept");
    let translations = sandbox.ok("decode --model kept/model kept/test.de");
    let bleu = format!("{:.2}", sandbox.bleu(&translations, "--ref kept/test.en"));
    for part in [translations.lines().next().unwrap(), "derivation", "[X,1]", "BLEU", &bleu] {
        assert!(shown.contains(part), "no {part:?} in\n{shown}");
    }
    let training = sandbox.lines("kept/train.de");
    assert!(sandbox.lines("kept/test.de").iter().all(|line| !training.contains(line)));
}

#[test]
fn the_demo_without_a_directory_leaves_nothing_behind() {
    let sandbox = Sandbox::empty();
    assert!(sandbox.shell("TMPDIR=\"$PWD\" \"$HIERO\" demo").succeeds().stdout.contains("BLEU"));
    assert_eq!(sandbox.path(".").read_dir().unwrap().count(), 0);
}

#[test]
fn raw_references_for_a_tokenized_system_get_a_warning() {
    let sandbox = Sandbox::new();
    let warnings = |references: &str| {
        let call = format!(
            "tune {GRAMMAR_AND_LM} --src dev.de --ref {references} --iterations 1 --out tuned"
        );
        sandbox.run(&call).succeeds().warnings("tokenized").len()
    };
    assert_eq!((warnings("dev.en"), warnings("raw/dev.en")), (0, 1));
}
