//! Language identification by naive Bayes, over whatever features the caller takes from its text.

use std::hash::Hash;

use rustc_hash::FxHashMap;

/// Each language's probabilities are interpolated with the mean of all languages, which has this
/// weight. That bounds the evidence of any one feature, whatever the sizes of the samples.
const SMOOTHING: f64 = 0.1;

/// One unigram model over features of type `F` for each language. A language is identified by its
/// index.
pub struct LanguageIdentifier<F> {
    language_count: usize,
    /// Each feature's log probability in each language.
    log_probabilities: FxHashMap<F, Vec<f64>>,
}

impl<F: Hash + Eq> LanguageIdentifier<F> {
    /// Learns from each language's features with their counts. A feature may be listed many times.
    pub fn from_counts(
        languages: impl ExactSizeIterator<Item = impl Iterator<Item = (F, u64)>>,
    ) -> Self {
        let language_count = languages.len();
        let mut rows = FxHashMap::<F, Vec<f64>>::default();
        let mut totals = vec![0.0; language_count];
        for (language, counts) in languages.enumerate() {
            for (feature, count) in counts.filter(|&(_, count)| count > 0) {
                rows.entry(feature).or_insert_with(|| vec![0.0; language_count])[language] +=
                    count as f64;
                totals[language] += count as f64;
            }
        }
        for row in rows.values_mut() {
            row.iter_mut().zip(&totals).for_each(|(count, total)| *count /= total.max(1.0));
            let mean = row.iter().sum::<f64>() / language_count as f64;
            row.iter_mut().for_each(|probability| {
                *probability = (*probability + SMOOTHING * (mean - *probability)).ln()
            });
        }
        Self { language_count, log_probabilities: rows }
    }

    /// The number of languages.
    pub fn language_count(&self) -> usize {
        self.language_count
    }

    /// The log probability of `features` in each language. Unknown features are ignored.
    pub fn log_likelihoods(&self, features: impl IntoIterator<Item = F>) -> Vec<f64> {
        let mut sums = vec![0.0; self.language_count];
        for row in features.into_iter().filter_map(|feature| self.log_probabilities.get(&feature)) {
            sums.iter_mut().zip(row).for_each(|(sum, log_probability)| *sum += log_probability);
        }
        sums
    }
}
