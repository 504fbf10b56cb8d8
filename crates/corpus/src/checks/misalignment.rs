//! Detects sentence misalignment: the point at which two files stop being parallel line by line.
//!
//! The *offset* of a source line is the line number of its translation minus its own. If line 100
//! of the target has been deleted, the source lines after 100 have the offset -1, and are called
//! *shifted*.
//!
//! Each source line is scored with the target lines in a band of offsets. The *evidence* for an
//! offset is the log of how much likelier that target is than the band's average. If no offset is
//! better than another, the exponential of the evidence has a mean of 1, so a total of x nats over
//! some lines arises by chance with a probability of about e^-x.
//!
//! The Viterbi algorithm divides the file into *runs*, each with one offset or with none. The files
//! are misaligned where a long *stretch* of consecutive runs has strong evidence for offsets other
//! than 0.

use std::collections::VecDeque;
use std::ops::Range;

use itertools::Itertools;

use super::lexicon::Lexicon;
use super::pair_score::{PairScorer, TargetLine};
use super::refusal::{Refusal, both_names};
use super::sampling::evenly_spaced;
use super::stems::StemmedCorpus;

/// The band has the offsets from `-BAND_RADIUS` to `BAND_RADIUS`.
const BAND_RADIUS: usize = 8;
const BAND_WIDTH: usize = 2 * BAND_RADIUS + 1;

/// The share of bad pairs that is expected even in aligned text. It bounds the negative evidence of
/// any one line.
const NOISE_SHARE: f32 = 0.2;

/// The Viterbi search's penalty for beginning a run, in nats.
const RUN_COST: f64 = 12.0;
/// The evidence, in nats, that a run needs to count as shifted.
const MIN_EVIDENCE: f64 = 25.0;

/// A long run needs evidence in proportion to its length, since a faint bias, as in text that is
/// sorted by length, adds up over many lines.
const MIN_EVIDENCE_PER_LINE: f64 = 0.15;

/// Where no offset in the band fits, this many lines are tried at offsets up to `MAX_FAR_OFFSET`.
const FAR_LINES: usize = 40;
const MAX_FAR_OFFSET: usize = 2_000;

/// A stretch of lines that no offset explains is tested for being unrelated to the target only if
/// it is at least this share of the file.
const MIN_UNRELATED_SHARE: f64 = 1.0 / 3.0;
/// That test samples up to this many lines, and scores each with its own target and a distant one.
const UNRELATED_SAMPLE: usize = 5_000;
/// Source lines with fewer distinct stems (truncated words, or punctuation marks) than this are
/// left out of the test.
const MIN_SENTENCE_STEMS: usize = 5;
/// With fewer usable lines than this, the test passes.
const MIN_UNRELATED_SENTENCES: usize = 200;
/// The lines are unrelated if less than this share score higher with their own target. By chance,
/// half do.
const MIN_WIN_SHARE: f64 = 0.56;

/// Consecutive source lines that have the same offset.
#[derive(Clone, Debug)]
struct Run {
    lines: Range<usize>,
    /// `None` if no offset in the band fits.
    offset: Option<isize>,
}

/// The shortest misaligned stretch that is refused in a file of `line_count` lines. Real corpora
/// have short ones, where a sentence aligner erred, but those end before the file does. So a
/// stretch that reaches the end needs only 12 lines. Any other also needs a tenth of the file or
/// 200 lines, whichever is less, and a thousandth of the file.
fn min_misaligned_lines(line_count: usize, reaches_end: bool) -> usize {
    let by_file_size =
        if reaches_end { 0 } else { (line_count / 10).min(200).max(line_count / 1000) };
    by_file_size.max(12)
}

pub(super) fn check(
    source: &StemmedCorpus,
    target: &StemmedCorpus,
    lexicon: &Lexicon,
) -> Result<(), Refusal> {
    let line_count = source.line_count().min(target.line_count());
    let scorer = PairScorer::new(source, target, lexicon);
    let mut search = OffsetSearch { source, target, line_count, scorer };
    let runs = search.best_runs();
    let is_aligned = |run: &Run| run.offset == Some(0);
    for stretch in runs.chunk_by(|a, b| is_aligned(a) == is_aligned(b)) {
        if !is_aligned(&stretch[0]) {
            search.check_stretch(stretch)?;
        }
    }
    Ok(())
}

struct OffsetSearch<'a> {
    source: &'a StemmedCorpus<'a>,
    target: &'a StemmedCorpus<'a>,
    /// The number of lines that both sides have.
    line_count: usize,
    scorer: PairScorer<'a>,
}

impl OffsetSearch<'_> {
    /// Calls `visit` with each of `lines` and its evidence for each offset in the band around
    /// `centre`. An offset that leads outside the target has an evidence of 0.
    fn for_each_band(
        &mut self,
        lines: Range<usize>,
        centre: isize,
        mut visit: impl FnMut(usize, [f32; BAND_WIDTH]),
    ) {
        let target_line = |line: usize, band_index: usize| {
            let other = (line + band_index).checked_add_signed(centre - BAND_RADIUS as isize)?;
            (other < self.line_count).then(|| TargetLine::new(self.target, other))
        };
        let mut band: VecDeque<_> =
            (0..BAND_WIDTH - 1).map(|band_index| target_line(lines.start, band_index)).collect();
        for line in lines {
            band.push_back(target_line(line, BAND_WIDTH - 1));
            let mut odds = self.scorer.scores(line, band.iter().flatten());
            let best = odds.iter().copied().fold(f32::MIN, f32::max);
            odds.iter_mut().for_each(|score| *score = (*score - best).exp());
            let mean = odds.iter().sum::<f32>() / odds.len() as f32;
            let mut evidence = [0.0; BAND_WIDTH];
            for (band_index, odds) in band.iter().positions(Option::is_some).zip(odds) {
                evidence[band_index] = (NOISE_SHARE + (1.0 - NOISE_SHARE) * odds / mean).ln();
            }
            visit(line, evidence);
            band.pop_front();
        }
    }

    /// The Viterbi search: the division into runs that maximizes the total evidence, less
    /// `RUN_COST` for each change of offset.
    fn best_runs(&mut self) -> Vec<Run> {
        /// The best path that ends in one state. A state is an index into the band, or `BAND_WIDTH`
        /// for no offset.
        #[derive(Clone, Copy)]
        struct Path {
            score: f64,
            run_start: usize,
        }
        let mut paths = [Path { score: -RUN_COST, run_start: 0 }; BAND_WIDTH + 1];
        paths[BAND_RADIUS].score = 0.0;
        let mut best_score = 0.0;
        // In place of back-pointers, this has the last run of the best path at each line.
        // Consecutive lines at which the same run leads share one entry, which keeps the list
        // short.
        let mut leaders: Vec<Run> = Vec::new();
        self.for_each_band(0..self.line_count, 0, |line, evidence| {
            let switched = Path { score: best_score - RUN_COST, run_start: line };
            for (path, evidence) in paths.iter_mut().zip(evidence.into_iter().chain([0.0])) {
                if path.score < switched.score {
                    *path = switched;
                }
                path.score += f64::from(evidence);
            }
            let state = paths.iter().position_max_by(|a, b| a.score.total_cmp(&b.score));
            let state = state.unwrap_or(BAND_RADIUS);
            best_score = paths[state].score;
            let run = Run {
                lines: paths[state].run_start..line + 1,
                offset: (state < BAND_WIDTH).then(|| state as isize - BAND_RADIUS as isize),
            };
            leaders.pop_if(|last| last.offset == run.offset && last.lines.start == run.lines.start);
            leaders.push(run);
        });

        // Backtrace. The predecessor of a run is the best path at the line before the run's start.
        let (mut runs, mut end) = (Vec::new(), self.line_count);
        while end > 0 {
            let leader = &leaders[leaders.partition_point(|run| run.lines.end < end)];
            runs.push(Run { lines: leader.lines.start..end, offset: leader.offset });
            end = leader.lines.start;
        }
        runs.reverse();
        runs
    }

    /// Checks a stretch of consecutive `runs`, none of which has the offset 0.
    fn check_stretch(&mut self, runs: &[Run]) -> Result<(), Refusal> {
        let stretch = runs[0].lines.start..runs[runs.len() - 1].lines.end;
        let min_lines = min_misaligned_lines(self.line_count, stretch.end == self.line_count);
        if stretch.len() < min_lines {
            return Ok(());
        }
        let (mut shifted_lines, mut first_shift) = (0, None);
        for run in runs {
            let Some(offset) = run.offset.or_else(|| self.far_offset(&run.lines)) else { continue };
            if self.is_shifted(&run.lines, offset) {
                shifted_lines += run.lines.len();
                // The message's example is a line some way into the run, not at its very start.
                first_shift
                    .get_or_insert((run.lines.start + run.lines.len().min(FAR_LINES) / 2, offset));
            }
        }
        if let Some((line, offset)) = first_shift.filter(|_| shifted_lines >= min_lines) {
            return Err(self.refusal(&stretch, &self.describe_shift(line, offset)));
        }
        if self.is_unrelated(&stretch) {
            let finding = "their lines are no more alike than lines picked at random";
            return Err(self.refusal(&stretch, finding));
        }
        Ok(())
    }

    /// The offset at which the first `FAR_LINES` of `lines` score best, which may be far outside
    /// the band.
    fn far_offset(&mut self, lines: &Range<usize>) -> Option<isize> {
        if lines.len() < FAR_LINES {
            return None;
        }
        let first_target = lines.start.saturating_sub(MAX_FAR_OFFSET);
        let targets = (first_target..self.line_count.min(lines.start + MAX_FAR_OFFSET + FAR_LINES))
            .map(|line| TargetLine::new(self.target, line))
            .collect_vec();
        let mut sums = vec![0.0; targets.len() + 1 - FAR_LINES];
        for index in 0..FAR_LINES {
            let scores = self.scorer.scores(lines.start + index, &targets[index..]);
            sums.iter_mut().zip(scores).for_each(|(sum, score)| *sum += score);
        }
        let best = sums.into_iter().position_max_by(f32::total_cmp)?;
        Some((first_target + best) as isize - lines.start as isize)
    }

    /// Whether `lines` have enough evidence for `offset`, and negative evidence for the offset 0.
    fn is_shifted(&mut self, lines: &Range<usize>, offset: isize) -> bool {
        let needed = MIN_EVIDENCE.max(MIN_EVIDENCE_PER_LINE * lines.len() as f64);
        self.evidence(lines, offset) >= needed && self.evidence(lines, 0) < 0.0
    }

    /// The total evidence of `lines` for `offset`, in the band that is centred on it.
    fn evidence(&mut self, lines: &Range<usize>, offset: isize) -> f64 {
        let mut sum = 0.0;
        self.for_each_band(lines.clone(), offset, |_, band| sum += f64::from(band[BAND_RADIUS]));
        sum
    }

    /// Whether `lines` are a large share of the file, and score hardly better with their own
    /// targets than with distant ones.
    fn is_unrelated(&mut self, lines: &Range<usize>) -> bool {
        if (lines.len() as f64) < MIN_UNRELATED_SHARE * self.line_count as f64 {
            return false;
        }
        let (mut sentences, mut wins) = (0, 0);
        for index in evenly_spaced(lines.len(), UNRELATED_SAMPLE) {
            let line = lines.start + index;
            let distant = lines.start + (index + lines.len() / 2) % lines.len();
            let targets = [line, distant].map(|line| TargetLine::new(self.target, line));
            if self.source.sentence(line).len() >= MIN_SENTENCE_STEMS
                && let [own, other] = self.scorer.scores(line, &targets)[..]
                && own != other
            {
                sentences += 1;
                wins += usize::from(own > other);
            }
        }
        sentences >= MIN_UNRELATED_SENTENCES && (wins as f64) < MIN_WIN_SHARE * sentences as f64
    }

    fn describe_shift(&self, line: usize, offset: isize) -> String {
        let (source, target) = (self.source.corpus, self.target.corpus);
        format!(
            "the translations stand {} line{} too {}, as that of {}:{} does at {}:{}; look for a \
             line that is missing, split or added",
            offset.abs(),
            if offset.abs() == 1 { "" } else { "s" },
            if offset > 0 { "late" } else { "early" },
            source.name(),
            source.outline().line(line),
            target.name(),
            target.outline().line(line.saturating_add_signed(offset).min(self.line_count - 1)),
        )
    }

    fn refusal(&self, stretch: &Range<usize>, finding: &str) -> Refusal {
        let (source, target) = (self.source.corpus, self.target.corpus);
        let line = |index: usize| source.outline().line(index);
        let extent = if stretch.end == self.line_count {
            "from there on".to_owned()
        } else {
            format!("from there to about line {}", line(stretch.end - 1))
        };
        let (names, start) = (both_names(source, target), line(stretch.start));
        Refusal {
            cause: format!("{names} stop pairing at about line {start}: {extent}, {finding}"),
        }
    }
}
