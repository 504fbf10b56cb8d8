//! Word classes by the exchange algorithm (Kneser and Ney 1993): each word in turn moves to the
//! class that makes the text most likely under a bigram model of classes. Nothing is random.

use hiero_corpus::Corpus;
use rustc_hash::FxHashMap;

const PASSES: usize = 6;
const BYTES_PER_BIGRAM: usize = 64;
/// Counts below this have their n ln n in a table.
const TABLED: usize = 1 << 16;

/// For each word, the words on one side of it, with their counts.
type Neighbours = Vec<Vec<(usize, u64)>>;

/// The class of each word of `corpus`, below `classes`.
pub(crate) fn cluster(corpus: &Corpus, classes: usize) -> Vec<usize> {
    // The sentence boundary is one more word, alone in one more class.
    let words = corpus.vocabulary().len();
    let [before, after] = neighbours(corpus, words);
    let frequency: Vec<u64> =
        after.iter().map(|next| next.iter().map(|pair| pair.1).sum()).collect();
    let mut order: Vec<usize> = (0..words).collect();
    order.sort_by_key(|&word| std::cmp::Reverse(frequency[word]));
    let mut class_of = vec![classes; words + 1];
    order.iter().enumerate().for_each(|(rank, &word)| class_of[word] = rank % classes);

    let mut counts = ClassCounts::new(classes + 1);
    for (word, next) in after.iter().enumerate() {
        counts.sizes[class_of[word]] += frequency[word];
        next.iter()
            .for_each(|&(other, count)| counts.add(class_of[word], class_of[other], count as i64));
    }
    let mut sums = vec![0; classes + 1];
    for &word in std::iter::repeat_n(&order, PASSES).flatten() {
        let mut by_class = |side: &Neighbours| {
            side[word]
                .iter()
                .filter(|pair| pair.0 != word)
                .for_each(|&(other, count)| sums[class_of[other]] += count);
            sums.iter_mut().map(std::mem::take).enumerate().filter(|pair| pair.1 > 0).collect()
        };
        let repeats = after[word].iter().find(|pair| pair.0 == word).map_or(0, |pair| pair.1);
        let context = Context {
            before: by_class(&before),
            after: by_class(&after),
            repeats,
            frequency: frequency[word],
        };
        counts.shift(&context, class_of[word], -1);
        class_of[word] = counts.best_class(&context, classes);
        counts.shift(&context, class_of[word], 1);
    }
    class_of.truncate(words);
    class_of
}

/// The memory that [`cluster`] holds.
pub(crate) fn bytes_in_memory(corpus: &Corpus) -> usize {
    count_bigrams(corpus, corpus.vocabulary().len()).len() * BYTES_PER_BIGRAM
}

fn count_bigrams(corpus: &Corpus, boundary: usize) -> FxHashMap<(usize, usize), u64> {
    let mut bigrams: FxHashMap<(usize, usize), u64> = FxHashMap::default();
    for sentence in corpus.sentences() {
        let mut previous = boundary;
        for word in sentence.iter().map(|word| word.index()).chain([boundary]) {
            *bigrams.entry((std::mem::replace(&mut previous, word), word)).or_default() += 1;
        }
    }
    bigrams
}

fn neighbours(corpus: &Corpus, boundary: usize) -> [Neighbours; 2] {
    let mut sides = [vec![Vec::new(); boundary + 1], vec![Vec::new(); boundary + 1]];
    for ((first, second), count) in count_bigrams(corpus, boundary) {
        sides[0][second].push((first, count));
        sides[1][first].push((second, count));
    }
    sides
}

/// One word's bigrams, by the class of the other word.
struct Context {
    before: Vec<(usize, u64)>,
    after: Vec<(usize, u64)>,
    /// How often it follows itself.
    repeats: u64,
    frequency: u64,
}

struct ClassCounts {
    /// Bigram counts by first class, and again by second class, so that both are read along rows.
    by_first: Vec<Vec<u64>>,
    by_second: Vec<Vec<u64>>,
    sizes: Vec<u64>,
    table: Vec<f64>,
}

fn n_ln_n(count: u64) -> f64 {
    count as f64 * (count.max(1) as f64).ln()
}

impl ClassCounts {
    fn new(classes: usize) -> Self {
        let square = vec![vec![0; classes]; classes];
        let table = (0..TABLED as u64).map(n_ln_n).collect();
        Self { by_first: square.clone(), by_second: square, sizes: vec![0; classes], table }
    }

    fn add(&mut self, first: usize, second: usize, count: i64) {
        self.by_first[first][second] = self.by_first[first][second].wrapping_add_signed(count);
        self.by_second[second][first] = self.by_first[first][second];
    }

    /// Puts a word into `class` (`sign` 1) or takes it out (-1).
    fn shift(&mut self, word: &Context, class: usize, sign: i64) {
        word.before.iter().for_each(|&(other, count)| self.add(other, class, sign * count as i64));
        word.after.iter().for_each(|&(other, count)| self.add(class, other, sign * count as i64));
        self.add(class, class, sign * word.repeats as i64);
        self.sizes[class] = self.sizes[class].wrapping_add_signed(sign * word.frequency as i64);
    }

    /// How much n ln n grows when `count` grows by `more`.
    #[inline]
    fn growth(&self, count: u64, more: u64) -> f64 {
        match self.table.get((count + more) as usize) {
            Some(grown) => grown - self.table[count as usize],
            None => n_ln_n(count + more) - n_ln_n(count),
        }
    }

    /// The class below `classes` in which a word that is in none adds most to the log likelihood.
    fn best_class(&self, word: &Context, classes: usize) -> usize {
        let mut gains: Vec<f64> = self.sizes[..classes]
            .iter()
            .map(|&size| -2.0 * self.growth(size, word.frequency))
            .collect();
        // A class's bigrams with itself grow from both sides at once.
        let mut within = vec![word.repeats; classes + 1];
        for (side, rows) in [(&word.before, &self.by_first), (&word.after, &self.by_second)] {
            for &(other, count) in side {
                within[other] += count;
                for (class, gain) in gains.iter_mut().enumerate().filter(|entry| entry.0 != other) {
                    *gain += self.growth(rows[other][class], count);
                }
            }
        }
        let total =
            |class: usize| gains[class] + self.growth(self.by_first[class][class], within[class]);
        (0..classes)
            .map(|class| (class, total(class)))
            .max_by(|a, b| a.1.total_cmp(&b.1))
            .map_or(0, |best| best.0)
    }
}
