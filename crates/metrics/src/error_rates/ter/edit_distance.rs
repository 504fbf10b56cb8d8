//! TER's edit distance. Like sacreBLEU's `BeamEditDistance`, it computes only a band of cells
//! around the diagonal of the dynamic-programming matrix.
//!
//! Row `i`, column `j` is the distance between the first `i` words of the hypothesis and the first
//! `j` of the reference. Only the band is stored, so memory is linear in the length. After a
//! *shift*, which moves a phrase of the hypothesis, only the rows from the first changed word on
//! are computed again.

use std::mem;
use std::ops::Range;

use crate::error_rates::word_ids::WordId;

/// How far the band reaches on each side of the diagonal.
const BEAM_WIDTH: usize = 25;
/// The cost of a cell outside the band. Adding any number of edits to it cannot overflow.
const INFINITY: u32 = u32::MAX / 2;

/// The word alignment that the cheapest edit sequence implies.
pub(super) struct Alignment {
    /// Entry `j` is the number of hypothesis words that have been consumed when the edit sequence
    /// consumes the `j`-th reference word, counted from 1. The hypothesis `x a b` and the reference
    /// `a b` give `[0, 2, 3]`.
    pub hypothesis_positions: Vec<usize>,
    /// For each word of the hypothesis, whether it is substituted or deleted.
    pub hypothesis_errors: Vec<bool>,
    /// For each word of the reference, whether it is substituted or inserted.
    pub reference_errors: Vec<bool>,
}

/// The part of a row that lies in the band.
#[derive(Clone, Default)]
struct Row {
    first_column: usize,
    costs: Vec<u32>,
}

impl Row {
    fn cost(&self, column: usize) -> u32 {
        self.costs.get(column.wrapping_sub(self.first_column)).copied().unwrap_or(INFINITY)
    }

    /// Computes these `columns` of the row for the hypothesis word `word`, from the row `above`.
    fn fill(&mut self, columns: Range<usize>, above: &Self, word: WordId, reference: &[WordId]) {
        self.first_column = columns.start;
        let (mut left, mut diagonal) = (INFINITY, above.cost(columns.start.wrapping_sub(1)));
        self.costs.clear();
        self.costs.extend(columns.map(|column| {
            let differs = reference.get(column.wrapping_sub(1)) != Some(&word);
            let up = above.cost(column);
            left = (diagonal + u32::from(differs)).min(up + 1).min(left + 1);
            diagonal = up;
            left
        }));
    }
}

/// The banded matrix of a hypothesis and a reference. Neither may be empty.
pub(super) struct BeamEditDistance<'a> {
    reference: &'a [WordId],
    /// For each row, the columns that lie in the band.
    bands: Vec<Range<usize>>,
    rows: Vec<Row>,
    /// The two rows in which `distance_with` works, so that it leaves `rows` unchanged.
    scratch_rows: [Row; 2],
}

impl<'a> BeamEditDistance<'a> {
    pub fn new(words: &[WordId], reference: &'a [WordId]) -> Self {
        let slope = reference.len() as f64 / words.len() as f64;
        // When the reference is far longer than the hypothesis, the band is widened so that those
        // of neighbouring rows still overlap.
        let beam = BEAM_WIDTH
            + if slope > 2.0 * BEAM_WIDTH as f64 { (slope / 2.0).ceil() as usize } else { 0 };
        let band = |row: usize| {
            let middle = (row as f64 * slope) as usize;
            middle.saturating_sub(beam)..(middle + beam).min(reference.len() + 1)
        };
        let mut rows = vec![Row::default(); words.len() + 1];
        rows[0].costs.extend(0..=reference.len() as u32);
        let bands = (0..rows.len()).map(band).collect();
        let mut matrix = Self { reference, bands, rows, scratch_rows: Default::default() };
        matrix.update(words, 0);
        matrix
    }

    /// Recomputes the matrix for the hypothesis `words`, which must equal the current hypothesis
    /// before the position `first_changed`.
    pub fn update(&mut self, words: &[WordId], first_changed: usize) {
        for (position, &word) in words.iter().enumerate().skip(first_changed) {
            let (done, rest) = self.rows.split_at_mut(position + 1);
            rest[0].fill(self.bands[position + 1].clone(), &done[position], word, self.reference);
        }
    }

    pub fn distance(&self) -> usize {
        self.rows[self.rows.len() - 1].cost(self.reference.len()) as usize
    }

    /// The distance that [`update`](Self::update) would give, without changing the matrix.
    pub fn distance_with(&mut self, words: &[WordId], first_changed: usize) -> usize {
        let [last, next] = &mut self.scratch_rows;
        last.fill(
            self.bands[first_changed + 1].clone(),
            &self.rows[first_changed],
            words[first_changed],
            self.reference,
        );
        for (position, &word) in words.iter().enumerate().skip(first_changed + 1) {
            next.fill(self.bands[position + 1].clone(), last, word, self.reference);
            mem::swap(last, next);
        }
        last.cost(self.reference.len()) as usize
    }

    /// Traces the cheapest edit sequence back from the end. Ties prefer a match or substitution,
    /// then the deletion of a hypothesis word, and last the insertion of a reference word.
    pub fn alignment(&self, words: &[WordId]) -> Alignment {
        let (mut i, mut j) = (words.len(), self.reference.len());
        let (mut hypothesis_positions, mut hypothesis_errors, mut reference_errors) =
            (vec![0; j + 1], vec![true; i], vec![true; j]);
        while i > 0 && j > 0 {
            let (cost, above) = (self.rows[i].cost(j), &self.rows[i - 1]);
            let differs = words[i - 1] != self.reference[j - 1];
            if cost == above.cost(j - 1) + u32::from(differs) {
                hypothesis_positions[j] = i;
                (i, j) = (i - 1, j - 1);
                (hypothesis_errors[i], reference_errors[j]) = (differs, differs);
            } else if cost == above.cost(j) + 1 {
                i -= 1;
            } else {
                hypothesis_positions[j] = i;
                j -= 1;
            }
        }
        Alignment { hypothesis_positions, hypothesis_errors, reference_errors }
    }
}
