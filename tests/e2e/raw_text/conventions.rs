//! What a model learns of how its languages are written.

use super::{assert_translates, translate};
use crate::sandbox::Sandbox;

/// A sandbox whose `model` is trained, without tuning, on each of `patterns` with each of `fillers`
/// in the place of its `#`.
fn trained(patterns: &[[&str; 2]], fillers: &[[&str; 2]], flags: &str) -> Sandbox {
    let sandbox = Sandbox::empty();
    for (side, name) in ["source", "target"].into_iter().enumerate() {
        let filled = |pattern: &[&str; 2]| {
            Vec::from_iter(fillers.iter().map(|filler| pattern[side].replace('#', filler[side])))
        };
        sandbox.write_lines(name, &Vec::from_iter(patterns.iter().flat_map(filled)));
    }
    sandbox.ok(&format!(
        "train --src source --tgt target --dev-src source --dev-ref target --iterations 0 \
         --no-rerank --skip-checks --out model {flags}"
    ));
    sandbox
}

const THINGS: [[&str; 2]; 6] = [
    ["bread", "pain"],
    ["wine", "vin"],
    ["milk", "lait"],
    ["rice", "riz"],
    ["salt", "sel"],
    ["tea", "thé"],
];

#[test]
fn numbers_keep_their_values_and_spaces_and_separators_follow_the_target() {
    let patterns = [
        ["The # costs 2.5 euros.", "Le # coûte 2,5\u{a0}euros."],
        ["The # costs 12,000 euros.", "Le # coûte 12\u{a0}000\u{a0}euros."],
        ["The # costs 7 euros.", "Le # coûte 7\u{a0}euros."],
        ["Note: the # is here!", "Note\u{a0}: le # est ici\u{202f}!"],
        ["The # comes at 3 p.m. today.", "Le # arrive à 15\u{a0}h aujourd'hui."],
        ["The # comes at noon today.", "Le # arrive à midi aujourd'hui."],
    ];
    let cases = [
        ("The tea costs 1,234.75 euros.", "Le thé coûte 1\u{a0}234,75\u{a0}euros."),
        ("The tea costs 3 euros.", "Le thé coûte 3\u{a0}euros."),
        ("Note: the salt is here!", "Note\u{a0}: le sel est ici\u{202f}!"),
        ("The rice comes at 3 p.m. today.", "Le riz arrive à 15\u{a0}h aujourd'hui."),
    ];
    let sandbox = trained(&patterns, &THINGS, "");
    assert_translates(&sandbox, "model", &cases);
    let found = &translate(&sandbox, "model", &["The tea comes at 3 today."])[0];
    assert!(found.contains('3') && !found.contains("15"), "{found}");
}

#[test]
fn one_loose_pair_changes_no_number_and_adds_no_identifier() {
    let mut fillers = THINGS.to_vec();
    fillers.extend([["100", "100m"], ["flour", "farine use_builtin_types"]]);
    let sandbox = trained(&[["We want # today.", "Nous voulons # demain."]], &fillers, "");
    // These sentences are in the training text, and it is their rules that are tested.
    let found =
        translate(&sandbox, "model --no-memory", &["We want 100 today.", "We want flour today."]);
    assert_eq!(found[0], "Nous voulons 100 demain.");
    assert!(!found[1].contains(['_', '⟪']), "{found:?}");
}

#[test]
fn a_curly_apostrophe_is_translated_as_a_straight_one() {
    let patterns =
        [["We don't want #.", "Nous refusons le #."], ["We want #.", "Nous voulons le #."]];
    let cases =
        ["We don't want tea.", "We don’t want tea."].map(|line| (line, "Nous refusons le thé."));
    assert_translates(&trained(&patterns, &THINGS, ""), "model", &cases);
}

#[test]
fn turkish_case_is_folded_as_turkish_folds_it() {
    let patterns =
        [["Bugün # geliyor.", "Today the # comes."], ["Yarın # gidiyor.", "Tomorrow the # goes."]];
    let fillers = [["inek", "cow"], ["kız", "girl"], ["işçi", "worker"], ["kadın", "woman"]];
    let found = translate(&trained(&patterns, &fillers, ""), "model", &["İnek", "KIZ", "İŞÇİ"]);
    assert!(
        found.iter().zip(["ow", "GIRL", "WORKER"]).all(|(it, end)| it.ends_with(end)),
        "{found:?}"
    );
}

#[test]
fn a_capital_within_a_sentence_is_evidence() {
    let patterns = [
        ["We see the new # here.", "Nous voyons le nouveau # ici."],
        ["We see it in the #.", "Nous le voyons dans ce #."],
        ["The # is new.", "Le # est nouveau."],
    ];
    let lines = [
        "We see the bread in New York.",
        "We see the IT bread here.",
        "We see tkinter.Bread here.",
    ];
    let found = translate(&trained(&patterns, &THINGS, ""), "model", &lines);
    assert!(found[0].contains("New York") && found[1].contains("IT"), "{found:?}");
    assert!(found[2].contains("tkinter.Bread"), "{found:?}");
}

#[test]
fn only_a_corpus_that_is_escaped_throughout_is_unescaped() {
    let escaped = ["The # is John&apos;s.", "C&apos;est le # de John."];
    let line = "The tea is John's.";
    assert_translates(
        &trained(&[escaped], &THINGS, ""),
        "model",
        &[(line, "C'est le thé de John.")],
    );
    let mixed = [["The # &amp; <b>more</b>.", "Le # &amp; <b>plus</b>."], ["The #.", "Le #."]];
    let case = ("The tea &amp; more.", "Le thé &amp; plus.");
    assert_translates(&trained(&mixed, &THINGS, ""), "model", &[case]);
}

#[test]
fn given_links_count_the_tokens_of_tokenize_even_among_tags_and_sentences() {
    let sandbox = trained(&[["<b>Look</b>. Take #.", "<b>Regarde</b>. Prends #."]], &THINGS, "");
    let length = sandbox.ok("tokenize source").lines().next().unwrap().split(' ').count();
    // The links are monotone, except that `Take` and the thing after it change places.
    let target = |source: usize| match length - source {
        3 => source + 1,
        2 => source - 1,
        _ => source,
    };
    let links = Vec::from_iter((0..length).map(|source| format!("{source}-{}", target(source))));
    sandbox.write_lines("links", &vec![links.join(" "); THINGS.len()]);
    sandbox.ok("train --src source --tgt target --dev-src source --dev-ref target --iterations 0 \
        --no-rerank --skip-checks --align links --out given");
    assert_translates(&sandbox, "given", &[("wine", "Prends"), ("Look", "Regarde")]);
}
