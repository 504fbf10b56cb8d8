//! Glossaries, and Moses' XML input.

use hiero::{Engine, Glossary, Model, Options};

use super::{KINDS, all_kinds, assert_translates, translate};
use crate::sandbox::Sandbox;

#[test]
fn a_glossary_binds_every_kind_of_model() {
    let sandbox = all_kinds();
    sandbox.write("terms.tsv", "Buch\tprinted volume\nBrief\tBrief\nKaffee\tmocha\n");
    let lines = [
        "Paul muss das Buch lesen.",
        "Anna hat den Brief geschrieben.",
        "KAFFEE",
        "Kaffee trinken wir.",
    ];
    for model in KINDS {
        let found = translate(&sandbox, &format!("{model} --glossary terms.tsv"), &lines);
        for (translation, term) in found.iter().zip(["printed volume", "Brief", "MOCHA", "ocha"]) {
            assert_eq!(translation.matches(term).count(), 1, "{model}: {translation}");
        }
        assert!(!found[3].starts_with(char::is_lowercase), "{model}: {}", found[3]);
    }
}

#[test]
fn the_longest_term_wins_and_the_model_chooses_among_its_translations() {
    let sandbox = Sandbox::new();
    sandbox.write("terms.csv", "Buch,tome\ndas Buch,the novel\nAuto,motor\nAuto,car\n");
    let cases = [
        ("Paul muss <b>das Buch</b> lesen.", "Paul must read <b>the novel</b>."),
        ("Buch", "Tome"),
        ("Ich kaufe das Auto heute.", "I am buying the car today."),
    ];
    assert_translates(&sandbox, "model --glossary terms.csv", &cases);

    let mut options = Options::default();
    options.glossary = Some(Glossary::new([("Kaffee", "mocha")]));
    let engine = Engine::new(Model::open(sandbox.path("model")).unwrap());
    let text = |options| engine.translate(&["Er trinkt Kaffee."], options).remove(0).unwrap().text;
    assert_eq!(text(&options), "He is drinking mocha.");
    assert_eq!(text(&Options::default()), "He is drinking coffee.");
}

#[test]
fn a_malformed_entry_is_an_error_with_its_line() {
    let sandbox = Sandbox::new();
    sandbox.write("terms.tsv", "Buch\tbook\n\tcar\n");
    sandbox.run("decode --model model --glossary terms.tsv raw/test.de").fails(&["terms.tsv:2"]);
}

#[test]
fn moses_markup_is_obeyed_only_behind_its_flag() {
    let sandbox = all_kinds();
    let forced = "Paul muss <np translation=\"a thick tome\">das Buch</np> lesen.";
    for model in KINDS {
        let translation = &translate(&sandbox, &format!("{model} --xml-input"), &[forced])[0];
        assert!(
            translation.contains("a thick tome") && !translation.contains('<'),
            "{translation}"
        );
    }
    assert_translates(
        &sandbox,
        "model",
        &[(forced, "Paul must read <np translation=\"a thick tome\">the book</np>.")],
    );
    let cases = [
        (
            "Er trinkt <n translation=\"rum||gin\" prob=\"0.01||0.99\">Kaffee</n>.",
            "He is drinking gin.",
        ),
        ("Paul muss <zone>das Buch</zone> lesen.", "Paul must read the book."),
    ];
    assert_translates(&sandbox, "model --xml-input", &cases);
    let walled =
        &translate(&sandbox, "model --xml-input", &["Paul muss das Buch <wall/> lesen."])[0];
    assert!(walled.find("book").unwrap() < walled.find("read").unwrap(), "{walled}");
    sandbox.write("broken", "Er trinkt.\nEr trinkt <np translation=\"tea\">Kaffee.\n");
    sandbox.run("decode --model model --xml-input broken").fails(&["broken:2", "np"]);
}
