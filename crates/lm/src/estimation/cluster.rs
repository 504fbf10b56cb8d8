//! Finds word classes by the exchange algorithm (Kneser and Ney 1993).
//!
//! Each word in turn moves to the class that maximizes the likelihood of the text under a class
//! bigram model. Up to a constant, the log likelihood is Σ f(N(c, d)) − 2 Σ f(N(c)), where f(n) = n
//! ln n and N counts class bigrams and classes. The algorithm draws no random numbers.

use hiero_corpus::Corpus;
use rustc_hash::FxHashMap;

/// The number of times that each word is reassigned.
const PASSES: usize = 6;
/// The estimated memory that clustering needs for each distinct word bigram.
const BYTES_PER_BIGRAM: usize = 64;
/// n ln n is precomputed for counts below this.
const N_LN_N_TABLE_SIZE: usize = 1 << 16;

#[derive(PartialEq, Eq, Hash)]
struct Bigram {
    first: usize,
    second: usize,
}

/// A word or a class that occurs next to some word, and how often it does.
#[derive(Clone, Copy)]
struct Neighbour {
    id: usize,
    count: u64,
}

/// For each word, its neighbours on one side.
type Neighbours = Vec<Vec<Neighbour>>;

/// Returns the class of each word of `corpus`, as a number below `classes`.
pub(super) fn cluster(corpus: &Corpus, classes: usize) -> Vec<usize> {
    // The sentence boundary is treated as one extra word, which is alone in one extra class.
    let words = corpus.vocabulary().len();
    let [before, after] = neighbours(corpus, words);
    let frequency: Vec<u64> =
        after.iter().map(|next| next.iter().map(|neighbour| neighbour.count).sum()).collect();
    let mut by_frequency: Vec<usize> = (0..words).collect();
    by_frequency.sort_by_key(|&word| std::cmp::Reverse(frequency[word]));
    let mut class_of = vec![classes; words + 1];
    by_frequency.iter().enumerate().for_each(|(rank, &word)| class_of[word] = rank % classes);

    let mut counts = ClassCounts::new(classes + 1);
    for (word, next) in after.iter().enumerate() {
        counts.unigrams[class_of[word]] += frequency[word];
        next.iter().for_each(|&Neighbour { id: other, count }| {
            counts.add(class_of[word], class_of[other], count as i64)
        });
    }
    let mut count_by_class = vec![0; classes + 1];
    for &word in std::iter::repeat_n(&by_frequency, PASSES).flatten() {
        let mut by_class = |side: &Neighbours| {
            side[word].iter().filter(|neighbour| neighbour.id != word).for_each(
                |&Neighbour { id: other, count }| count_by_class[class_of[other]] += count,
            );
            count_by_class
                .iter_mut()
                .map(std::mem::take)
                .enumerate()
                .filter(|&(_, count)| count > 0)
                .map(|(id, count)| Neighbour { id, count })
                .collect()
        };
        let self_bigrams =
            after[word].iter().find(|next| next.id == word).map_or(0, |next| next.count);
        let word_bigrams = WordBigrams {
            before: by_class(&before),
            after: by_class(&after),
            self_bigrams,
            frequency: frequency[word],
        };
        counts.add_word(&word_bigrams, class_of[word], -1);
        class_of[word] = counts.best_class(&word_bigrams, classes);
        counts.add_word(&word_bigrams, class_of[word], 1);
    }
    class_of.truncate(words);
    class_of
}

/// Estimates the memory that [`cluster`] needs.
pub(super) fn bytes_in_memory(corpus: &Corpus) -> usize {
    count_bigrams(corpus, corpus.vocabulary().len()).len() * BYTES_PER_BIGRAM
}

/// `boundary` is the id of the extra word that stands before and after each sentence.
fn count_bigrams(corpus: &Corpus, boundary: usize) -> FxHashMap<Bigram, u64> {
    let mut bigrams: FxHashMap<Bigram, u64> = FxHashMap::default();
    for sentence in corpus.sentences() {
        let mut previous = boundary;
        for word in sentence.iter().map(|word| word.index()).chain([boundary]) {
            let first = std::mem::replace(&mut previous, word);
            *bigrams.entry(Bigram { first, second: word }).or_default() += 1;
        }
    }
    bigrams
}

/// Returns the words that precede each word, and the words that follow it.
fn neighbours(corpus: &Corpus, boundary: usize) -> [Neighbours; 2] {
    let (mut before, mut after) = (vec![Vec::new(); boundary + 1], vec![Vec::new(); boundary + 1]);
    for (Bigram { first, second }, count) in count_bigrams(corpus, boundary) {
        before[second].push(Neighbour { id: first, count });
        after[first].push(Neighbour { id: second, count });
    }
    [before, after]
}

/// The bigrams of the word that is being moved, summed by the class of the other word.
struct WordBigrams {
    before: Vec<Neighbour>,
    after: Vec<Neighbour>,
    /// How often the word follows itself. `before` and `after` leave these bigrams out, since both
    /// of their words change class.
    self_bigrams: u64,
    frequency: u64,
}

struct ClassCounts {
    /// The class bigram counts, indexed by the first class. `by_second` is the transpose, so that
    /// both directions can be read along rows.
    by_first: Vec<Vec<u64>>,
    by_second: Vec<Vec<u64>>,
    /// The number of tokens in each class.
    unigrams: Vec<u64>,
    n_ln_n_table: Vec<f64>,
}

fn n_ln_n(count: u64) -> f64 {
    count as f64 * (count.max(1) as f64).ln()
}

impl ClassCounts {
    fn new(classes: usize) -> Self {
        let square = vec![vec![0; classes]; classes];
        let n_ln_n_table = (0..N_LN_N_TABLE_SIZE as u64).map(n_ln_n).collect();
        Self {
            by_first: square.clone(),
            by_second: square,
            unigrams: vec![0; classes],
            n_ln_n_table,
        }
    }

    fn add(&mut self, first: usize, second: usize, count: i64) {
        self.by_first[first][second] = self.by_first[first][second].wrapping_add_signed(count);
        self.by_second[second][first] = self.by_first[first][second];
    }

    /// Adds a word's counts to `class` if `sign` is 1, or removes them if it is -1.
    fn add_word(&mut self, word: &WordBigrams, class: usize, sign: i64) {
        word.before.iter().for_each(|&Neighbour { id: other, count }| {
            self.add(other, class, sign * count as i64)
        });
        word.after.iter().for_each(|&Neighbour { id: other, count }| {
            self.add(class, other, sign * count as i64)
        });
        self.add(class, class, sign * word.self_bigrams as i64);
        self.unigrams[class] =
            self.unigrams[class].wrapping_add_signed(sign * word.frequency as i64);
    }

    /// Returns f(count + increment) − f(count), where f(n) = n ln n.
    #[inline]
    fn n_ln_n_increase(&self, count: u64, increment: u64) -> f64 {
        match self.n_ln_n_table.get((count + increment) as usize) {
            Some(grown) => grown - self.n_ln_n_table[count as usize],
            None => n_ln_n(count + increment) - n_ln_n(count),
        }
    }

    /// Returns the class below `classes` in which `word` adds most to the log likelihood. The word
    /// must have been removed from its class.
    fn best_class(&self, word: &WordBigrams, classes: usize) -> usize {
        let mut gains: Vec<f64> = self.unigrams[..classes]
            .iter()
            .map(|&size| -2.0 * self.n_ln_n_increase(size, word.frequency))
            .collect();
        // The count N(c, c) grows through both the preceding and the following words, so its
        // increment is summed before f is applied.
        let mut own_class_increments = vec![word.self_bigrams; classes + 1];
        for (side, rows) in [(&word.before, &self.by_first), (&word.after, &self.by_second)] {
            for &Neighbour { id: other, count } in side {
                own_class_increments[other] += count;
                for (class, gain) in
                    gains.iter_mut().enumerate().filter(|&(class, _)| class != other)
                {
                    *gain += self.n_ln_n_increase(rows[other][class], count);
                }
            }
        }
        let total = |class: usize| {
            gains[class]
                + self.n_ln_n_increase(self.by_first[class][class], own_class_increments[class])
        };
        (0..classes)
            .map(|class| (class, total(class)))
            .max_by(|(_, a), (_, b)| a.total_cmp(b))
            .map_or(0, |(class, _)| class)
    }
}
