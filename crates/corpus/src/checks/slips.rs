//! Finds where two files stop pairing line by line.
//!
//! The *offset* at a source line is how many lines further on its translation stands. Each source
//! line is scored with the target lines in a band of offsets. The *evidence* for an offset is the log
//! of how much likelier that target is than the band's average. Where no offset is special, its
//! exponential has a mean of 1, so a sum of x nats over some lines has a chance of about e^-x.
//!
//! The Viterbi algorithm cuts the file into runs, each of one offset or of none. The files have
//! slipped where a long stretch of runs has strong evidence for offsets other than 0.

use std::collections::VecDeque;
use std::ops::Range;

use itertools::Itertools;

use super::lexicon::Lexicon;
use super::pair_score::{PairScorer, TargetLine};
use super::stems::{Stems, spread};
use super::{Refusal, both_names};

/// The band reaches this many lines to each side.
const REACH: usize = 8;
const BAND: usize = 2 * REACH + 1;

/// The share of bad pairs that is expected anywhere, which limits what one of them can cost.
const NOISE: f32 = 0.2;

/// What it costs to begin a run, and the evidence that a slip needs, in nats.
const RUN_COST: f64 = 12.0;
const MIN_EVIDENCE: f64 = 25.0;

/// A faint bias, as in text that is sorted by length, adds up to much evidence over many lines.
const MIN_EVIDENCE_PER_LINE: f64 = 0.15;

/// Where no offset in the band fits, this many lines are tried at offsets up to `FAR_REACH`.
const FAR_LINES: usize = 40;
const FAR_REACH: usize = 2_000;

/// Lines with no offset at all are refused if they are this share of the file, this many of them
/// are sentences of `SENTENCE_STEMS` or more, and fewer than `MIN_WIN_SHARE` of those score higher
/// with their own target than with a distant one. By chance, half do.
const MIN_UNRELATED_SHARE: f64 = 1.0 / 3.0;
const MIN_UNRELATED_SENTENCES: usize = 200;
const SENTENCE_STEMS: usize = 5;
const MIN_WIN_SHARE: f64 = 0.56;
const UNRELATED_SAMPLE: usize = 5_000;

/// Source lines that have one offset, or none that was found.
#[derive(Clone, Debug)]
struct Run {
    lines: Range<usize>,
    offset: Option<isize>,
}

/// The shortest stretch that counts as a slip in a file of `lines`. Real corpora have short ones,
/// where a sentence aligner erred, but those end before the file does.
fn min_slipped_lines(lines: usize, reaches_end: bool) -> usize {
    let share = if reaches_end { 0 } else { (lines / 10).min(200).max(lines / 1000) };
    share.max(12)
}

pub(super) fn check(source: &Stems, target: &Stems, lexicon: &Lexicon) -> Result<(), Refusal> {
    let lines = source.lines().min(target.lines());
    let scorer = PairScorer::new(source, target, lexicon);
    let mut search = Search { source, target, lines, scorer };
    let runs = search.best_runs();
    let is_paired = |run: &Run| run.offset == Some(0);
    for stretch in runs.chunk_by(|a, b| is_paired(a) == is_paired(b)) {
        if !is_paired(&stretch[0]) {
            search.check_stretch(stretch)?;
        }
    }
    Ok(())
}

struct Search<'a> {
    source: &'a Stems<'a>,
    target: &'a Stems<'a>,
    lines: usize,
    scorer: PairScorer<'a>,
}

impl Search<'_> {
    /// Shows `visit` each of `lines` with its evidence for the offsets in the band around `centre`.
    /// There is none for or against an offset that leads outside the target.
    fn for_each_band(
        &mut self,
        lines: Range<usize>,
        centre: isize,
        mut visit: impl FnMut(usize, [f32; BAND]),
    ) {
        let target_line = |line: usize, place: usize| {
            let other = (line + place).checked_add_signed(centre - REACH as isize)?;
            (other < self.lines).then(|| TargetLine::new(self.target, other))
        };
        let mut band: VecDeque<_> = (0..BAND - 1).map(|it| target_line(lines.start, it)).collect();
        for line in lines {
            band.push_back(target_line(line, BAND - 1));
            let mut odds = self.scorer.scores(line, band.iter().flatten());
            let best = odds.iter().copied().fold(f32::MIN, f32::max);
            odds.iter_mut().for_each(|score| *score = (*score - best).exp());
            let mean = odds.iter().sum::<f32>() / odds.len() as f32;
            let mut evidence = [0.0; BAND];
            for (place, odds) in band.iter().positions(Option::is_some).zip(odds) {
                evidence[place] = (NOISE + (1.0 - NOISE) * odds / mean).ln();
            }
            visit(line, evidence);
            band.pop_front();
        }
    }

    /// The runs with the most evidence, less `RUN_COST` for each change of offset.
    fn best_runs(&mut self) -> Vec<Run> {
        /// The best path that ends in one state: a place in the band, or `BAND` for no offset.
        #[derive(Clone, Copy)]
        struct Path {
            score: f64,
            run_start: usize,
        }
        let mut paths = [Path { score: -RUN_COST, run_start: 0 }; BAND + 1];
        paths[REACH].score = 0.0;
        let mut best_score = 0.0;
        // The last run of the best path so far. It is recorded only when another takes the lead.
        let mut leaders: Vec<Run> = Vec::new();
        self.for_each_band(0..self.lines, 0, |line, evidence| {
            let switched = Path { score: best_score - RUN_COST, run_start: line };
            for (path, evidence) in paths.iter_mut().zip(evidence.into_iter().chain([0.0])) {
                if path.score < switched.score {
                    *path = switched;
                }
                path.score += f64::from(evidence);
            }
            let state = paths.iter().position_max_by(|a, b| a.score.total_cmp(&b.score));
            let state = state.unwrap_or(REACH);
            best_score = paths[state].score;
            let run = Run {
                lines: paths[state].run_start..line + 1,
                offset: (state < BAND).then(|| state as isize - REACH as isize),
            };
            leaders.pop_if(|last| last.offset == run.offset && last.lines.start == run.lines.start);
            leaders.push(run);
        });

        // A run follows the path that led at the line before its start.
        let (mut runs, mut end) = (Vec::new(), self.lines);
        while end > 0 {
            let leader = &leaders[leaders.partition_point(|run| run.lines.end < end)];
            runs.push(Run { lines: leader.lines.start..end, offset: leader.offset });
            end = leader.lines.start;
        }
        runs.reverse();
        runs
    }

    /// Judges consecutive `runs`, none of which has the offset 0.
    fn check_stretch(&mut self, runs: &[Run]) -> Result<(), Refusal> {
        let stretch = runs[0].lines.start..runs[runs.len() - 1].lines.end;
        let min_lines = min_slipped_lines(self.lines, stretch.end == self.lines);
        if stretch.len() < min_lines {
            return Ok(());
        }
        let (mut slipped_lines, mut first_slip) = (0, None);
        for run in runs {
            let Some(offset) = run.offset.or_else(|| self.far_offset(&run.lines)) else { continue };
            if self.is_slip(&run.lines, offset) {
                slipped_lines += run.lines.len();
                first_slip
                    .get_or_insert((run.lines.start + run.lines.len().min(FAR_LINES) / 2, offset));
            }
        }
        if let Some((line, offset)) = first_slip.filter(|_| slipped_lines >= min_lines) {
            return Err(self.refusal(&stretch, &self.describe_slip(line, offset)));
        }
        if self.is_unrelated(&stretch) {
            let finding = "their lines are no more alike than lines picked at random";
            return Err(self.refusal(&stretch, finding));
        }
        Ok(())
    }

    /// The offset at which the first of `lines` score best.
    fn far_offset(&mut self, lines: &Range<usize>) -> Option<isize> {
        if lines.len() < FAR_LINES {
            return None;
        }
        let first_target = lines.start.saturating_sub(FAR_REACH);
        let targets = (first_target..self.lines.min(lines.start + FAR_REACH + FAR_LINES))
            .map(|line| TargetLine::new(self.target, line))
            .collect_vec();
        let mut sums = vec![0.0; targets.len() + 1 - FAR_LINES];
        for step in 0..FAR_LINES {
            let scores = self.scorer.scores(lines.start + step, &targets[step..]);
            sums.iter_mut().zip(scores).for_each(|(sum, score)| *sum += score);
        }
        let best = sums.into_iter().position_max_by(f32::total_cmp)?;
        Some((first_target + best) as isize - lines.start as isize)
    }

    /// Whether the evidence of `lines` is for `offset`, and against the offset 0.
    fn is_slip(&mut self, lines: &Range<usize>, offset: isize) -> bool {
        let needed = MIN_EVIDENCE.max(MIN_EVIDENCE_PER_LINE * lines.len() as f64);
        self.evidence(lines, offset) >= needed && self.evidence(lines, 0) < 0.0
    }

    fn evidence(&mut self, lines: &Range<usize>, offset: isize) -> f64 {
        let mut sum = 0.0;
        self.for_each_band(lines.clone(), offset, |_, band| sum += f64::from(band[REACH]));
        sum
    }

    /// Whether `lines` are much of the file, and have nothing to do with their targets.
    fn is_unrelated(&mut self, lines: &Range<usize>) -> bool {
        if (lines.len() as f64) < MIN_UNRELATED_SHARE * self.lines as f64 {
            return false;
        }
        let (mut sentences, mut wins) = (0, 0);
        for step in spread(lines.len(), UNRELATED_SAMPLE) {
            let line = lines.start + step;
            let distant = lines.start + (step + lines.len() / 2) % lines.len();
            let targets = [line, distant].map(|line| TargetLine::new(self.target, line));
            if self.source.sentence(line).len() >= SENTENCE_STEMS
                && let [own, other] = self.scorer.scores(line, &targets)[..]
                && own != other
            {
                sentences += 1;
                wins += usize::from(own > other);
            }
        }
        sentences >= MIN_UNRELATED_SENTENCES && (wins as f64) < MIN_WIN_SHARE * sentences as f64
    }

    fn describe_slip(&self, line: usize, offset: isize) -> String {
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
            target.outline().line(line.saturating_add_signed(offset).min(self.lines - 1)),
        )
    }

    fn refusal(&self, stretch: &Range<usize>, finding: &str) -> Refusal {
        let (source, target) = (self.source.corpus, self.target.corpus);
        let line = |index: usize| source.outline().line(index);
        let extent = if stretch.end == self.lines {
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
