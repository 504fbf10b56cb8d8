//! What `score` and `compare` count when they have the source.

use serde_json::json;

use crate::sandbox::Sandbox;

/// A source, a reference, and a translation.
const LINES: [[&str; 3]; 8] = [
    ["<b>Ein <i>Hund</i></b>", "<b>A <i>dog</i></b>", "<b>A</b> <i>dog</i>"],
    ["<b>Eins</b> <i>zwei</i>", "<b>One</b> <i>two</i>", "<i>Two</i> <b>one</b>"],
    ["%s von %d", "%s of %d", "%d of %s"],
    ["{a} und {b}", "{a} and {b}", "{b} and {a}"],
    ["1.000,5 kg", "1,000.5 kg", "1,000.5 kg"],
    ["100 kg und 2 Hunde", "100 kg and two dogs", "10 kg and 2 dogs"],
    ["2 Hunde", "two dogs", "two dogs"],
    ["Ein Hund, ein Hund", "A hound, a hound", "A hound, a dog"],
];

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::empty();
    for (column, name) in ["source", "reference", "output"].into_iter().enumerate() {
        sandbox.write_lines(name, &LINES.map(|row| row[column]));
    }
    sandbox.write("terms.tsv", "Hund\thound\n");
    sandbox
}

#[test]
fn score_counts_each_kind_of_damage_with_its_lines() {
    let (sandbox, call) =
        (sandbox(), "score output --ref reference --src source --glossary terms.tsv");
    let expected = json!({
        "tags": { "damaged": 1, "total": 2, "lines": [1] },
        "placeholders": { "damaged": 1, "total": 2, "lines": [3] },
        "numbers": { "damaged": 1, "total": 3, "lines": [6] },
        "terms": { "damaged": 2, "total": 3, "lines": [1, 8] },
    });
    assert_eq!(sandbox.json(call)["damage"], expected);
    assert!(sandbox.ok(call).contains("damaged numbers: 1 of 3, the first at line 6\n"));
    assert!(!sandbox.ok("score output --ref reference").contains("damaged"));
    sandbox.run("score output --ref reference --glossary terms.tsv").exits(2);
}

#[test]
fn compare_shows_each_systems_damage_in_the_table_and_on_the_page() {
    let sandbox = sandbox();
    let call = "compare --ref reference --src source --metric bleu bad=output good=reference";
    let systems = &sandbox.json(call)["systems"];
    assert_eq!([0, 1].map(|system| systems[system]["damage"]["tags"]["damaged"].clone()), [1, 0]);
    let table = sandbox.ok(&format!("{call} --html page.html"));
    assert!(table.contains("damaged placeholders") && !table.contains("missed terms"), "{table}");
    assert!(sandbox.text("page.html").contains("<td>1 of 3</td>"));
}
