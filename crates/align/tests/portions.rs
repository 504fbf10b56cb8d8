//! Tests that aligning in portions equals aligning each range of lines as a corpus of its own.

mod common;

use std::sync::Mutex;

use hiero_align::{AlignSettings, Alignment, AlignmentModel, Portions, align};
use hiero_corpus::{ParallelCorpus, Shard};
use hiero_io::Progress;
use hiero_io::scratch::Scratch;

use self::common::{corpus, f_measure, synthetic_corpus};

#[test]
fn each_portion_has_the_links_of_its_own_lines() {
    let (whole, true_links) = synthetic_corpus(3000);
    for model in [AlignmentModel::Hmm, AlignmentModel::Diagonal] {
        let settings = AlignSettings { model, ..AlignSettings::default() };
        let run = |text: &ParallelCorpus, progress: Progress| align(text, &settings, progress);
        let count = |scratch| Portions::new(&whole, model, &scratch).unwrap().count();
        assert_eq!([count(Scratch::default()), count(Scratch::without_disk(10_000_000))], [1, 1]);

        let portions = Portions::new(&whole, model, &Scratch::without_disk(1_500_000)).unwrap();
        assert!((2..=8).contains(&portions.count()), "{}", portions.count());
        let fractions_done = Mutex::new(Vec::new());
        let record = |done, total| fractions_done.lock().unwrap().push(done as f64 / total as f64);
        let found = portions.align(run, &record);
        let mut expected = Alignment::default();
        for shard in Shard::all(portions.count()) {
            let [source, target] =
                [whole.source(), whole.target()].map(|side| side.select(shard.range(3000)));
            let links = run(&ParallelCorpus::new(source, target).unwrap(), &|_, _| {});
            links.lines().for_each(|links| expected.push(links.iter().copied()));
        }
        assert!(found == expected);
        assert!(f_measure(&found, &true_links) > 0.85, "{}", f_measure(&found, &true_links));
        let fractions_done = fractions_done.into_inner().unwrap();
        assert!(fractions_done.is_sorted() && fractions_done.last() == Some(&1.0));
    }
}

#[test]
fn a_portion_of_skipped_pairs_keeps_its_lines() {
    let side = |word: &str| [vec![String::new(); 5000], vec![word.to_owned(); 100]].concat();
    let whole = corpus(&side("a"), &side("b"));
    let portions =
        Portions::new(&whole, AlignmentModel::Hmm, &Scratch::without_disk(250_000)).unwrap();
    assert!(portions.count() > 1);
    let run =
        |text: &ParallelCorpus, _: Progress| align(text, &AlignSettings::default(), &|_, _| {});
    let lengths: Vec<_> = portions.align(run, &|_, _| {}).lines().map(<[_]>::len).collect();
    assert_eq!(lengths, [vec![0; 5000], vec![1; 100]].concat());
}

#[test]
fn a_limit_below_the_text_itself_is_refused() {
    let error = Portions::new(
        &synthetic_corpus(3000).0,
        AlignmentModel::Hmm,
        &Scratch::without_disk(300_000),
    )
    .err();
    assert!(error.unwrap().to_string().contains("too small for the text and its links"));
}
