//! Tests models over word classes, on synthetic text whose true classes are known.

use hiero_corpus::Corpus;
use hiero_io::scratch::Scratch;
use hiero_lm::{Estimate, LanguageModel, LmSettings};
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

const TRUE_CLASSES: [&str; 3] = ["article", "noun", "verb"];

#[test]
fn the_true_classes_are_found_scored_and_stored() {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
    let class_sequences: Vec<&[usize]> =
        [&[0, 1, 2][..], &[0, 1, 1, 2, 0, 1]].into_iter().cycle().take(300).collect();
    let (mut words, mut classes) = (Corpus::new("words"), Corpus::new("classes"));
    for sentence in class_sequences {
        words.push(
            sentence
                .iter()
                .map(|&class| format!("{}{}", TRUE_CLASSES[class], rng.random_range(0..8))),
        );
        classes.push(sentence.iter().map(|&class| TRUE_CLASSES[class]));
    }
    let estimate = |text, classes| {
        let settings = LmSettings { classes, ..LmSettings::of_order(4) };
        Estimate::new(text, &settings, &Scratch::default(), &|_, _| {})?.into_model()
    };
    let built = estimate(&words, 3).unwrap();
    let file = tempfile::NamedTempFile::new().unwrap();
    built.write_binary(&mut file.as_file()).unwrap();
    let plain = estimate(&classes, 0).unwrap();
    for model in [built, LanguageModel::open(file.path()).unwrap()] {
        for class in TRUE_CLASSES {
            assert!(
                (0..8)
                    .all(|n| model.word(&format!("{class}{n}")) == model.word(&format!("{class}0")))
            );
        }
        assert_eq!(
            model.score_sentence(["article3", "noun0", "new", "verb7", "noun2"]),
            plain.score_sentence(["article", "noun", "new", "verb", "noun"])
        );
        assert!(model.write_arpa(&mut Vec::new()).is_err());
    }
}
