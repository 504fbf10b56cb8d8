//! Texts of several lines, as the server and Python take them: cuts one into the cells that the engine
//! gets, and joins their translations.

use std::ops::Range;

use hiero_formats::Cells;
use itertools::Itertools;

use crate::model::handle::{Model, ModelKind};
use crate::translate::translation::{Alternative, Link, MemoryMatch, Translation};

impl Model {
    /// The cells of `text`, which is not cut if it [was learned whole](Self::has_learned_whole).
    #[doc(hidden)]
    pub fn cells_of(&self, text: &str) -> Cells {
        let cells = Cells::of(text);
        if self.has_learned_whole(text, &cells) { Cells::whole(text) } else { cells }
    }

    /// Whether `text`, which is cut into `cells`, was last learned as one line. It is where several
    /// lines were translated by one, or two plural forms by three.
    #[doc(hidden)]
    pub fn has_learned_whole(&self, text: &str, cells: &Cells) -> bool {
        let ModelKind::Statistical(system) = &self.kind else { return false };
        let Some(learned) = system.learned.as_ref().filter(|_| cells.is_cut()) else {
            return false;
        };
        learned.line(text).is_some_and(|whole| {
            let is_newer = |cell| learned.line(cell).is_some_and(|line| line.number > whole.number);
            whole.source_cells == cells.ranges.len() && !cells.texts(text).all(is_newer)
        })
    }
}

/// The candidate of this `rank` for each of `lines`, or its last where it has fewer. The best has
/// rank 0.
fn candidates(lines: &[Translation], rank: usize) -> Vec<Alternative> {
    let of_line = |line: &Translation| match rank.min(line.alternatives.len()) {
        0 => Alternative { text: line.text.clone(), score: line.score, links: line.links.clone() },
        rank => line.alternatives[rank - 1].clone(),
    };
    lines.iter().map(of_line).collect()
}

/// The translation whose candidate of each rank is what `join` makes of those of `lines`.
fn join_by_rank(
    lines: &[Translation],
    join: impl Fn(&[Alternative]) -> (String, Vec<Link>),
) -> Translation {
    let of_rank = |rank| {
        let candidates = candidates(lines, rank);
        let (text, links) = join(&candidates);
        Alternative { text, score: candidates.iter().map(|it| it.score).sum(), links }
    };
    let Alternative { text, score, links } = of_rank(0);
    let last_rank = lines.iter().map(|line| line.alternatives.len()).max().unwrap_or(0);
    let others = (1..=last_rank).map(of_rank).filter(|other| other.text != text);
    let alternatives = others.unique_by(|other| other.text.clone()).collect();
    let is_truncated = lines.iter().any(|line| line.is_truncated);
    let (unknown_words, memory) = Default::default();
    Translation { text, score, links, unknown_words, alternatives, is_truncated, memory }
}

/// The translation of a document, which `merge` makes of a text for each of its `lines`. It has no
/// ranges.
pub fn join_lines(lines: &[Translation], merge: impl Fn(&[&str]) -> String) -> Translation {
    join_by_rank(lines, |candidates| {
        (merge(&candidates.iter().map(|it| it.text.as_str()).collect_vec()), Vec::new())
    })
}

/// The translation of `text`, given the `translations` of its `cells`.
pub fn join_cells(text: &str, cells: &Cells, translations: &[Translation]) -> Translation {
    let shifted = |range: &Range<usize>, start: usize| start + range.start..start + range.end;
    let mut joined = join_by_rank(translations, |candidates| {
        let (merged, starts) = cells.merge(text, candidates.iter().map(|it| &it.text));
        let mut links = Vec::new();
        for ((candidate, cell), start) in candidates.iter().zip(&cells.ranges).zip(starts) {
            links.extend(candidate.links.iter().map(|link| Link {
                source: shifted(&link.source, cell.start),
                target: shifted(&link.target, start),
            }));
        }
        (merged, links)
    });
    for (translation, cell) in translations.iter().zip(&cells.ranges) {
        let in_text = |range| shifted(range, cell.start);
        joined.unknown_words.extend(translation.unknown_words.iter().map(in_text));
        let matches = translation.memory.iter();
        joined.memory.extend(matches.map(|it| MemoryMatch { source: in_text(&it.source), ..*it }));
    }
    joined
}
