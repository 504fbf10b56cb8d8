//! `hiero experiment`, with statistical systems for number words.

use crate::sandbox::{Run, Sandbox, number};

const CONFIG: &str = r#"pretokenized = true
directions = ["de-en", "de-fr"]
systems = ["smt", "reranked", "smt-pivot"]
train = [{ de = "a.de", en = "a.en" }, { en = "b.en", fr = "b.fr" }]
dev = [{ de = "dev.de", en = "dev.en", fr = "dev.fr" }]
test = [{ de = "dev.de", en = "dev.en", fr = "dev.fr" }]
[smt]
iterations = 1
"#;

fn run(sandbox: &Sandbox, config: &str) -> Run {
    sandbox.write("config.toml", config);
    sandbox.run("experiment config.toml --out out")
}

/// The names of the models and translations that a run built, as its progress lines give them.
pub fn artifacts_made(run: &Run) -> Vec<&str> {
    run.stderr
        .lines()
        .filter_map(|line| Some(line.strip_prefix("== ")?.split_once(':')?.0))
        .collect()
}

#[test]
fn a_rerun_does_only_what_is_missing_or_changed() {
    let sandbox = Sandbox::of_fixture("nmt-1");
    let first = run(&sandbox, CONFIG).succeeds();
    let all = [
        "smt-de-en",
        "de-en-smt",
        "de-en-reranked",
        "smt-en-fr",
        "smt-pivot-de-fr",
        "de-fr-smt-pivot",
    ];
    assert_eq!(artifacts_made(&first), all);
    let figures = sandbox.json("experiment config.toml --out out");
    let bleu = sandbox.bleu(&sandbox.text("out/translations/de-fr/smt-pivot.txt"), "--ref dev.fr");
    assert!(
        bleu > 90.0
            && number(&figures["comparisons"][1]["systems"][0]["metrics"]["bleu"]["score"]) == bleu
    );
    assert!(sandbox.text("out/report.html").contains("smt-pivot"));

    // The same sentences with another encoding of line ends, split into two files under other
    // names.
    let [de, en] = ["a.de", "a.en"].map(|name| sandbox.lines(name));
    sandbox.write("1.de", format!("\u{feff}{}", de[..50].join(" \r\n")));
    sandbox.write_lines("1.en", &en[..50]);
    sandbox.write_lines("2.de", &de[50..]);
    sandbox.write_lines("2.en", &en[50..]);
    let split = CONFIG.replace(
        r#"de = "a.de", en = "a.en""#,
        r#"de = "1.de", en = "1.en" }, { de = "2.de", en = "2.en""#,
    );
    let again = run(&sandbox, &format!("\u{feff}{}", split.replace('\n', "\r\n"))).succeeds();
    assert_eq!((artifacts_made(&again).len(), &again.stdout), (0, &first.stdout));

    sandbox.set_line("b.fr", 1, "un deux");
    assert_eq!(artifacts_made(&run(&sandbox, CONFIG).succeeds()), all[3..]);
    sandbox.remove("out/outputs");
    assert_eq!(artifacts_made(&run(&sandbox, CONFIG).succeeds()), [all[1], all[2], all[5]]);

    // When a model changes, everything that was made with it is made again.
    sandbox
        .shell("sed -i '/^checksum =/d; s/^beam = .*/beam = 9/' out/models/smt-de-en-*/model.toml")
        .succeeds();
    assert_eq!(artifacts_made(&run(&sandbox, CONFIG).succeeds()), [all[1], all[2], all[4], all[5]]);
    run(&sandbox, &CONFIG.replace(r#""reranked", "#, "")).succeeds();
    assert_eq!(sandbox.files("out/translations").len(), 2);

    // A run that fails keeps the translations on which the last report was based.
    sandbox.remove("out/outputs");
    sandbox.shell("truncate -s 100 out/models/smt-de-en-*/grammar.bin").succeeds();
    run(&sandbox, CONFIG).exits(1);
    assert_eq!(sandbox.files("out/translations").len(), 2);
}

#[test]
fn test_sentences_in_the_training_text_are_counted() {
    let sandbox = Sandbox::of_fixture("nmt-1");
    sandbox.write("test.de", "sieben acht\n\nFünf eins.\n");
    sandbox.write("test.en", "seven eight\n\nseven one\n");
    let config = CONFIG.replace(r#", "de-fr""#, "").replace(r#", "smt-pivot""#, "");
    let config = config.replace(
        r#"test = [{ de = "dev.de", en = "dev.en", fr = "dev.fr""#,
        r#"test = [{ de = "test.de", en = "test.en""#,
    );
    let run = run(&sandbox, &config).succeeds();
    let warning =
        "test.de: 1 of its 3 sentences occur in the training text, the first as sentence 3";
    assert_eq!(run.warnings("/test."), [format!("warning: ./{warning}")]);
    assert!(sandbox.text("out/report.html").contains(warning));

    sandbox.write("config.toml", CONFIG);
    let on_dev = sandbox.run("experiment config.toml --check").succeeds();
    assert_eq!(on_dev.warnings("20 of its 20 sentences occur in the dev text").len(), 3);
}

#[test]
fn a_files_name_keeps_its_decomposed_accents() {
    let sandbox = Sandbox::of_fixture("nmt-1");
    sandbox.write("fu\u{308}r.de", sandbox.bytes("a.de"));
    sandbox.write("config.toml", CONFIG.replace("a.de", "fu\u{308}r.de"));
    assert!(sandbox.ok("experiment config.toml --check").starts_with("de-en: smt"));
}

#[test]
fn every_fault_is_found_before_any_work() {
    let sandbox = Sandbox::of_fixture("nmt-1");
    sandbox.write("bad", b"un\n\xff\n");
    sandbox.write("blank", " \n".repeat(150));
    sandbox.write("tagged", "<seg id=\"1\">&lt;srcset&gt;</seg>\n");
    for (good, bad, parts) in [
        ("pretokenized", "pretokenised", &["config.toml:1", "pretokenized"][..]),
        ("\"reranked\"", "\"rerank\"", &["config.toml:3", "smt-pivot"]),
        ("\"reranked\"", "\"smt\"", &["smt is listed twice"]),
        ("\"de-fr\"", "\"de_fr\"", &["config.toml:2", "de-en"]),
        ("\"de-fr\"", "\"de-it\"", &["no [[train]] has it"]),
        (", \"smt-pivot\"", "", &["none of the systems can translate de-fr"]),
        (", \"de-fr\"", "", &["smt-pivot can translate none"]),
        (", fr = \"dev.fr\" }]\ntest", " }]\ntest", &["en-fr needs a [[dev]]"]),
        (", fr = \"dev.fr\" }]\n[smt]", " }]\n[smt]", &["de-fr needs one [[test]]"]),
        ("iterations", "iteration", &["[smt]", "--iterations"]),
        ("iterations = 1", "no-splt = false", &["[smt]", "--no-split"]),
        ("= 1", "= 1000", &["[smt]", "1000"]),
        ("iterations = 1", "without = \"Glu\"", &["[smt]", "Glu"]),
        ("iterations = 1", "out = \"x\"", &["out cannot be set"]),
        ("[smt]", "[translations.old]\nde-fr = \"b.fr\"\n[smt]", &["b.fr", "150", "dev.fr"]),
        ("[smt]", "[translations.old]\nde-fr = \"bad\"\n[smt]", &["bad:2"]),
        ("[smt]", "[translations.old]\nfr-de = \"dev.de\"\n[smt]", &["old", "fr-de"]),
        ("[smt]", "[translations.old]\n[smt]", &["old needs a file"]),
        ("[smt]", "[translations.nmt]\nde-fr = \"dev.fr\"\n[smt]", &["nmt", "another name"]),
        ("b.fr", "c.fr", &["c.fr"]),
        ("b.fr", "dev.fr", &["b.en", "dev.fr", "20"]),
        ("b.fr", "blank", &["blank", "no text"]),
        ("b.fr", "b.en", &["b.en", "the same text", "--skip-checks"]),
        ("b.fr", "bad", &["bad:2"]),
        ("b.fr", "tagged", &["tagged:1", "taken for markup"]),
    ] {
        assert!(CONFIG.contains(good), "{good}");
        run(&sandbox, &CONFIG.replacen(good, bad, 1)).fails(parts).before_long_work();
        assert!(!sandbox.path("out").exists());
    }
    sandbox.write("out/thesis", "mine");
    run(&sandbox, CONFIG).fails(&["out", "new or empty"]);
    assert_eq!(sandbox.files("out").len(), 1);
    assert_eq!(
        sandbox.ok("experiment config.toml --check"),
        "de-en: smt, reranked\nde-fr: smt-pivot\n"
    );
}

#[test]
fn the_report_says_which_version_made_each_model() {
    let sandbox = Sandbox::of_fixture("nmt-1");
    let own = format!("made by hiero {}.", env!("CARGO_PKG_VERSION"));
    assert!(run(&sandbox, CONFIG).succeeds().warnings("made by").is_empty());
    assert_eq!(sandbox.text("out/results.json").matches(&own).count(), 3);
    // The first release recorded no version.
    sandbox.shell("rm out/models/smt-en-fr-*.version").succeeds();
    let again = run(&sandbox, CONFIG).succeeds();
    assert_eq!(again.warnings("smt-en-fr was made by hiero 0.1.0").len(), 1);
    let report = sandbox.text("out/report.html");
    assert_eq!([report.matches(&own).count(), report.matches("hiero 0.1.0.").count()], [2, 1]);
}

#[test]
fn another_systems_translations_are_compared_and_the_run_ends_on_a_short_table() {
    let sandbox = Sandbox::of_fixture("nmt-1");
    let worse = sandbox.text("dev.en").replace("one", "1").replace("two", "2");
    sandbox.write("worse.en", format!("\u{feff}{}", worse.replace('\n', "\r\n")));
    let external =
        "[translations]\n\"<old>\" = { de-en = \"worse.en\" }\nmine = { de-fr = \"dev.fr\" }";
    let config =
        format!("{}{external}", CONFIG.replace(r#"["smt", "reranked","#, r#"["<old>", "smt","#));
    let table = |run: Run| -> Vec<Vec<String>> {
        let rows = run.stdout.lines().take_while(|line| !line.is_empty());
        rows.map(|line| line.split_whitespace().map(str::to_owned).collect()).collect()
    };
    let old = format!("{:.2}", sandbox.bleu(&worse, "--ref dev.en"));
    assert_eq!(
        table(run(&sandbox, &config).succeeds()),
        [
            ["BLEU", "<old>", "smt", "smt-pivot", "mine", "baseline"],
            ["de-en", &old, "100.00*", "-", "-", "<old>"],
            ["de-fr", "-", "-", "100.00", "100.00", "smt-pivot"],
        ]
    );
    assert!(!sandbox.text("out/report.html").contains("<old>"));

    let one_direction = config.replace(r#", "de-fr""#, "").replace(r#", "smt-pivot""#, "");
    let one_direction = one_direction.split_once("mine").unwrap().0;
    let rows = table(run(&sandbox, one_direction).succeeds());
    assert_eq!(
        rows.iter().map(|row| &row[..2]).collect::<Vec<_>>(),
        [["de-en", "BLEU"], ["<old>", &old], ["smt", "100.00*"]]
    );

    let earlier_run = one_direction.replace("worse.en", "out/translations/de-en/smt.txt");
    run(&sandbox, &earlier_run).fails(&["smt.txt", "copy it elsewhere"]).before_long_work();
}

#[test]
fn a_seed_takes_the_place_of_the_configs_and_the_default_one_trains_nothing_anew() {
    let sandbox = Sandbox::of_fixture("nmt-1");
    run(&sandbox, &format!("{CONFIG}views = 1\n")).succeeds();
    sandbox.write("config.toml", format!("{CONFIG}seed = 5\nviews = 1\n"));
    let seeded =
        |seed| sandbox.run(&format!("experiment config.toml --out out --seed {seed}")).succeeds();
    assert!(artifacts_made(&seeded(1)).is_empty());
    sandbox.ok("experiment config.toml --out out");
    assert!(artifacts_made(&seeded(5)).is_empty());
    let other = seeded(2);
    assert_eq!(artifacts_made(&other).len(), 6);
    assert_eq!(
        [other.stderr.matches("--seed=2").count(), other.stderr.matches("--seed").count()],
        [2, 2]
    );
}
