//! IBM Model 1's best links between a source and each of its candidates, in both directions.

use hiero_grammar::{LexicalRow, LexicalTables};

/// Stands in for the probability of words that were never linked.
const FLOOR: f32 = 1e-5;

/// Links each word of `target` to the word of `source` that best explains it, or else to one that it
/// copies. The links are (source, target) positions.
pub fn model1_links(
    tables: &LexicalTables,
    source: &[&str],
    target: &[&str],
) -> Vec<(usize, usize)> {
    let viterbi = Viterbi::new(tables, source, target.iter().copied());
    let link = |(position, (link, word)): (usize, (Option<u32>, &&str))| {
        let copied = || source.iter().position(|own| own == word || *own == word.to_lowercase());
        Some((link.map(|it| it as usize).or_else(copied)?, position))
    };
    viterbi.links.into_iter().zip(target).enumerate().filter_map(link).collect()
}

/// What the tables say of a source sentence and the distinct words of its candidates.
pub(crate) struct Viterbi {
    /// For each target word, its best source position unless that is the empty word.
    links: Vec<Option<u32>>,
    /// For each target word, its log probability given the whole source.
    forward: Vec<f32>,
    /// For each target word, t(source | target) at each source position.
    backward: Vec<Vec<f32>>,
    /// The same for the empty word.
    unaligned: Vec<f32>,
}

impl Viterbi {
    pub fn new<'a>(
        tables: &LexicalTables,
        source: &[&str],
        targets: impl Iterator<Item = &'a str>,
    ) -> Self {
        // A raw-text model knows its source words in lower case.
        let id =
            |word: &str| tables.source.id(word).or_else(|| tables.source.id(&word.to_lowercase()));
        let rows: Vec<LexicalRow> = source
            .iter()
            .map(|word| id(word).map(|id| tables.row(Some(id))).unwrap_or_default())
            .collect();
        let empty = tables.row(None);
        let unaligned = rows.iter().map(|row| row.probabilities(None)[1].max(FLOOR)).collect();
        let mut viterbi =
            Self { links: Vec::new(), forward: Vec::new(), backward: Vec::new(), unaligned };
        for word in targets {
            let id = tables.target.id(word);
            let given = |row: &LexicalRow| id.map_or([0.0; 2], |id| row.probabilities(Some(id)));
            let pairs: Vec<[f32; 2]> = rows.iter().map(given).collect();
            let mut best = (given(&empty)[0], None);
            viterbi
                .forward
                .push((FLOOR + best.0 + pairs.iter().map(|pair| pair[0]).sum::<f32>()).ln());
            for (pair, position) in pairs.iter().zip(0..) {
                if pair[0] > best.0 {
                    best = (pair[0], Some(position));
                }
            }
            viterbi.links.push(best.1);
            viterbi.backward.push(pairs.iter().map(|pair| pair[1]).collect());
        }
        viterbi
    }

    /// The source position that best explains the target `word`.
    pub fn source_of(&self, word: u32) -> Option<u32> {
        self.links[word as usize]
    }

    /// For each source position, the word of `candidate` that best explains it; and Model 1's log
    /// probabilities of the candidate and of the source, without their length terms.
    pub fn targets_of(&self, candidate: &[u32]) -> (Vec<Option<u32>>, [f32; 2]) {
        let mut links = vec![None; self.unaligned.len()];
        let (mut best, mut sums) = (self.unaligned.clone(), self.unaligned.clone());
        for &word in candidate {
            for (position, &probability) in self.backward[word as usize].iter().enumerate() {
                sums[position] += probability;
                if probability > best[position] {
                    (best[position], links[position]) = (probability, Some(word));
                }
            }
        }
        let forward = candidate.iter().map(|&word| self.forward[word as usize]).sum();
        (links, [forward, sums.iter().map(|sum| sum.ln()).sum()])
    }
}
