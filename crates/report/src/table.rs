//! A comparison as a table for a terminal: a block of rows for each metric.

use std::fmt;

use hiero_io::for_terminal;
use hiero_metrics::{Interval, MetricScore};
use itertools::Itertools;
use unicode_width::UnicodeWidthStr;

use crate::Comparison;
use crate::comparison::{SIGNIFICANCE_LEVEL, is_significant};

/// The last column holds the `*` of a significant difference.
const HEADER: [&str; 7] = ["metric", "system", "score", "95% interval", "difference", "p", ""];
/// The number of leading columns that hold names. The numbers after them are aligned right.
const LEFT_ALIGNED: usize = 2;

const METRIC_COLUMN: usize = 0;
const SYSTEM_COLUMN: usize = 1;
const SCORE_COLUMN: usize = 2;

type Row = [String; HEADER.len()];

/// `rows` as lines, with their cells in columns. The first `left_aligned` columns are aligned left,
/// and the others right.
pub(crate) fn aligned(rows: &[impl AsRef<[String]>], left_aligned: usize) -> String {
    let width = |column: usize| rows.iter().map(|row| row.as_ref()[column].width()).max();
    let columns = rows.first().map_or(0, |row| row.as_ref().len());
    let widths = (0..columns).filter_map(width).collect_vec();
    let line = |row: &[String]| {
        let mut cells = row.iter().zip(&widths).enumerate().map(|(column, (cell, width))| {
            let padding = " ".repeat(width - cell.width());
            if column < left_aligned { format!("{cell}{padding}") } else { padding + cell }
        });
        cells.join("  ").trim_end().to_owned()
    };
    rows.iter().map(|row| line(row.as_ref())).join("\n")
}

impl fmt::Display for Comparison {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let plural = if self.sentences == 1 { "" } else { "s" };
        writeln!(out, "{}: {} sentence{plural}\n", for_terminal(&self.title), self.sentences)?;
        writeln!(out, "{}", aligned(&self.rows(), LEFT_ALIGNED))?;
        write!(out, "↓ lower is better   * differs from the baseline, p < {SIGNIFICANCE_LEVEL}")?;
        self.signatures().try_for_each(|(label, signature)| write!(out, "\n{label} {signature}"))
    }
}

impl Comparison {
    /// The header, and then a block for each metric with a row for each system and an empty row.
    /// The last blocks have the damage, and the share of lines that are not in the references'
    /// language, if those were measured.
    fn rows(&self) -> Vec<Row> {
        let mut rows = vec![HEADER.map(str::to_owned)];
        let mut add_block = |label: String, mut block: Vec<Row>| {
            for (row, system) in block.iter_mut().zip(&self.systems) {
                row[SYSTEM_COLUMN] = for_terminal(&system.name);
            }
            if let Some(first) = block.first_mut() {
                first[METRIC_COLUMN] = label;
                rows.extend(block.into_iter().chain([Row::default()]));
            }
        };
        for results in self.by_metric() {
            let arrow = if results[0].lower_is_better { " ↓" } else { "" };
            add_block(
                format!("{}{arrow}", results[0].label),
                results.into_iter().map(score_row).collect(),
            );
        }
        for (label, counts) in self.by_damage() {
            add_block(
                label.to_owned(),
                counts.iter().map(|count| plain_row(count.to_string())).collect(),
            );
        }
        let shares = self.systems.iter().flat_map(|system| &system.wrong_language);
        let shares = shares.map(|wrong| plain_row(format!("{:.1}%", wrong.percent)));
        add_block("wrong language".to_owned(), shares.collect());
        rows
    }
}

/// A row with no interval or test.
fn plain_row(score: String) -> Row {
    let mut row = Row::default();
    row[SCORE_COLUMN] = score;
    row
}

fn score_row(result: &MetricScore) -> Row {
    let digits = result.kind.digits();
    let mut row = Row::default();
    let [_, _, score, interval, difference, p_value, mark] = &mut row;
    *score = format!("{:.digits$}", result.score);
    if let Some(Interval { low, high }) = result.interval {
        *interval = format!("[{low:.digits$}, {high:.digits$}]");
    }
    match &result.baseline {
        None => difference.push_str("baseline"),
        Some(test) => {
            *difference = format!("{:+.digits$}", test.difference);
            *p_value = format!("{:.4}", test.rounded_p_value());
            mark.extend(is_significant(test).then_some('*'));
        }
    }
    row
}
