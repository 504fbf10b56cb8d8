//! `scripts/benchmark`, which needs bash, xz and GNU time, and `scripts/enlarge-corpus`.

use std::collections::HashSet;
use std::process::Command;

use crate::binaries::{binary, repository};
use crate::sandbox::{Run, Sandbox};

fn benchmark(sandbox: &Sandbox, arguments: &[&str]) -> Run {
    let mut command = Command::new(repository().join("scripts/benchmark"));
    command.arg("--hiero").arg(binary()).args(arguments).current_dir(sandbox.path("."));
    Run::of(command, &[])
}

#[test]
fn it_reports_on_hiero_and_a_peer() {
    let sandbox = Sandbox::new();
    for (from, to) in [
        ("few.de", "train.de"),
        ("few.en", "train.en"),
        ("few-dev.de", "dev.de"),
        ("few-dev.en", "dev.en.0"),
        ("few-dev.en", "dev.en.1"),
        ("test.de", "test.de"),
        ("dev.en", "test.en.0"),
        ("test.en", "test.en.1"),
    ] {
        let lines = sandbox.lines(from);
        let kept = if to.starts_with("test") { 20 } else { lines.len() };
        sandbox.write_lines(&format!("my corpus/{to}"), &lines[..kept]);
    }
    sandbox.shell("cd 'my corpus' && gzip train.de test.de test.en.1").succeeds();
    let peer = ["--peer", "cat >/dev/null; cat test.en", "--peer-seconds", "28.27", "8.64"];
    let rest = ["my corpus", "de", "en", "--", "--pretokenized", "--iterations", "1"];
    let report = benchmark(&sandbox, &[&peer[..], &rest].concat()).succeeds().stdout;

    sandbox.ok("train --src few.de --tgt few.en --dev-src few-dev.de --dev-ref few-dev.en \
        --dev-ref few-dev.en --pretokenized --iterations 1 --out out");
    sandbox.write_lines("other", &sandbox.lines("dev.en")[..20]);
    let translations = sandbox.ok("decode --model out test.de");
    let bleu = sandbox.bleu(&translations, "--ref other --ref test.en --tokenize none");
    let row = |name: &str| {
        let row = report.lines().find_map(|line| line.strip_prefix(&format!("{name} ")));
        row.unwrap_or_else(|| panic!("no {name} in\n{report}")).split_whitespace().next().unwrap()
    };
    assert_eq!((row("hiero"), row("peer")), (&*format!("{bleu:.2}"), "100.00"));
    assert!(row("  tune").parse::<f64>().is_ok());
    for part in ["nrefs:2|", "xz -6 -T1", "scaled"] {
        assert!(report.contains(part), "no {part} in\n{report}");
    }
}

#[test]
fn it_names_a_missing_file_and_refuses_a_wrong_call() {
    let sandbox = Sandbox::new();
    assert!(benchmark(&sandbox, &["raw", "de", "fr"]).exits(1).stderr.contains("raw/train.fr"));
    assert!(benchmark(&sandbox, &["raw", "de"]).exits(2).stderr.contains("Usage"));
}

#[test]
fn an_enlarged_corpus_begins_with_the_original_and_has_new_words_in_the_same_places() {
    let sandbox = Sandbox::new();
    let mut command = Command::new(repository().join("scripts/enlarge-corpus"));
    command.arg("3");
    let (text, large) = (sandbox.text("train.en"), Run::of(command, &sandbox.bytes("train.en")));
    let large = large.succeeds().stdout;
    let lengths = |text: &str| text.lines().map(|it| it.split(' ').count()).collect::<Vec<_>>();
    let words = |text: &str| text.split_whitespace().collect::<HashSet<_>>().len();
    assert!(large.starts_with(&text));
    assert_eq!(lengths(&large), lengths(&text).repeat(3));
    assert!((1.2..1.8).contains(&(words(&large) as f64 / words(&text) as f64)));
}
