//! Tests reading and writing ARPA text: random pruned files against the reference scorer, files
//! with unusual layout, and bad files.

mod common;

use std::collections::BTreeMap;
use std::fmt::Write;

use common::*;
use hiero_lm::{LanguageModel, LmState, MAX_ORDER};
use rand::Rng;
use rand::seq::SliceRandom;

const SMALL: &str = include_str!("fixtures/small.arpa");

/// Writes a random subset of the n-grams of `sentences` in random order, so that most lack their
/// context or their suffix.
fn random_arpa(rng: &mut impl Rng, sentences: &[Vec<String>], size: usize) -> String {
    let (order, keep_probability) = (rng.random_range(1..=MAX_ORDER), rng.random_range(0.05..1.0));
    let (mut header, mut body) = ("\\data\\\n".to_owned(), String::new());
    for n in 1..=order {
        let mut ngrams = Vec::new();
        if n == 1 {
            ngrams.extend(["<s>", "</s>", "<unk>"].map(String::from));
            ngrams.extend((0..size).map(|word| format!("w{word}")));
        }
        for sentence in sentences {
            let words = [&["<s>".to_owned()], &sentence[..], &["</s>".to_owned()]].concat();
            ngrams.extend(
                words.windows(n).filter(|_| rng.random_bool(keep_probability)).map(|w| w.join(" ")),
            );
        }
        ngrams.sort();
        ngrams.dedup();
        ngrams.shuffle(rng);
        writeln!(header, "ngram {n}={}", ngrams.len()).unwrap();
        writeln!(body, "\n\\{n}-grams:").unwrap();
        for ngram in ngrams {
            write!(body, "{}\t{ngram}", rng.random_range(-4f32..-2.0)).unwrap();
            match rng.random_range(0..4) {
                0 => writeln!(body),
                1 => writeln!(body, "\t0"),
                _ => writeln!(body, "\t{}", rng.random_range(-1f32..0.1)),
            }
            .unwrap();
        }
    }
    header + &body + "\n\\end\\\n"
}

#[test]
fn pruned_files_match_the_reference_scorer_and_round_trip() {
    for seed in 0..60 {
        let rng = &mut seeded(seed);
        let size = [2, 6, 80][seed as usize % 3];
        let lines = if seed % 10 == 0 { 400 } else { 40 };
        let mut sentences: Vec<_> = (0..lines).map(|_| random_sentence(rng, size)).collect();
        let text = random_arpa(rng, &sentences, size);
        let (model, table) = (parse(&text).unwrap(), BackoffTable::from_arpa(&text));
        let written = arpa(&model);
        let again = parse(&written).unwrap();
        assert_eq!(arpa(&again), written);
        assert_eq!(again.ngram_counts(), model.ngram_counts());
        sentences.extend((0..40).map(|_| random_sentence(rng, size + 1)));
        for sentence in &sentences {
            assert_scores(&model, sentence, |ngram| table.score(ngram));
            let words = || sentence.iter().map(String::as_str);
            assert_eq!(again.score_sentence(words()), model.score_sentence(words()));
        }
    }
}

#[test]
fn a_state_is_the_longest_context_that_matters() {
    let model = parse(SMALL).unwrap();
    let mut by_state = BTreeMap::<_, Vec<_>>::new();
    for text in ["", "a", "a b", "c b", "b a", "c a", "a c", "z"] {
        let words = text.split_whitespace().map(|word| model.word(word));
        let state = words.fold(model.begin(), |state, word| model.score(state, word).1);
        by_state.entry(state).or_default().push(text);
    }
    assert_eq!(by_state[&LmState::EMPTY], ["a c", "z"]);
    let mut groups: Vec<_> = by_state.into_values().map(|texts| texts.join(",")).collect();
    groups.sort();
    assert_eq!(groups, ["", "a", "a b,c b", "a c,z", "b a,c a"]);
}

#[test]
fn untidy_files_give_the_same_model() {
    for text in [
        SMALL.to_owned(),
        SMALL.replace('\n', "\r\n"),
        SMALL.replace('\n', " \n\n "),
        SMALL.replace("\n\n", "\n"),
        SMALL.replace('\t', "  "),
        SMALL.replace('=', " =  "),
        SMALL.replace("<unk>", "<UNK>"),
        SMALL.replace("\tc\n", "\tc\t-0.0\n"),
        SMALL.replace("<s> a b", "<s> a b\t-1"),
        SMALL.replace("-99", "-inf"),
        SMALL.replace("-0.0625", "-6.25e-2"),
        SMALL.trim_end().to_owned(),
        format!("\u{feff}Made by a tool.\nngram 1=2\n{SMALL}and more\n"),
    ] {
        assert_eq!(arpa(&parse(&text).unwrap()), SMALL, "{text}");
    }
}

#[test]
fn markers_may_be_given_in_other_ways() {
    let total = |model: &LanguageModel, word| model.score_sentence([word]).log10_probability;
    let zero_begin = parse(&SMALL.replace("-99", "0")).unwrap();
    assert_eq!(total(&zero_begin, "z"), -0.5 - 2.0 - 1.0);
    let no_unknown = parse(&SMALL.replace("-2\t<unk>\n", "").replace("1=6", "1=5")).unwrap();
    assert_eq!(total(&no_unknown, "z"), -0.5 - 100.0 - 1.0);
    let no_begin = parse("\\data\\\nngram 1=2\n\\1-grams:\n-1 </s>\n1e-7 a\n\\end\\").unwrap();
    assert_eq!(total(&no_begin, "a"), -1.0);
}

#[test]
fn words_that_another_tool_left_unescaped_are_found() {
    for word in ["[x]", "|||", "<UNK>"] {
        let model = parse(&SMALL.replace("c\n", &format!("{word}\n"))).unwrap();
        assert_eq!(model.score(LmState::EMPTY, model.word(word)).0, -1.5);
        assert_eq!(arpa(&model), SMALL.replace("c\n", &format!("\\{word}\n")));
    }
}

#[test]
fn bad_files_are_errors_that_say_where() {
    let many_orders: String = (3..=17).map(|n| format!("ngram {n}=1\n")).collect();
    for (from, to, message) in [
        ("\\data\\", "", ": not a language model"),
        ("2=4", "2=5", ":20: the header declares 5 2-grams, but there are 4"),
        ("2=4", "2=3", ":18: the header declares 3 2-grams, but there are more"),
        ("3=1", "3=2", ":23: the header declares 2 3-grams, but there are 1"),
        ("2=4", "2=1400000000", ":20: the header declares 1400000000"),
        ("2=4", "2=18446744073709551615", ":3: more than the limit"),
        ("2=4", "3=4", ":3: expected \"ngram 2=COUNT\""),
        ("ngram 3=1\n", &many_orders, ":18: the order is above the limit of 16"),
        ("\\2-grams:", "\\3-grams:", ":14: expected \\2-grams:"),
        ("-0.375", "NaN", ":16: \"NaN\" is not a finite number"),
        ("-0.125", "inf", ":11: \"inf\" is not a finite number"),
        ("-0.375", "0.375", ":16: the log probability 0.375 is above 0"),
        ("\tc\n", "\ta\n", ":12: \"a\" is listed twice"),
        ("a c", "a b", ":17: \"a b\" is listed twice"),
        ("a c", "a z", ":17: \"z\" is not a 1-gram"),
        ("a c", "a", ":17: expected a log probability, a 2-gram"),
        ("a c", "a c -1 -1", ":17: expected a log probability, a 2-gram"),
        ("</s>", "d", ": </s> is not a 1-gram"),
    ] {
        let error = parse(&SMALL.replace(from, to)).unwrap_err().to_string();
        assert!(error.starts_with(&format!("lm.arpa{message}")), "{to}: {error}");
    }
}

#[test]
fn a_file_cut_anywhere_is_called_truncated() {
    for length in "\\data\\".len()..SMALL.trim_end().len() {
        let error = parse(&SMALL[..length]).unwrap_err().to_string();
        assert!(error.contains("truncated"), "{length}: {error}");
    }
}
