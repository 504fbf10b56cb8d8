//! TER's edit distance, which looks only at a band around the diagonal of the table.
//!
//! Row `i`, column `j` is the distance between `i` words of hypothesis and `j` of reference. Only
//! the band is stored, so memory is linear, and a shift recomputes only the rows from its start.

use std::mem;
use std::ops::Range;

use crate::reading::Word;

/// How far the band reaches on each side of the diagonal.
const BEAM: usize = 25;
/// The cost of a cell outside the band. Adding any number of edits to it cannot overflow.
const FAR: u32 = u32::MAX / 2;

/// The cheapest way through the table.
pub(super) struct Alignment {
    /// For each count of reference words, the words of hypothesis used when the last is reached.
    pub positions: Vec<usize>,
    /// For each word of the hypothesis, whether it is edited.
    pub wrong: Vec<bool>,
    /// The same for the reference.
    pub missed: Vec<bool>,
}

/// The part of a row that lies in the band.
#[derive(Clone, Default)]
struct Row {
    first: usize,
    costs: Vec<u32>,
}

impl Row {
    fn cost(&self, column: usize) -> u32 {
        self.costs.get(column.wrapping_sub(self.first)).copied().unwrap_or(FAR)
    }

    /// Becomes the `columns` of the row that follows `above` with one more `word`.
    fn fill(&mut self, columns: Range<usize>, above: &Self, word: Word, reference: &[Word]) {
        self.first = columns.start;
        let (mut left, mut diagonal) = (FAR, above.cost(columns.start.wrapping_sub(1)));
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

/// The table of a hypothesis and a reference, neither of them empty.
pub(super) struct Table<'a> {
    reference: &'a [Word],
    bands: Vec<Range<usize>>,
    rows: Vec<Row>,
    spare: [Row; 2],
}

impl<'a> Table<'a> {
    pub fn new(words: &[Word], reference: &'a [Word]) -> Self {
        let slope = reference.len() as f64 / words.len() as f64;
        // On a steep diagonal, the bands of neighbouring rows must still meet.
        let beam = BEAM + if slope > 2.0 * BEAM as f64 { (slope / 2.0).ceil() as usize } else { 0 };
        let band = |row: usize| {
            let middle = (row as f64 * slope) as usize;
            middle.saturating_sub(beam)..(middle + beam).min(reference.len() + 1)
        };
        let mut rows = vec![Row::default(); words.len() + 1];
        rows[0].costs.extend(0..=reference.len() as u32);
        let bands = (0..rows.len()).map(band).collect();
        let mut table = Self { reference, bands, rows, spare: Default::default() };
        table.update(words, 0);
        table
    }

    /// Becomes the table of `words`, which differ from the present ones only `from` there on.
    pub fn update(&mut self, words: &[Word], from: usize) {
        for (at, &word) in words.iter().enumerate().skip(from) {
            let (done, rest) = self.rows.split_at_mut(at + 1);
            rest[0].fill(self.bands[at + 1].clone(), &done[at], word, self.reference);
        }
    }

    pub fn distance(&self) -> usize {
        self.rows[self.rows.len() - 1].cost(self.reference.len()) as usize
    }

    /// The distance that [`update`](Self::update) would give.
    pub fn distance_with(&mut self, words: &[Word], from: usize) -> usize {
        let [last, next] = &mut self.spare;
        last.fill(self.bands[from + 1].clone(), &self.rows[from], words[from], self.reference);
        for (at, &word) in words.iter().enumerate().skip(from + 1) {
            next.fill(self.bands[at + 1].clone(), last, word, self.reference);
            mem::swap(last, next);
        }
        last.cost(self.reference.len()) as usize
    }

    /// In a tie, read from the end: pair two words, else drop the hypothesis's, else the other.
    pub fn alignment(&self, words: &[Word]) -> Alignment {
        let (mut i, mut j) = (words.len(), self.reference.len());
        let (mut positions, mut wrong, mut missed) = (vec![0; j + 1], vec![true; i], vec![true; j]);
        while i > 0 && j > 0 {
            let (cost, above) = (self.rows[i].cost(j), &self.rows[i - 1]);
            let differs = words[i - 1] != self.reference[j - 1];
            if cost == above.cost(j - 1) + u32::from(differs) {
                positions[j] = i;
                (i, j) = (i - 1, j - 1);
                (wrong[i], missed[j]) = (differs, differs);
            } else if cost == above.cost(j) + 1 {
                i -= 1;
            } else {
                positions[j] = i;
                j -= 1;
            }
        }
        Alignment { positions, wrong, missed }
    }
}
