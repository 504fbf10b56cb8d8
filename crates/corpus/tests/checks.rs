//! The checks, on a synthetic language pair with deliberate faults.

use std::ops::Range;

use hiero_corpus::Corpus;
use hiero_corpus::checks::{
    Refusal, check_dev, check_language_model, check_training, fingerprint, fingerprints,
    pair_fingerprint, preprocessing_warning, seen_pairs,
};
use hiero_io::Error;
use hiero_tokenize::tokenize;
use rand::seq::SliceRandom;
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

/// Word number `id`, spelt with the 20 characters from `first` on.
fn word(mut id: u32, first: char) -> String {
    let mut word = String::new();
    while id > 0 {
        word.extend(char::from_u32(u32::from(first) + id % 20));
        id /= 20;
    }
    word
}

/// Sentences in Latin letters, with lengths in the range `words`, and their loose translations in
/// the alphabet that begins at `script`.
fn bitext(pairs: usize, words: Range<usize>, script: char, seed: u64) -> [Vec<String>; 2] {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    let mut sides = [Vec::new(), Vec::new()];
    for _ in 0..pairs {
        // Zipf's law.
        let mut ids: Vec<u32> = (0..random.random_range(words.clone()))
            .map(|_| 3000f64.powf(random.random()) as u32)
            .collect();
        sides[0].push(ids.iter().map(|&id| word(id, 'a')).collect::<Vec<_>>().join(" "));
        ids.shuffle(&mut random);
        if ids.len() > 3 && random.random_bool(0.5) {
            ids.pop();
        }
        let target: Vec<_> = ids.iter().map(|&id| word(id * 7 % 3001, script)).collect();
        sides[1].push(target.join(if script == '一' { "" } else { " " }));
    }
    sides
}

fn sentences(pairs: usize) -> [Vec<String>; 2] {
    bitext(pairs, 3..20, 'а', 1)
}

fn check(source: &[String], target: &[String]) -> Result<(), Refusal> {
    check_training(&Corpus::from_lines("src", source), &Corpus::from_lines("tgt", target)).map(drop)
}

/// `target` with `lines` rotated down by `offset`, so that the number of lines stays the same.
fn shifted(target: &[String], lines: Range<usize>, offset: isize) -> Vec<String> {
    let mut target = target.to_vec();
    let count = lines.len() as isize;
    target[lines].rotate_right(offset.rem_euclid(count) as usize);
    target
}

/// Asserts that `result` is a refusal that names about this line, and returns its message.
#[track_caller]
fn assert_misaligned_near(result: Result<(), Refusal>, line: usize, tolerance: usize) -> String {
    let cause = result.expect_err("the misalignment is found").cause;
    let (_, rest) = cause.split_once("stop pairing at about line ").unwrap();
    let found: usize = rest.split(':').next().unwrap().parse().unwrap();
    assert!(found.abs_diff(line) <= tolerance, "{cause}");
    cause
}

#[test]
fn misalignment_is_found_at_any_line_and_offset() {
    let [source, target] = sentences(2000);
    for (start, offset, finding) in [
        (0, 1, "1 line too late"),
        (0, -6, "6 lines too early"),
        (100, -1, "1 line too early"),
        (1000, 3, "3 lines too late"),
        (1500, 70, "70 lines too late"),
        (1960, 1, "1 line too late"),
    ] {
        let result = check(&source, &shifted(&target, start..2000, offset));
        let cause = assert_misaligned_near(result, start + 1, 10);
        assert!(cause.starts_with("src and tgt") && cause.contains(finding), "{cause}");
    }
}

#[test]
fn a_long_misaligned_stretch_is_refused_and_a_short_one_is_not() {
    let [source, target] = sentences(2000);
    let cause = assert_misaligned_near(check(&source, &shifted(&target, 700..1000, 1)), 701, 5);
    assert!(cause.contains("from there to about line"), "{cause}");
    assert_eq!(check(&source, &shifted(&target, 700..720, 1)), Ok(()));
}

#[test]
fn misalignment_is_found_without_spaces_and_without_the_help_of_lengths() {
    for [source, target] in [bitext(1000, 3..20, '一', 2), bitext(1000, 8..9, 'α', 3)] {
        assert_eq!(check(&source, &target), Ok(()));
        for start in [0, 600] {
            assert_misaligned_near(
                check(&source, &shifted(&target, start..1000, -1)),
                start + 1,
                10,
            );
        }
    }
}

#[test]
fn scattered_bad_pairs_pass_and_unrelated_files_do_not() {
    let [source, mut target] = sentences(2000);
    (0..1000).step_by(3).for_each(|line| target.swap(line, line + 1000));
    assert_eq!(check(&source, &target), Ok(()));
    let [_, unrelated] = bitext(2000, 3..20, 'а', 9);
    assert!(assert_misaligned_near(check(&source, &unrelated), 1, 20).contains("at random"));
}

#[test]
fn tiny_sorted_and_repetitive_corpora_and_dictionaries_pass() {
    let [source, target] = sentences(1500);
    for pairs in [0, 1, 2, 5, 20, 100] {
        assert_eq!(check(&source[..pairs], &target[..pairs]), Ok(()), "{pairs} pairs");
    }
    for pairs in [100, 1500] {
        let mut sorted: Vec<_> = source.iter().cloned().zip(target.clone()).take(pairs).collect();
        sorted.sort_by_key(|(source, _)| source.len());
        let (source, target): (Vec<_>, Vec<_>) = sorted.into_iter().unzip();
        assert_eq!(check(&source, &target), Ok(()), "{pairs} sorted pairs");
    }
    let repeated =
        |side: &[String]| side[..3].iter().cycle().take(600).cloned().collect::<Vec<_>>();
    assert_eq!(check(&repeated(&source), &repeated(&target)), Ok(()));
    let (words, meanings): (Vec<_>, Vec<_>) =
        (1..3000).map(|id| (word(id, 'a'), word(id * 1777 % 3001, 'а'))).unzip();
    assert_eq!(check(&words, &meanings), Ok(()));
}

#[test]
fn a_small_dev_set_is_checked_with_the_training_lexicon() {
    let [source, target] = bitext(2000, 8..9, 'а', 4).map(|side| Corpus::from_lines("train", side));
    let lexicon = check_training(&source, &target).unwrap();
    let [source, reference] = bitext(50, 8..9, 'а', 5);
    let check = |reference: &[String]| {
        let reference = Corpus::from_lines("dev.ref", reference);
        check_dev(&Corpus::from_lines("dev.src", &source), &reference, Some(&lexicon))
    };
    assert_eq!(check(&reference), Ok(()));
    assert!(
        assert_misaligned_near(check(&shifted(&reference, 25..50, 1)), 26, 2).contains("dev.ref")
    );
    assert!(check(&source).unwrap_err().cause.contains("the same text"));
}

#[test]
fn one_text_as_both_sides_is_refused_but_corrections_are_not() {
    let [source, other] = sentences(300);
    let message = Error::from(check(&source, &source).unwrap_err()).to_string();
    assert!(message.contains("300 of 300 pairs") && message.contains("--skip-checks"), "{message}");
    let restyled: Vec<_> = source.iter().map(|line| line.to_uppercase() + ".").collect();
    assert!(check(&source, &restyled).unwrap_err().cause.contains("apart from case"));
    let nearly = [&source[..290], &other[290..]].concat();
    assert!(check(&source, &nearly).unwrap_err().cause.contains("290 of 300 pairs"));

    let mut corrected = source.clone();
    corrected.iter_mut().step_by(4).for_each(|line| line.push('s'));
    assert_eq!(check(&source, &corrected), Ok(()));
}

const RAW: &str = "The Smiths' well-known dog doesn't bark, says Ann's \"neighbour\".";
const MOSES: &str = "The Smiths &apos; well @-@ known dog doesn &apos;t bark , says Ann &apos;s \
                     &quot; neighbour &quot; .";

fn twenty_of(line: &str) -> Corpus {
    Corpus::from_lines("text", [line; 20])
}

#[test]
fn an_lm_of_other_text_is_refused_with_the_cause() {
    let tokens = tokenize(RAW);
    let check = |lm_text: &str| {
        let knows = |word: &str| lm_text.split(' ').any(|known| known == word);
        check_language_model("lm.arpa", &twenty_of(&tokens), knows).map_err(|refusal| refusal.cause)
    };
    assert_eq!(check(&tokens), Ok(()));
    assert_eq!(check(&tokens.replace("dog", "cat").replace("bark", "purr")), Ok(()));
    for (lm_text, cause, example) in [
        ("Der Hund bellt nicht , sagt Ann .", "another language", "`The`"),
        (&tokens.to_lowercase(), "another case", "`The`"),
        (MOSES, "tokenized or escaped", "`￭-￭`"),
    ] {
        let message = check(lm_text).unwrap_err();
        assert!(message.starts_with("lm.arpa: ") && message.contains(cause), "{message}");
        assert!(message.contains(example), "{message}");
    }
}

#[test]
fn differently_preprocessed_dev_text_gets_a_warning_with_the_cause() {
    assert_eq!(
        preprocessing_warning(&twenty_of(MOSES), &twenty_of(&MOSES.replace("dog", "cat"))),
        None
    );
    for (training, dev, cause) in [
        (MOSES, RAW, "it has commas and full stops joined to words"),
        (MOSES, &MOSES.to_lowercase(), "it has only lower case"),
        (MOSES, &MOSES.replace("&apos;", "'").replace("&quot;", "\""), "it has unescaped quotes"),
        (MOSES, &MOSES.replace(" @-@ ", "-"), "it has hyphens inside words"),
        (MOSES, &MOSES.replace("neighbour", "neigh@@ bour"), "it has subwords"),
        (&tokenize(RAW), &tokenize(MOSES), "it has a space before commas"),
        ("我们 明天 去 北京", "我们明天去北京", "its words have 7.0 characters"),
    ] {
        let warning =
            preprocessing_warning(&twenty_of(training), &twenty_of(dev)).unwrap_or_default();
        assert!(warning.contains(cause), "{dev}: {warning}");
    }
}

#[test]
fn a_sentence_has_one_fingerprint_in_every_form() {
    for raw in [RAW, "ΟΔΟΣ 7: İstanbul’da «été» 3,50 €?", "私は、猫が好きです。", "R&D <b> [x] | y"]
    {
        let escaped = raw.replace('&', "&amp;").replace('<', "&lt;").replace('[', "&#91;");
        let forms = [raw, &tokenize(raw), &tokenize(raw).to_lowercase(), &escaped];
        assert!(fingerprint(raw).is_some());
        assert!(forms.iter().all(|form| fingerprint(form) == fingerprint(raw)), "{raw}");
        let corpus = Corpus::from_lines("forms", forms);
        assert!(fingerprints(&corpus).all(|value| value == fingerprint(raw)), "{raw}");
    }
    assert_eq!(fingerprint(MOSES), fingerprint(RAW));
    assert_eq!(fingerprint(" ... &quot; ￭-￭"), None);
    for (one, other) in [("a b", "b a"), ("schon", "schön"), ("ไม่", "ไม้"), ("1 a", "2 a")]
    {
        assert_ne!(fingerprint(one), fingerprint(other));
    }
}

/// Grammars store these values. They were computed with Python's integers, from the definition.
#[test]
fn fingerprints_never_change() {
    let [source, target] = ["Zwei Bären!", "two bears"].map(|line| fingerprint(line).unwrap());
    assert_eq!(
        [source, target, pair_fingerprint(source, target)],
        [2229551610560544932, 263312765750744203, 7692578255773109461]
    );
}

#[test]
fn a_dev_pair_is_seen_if_both_its_sides_are_one_training_pair() {
    let corpus = |lines: &[&str]| Corpus::from_lines("", lines);
    let (source, target) =
        (corpus(&["Ja.", "Nein.", "Gut!", ""]), corpus(&["Yes", "No", "Fine", ""]));
    let dev = corpus(&["gut", "ja", "", "nein .", "Gut"]);
    let references =
        [corpus(&["good", "no", "", "no .", "fine"]), corpus(&["fine", "", "", "no", "well"])];
    assert_eq!(seen_pairs(&source, &target, &dev, &references), [0, 3, 4]);
}
