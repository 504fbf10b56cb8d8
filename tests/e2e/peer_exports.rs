//! Exports, read as cdec, Joshua and Moses read them. The readers here follow those decoders'
//! source, and share no code with hiero's.

use std::collections::{HashMap, HashSet};

use crate::exchange::FORMATS;
use crate::sandbox::{Sandbox, assert_close};

struct PeerRule {
    source: Vec<String>,
    target: Vec<String>,
    /// The weighted sum of the rule's features, without the word penalty and the LM.
    score: f64,
}

/// Parses a weights file as the other decoders do, which ignore comments.
fn peer_weights(text: &str) -> HashMap<String, Vec<f64>> {
    let weight = |line: &str| {
        let (name, values) = line.split_once(' ').unwrap();
        let values = values.split(' ').map(|value| value.parse().unwrap());
        (name.trim_end_matches('=').to_owned(), values.collect())
    };
    text.lines().filter(|line| !line.starts_with('#')).map(weight).collect()
}

/// The exported `rules` with their `weights`. Every gap is given as `_`.
fn peer_rules(sandbox: &Sandbox, format: &str) -> Vec<PeerRule> {
    let weights = peer_weights(&sandbox.text("weights"));
    let weight = |name: &str| weights.get(name).map_or(0.0, |values| values[0]);
    let side = |text: &str| {
        let is_gap = |word: &str| word.starts_with('[') && word.ends_with(']');
        let words = text.split_whitespace().filter(|&word| word != "[X]");
        words.map(|word| if is_gap(word) { "_" } else { word }.to_owned()).collect()
    };
    let rule = |line: &str| {
        // Moses needs no space around its separator.
        let fields: Vec<_> = match format {
            "moses" => line.split("|||").collect(),
            _ => line.split(" ||| ").skip(1).collect(),
        };
        let values = fields[2].split_whitespace();
        let term = |(place, text): (usize, &str)| match (text.split_once('='), format) {
            (Some((name, value)), _) => weight(name) * value.parse::<f64>().unwrap(),
            (None, "joshua") => weight(&format!("tm_pt_{place}")) * -text.parse::<f64>().unwrap(),
            (None, _) => {
                let log = text.parse::<f32>().unwrap().ln().max(-100.0);
                weights["TranslationModel0"][place] * f64::from(log)
            }
        };
        let score = values.enumerate().map(term).sum::<f64>() + weight("PhrasePenalty0");
        PeerRule { source: side(fields[0]), target: side(fields[1]), score }
    };
    sandbox.text("rules").lines().map(rule).collect()
}

fn export(sandbox: &Sandbox, format: &str, flags: &str) {
    let files = "--out rules --weights-out weights";
    sandbox.ok(&format!("grammar export grammar.bin --format {format} {files} {flags}"));
}

#[test]
fn cdec_and_joshua_prefer_any_rule_to_a_copy_at_any_scale_of_the_weights() {
    let sandbox = Sandbox::new();
    for scale in [0.01, 1.0, 500.0] {
        let weights = [("LanguageModel", 2.0), ("SourceGivenTarget", 1.0), ("PassThrough", 0.5)];
        let lines = weights.map(|(name, weight)| format!("{name} {}", weight * scale));
        sandbox.write_lines("own", &lines);
        for (format, name, value) in
            [("cdec", "PassThrough", 1.0), ("joshua", "OOVPenalty", -100.0)]
        {
            export(&sandbox, format, "--weights own");
            let copy = peer_weights(&sandbox.text("weights"))[name][0] * value;
            // The rule must win even if the LM gives its translation a probability of 10⁻³⁰, and
            // the copy a probability of 1.
            let worst = peer_rules(&sandbox, format).into_iter().map(|rule| rule.score);
            let worst = worst.fold(0.0, f64::min) - 30.0 * 2.0 * scale;
            assert!(copy < worst, "{format}: a copy has {copy}, and a rule {worst}");
        }
    }
}

#[test]
fn each_peer_scores_a_rule_with_all_that_depends_on_the_rule_alone() {
    let sandbox = Sandbox::empty();
    let rules = [
        "[X] ||| ein haus ||| a house ||| Cost=99 ||| 0-0 1-1",
        "[X] ||| ein [X,1] ||| a [X,1] ||| Cost=-1 ||| 0-0",
        "[X] ||| [X,1] des [X,2] ||| the [X,2] [X,1] ||| Cost=2 ||| 1-0",
    ];
    sandbox.write_lines("given", &rules);
    sandbox.ok("grammar import given --out grammar.bin");
    sandbox.write("own", "Cost 0.5\nRuleCount 1\nGappedRule 10\nSwap 100\nPassThrough -3\n");
    for format in FORMATS {
        export(&sandbox, format, "--weights own");
        let rules = peer_rules(&sandbox, format);
        let expected = [("ein haus", 50.5), ("ein _", 10.5), ("_ des _", 112.0), ("haus", -2.0)];
        for (source, score) in expected {
            let rule = rules.iter().find(|rule| rule.source.join(" ") == source).unwrap();
            assert_close(rule.score, score);
        }
    }
}

/// Each word, and its spellings for Moses and for Joshua.
const WORDS: [[&str; 3]; 11] = [
    ["a|b", "a&#124;b", "a-pipe-b"],
    ["a|||b", "a&#124;&#124;&#124;b", "a-pipe--pipe--pipe-b"],
    ["[]", "&#91;&#93;", "-lsb--rsb-"],
    ["[", "&#91;", "-lsb-"],
    ["[X,1]", "&#91;X,1&#93;", "-lsb-X,1-rsb-"],
    ["<s>", "&lt;s&gt;", r"\<s>"],
    ["it's", "it&apos;s", "it's"],
    ["&", "&amp;", "&"],
    // The unescaped form `&` is a word too and is written `&amp;`, so this word must be escaped
    // again.
    ["&amp;", "&amp;amp;", "&amp;"],
    // In a corpus that is not escaped, this is literal text and no entity.
    ["&quot;", "&amp;quot;", "&quot;"],
    ["-rsb-", "-rsb-", "-rsb-"],
];

/// A grammar and an LM for a corpus in which each of `words` translates to itself.
fn copying_system(words: &[&str]) -> Sandbox {
    let sandbox = Sandbox::empty();
    sandbox.write_lines("text", words);
    sandbox.write("links", "0-0\n".repeat(words.len()));
    sandbox.ok("extract --src text --tgt text --align links --out grammar.bin");
    sandbox.ok("lm build text --order 3 --out lm.bin");
    sandbox
}

#[test]
fn moses_and_joshua_find_each_word_in_the_rules_and_the_lm_under_their_own_escapes() {
    let sandbox = copying_system(&WORDS.map(|word| word[0]));
    let scores = |lm, text| sandbox.ok(&format!("lm score --lm {lm} --sentences {text}"));
    for (format, column) in [("moses", 1), ("joshua", 2)] {
        export(&sandbox, format, "--lm lm.bin --lm-out lm.arpa");
        let spellings = WORDS.map(|word| word[column]);
        let rules = peer_rules(&sandbox, format);
        assert!(rules.iter().all(|rule| rule.source == rule.target));
        let sources: HashSet<_> = rules.iter().map(|rule| rule.source[0].as_str()).collect();
        assert_eq!(sources, HashSet::from(spellings), "{format}");
        // The leading backslash is hiero's own escape, which its reader removes.
        sandbox.write_lines("escaped", &spellings.map(|word| word.trim_start_matches('\\')));
        assert_eq!(scores("lm.arpa", "escaped"), scores("lm.bin", "text"), "{format}");
    }
}

#[test]
fn a_corpus_that_is_escaped_for_moses_is_not_escaped_again() {
    let sandbox = copying_system(&["&quot;", "&apos;s", "&amp;", "stray|"]);
    export(&sandbox, "moses", "");
    let rules = peer_rules(&sandbox, "moses");
    let sources: HashSet<_> = rules.iter().map(|rule| rule.source[0].as_str()).collect();
    assert_eq!(sources, HashSet::from(["&quot;", "&apos;s", "&amp;", "stray&#124;"]));
}

#[test]
fn import_restores_the_words_that_export_escaped_and_no_others() {
    let words = [&WORDS.map(|word| word[0])[..], &["]", "-lsb-", "-lsb-|", "&#91;x"]].concat();
    let sandbox = copying_system(&words);
    for format in FORMATS {
        export(&sandbox, format, "");
        let report = sandbox.json(&format!("grammar import rules --format {format} --out new"));
        assert_eq!(report["rules"], words.len());
        let decode = "decode --grammar new --lm lm.bin --weights weights --nbest 1 text";
        let list = sandbox.ok(decode);
        assert!(list.lines().all(|line| line.contains(" PassThrough= 0 ")), "{format}: {list}");
        assert_eq!(sandbox.ok("decode --grammar new --lm lm.bin text"), sandbox.text("text"));
    }
}

#[test]
fn of_two_words_with_one_spelling_the_lm_keeps_the_likelier() {
    let sandbox = copying_system(&["["]);
    sandbox.write("more", "a -lsb-\na [\nb [\nc [\n");
    sandbox.ok("lm build more --order 3 --out lm.bin");
    export(&sandbox, "joshua", "--lm lm.bin --lm-out lm.arpa");
    let score = |lm, line| sandbox.pipe(&format!("lm score --lm {lm}"), line).succeeds().stdout;
    assert_eq!(score("lm.arpa", "a -lsb-"), score("lm.bin", "a ["));
}

#[test]
fn a_models_own_lm_is_exported_and_a_missing_or_unfit_one_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.ok("grammar export model --out rules --lm-out theirs.arpa");
    let score = |lm| sandbox.ok(&format!("lm score --lm {lm} test.en"));
    assert_eq!(score("theirs.arpa"), score("model/lm.bin"));
    sandbox.run("grammar export grammar.bin --out new --lm-out out").exits(2);
    sandbox.run("grammar export model --lm-out -").exits(2);
    let export = "grammar export model --out new";
    sandbox.run(&format!("{export} --lm model/class-lm.bin --lm-out out")).fails(&["classes"]);
    sandbox.run(&format!("{export} --lm lm.arpa --lm-out lm.arpa")).fails(&["lm.arpa"]);
    sandbox.run(&format!("{export} --lm-out out --weights-out out")).fails(&["out"]);
    assert!(!sandbox.path("new").exists() && !sandbox.path("out").exists());
}

#[test]
fn exports_without_marks_or_counts_still_import_with_their_weights() {
    let sandbox = copying_system(&["x"]);
    let comments = "# hiero: RuleCount -0.25\n# hiero: GlueJump -1.5\n";
    for (format, rules, weights) in [
        (
            "cdec",
            "[X] ||| a|b ||| \\[x] ||| PassThrough=1 ||| 0-0",
            "WordPenalty 0\nPassThrough -2\n",
        ),
        ("joshua", "[X] ||| a|b ||| \\[x] ||| -1 ||| 0-0", "OOVPenalty 0.02\ntm_pt_0 -2\n"),
        (
            "moses",
            "a|b [X] ||| \\[x] [X] ||| 1 2.71828183e0 ||| 0-0",
            "UnknownWordPenalty0= 0.02\nTranslationModel0= 1 -2\n",
        ),
    ] {
        sandbox.pipe(&format!("grammar import - --format {format} --out new"), rules).succeeds();
        sandbox.write("weights", format!("{weights}{comments}"));
        let decode = "decode --grammar new --lm lm.bin --weights weights --nbest 1";
        let list = sandbox.pipe(decode, "a|b").succeeds().stdout;
        let fields: Vec<_> = list.trim().split(" ||| ").collect();
        assert_eq!(fields[1], r"\[x]");
        assert_close(fields[3].parse().unwrap(), -2.25);
    }
}
