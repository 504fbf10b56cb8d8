//! `hiero compare`. The page itself is tested in a browser, by `tests/browser`.

use std::fs;

use serde_json::json;

use crate::binaries::repository;
use crate::sandbox::{Sandbox, number};

const CALL: &str = "compare --ref ref --src src old=old new=new";

/// A sandbox with two outputs for the demo's 50 dev lines. `old` lacks the first word of each line,
/// and `new` leaves every tenth line untranslated.
fn sandbox() -> Sandbox {
    let sandbox = Sandbox::empty();
    for (name, file) in [("src", "dev.de"), ("ref", "dev.en"), ("german", "train.de")] {
        sandbox.write(name, fs::read(repository().join("crates/cli/demo").join(file)).unwrap());
    }
    let (source, mut lines) = (sandbox.lines("src"), sandbox.lines("ref"));
    let old: Vec<_> = lines.iter().map(|line| line.split_once(' ').unwrap().1).collect();
    sandbox.write_lines("old", &old);
    (0..50).step_by(10).for_each(|line| lines[line].clone_from(&source[line]));
    sandbox.write_lines("new", &lines);
    sandbox
}

#[test]
fn the_figures_are_those_of_score() {
    let sandbox = sandbox();
    for flags in ["--ref ref", "--ref ref --ref src --tokenize char --lowercase --seed 7"] {
        let found = sandbox.json(&format!("compare {flags} old=old new=new"));
        let score = |call| sandbox.json(&format!("score {call} {flags} --metric all --confidence"));
        assert_eq!(found["baseline"], "old");
        assert_eq!(found["systems"][0]["metrics"], score("old"));
        assert_eq!(found["systems"][1]["metrics"], score("new --baseline old"));
    }
}

#[test]
fn the_table_has_bleu_and_the_metrics_asked_for() {
    let sandbox = sandbox();
    let call = format!("{CALL} --metric ter");
    let (table, figures) = (sandbox.ok(&call), sandbox.json(&call));
    let metrics = figures["systems"][1]["metrics"].as_object().unwrap();
    assert_eq!(metrics.keys().collect::<Vec<_>>(), ["bleu", "ter"]);
    for metric in metrics.values() {
        let (score, low) = (number(&metric["score"]), number(&metric["interval"]["low"]));
        let parts = ["new".to_owned(), format!(" {score:.2} "), format!("[{low:.2}, ")];
        assert!(table.lines().any(|row| parts.iter().all(|part| row.contains(part))), "{table}");
    }
}

#[test]
fn the_bytes_do_not_depend_on_threads() {
    let sandbox = sandbox();
    let run =
        |flags| (sandbox.ok(&format!("{CALL} --json --html out {flags}")), sandbox.text("out"));
    let one = run("--threads 1");
    assert!(one == run("--threads 5") && one != run("--seed 2"));
    assert!(sandbox.ok(&format!("{CALL} --html -")) == one.1, "the table goes to standard error");
}

#[test]
fn the_wrong_language_is_reported_where_a_sample_tells_it() {
    let sandbox = sandbox();
    let wrong = |flags: &str| {
        let figures = sandbox.json(&format!("compare --ref ref --metric bleu a=old b=new {flags}"));
        [0, 1].map(|system| figures["systems"][system]["wrong_language"].clone())
    };
    let share =
        |name: &str, lines: u32| json!({"percent": 2.0 * lines as f64, "languages": {name: lines}});
    assert_eq!(wrong("--src src"), [share("source", 0), share("source", 5)]);
    assert_eq!(wrong("--src src --other-language de:german")[1], share("de", 5));
    assert!(wrong("")[1].is_null() && wrong("--src old")[1].is_null());

    sandbox.write("few", "Zu kurz.\n");
    let run = sandbox.run(&format!("{CALL} --other-language en:old --other-language x:few"));
    assert_eq!(run.warnings("`en` is not used: it cannot be told from the references").len(), 1);
    assert_eq!(run.succeeds().warnings("`x` is not used").len(), 1);
}

#[test]
fn the_decoder_s_json_is_scored_as_its_text() {
    let sandbox = Sandbox::new();
    let decode = |flags| sandbox.ok(&format!("decode --model model raw/test.de {flags}"));
    sandbox.write("text", decode(""));
    sandbox.write("json", decode("--format json"));
    sandbox.write("lists", decode("--format json --nbest 3"));
    let call = "compare --ref raw/test.en --metric bleu a=text b=json c=lists --html out";
    let systems = &sandbox.json(call)["systems"];
    let bleu = |system: usize| number(&systems[system]["metrics"]["bleu"]["score"]);
    assert!(bleu(0) > 0.0 && bleu(0) == bleu(1) && bleu(0) == bleu(2));
    assert_eq!(sandbox.text("out").matches(r#""rows":[["#).count(), 40);

    let second = sandbox.lines("json").remove(1);
    for (line, fault) in [
        (second[..second.len() / 2].to_owned(), "--format json"),
        (second.replace(r#""id":1"#, r#""id":7"#), "expected the id 1"),
        (second.replace(r#""span":[0,"#, r#""span":[99,"#), "not a span"),
    ] {
        sandbox.set_line("json", 2, &line);
        sandbox.run(call).fails(&["json:2:", fault]);
    }
}

#[test]
fn bad_input_is_refused_and_nothing_is_written() {
    let sandbox = sandbox();
    sandbox.write("short", "One line.\n");
    sandbox.write("empty", "");
    let before = sandbox.files(".");
    let run = |arguments: &str| sandbox.run(&format!("compare --html out {arguments}"));
    run("--ref ref a=old b=short").fails(&["short has 1 line", "has 50 lines"]);
    run("--ref ref --ref short a=old b=new").fails(&["short has 1 line", "old has 50 lines"]);
    run("--ref ref --src short a=old b=new").fails(&["short has 1 line", "has 50 lines"]);
    run("--ref empty a=empty b=empty").fails(&["empty"]);
    run("--ref ref a=old b=missing").fails(&["missing"]);
    assert!(run("--ref ref a=old a=new").exits(2).stderr.contains("two systems are named `a`"));
    for call in ["--ref ref a=old new", "--ref ref =old", "--ref ref a=", "--ref ref"] {
        assert!(run(call).exits(2).stderr.contains("NAME=HYP"));
    }
    sandbox.run(&format!("{CALL} --html new")).fails(&["new", "also uses"]);
    assert!(sandbox.files(".") == before);
}
