//! Tests estimation against a slow Kneser-Ney that is written straight from its definition.

mod common;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Mutex;

use common::*;
use hiero_corpus::Corpus;
use hiero_io::scratch::Scratch;
use hiero_lm::{Estimate, LmSettings, LmWord, MAX_ORDER, TextScore};
use rand::Rng;

struct SlowKneserNey {
    /// The adjusted count of each word after each context.
    counts: BTreeMap<Vec<String>, BTreeMap<String, usize>>,
    /// The discounts for each length of context, or `None` where the fallback applies.
    discounts: Vec<Option<[f64; 4]>>,
    pruned: BTreeSet<Vec<String>>,
}

impl SlowKneserNey {
    fn new(sentences: &[Vec<String>], order: usize, prune: [usize; 3]) -> Self {
        let mut preceding = BTreeMap::<Vec<String>, Vec<Option<String>>>::new();
        for sentence in sentences {
            let words = [&["<s>".to_owned()], &sentence[..], &["</s>".to_owned()]].concat();
            for last in 1..words.len() {
                for first in (last + 1).saturating_sub(order)..=last {
                    let before = first.checked_sub(1).map(|at| words[at].clone());
                    preceding.entry(words[first..=last].to_vec()).or_default().push(before);
                }
            }
        }
        let rare = preceding
            .iter()
            .filter(|(ngram, occurrences)| occurrences.len() <= prune[ngram.len().min(3) - 1]);
        let pruned = rare.map(|(ngram, _)| ngram.clone()).collect();
        let mut counts = BTreeMap::<_, BTreeMap<_, _>>::new();
        for (mut ngram, before) in preceding {
            let raw = ngram.len() == order || ngram[0] == "<s>";
            let count = if raw { before.len() } else { BTreeSet::from_iter(before).len() };
            let word = ngram.pop().unwrap();
            counts.entry(ngram).or_default().insert(word, count);
        }
        let discounts = (0..order).map(|length| {
            let all = counts
                .iter()
                .filter(|(context, _)| context.len() == length)
                .flat_map(|(_, next)| next.values());
            let [n1, n2, n3, n4] =
                [1, 2, 3, 4].map(|k| all.clone().filter(|&&count| count == k).count() as f64);
            let y = n1 / (n1 + 2.0 * n2);
            let d =
                [0.0, 1.0 - 2.0 * y * n2 / n1, 2.0 - 3.0 * y * n3 / n2, 3.0 - 4.0 * y * n4 / n3];
            (n1 * n2 * n3 > 0.0 && d[1..].iter().all(|&d| d > 1e-9)).then_some(d)
        });
        Self { discounts: discounts.collect(), counts, pruned }
    }

    fn probability(&self, ngram: &[String]) -> f64 {
        let Some((word, context)) = ngram.split_last() else {
            return 1.0 / (self.counts[ngram].len() + 1) as f64;
        };
        let lower = self.probability(&ngram[1..]);
        let Some(next) = self.counts.get(context) else { return lower };
        let discounts = self.discounts[context.len()].unwrap_or([0.0, 0.5, 1.0, 1.5]);
        let discounted_count = |word: &String| {
            let is_pruned = self.pruned.contains(&[context, std::slice::from_ref(word)].concat());
            let count = next.get(word).filter(|_| !is_pruned).copied().unwrap_or(0);
            count as f64 - discounts[count.min(3)]
        };
        let total = next.values().sum::<usize>() as f64;
        (discounted_count(word) + (total - next.keys().map(discounted_count).sum::<f64>()) * lower)
            / total
    }
}

/// Returns random sentences, an order and a vocabulary size, each from tiny to moderate.
fn random_case(rng: &mut impl Rng) -> (Vec<Vec<String>>, usize, usize) {
    let size = [2, 8, 60, 400][rng.random_range(0..4)];
    let lines = [0, 3, 30, 150][rng.random_range(0..4)];
    let mut sentences: Vec<_> = (0..lines).map(|_| random_sentence(rng, size)).collect();
    sentences.push(vec!["w0".to_owned()]);
    (sentences, [1, 2, 3, 4, 5, 7, MAX_ORDER][rng.random_range(0..7)], size)
}

fn join(sentences: &[Vec<String>]) -> Vec<String> {
    sentences.iter().map(|words| words.join(" ")).collect()
}

#[test]
fn scores_equal_the_definition() {
    let (mut estimated, mut fallen_back) = (0, 0);
    for seed in 0..80 {
        let rng = &mut seeded(seed);
        let (mut sentences, order, size) = random_case(rng);
        let prune = [[0, 0, 0], [0, 0, 0], [0, 0, 1], [0, 1, 3]][seed as usize % 4];
        let slow = SlowKneserNey::new(&sentences, order, prune);
        let pruning = prune.map(|threshold| threshold.to_string()).join(",").parse().unwrap();
        let found = try_estimate(
            &join(&sentences),
            &LmSettings { order, classes: 0, pruning, quantize: false },
        )
        .unwrap();
        let fallbacks: Vec<_> = (1..=order).filter(|n| slow.discounts[n - 1].is_none()).collect();
        assert_eq!(found.fallback_orders, fallbacks, "seed {seed}");
        estimated += order - fallbacks.len();
        fallen_back += fallbacks.len();

        let mut counts = vec![0; order];
        counts[0] = 2;
        slow.counts.iter().for_each(|(context, next)| counts[context.len()] += next.len() as u64);
        slow.pruned.iter().for_each(|ngram| counts[ngram.len() - 1] -= 1);
        let model = found.into_model().unwrap();
        assert_eq!(model.ngram_counts(), counts);

        let written = BackoffTable::from_arpa(&arpa(&model));
        sentences.truncate(20);
        sentences.extend((0..20).map(|_| random_sentence(rng, size + 2)));
        for sentence in &sentences {
            assert_scores(&model, sentence, |ngram| slow.probability(ngram).log10());
            assert_scores(&model, sentence, |ngram| written.score(ngram));
        }
    }
    assert!(estimated > 30 && fallen_back > 30, "both kinds of discount must be tried");
}

#[test]
fn probabilities_sum_to_one() {
    for seed in 100..160 {
        let rng = &mut seeded(seed);
        let (sentences, order, size) = random_case(rng);
        let model = estimate(&join(&sentences), order);
        let mut words: BTreeSet<_> = sentences.iter().flatten().map(|w| model.word(w)).collect();
        words.extend([model.end_of_sentence(), LmWord::default()]);
        let mut state = model.begin();
        for next in sentences[0].iter().chain(&random_sentence(rng, size + 2)) {
            let sum: f64 = words.iter().map(|&w| 10f64.powf(model.score(state, w).0.into())).sum();
            assert!((sum - 1.0).abs() < 1e-5, "seed {seed}: {sum}");
            state = model.score(state, model.word(next)).1;
        }
    }
}

#[test]
fn the_model_is_the_same_at_any_thread_count() {
    let rng = &mut seeded(1);
    let lines = join(&(0..3000).map(|_| random_sentence(rng, 500)).collect::<Vec<_>>());
    let [one, four] = [1, 4].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| binary(&estimate(&lines, 5)))
    });
    assert!(one == four);
}

#[test]
fn markers_in_text_are_ordinary_words() {
    let odd = ["<s>", "</s>", "<unk>", "<UNK>", "\\<s>", "|||", "[X,1]", "\\end\\", "-1.5"];
    let plain = ["a", "b", "c", "d", "e", "f", "g", "h", "i"];
    let [odd_model, plain_model] =
        [odd, plain].map(|words| estimate(&[words.join(" "), words[1..5].join(" ")], 3));
    let expected = plain_model.score_sentence(plain);
    let text = arpa(&odd_model);
    assert!(text.contains("\t<s> \\<s> \\</s>\n"));
    for model in [parse(&text).unwrap(), open_bytes(&binary(&odd_model)).unwrap(), odd_model] {
        assert_eq!(model.score_sentence(odd), expected);
    }
    assert_eq!(plain_model.score_sentence(odd).oovs, 9);
}

#[test]
fn perplexity_counts_unknown_words_and_ends() {
    let model = estimate(&["a b", "a c"], 2);
    let mut total = TextScore::default();
    assert_eq!(total.perplexity(), 1.0);
    total += model.score_sentence(["a", "z"]);
    total += model.score_sentence([]);
    assert_eq!((total.tokens, total.oovs), (4, 1));
    assert!((total.perplexity().log10() * 4.0 + total.log10_probability).abs() < 1e-9);
}

#[test]
fn a_limit_on_memory_changes_no_byte() {
    let rng = &mut seeded(7);
    let lines: Vec<_> = (0..600).map(|_| random_sentence(rng, 60).join(" ")).collect();
    let (text, directory) = (Corpus::from_lines("text", lines), tempfile::tempdir().unwrap());
    let cases = [(0, "0", 100_000), (0, "0,1,2", 100_000), (5, "0", 400_000)];
    for ((classes, pruning, limit), quantize) in
        cases.into_iter().flat_map(|case| [(case, false), (case, true)])
    {
        let settings =
            LmSettings { order: 5, classes, pruning: pruning.parse().unwrap(), quantize };
        let [whole, spilled] = [Scratch::default(), Scratch::new(limit, directory.path()).unwrap()]
            .map(|scratch| Estimate::new(&text, &settings, &scratch, &|_, _| {}).unwrap())
            .map(|estimate| binary(&estimate.into_model().unwrap()));
        assert!(whole == spilled, "{settings:?}");
    }
}

#[test]
fn progress_runs_to_its_end() {
    let reports = Mutex::new(Vec::new());
    let progress = |done, all| reports.lock().unwrap().push((done, all));
    let text = Corpus::from_lines("text", ["a b"]);
    Estimate::new(&text, &LmSettings::of_order(2), &Scratch::default(), &progress).unwrap();
    assert_eq!(reports.into_inner().unwrap(), [(1, 4), (2, 4), (3, 4), (4, 4)]);
}

#[test]
fn impossible_requests_are_refused() {
    let error_of = |lines: &[&str], order| {
        try_estimate(lines, &LmSettings::of_order(order)).err().unwrap().to_string()
    };
    assert!(error_of(&["a"], 0).contains("from 1 to 16, not 0"));
    assert!(error_of(&["a"], 17).contains("from 1 to 16, not 17"));
    assert!(error_of(&[], 3).starts_with("text: no words"));
    assert!(error_of(&["", " "], 3).starts_with("text: no words"));
}

#[test]
fn a_quantized_model_is_smaller_and_differs_only_by_rounding() {
    for (seed, order, size, pruning) in
        [(0, 1, 30, "0"), (1, 3, 8, "0"), (2, 4, 900, "0"), (3, 5, 60, "0,0,1")]
    {
        let mut rng = seeded(seed);
        let lines: Vec<_> = (0..1500).map(|_| random_sentence(&mut rng, size).join(" ")).collect();
        let [exact, quantized] = [false, true].map(|quantize| {
            let settings =
                LmSettings { order, classes: 0, pruning: pruning.parse().unwrap(), quantize };
            binary(&try_estimate(&lines, &settings).unwrap().into_model().unwrap())
        });
        assert!(order == 1 || quantized.len() < exact.len(), "order {order}");
        let [exact, quantized] = [exact, quantized].map(|bytes| open_bytes(&bytes).unwrap());
        assert_eq!(exact.ngram_counts(), quantized.ngram_counts());
        let as_text = BackoffTable::from_arpa(&arpa(&quantized));
        for _ in 0..200 {
            let sentence = random_sentence(&mut rng, size + 5);
            assert_scores(&quantized, &sentence, |ngram| as_text.score(ngram));
            let mut states = [exact.begin(), quantized.begin()];
            for word in &sentence {
                let scored = [(&exact, states[0]), (&quantized, states[1])];
                let scored = scored.map(|(model, state)| model.score(state, model.word(word)));
                // Half a step of an arc, and of each backoff weight.
                assert!(
                    (scored[0].0 - scored[1].0).abs() < 0.5 / 128.0 + 2.0 / 1024.0,
                    "{sentence:?}"
                );
                states = scored.map(|(_, state)| state);
            }
        }
    }
}
