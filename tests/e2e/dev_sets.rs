//! How `train` and `tune` check their text, where the dev set comes from, and which metric is tuned
//! for.

use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::sandbox::{GRAMMAR_AND_LM, Sandbox, assert_close, json_lines, number};

const TRAIN: &str = "train --src train.de --tgt train.en --pretokenized --iterations 2 --views 1";
const DEV: &str = "--dev-src dev.de --dev-ref dev.en";

/// Writes `name.de` and `name.en`: the dev set's first `unseen` lines, then `seen` training lines.
fn write_mixed(sandbox: &Sandbox, name: &str, unseen: usize, seen: usize) {
    for side in ["de", "en"] {
        let [dev, train] = ["dev", "train"].map(|set| sandbox.lines(&format!("{set}.{side}")));
        sandbox.write_lines(&format!("{name}.{side}"), &[&dev[..unseen], &train[..seen]].concat());
    }
}

#[test]
fn a_few_dev_pairs_that_are_in_the_training_text_are_counted_and_left_out() {
    let sandbox = Sandbox::new();
    write_mixed(&sandbox, "mixed", 50, 3);
    // A sentence counts as seen in training even if its case differs.
    sandbox.set_line("mixed.de", 51, &sandbox.lines("train.de")[0].to_uppercase());
    let train = |dev: &str, out| sandbox.run(&format!("{TRAIN} --no-rerank {dev} --out {out}"));
    assert!(train(DEV, "clean").succeeds().warnings("training text").is_empty());
    let run = train("--dev-src mixed.de --dev-ref mixed.en", "out").succeeds();
    assert_eq!(run.warnings("mixed.de: 3 of its 53 sentences").len(), 1);
    assert!(sandbox.files("out") == sandbox.files("clean"));

    let tune = format!("tune {GRAMMAR_AND_LM} --src mixed.de --ref mixed.en --out tuned");
    assert_eq!(sandbox.run(&tune).succeeds().warnings("3 of its 53").len(), 1);
    assert_eq!(sandbox.text("tuned"), sandbox.text("weights.txt"));
    let tune = "tune --model model --src few.de --ref few.en";
    sandbox.run(tune).fails(&["few.de", "all its sentences are in the training text"]);
}

fn assert_is_built_from_all_pairs(sandbox: &Sandbox, model: &str) {
    sandbox.build_as_training_does();
    for name in ["grammar.bin", "lm.bin"] {
        assert!(sandbox.bytes(&format!("{model}/{name}")) == sandbox.bytes(name), "{name}");
    }
}

#[test]
fn a_dev_set_from_the_training_text_is_tuned_on_a_system_without_it() {
    let sandbox = Sandbox::new();
    write_mixed(&sandbox, "seen", 0, 50);
    for kind in ["de", "en", "align"] {
        sandbox
            .write_lines(&format!("rest.{kind}"), &sandbox.lines(&format!("train.{kind}"))[50..]);
    }
    let train = |text: &str, flags: &str| {
        sandbox.run(&format!(
            "train --src {text}.de --tgt {text}.en --align {text}.align --dev-src seen.de \
             --dev-ref seen.en --pretokenized --iterations 2 --no-rerank {flags} --out {text}"
        ))
    };
    assert_eq!(train("train", "").succeeds().warnings("50 of its 50").len(), 1);
    train("rest", "").succeeds();
    assert_eq!(sandbox.text("train/weights.txt"), sandbox.text("rest/weights.txt"));
    // The final grammar and LM are built from all the training pairs, including those of the dev
    // set.
    assert_is_built_from_all_pairs(&sandbox, "train");
    assert_eq!(train("rest", "--mono seen.en").succeeds().warnings("50 of its 50").len(), 1);
}

#[test]
fn without_a_dev_set_one_is_held_out_and_goes_back_into_the_model() {
    let sandbox = Sandbox::new();
    let train = "train --src train.de --tgt train.en --align train.align --pretokenized --out out";
    let run = sandbox.run(&format!("{train} --json")).succeeds();
    assert!(run.stderr.contains("50 training pairs are held out"), "{run:?}");
    let summary = &json_lines(&run.stdout)[0];
    assert!(summary["pairs"] == 500 && summary["dev_sentences"] == 50);
    // On its own training text a system scores nearly 100.
    assert!((60.0..95.0).contains(&number(&summary["dev_bleu"])), "{summary}");
    assert_is_built_from_all_pairs(&sandbox, "out");
    assert!(sandbox.bleu(&sandbox.ok("decode --model out test.de"), "--ref test.en") > 65.0);
    sandbox.run(&format!("{train} --dev-src dev.de")).exits(2);

    sandbox.write("one", "ein Haus ||| a house\n");
    let run = sandbox.run("train --bitext one --out tiny").succeeds();
    assert_eq!(run.warnings("not tuned").len(), 1);
    assert_eq!(sandbox.pipe("decode --model tiny", "ein Haus").succeeds().stdout, "a house\n");
}

/// Writes `name.de` and `name.en`, whose words translate one to one.
fn write_random_pairs(sandbox: &Sandbox, name: &str, count: usize) {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(count as u64);
    let mut sentence = |_| {
        let length = random.random_range(3..12);
        (0..length).map(|_| (300.0 * random.random::<f64>().powi(2)) as u8).collect::<Vec<_>>()
    };
    let sentences: Vec<_> = (0..count).map(&mut sentence).collect();
    for (side, first_letter) in [("de", b'a'), ("en", b'k')] {
        let word = |id: &u8| [id / 16, id % 16].map(|digit| char::from(first_letter + digit));
        let line = |ids: &Vec<u8>| ids.iter().map(word).map(String::from_iter).collect::<Vec<_>>();
        let lines: Vec<_> = sentences.iter().map(|ids| line(ids).join(" ")).collect();
        sandbox.write_lines(&format!("{name}.{side}"), &lines);
    }
}

#[test]
fn files_that_stop_pairing_are_refused_before_the_long_work_unless_the_user_insists() {
    let sandbox = Sandbox::empty();
    write_random_pairs(&sandbox, "train", 2000);
    write_random_pairs(&sandbox, "dev", 300);
    for (name, slipped, line) in [("train.en", "slipped", 1000), ("dev.en", "shifted", 100)] {
        let mut lines = sandbox.lines(name);
        lines[line..].rotate_left(1);
        sandbox.write_lines(slipped, &lines);
    }
    let train = format!("{TRAIN} {DEV} --no-rerank --classes 0 --max-gaps 0 --fast --out out");
    let slipped = train.replace("train.en", "slipped");
    let run = sandbox.run(&slipped).fails(&["slipped", "--skip-checks"]).before_long_work();
    let numbers = run.stderr.replace(',', "");
    let mut numbers = numbers.split(|c: char| !c.is_ascii_digit()).flat_map(str::parse::<u32>);
    assert!(numbers.any(|line| line.abs_diff(1001) < 20), "{run:?}");
    sandbox.run(&train.replace("dev.en", "shifted")).fails(&["shifted"]).before_long_work();
    sandbox.ok(&format!("{slipped} --skip-checks"));
    let tune = "tune --model out --src dev.de --ref shifted --iterations 0";
    sandbox.run(tune).fails(&["shifted", "--skip-checks"]).before_long_work();
    sandbox.ok(&format!("{tune} --skip-checks"));
}

#[test]
fn one_text_as_both_sides_and_an_lm_or_links_for_other_text_are_refused() {
    let sandbox = Sandbox::new();
    sandbox.ok("lm build train.de --out german.bin");
    sandbox.ok("align --src raw/train.de --tgt raw/train.en --out between-spaces");
    let train = format!("{TRAIN} {DEV} --no-rerank --out out");
    let raw = "train --src raw/train.de --tgt raw/train.en --iterations 0 --no-rerank --out out";
    for (call, cause) in [
        (train.replace("train.en", "train.de"), "train.de"),
        (format!("{train} --lm german.bin"), "german.bin"),
        (format!("{train} --mono dev.de"), "target language"),
        (
            "tune --grammar grammar.bin --lm german.bin --src dev.de --ref dev.en --out w".into(),
            "LM",
        ),
        (format!("{raw} --align between-spaces"), "--pretokenized"),
    ] {
        sandbox.run(&call).fails(&[cause, "--skip-checks"]).before_long_work();
        sandbox.ok(&format!("{call} --skip-checks"));
    }
    assert!(
        sandbox.run(&format!("{raw} --align train.align")).succeeds().warnings("align").is_empty()
    );
}

#[test]
fn a_dev_source_that_is_tokenized_otherwise_gets_a_warning() {
    let sandbox = Sandbox::new();
    let call = format!("{TRAIN} --dev-src raw/dev.de --dev-ref dev.en --no-rerank --out out");
    assert_eq!(sandbox.run(&call).succeeds().warnings("raw/dev.de").len(), 1);
}

#[test]
fn a_model_is_tuned_for_its_metric_and_remembers_it() {
    let sandbox = Sandbox::new();
    for metric in ["chrf", "chrf++"] {
        let summary = sandbox.json(&format!("{TRAIN} {DEV} --metric {metric} --out out"));
        sandbox.write("output", sandbox.ok("decode --model out --no-rerank dev.de"));
        let scores = sandbox
            .json(&format!("score output --ref dev.en --tokenize none --metric bleu,{metric}"));
        assert_close(number(&summary["dev_bleu"]), number(&scores["bleu"]["score"]));
        assert_close(number(&summary["dev_score"]["score"]), number(&scores[metric]["score"]));
        assert_eq!(summary["dev_score"]["signature"], scores[metric]["signature"]);
        assert_close(
            number(&summary["reranking"][format!("first_{metric}")]),
            number(&scores[metric]["score"]),
        );
        let tuned =
            sandbox.json("tune --model out --src dev.de --ref dev.en --iterations 0 --out w");
        assert_eq!(tuned["dev_score"]["metric"], metric);
    }
}

#[test]
fn a_model_records_its_languages_and_a_chain_checks_them() {
    let sandbox = Sandbox::of_fixture("nmt-1");
    for (corpus, from, to, named) in
        [("a", "de", "en", "de"), ("b", "en", "fr", "en"), ("b", "en", "fr", "nl")]
    {
        sandbox.ok(&format!(
            "train --src {corpus}.{from} --tgt {corpus}.{to} --from {named} --to {to} \
             --iterations 0 --no-rerank --out {named}-{to}"
        ));
    }
    sandbox.ok("combine --model de-en --then en-fr --out chain");
    for (model, to) in [("de-en", "en"), ("chain", "fr")] {
        let settings = &sandbox.json(&format!("info {model}"))["files"][0]["contents"];
        assert_eq!(settings["languages"], serde_json::json!({"from": "de", "to": to}));
    }
    sandbox.run("combine --model de-en --then nl-fr --out x").fails(&["\"en\"", "\"nl\""]);
}

#[test]
fn references_for_another_source_never_change_a_model() {
    let sandbox = Sandbox::new();
    let mut lines = sandbox.lines("raw/dev.en");
    lines.reverse();
    sandbox.write_lines("wrong", &lines);
    let before = sandbox.files("model");
    let cause = ["another source", "--skip-checks"];
    sandbox.run("tune --model model --src raw/dev.de --ref wrong").fails(&cause).before_long_work();
    let train = "train --src raw/train.de --tgt raw/train.en --dev-src raw/dev.de --dev-ref wrong";
    sandbox.run(&format!("{train} --views 1 --out model")).fails(&cause);
    assert!(sandbox.files("model") == before);
}

#[test]
fn dev_text_that_an_lm_has_seen_is_left_out_even_if_the_grammar_has_no_record_of_it() {
    let sandbox = Sandbox::empty();
    write_random_pairs(&sandbox, "train", 600);
    write_random_pairs(&sandbox, "dev", 100);
    sandbox.write_lines("half.en", &sandbox.lines("dev.en")[..60]);
    sandbox.ok("lm build train.en half.en --out seen.bin");
    let train = format!("{TRAIN} --no-rerank --classes 0 --max-gaps 0 --fast --out out");
    let run = sandbox.run(&format!("{train} {DEV} --lm seen.bin")).succeeds();
    assert_eq!(run.warnings("60 of its 100").len(), 1, "{run:?}");

    sandbox.ok(&format!("{train} --mono half.en"));
    let run = sandbox.run("tune --model out --src dev.de --ref dev.en --iterations 0").succeeds();
    assert_eq!(run.warnings("60 of its 100").len(), 1, "{run:?}");
    sandbox.write("rules", sandbox.ok("grammar export out"));
    sandbox.ok("grammar import rules --out imported.bin");
    let tune = "tune --grammar imported.bin --lm out/lm.bin --src train.de --ref train.en --out w";
    sandbox.run(tune).fails(&["all its sentences are in the training text"]);
}
