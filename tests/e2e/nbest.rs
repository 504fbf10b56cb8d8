//! N-best lists, as Moses' text and as JSON, and the sums that their features must satisfy.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use crate::sandbox::{GRAMMAR_AND_LM, Sandbox, assert_close, is_close, json_lines, number};

#[derive(Debug, PartialEq)]
struct Entry {
    id: usize,
    tokens: String,
    features: BTreeMap<String, f64>,
    score: f64,
}

fn parse(line: &str) -> Entry {
    let fields: Vec<_> = line.split(" ||| ").collect();
    let [id, tokens, features, score] = fields[..] else { panic!("{line}") };
    let features: Vec<_> = features.split(' ').collect();
    let feature =
        |pair: &[&str]| (pair[0].strip_suffix('=').unwrap().to_owned(), pair[1].parse().unwrap());
    Entry {
        id: id.parse().unwrap(),
        tokens: tokens.to_owned(),
        features: features.chunks(2).map(feature).collect(),
        score: score.parse().unwrap(),
    }
}

/// A sandbox whose file `input` has the test set, a blank line and unknown words.
fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("input", sandbox.text("test.de") + "\nZoë hat das Xylophon gelesen .\n");
    sandbox
}

/// A sandbox whose file `input` has the whole dev set on one line.
fn sandbox_with_a_long_line() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("input", sandbox.lines("dev.de").join(" "));
    sandbox
}

fn decode(sandbox: &Sandbox, flags: &str) -> String {
    sandbox.ok(&format!("decode {GRAMMAR_AND_LM} --weights weights.txt {flags} input"))
}

fn entries(sandbox: &Sandbox, flags: &str) -> Vec<Entry> {
    decode(sandbox, &format!("--nbest 10 {flags}")).lines().map(parse).collect()
}

fn assert_scores_are_weighted_sums(sandbox: &Sandbox, entries: &[Entry]) {
    let file = sandbox.text("weights.txt");
    let pairs = file.lines().filter(|line| !line.starts_with('#')).flat_map(|l| l.split_once(' '));
    let weights: BTreeMap<_, f64> = pairs.map(|(name, w)| (name, w.parse().unwrap())).collect();
    for entry in entries {
        assert!(entry.features.keys().eq(weights.keys()));
        let sum = entry.features.iter().map(|(name, value)| weights[&**name] * value).sum();
        assert_close(entry.score, sum);
    }
}

fn assert_a_feature_is_the_lm_score(sandbox: &Sandbox, entries: &[Entry]) {
    sandbox.write_lines("texts", &entries.iter().map(|entry| &entry.tokens).collect::<Vec<_>>());
    let scores = json_lines(&sandbox.ok("lm score --lm lm.bin --sentences --json texts"));
    assert_eq!(scores.len(), entries.len());
    let is_lm = |name: &String| {
        let agrees = |(entry, score): (&Entry, &Value)| {
            is_close(entry.features[name], number(&score["log10_probability"]))
        };
        entries.iter().zip(&scores).all(agrees)
    };
    let first = &entries[0].features;
    assert!(first.keys().any(is_lm), "the first has {} and {first:?}", scores[0]);
}

#[test]
fn lists_are_distinct_sorted_and_led_by_the_translation() {
    let sandbox = sandbox();
    let entries = entries(&sandbox, "");
    let lists: Vec<_> = entries.chunk_by(|a, b| a.id == b.id).collect();
    let best = decode(&sandbox, "");
    assert_eq!(lists.len(), 22);
    assert_eq!(lists.iter().map(|list| list.len()).max(), Some(10));
    for (id, (list, best)) in lists.iter().zip(best.lines()).enumerate() {
        assert_eq!((list[0].id, &*list[0].tokens), (id, best));
        assert!(list.is_sorted_by(|a, b| a.score >= b.score), "{list:?}");
        assert_eq!(
            list.iter().map(|entry| &entry.tokens).collect::<BTreeSet<_>>().len(),
            list.len()
        );
    }
}

#[test]
fn features_times_weights_give_the_score() {
    for sandbox in [sandbox(), sandbox_with_a_long_line()] {
        assert_scores_are_weighted_sums(&sandbox, &entries(&sandbox, ""));
    }
}

#[test]
fn the_lm_feature_equals_lm_score() {
    let sandbox = sandbox();
    for flags in ["", "--unknown drop"] {
        assert_a_feature_is_the_lm_score(&sandbox, &entries(&sandbox, flags));
    }
}

#[test]
fn the_lm_feature_of_a_long_line_is_the_sum_over_its_sentences() {
    let sandbox = sandbox_with_a_long_line();
    let whole = entries(&sandbox, "")[0].features["LanguageModel"];
    sandbox.write(
        "texts",
        sandbox.ok(&format!("decode {GRAMMAR_AND_LM} --weights weights.txt dev.de")),
    );
    assert_close(whole, number(&sandbox.json("lm score --lm lm.bin texts")["log10_probability"]));
}

#[test]
fn json_holds_the_same_candidates_as_text() {
    let sandbox = sandbox();
    let entry = |object: &Value| Entry {
        id: number(&object["id"]) as usize,
        tokens: object["tokens"].as_str().unwrap().to_owned(),
        features: serde_json::from_value(object["features"].clone()).unwrap(),
        score: number(&object["score"]),
    };
    let objects = json_lines(&decode(&sandbox, "--nbest 10 --format json"));
    let entries = entries(&sandbox, "");
    assert_eq!(objects.len(), entries.len());
    for (found, expected) in objects.iter().map(entry).zip(entries) {
        assert_eq!((found.id, found.tokens), (expected.id, expected.tokens));
        assert_close(found.score, expected.score);
        assert!(found.features.keys().eq(expected.features.keys()));
        found
            .features
            .values()
            .zip(expected.features.values())
            .for_each(|(a, b)| assert_close(*a, *b));
    }
}

#[test]
fn a_derivation_covers_each_source_word_once_and_spells_the_translation() {
    for sandbox in [sandbox(), sandbox_with_a_long_line()] {
        for object in json_lines(&decode(&sandbox, "--nbest 5 --format json")) {
            let (source, tokens) = (words(&object["source"]), words(&object["tokens"]));
            let (mut covered, mut spelled) = (Vec::new(), Vec::new());
            for step in object["derivation"].as_array().unwrap() {
                let [start, end] = serde_json::from_value(step["span"].clone()).unwrap();
                let gaps = pairs(&step["children"]);
                let is_own = |at: &usize| !gaps.iter().any(|gap| (gap[0]..gap[1]).contains(at));
                let own: Vec<_> = (start..end).filter(is_own).collect();
                assert!(own.iter().map(|&at| source[at]).eq(words(&step["source"])), "{step}");
                covered.extend(own);
                spelled.extend(words(&step["target"]));
            }
            covered.sort_unstable();
            assert!(covered.into_iter().eq(0..source.len()), "{object}");
            assert_eq!(spelled, tokens);
            let links = pairs(&object["alignment"]);
            assert!(links.iter().all(|&[f, e]| f < source.len() && e < tokens.len()), "{object}");
        }
    }
}

#[test]
fn the_alignment_follows_reordered_words() {
    let run =
        Sandbox::new().pipe("decode --model model --format json", "Paul muss das Buch lesen.");
    let object = &json_lines(&run.succeeds().stdout)[0];
    assert_eq!(object["text"], "Paul must read the book.");
    assert_eq!(object["tokens"], "Paul must read the book .");
    let links = pairs(&object["alignment"]);
    assert!(links.contains(&[3, 4]) && links.contains(&[4, 2]), "{links:?}");
}

/// The words of a string, without gaps.
fn words(text: &Value) -> Vec<&str> {
    text.as_str().unwrap().split_whitespace().filter(|word| !word.starts_with("[X,")).collect()
}

fn pairs(list: &Value) -> Vec<[usize; 2]> {
    serde_json::from_value(list.clone()).unwrap()
}
