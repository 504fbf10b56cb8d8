//! The configs in experiments/, run with small networks on number words, in files that have the
//! real corpora's names and layouts.

use serde_json::Value;

use super::gpus::{BROKEN_PROGRAM, install_alone, mock_driver};
use crate::binaries::repository;
use crate::experiment::artifacts_made;
use crate::iwslt::{tags, xml};
use crate::sandbox::Sandbox;

const NUMBERS: [(&str, &str); 7] = [
    ("en", "one two three four five"),
    ("de", "eins zwei drei vier fünf"),
    ("fr", "un deux trois quatre cinq"),
    ("it", "uno due tre quattro cinque"),
    ("nl", "een twee drie vier vijf"),
    ("ro", "unu doi trei patru cinci"),
    ("vi", "một hai ba bốn năm"),
];
const SMALL: &str = "[transformer]\nwidth = 8\nheads = 1\nfeed-forward = 8\nencoder-layers = 1\n\
    decoder-layers = 1\nbatch-tokens = 100\nmax-steps = 2\npreset = \"tiny\"\n\
    [fine-tuning]\nbatch-tokens = 100\nmax-steps = 2\n[smt]\niterations = 0\nclasses = 0\n";

/// The contents for the corpus file `name`, in the format that its name implies.
fn corpus(name: &str, language: &str) -> String {
    let words: Vec<_> =
        NUMBERS.iter().find(|row| row.0 == language).unwrap().1.split(' ').collect();
    let is_held_out = ["dev", "test", "tst"].iter().any(|part| name.contains(part));
    let sentence = |number: usize| [1, 5, 25, 125].map(|place| words[number / place % 5]).join(" ");
    // A mix-up of the two corpora on the way to Vietnamese must show, so they differ.
    let training = if name.contains("en-vi") { 50..85 } else { 0..30 };
    let lines: Vec<_> =
        if is_held_out { 40..44 } else { training }.map(|at| sentence(at * 77)).collect();
    match name.rsplit_once('.').unwrap().1 {
        "xml" => xml(&lines, 2),
        "sgm" => {
            let segments =
                lines.iter().zip(1..).map(|(line, id)| format!("<seg id=\"{id}\">{line}</seg>\n"));
            let segments: String = segments.collect();
            format!(
                "<srcset setid=\"newstest\" srclang=\"any\">\n<doc sysid=\"ref\" docid=\"a\">\n<p>\n{segments}</p>\n</doc>\n</srcset>\n"
            )
        }
        _ if name.starts_with("train.tags") => tags(&lines, 10, ""),
        _ => lines.join("\n") + "\n",
    }
}

/// A sandbox with the config `name` as `config.toml`, and with the files that it needs in `data`.
fn prepared(name: &str) -> Sandbox {
    let sandbox = Sandbox::empty();
    let config =
        std::fs::read_to_string(repository().join(format!("experiments/{name}.toml"))).unwrap();
    for (language, _) in NUMBERS {
        for after in config.split(&format!("{language} = \"")).skip(1) {
            let file = after.split_once('"').unwrap().0;
            sandbox.write(format!("data/{file}"), corpus(file, language));
        }
    }
    sandbox.write("config.toml", &config);
    sandbox.ok("experiment config.toml --data data --check");
    sandbox
        .write("config.toml", format!("{}{SMALL}", config.split_once("[transformer]").unwrap().0));
    sandbox
}

/// Runs the experiment and returns its results. There is no timeout, because it starts many
/// processes.
fn run(sandbox: &Sandbox) -> Value {
    let output = sandbox
        .command("experiment config.toml --data data --out out --json --threads 1")
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

/// The number of systems in each direction.
fn sizes(results: &Value) -> Vec<usize> {
    let comparisons = results["comparisons"].as_array().unwrap();
    assert!(comparisons.iter().all(|comparison| comparison["sentences"] == 4));
    comparisons.iter().map(|comparison| comparison["systems"].as_array().unwrap().len()).collect()
}

#[test]
fn iwslt17_runs() {
    let sandbox = prepared("iwslt17");
    assert_eq!(sizes(&run(&sandbox)), [7; 12]);
    assert_eq!(sandbox.lines("out/translations/nl-ro/smt-pivot.txt")[0], "unu doi patru cinci");
}

#[test]
fn wmt14_runs_and_has_curves_and_distances() {
    let results = run(&prepared("wmt14"));
    assert_eq!(sizes(&results), [5, 5, 4, 4, 4, 4]);
    assert_eq!(results["curves"][3]["model"], "nmt");
    assert_eq!(results["curves"][3]["dev_bleu"].as_array().unwrap().len(), 4);
    assert_eq!(results["context_distances"][0]["values"][0][0], "de,en-fr");
}

#[test]
fn only_zero_resource_smt_learns_from_german_with_vietnamese() {
    let sandbox = prepared("iwslt-de-en-vi");
    let mut command =
        sandbox.command("experiment config.toml --data data --out out --threads 1 --seed 3");
    let output = command.output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
    assert!(output.status.success(), "{stderr}");
    let learned: Vec<_> =
        stderr.lines().filter_map(|line| Some(line.split_once("; pairs: ")?.1)).collect();
    assert_eq!(learned, ["de-en 30, en-vi 35", "de-vi 30, de-vi 35"]);
    // Three statistical systems, two Transformers and the hybrid.
    assert_eq!(stderr.matches("--seed=3").count(), 6);
    assert!(stdout.contains("hybrid against its better parent, smt-pivot"), "{stdout}");
    for (direction, name, language) in
        [("de-vi", "train.de-en", "vi"), ("vi-de", "train.en-vi", "de")]
    {
        sandbox.write("expected", corpus(name, language));
        let synthetic =
            sandbox.shell(&format!("cat out/outputs/{direction}-synthetic-*")).succeeds();
        assert!(sandbox.bleu(&synthetic.stdout, "--ref expected") > 90.0);
    }
}

#[test]
fn an_overlong_training_line_is_not_made_into_a_synthetic_pair() {
    let sandbox = prepared("iwslt-de-en-vi");
    for (name, word) in [("data/train.de-en.de", "eins "), ("data/train.de-en.en", "one ")] {
        sandbox.write(name, sandbox.text(name) + &word.repeat(20_001));
    }
    assert_eq!(sizes(&run(&sandbox)), [5]);
}

#[test]
fn vanilla_has_no_word_level_loss_and_one_way_learns_a_target_that_the_hub_does_not_reach() {
    let sandbox = Sandbox::of_fixture("nmt-1");
    let sets = r#"[{ de = "dev.de", en = "dev.en", fr = "dev.fr" }]"#;
    sandbox.write(
        "config.toml",
        format!(
            r#"pretokenized = true
        one-way = true
        hub = "de"
        directions = ["de-fr", "fr-en"]
        systems = ["vanilla"]
        train = [{{ de = "a.de", en = "a.en" }}, {{ en = "b.en", fr = "b.fr" }}]
        dev = {sets}
        test = {sets}
        {}"#,
            SMALL.replacen("width", "word-contrastive = 0.5\nwidth", 1)
        ),
    );
    let run = sandbox.run("experiment config.toml --out out --threads 1").succeeds();
    assert!(run.stderr.contains("pairs: de-en 150, en-fr 150, fr-en 150"), "{run:?}");
    assert!(!run.stderr.contains("word-contrastive"));
}

#[test]
fn the_other_configs_are_sound() {
    for (name, plan) in [
        ("iwslt14-de-en", "de-en: reranked, nmt, hybrid\n"),
        ("multi30k-zero-shot", "de-fr: nmt-pivot, nmt, vanilla, cosine, adversarial\n"),
    ] {
        assert!(prepared(name).ok("experiment config.toml --data data --check").starts_with(plan));
    }
}

#[test]
fn a_missing_gpu_or_a_broken_hiero_nmt_is_found_before_any_work() {
    let sandbox = prepared("iwslt-de-en-vi");
    let check = "experiment config.toml --data data --check";
    let config = sandbox.text("config.toml");
    let set = |flag: &str| {
        sandbox.write(
            "config.toml",
            config.replace("[transformer]", &format!("[transformer]\n{flag}")),
        )
    };
    set("precision = \"int8\"");
    sandbox.run(check).fails(&["config.toml", "int8"]);
    set("device = \"cuda\"");
    sandbox.run(check).fails(&["config.toml", "GPU"]);
    install_alone(&sandbox, Some(BROKEN_PROGRAM));
    sandbox.shell(&format!("./hiero {check}")).fails(&["libtorch_cpu.so", "scripts/setup-nmt"]);
}

#[test]
fn hiero_alone_runs_the_multi30k_config_and_keeps_off_a_gpu_when_told_to() {
    let sandbox = prepared("multi30k");
    let config = sandbox.text("config.toml").replacen("max-steps = 2", "minutes = 0.01", 1);
    sandbox.write("config.toml", &config);
    install_alone(&sandbox, None);
    let experiment = "./hiero experiment config.toml --data data --out out";
    sandbox.shell(&format!("PATH= {experiment}")).succeeds();
    assert!(sandbox.text("out/report.html").contains("hybrid"));

    install_alone(&sandbox, Some(BROKEN_PROGRAM));
    let with_gpu = format!("{} {experiment}", mock_driver(&sandbox, "GPU_OK"));
    sandbox.shell(&with_gpu).fails(&["libtorch_cpu.so", "--device cpu"]).before_long_work();
    sandbox
        .write("config.toml", config.replace("[transformer]", "[transformer]\ndevice = \"cpu\""));
    sandbox.shell(&with_gpu).succeeds();
}

#[test]
fn another_transformer_leaves_the_statistical_side_as_it_is() {
    let sandbox = prepared("multi30k");
    assert_eq!(sizes(&run(&sandbox)), [4]);
    let config = sandbox.text("config.toml");
    let rerun = |config: String| {
        sandbox.write("config.toml", config);
        sandbox.run("experiment config.toml --data data --out out")
    };
    let changed = rerun(config.replacen("max-steps = 2", "max_steps = 3", 1)).succeeds();
    assert_eq!(artifacts_made(&changed), ["nmt", "de-en-nmt", "hybrid-de-en", "de-en-hybrid"]);
    rerun(config.replace("heads = 1", "heads = 3"))
        .fails(&["config.toml", "3 heads"])
        .before_long_work();
    rerun(config.replace("heads", "head")).fails(&["config.toml", "--heads"]).before_long_work();

    let model = repository().join("tests/fixtures/nmt-1/model");
    let taken = rerun(format!("{config}[trained]\nnmt = {model:?}\n")).succeeds();
    assert_eq!(artifacts_made(&taken), ["de-en-nmt", "hybrid-de-en", "de-en-hybrid"]);
    assert!(
        sandbox.bleu(&sandbox.text("out/translations/de-en/nmt.txt"), "--ref data/test.en") > 50.0
    );
    let lowercased = format!("lowercase = true\n{config}[trained]\nnmt = {model:?}\n");
    rerun(lowercased).fails(&["nmt", "lowercase"]).before_long_work();
    rerun(format!("{config}[models.cosine]\nlamda = 1\n")).fails(&["cosine", "--lambda"]);
    rerun(format!("{config}[trained]\nnmt = \"none\"\n")).fails(&["none"]).before_long_work();
}
