//! Detects a table's *dialect*: what separates its fields, and whether quotes are syntax or text.
//!
//! Quotes are always syntax in CSV, and never in a file with *bars*, `|||`. A file with tabs may
//! come from a spreadsheet, which quotes fields, or from `paste`, whose sentences merely have
//! quotation marks.

use super::rows::{Field, Row, Separator, plain_rows, quoted_rows, spaced_bars, usual_width};

pub(super) struct Dialect {
    pub separator: Separator,
    /// Whether quotes are syntax. `None` in a file with tabs, until its first quote is seen.
    quotes_are_syntax: Option<bool>,
}

/// How well a separator fits a sample.
struct SeparatorFit {
    dialect: Dialect,
    /// The usual number of fields in a row.
    width: usize,
    /// The number of rows that have that width.
    fitting_rows: usize,
    /// The number of rows that are not blank.
    nonblank_rows: usize,
    /// Whether most separators are followed by a space, as punctuation in a sentence is.
    looks_like_prose: bool,
}

impl SeparatorFit {
    fn new(separator: Separator, sample: &str, is_whole_file: bool) -> Option<Self> {
        if !sample.contains(separator.text()) {
            return None;
        }
        let quotes_are_syntax =
            (separator != Separator::Tab).then_some(separator != Separator::Bars);
        let mut dialect = Dialect { separator, quotes_are_syntax };
        dialect.detect_quoting(sample, is_whole_file);
        let rows = dialect.rows(sample);
        let usual = usual_width(&rows)?;
        let later_fields = || rows.iter().flat_map(|row| row.fields.iter().skip(1));
        let spaced =
            later_fields().filter(|field| !field.is_quoted && field.text.starts_with(' ')).count();
        Some(Self {
            dialect,
            width: usual.width,
            fitting_rows: usual.row_count,
            nonblank_rows: rows.iter().filter(|row| !row.is_blank()).count(),
            looks_like_prose: 2 * spaced > later_fields().count(),
        })
    }

    fn covers_most_rows(&self) -> bool {
        2 * self.fitting_rows > self.nonblank_rows
    }
}

impl Dialect {
    /// Detects the dialect of the file `name` from a `sample` of its first lines. `is_whole_file`
    /// says whether the sample is all of it.
    pub fn detect(name: &str, sample: &str, is_whole_file: bool) -> Result<Self, String> {
        let fit = |separator| SeparatorFit::new(separator, sample, is_whole_file);
        let non_csv = match (fit(Separator::Bars), fit(Separator::Tab)) {
            (Some(bars), Some(tabs)) => Some(Self::bars_or_tabs(bars, tabs, sample)?),
            (bars, tabs) => bars.or(tabs),
        };
        let best = match non_csv {
            Some(non_csv) if non_csv.covers_most_rows() => Some(non_csv),
            non_csv => {
                Self::csv(name, [Separator::Comma, Separator::Semicolon].map(fit))?.or(non_csv)
            }
        };
        best.map(|fit| fit.dialect).ok_or_else(|| {
            let Some(first) = sample.lines().find(|line| !line.trim_ascii().is_empty()) else {
                return "the file has no text".to_owned();
            };
            format!(
                "it has no line with one ||| or a tab between a source and a target, and no commas \
                 or semicolons that make columns; its first line is \"{}\"",
                hiero_io::escape_controls(&format!("{first:.60}"))
            )
        })
    }

    /// Chooses the separator that fits more rows. In a tie, tabs win if fewer lines than that have
    /// `|||` as a whole word, and otherwise the separator that gives fewer fields wins.
    fn bars_or_tabs(
        bars: SeparatorFit,
        tabs: SeparatorFit,
        sample: &str,
    ) -> Result<SeparatorFit, String> {
        let lines_with_spaced_bars =
            sample.lines().filter(|line| spaced_bars(line).next().is_some()).count();
        if bars.fitting_rows != tabs.fitting_rows {
            Ok(if bars.fitting_rows > tabs.fitting_rows { bars } else { tabs })
        } else if lines_with_spaced_bars < tabs.fitting_rows {
            Ok(tabs)
        } else if bars.width != tabs.width {
            Ok(if bars.width < tabs.width { bars } else { tabs })
        } else {
            Err("its lines have both ||| and a tab, and either could separate the two sides".into())
        }
    }

    /// The better of the `fits` of commas and semicolons. Sentences have these characters too, so a
    /// file is CSV only if its name says so, or if its rows are regular and do not look like prose.
    fn csv(name: &str, fits: [Option<SeparatorFit>; 2]) -> Result<Option<SeparatorFit>, String> {
        let is_named =
            hiero_io::strip_compression_extension(name).to_ascii_lowercase().ends_with(".csv");
        let is_table =
            |fit: &SeparatorFit| is_named || (fit.covers_most_rows() && !fit.looks_like_prose);
        let rank = |fit: &SeparatorFit| (!fit.looks_like_prose, fit.fitting_rows);
        match fits.map(|fit| fit.filter(is_table)) {
            [Some(commas), Some(semicolons)] if rank(&commas) == rank(&semicolons) => {
                Err("its rows have both commas and semicolons, and either could separate the \
                     columns; save it with tabs"
                    .to_owned())
            }
            fits => Ok(fits.into_iter().flatten().max_by_key(rank)),
        }
    }

    /// Decides whether quotes are syntax, if that is still unknown and `text` has any.
    pub fn detect_quoting(&mut self, text: &str, is_whole_file: bool) {
        if self.quotes_are_syntax.is_none() && text.contains('"') {
            self.quotes_are_syntax = Some(has_quoted_fields(text, self.separator, is_whole_file));
        }
    }

    pub fn rows<'a>(&self, text: &'a str) -> Vec<Row<'a>> {
        match self.quotes_are_syntax {
            Some(true) => quoted_rows(text, self.separator),
            Some(false) | None => plain_rows(text, self.separator),
        }
    }
}

/// Whether every quote in `text` is where a spreadsheet would put it, and there is evidence that
/// the quotes are not just quotation marks around whole sentences.
fn has_quoted_fields(text: &str, separator: Separator, is_whole_file: bool) -> bool {
    let mut rows = quoted_rows(text, separator);
    // The sample may end inside a quoted field of its last row.
    rows.pop_if(|_| !is_whole_file);
    let fields = || rows.iter().flat_map(|row| &row.fields).filter(|field| !field.is_blank());
    let quoted = || fields().filter(|field| field.is_quoted);
    let unquoted = || fields().filter(|field| !field.is_quoted);
    if rows.iter().any(|row| row.is_malformed) || unquoted().any(|field| field.text.contains('"')) {
        return false;
    }
    if quoted().any(|field| field.text.contains(['\t', '\n'])) {
        // This may be a quotation that opens in one sentence and closes in a later one. The reading
        // that leaves fewer rows with an unusual width wins.
        let irregular_rows = |rows: &[Row]| {
            let fitting_rows = usual_width(rows).map_or(0, |usual| usual.row_count);
            rows.iter().filter(|row| !row.is_blank()).count() - fitting_rows
        };
        return irregular_rows(&rows) < irregular_rows(&plain_rows(text, separator));
    }
    // Each of these is a spreadsheet's habit: doubling a quote inside a field, quoting every field
    // but numbers, and quoting the fields that have a comma.
    let has_comma = |field: &Field| field.text.contains(',');
    let doubles_quotes = quoted().any(|field| field.text.contains('"'));
    let quotes_all_text = unquoted().all(|field| field.text.parse::<f64>().is_ok());
    let quotes_commas = quoted().any(has_comma) && !unquoted().any(has_comma);
    doubles_quotes || quotes_all_text || quotes_commas
}
