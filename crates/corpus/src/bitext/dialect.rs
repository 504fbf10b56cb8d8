//! Tells how a table is written: what separates its fields, and whether quotes are syntax.
//!
//! In CSV they always are, and between `|||` never. A file with tabs may come from a spreadsheet,
//! which quotes fields, or from `paste`, whose sentences merely have quotation marks.

use super::rows::{Field, Row, Separator, plain_rows, quoted_rows, spaced_bars, usual_width};

pub(super) struct Dialect {
    pub separator: Separator,
    /// Whether quotes are syntax. `None` while none has been seen.
    is_quoted: Option<bool>,
}

/// How well a separator fits a sample.
struct Fit {
    dialect: Dialect,
    /// The usual number of fields in a row.
    width: usize,
    /// The rows that have it.
    fitting: usize,
    /// The rows that are not blank.
    rows: usize,
    /// Most of the separators are followed by a space, as punctuation is.
    looks_like_prose: bool,
}

impl Fit {
    fn new(separator: Separator, sample: &str, is_whole: bool) -> Option<Self> {
        if !sample.contains(separator.text()) {
            return None;
        }
        let is_quoted = (separator != Separator::Tab).then_some(separator != Separator::Bars);
        let mut dialect = Dialect { separator, is_quoted };
        dialect.settle_quoting(sample, is_whole);
        let rows = dialect.rows(sample);
        let (width, fitting) = usual_width(&rows)?;
        let later_fields = || rows.iter().flat_map(|row| row.fields.iter().skip(1));
        let spaced = later_fields().filter(|it| !it.is_quoted && it.text.starts_with(' ')).count();
        Some(Self {
            dialect,
            width,
            fitting,
            rows: rows.iter().filter(|row| !row.is_blank()).count(),
            looks_like_prose: 2 * spaced > later_fields().count(),
        })
    }

    fn covers_most_rows(&self) -> bool {
        2 * self.fitting > self.rows
    }
}

impl Dialect {
    /// The dialect of the file `name`, from a `sample` that may be the whole file.
    pub fn detect(name: &str, sample: &str, is_whole: bool) -> Result<Self, String> {
        let fit = |separator| Fit::new(separator, sample, is_whole);
        let plain = match (fit(Separator::Bars), fit(Separator::Tab)) {
            (Some(bars), Some(tabs)) => Some(Self::bars_or_tabs(bars, tabs, sample)?),
            (bars, tabs) => bars.or(tabs),
        };
        let best = match plain {
            Some(plain) if plain.covers_most_rows() => Some(plain),
            plain => Self::csv(name, [Separator::Comma, Separator::Semicolon].map(fit))?.or(plain),
        };
        best.map(|fit| fit.dialect).ok_or_else(|| {
            let Some(first) = sample.lines().find(|line| !line.trim_ascii().is_empty()) else {
                return "the file has no text".to_owned();
            };
            format!(
                "it has no line with one ||| or a tab between a source and a target, and no commas \
                 or semicolons that make columns; its first line is \"{}\"",
                hiero_io::visible(&format!("{first:.60}"))
            )
        })
    }

    fn bars_or_tabs(bars: Fit, tabs: Fit, sample: &str) -> Result<Fit, String> {
        let spaced = sample.lines().filter(|line| spaced_bars(line).next().is_some()).count();
        if bars.fitting != tabs.fitting {
            Ok(if bars.fitting > tabs.fitting { bars } else { tabs })
        } else if spaced < tabs.fitting {
            Ok(tabs)
        } else if bars.width != tabs.width {
            Ok(if bars.width < tabs.width { bars } else { tabs })
        } else {
            Err("its lines have both ||| and a tab, and either could separate the two sides".into())
        }
    }

    /// Sentences have commas and semicolons too, so only the name or a regular table makes CSV.
    fn csv(name: &str, fits: [Option<Fit>; 2]) -> Result<Option<Fit>, String> {
        let is_named = hiero_io::without_compression(name).to_ascii_lowercase().ends_with(".csv");
        let is_table = |fit: &Fit| is_named || (fit.covers_most_rows() && !fit.looks_like_prose);
        let rank = |fit: &Fit| (!fit.looks_like_prose, fit.fitting);
        match fits.map(|fit| fit.filter(is_table)) {
            [Some(commas), Some(semicolons)] if rank(&commas) == rank(&semicolons) => {
                Err("its rows have both commas and semicolons, and either could separate the \
                     columns; save it with tabs"
                    .to_owned())
            }
            fits => Ok(fits.into_iter().flatten().max_by_key(rank)),
        }
    }

    /// Decides what quotes are, if `text` is the first to have any.
    pub fn settle_quoting(&mut self, text: &str, is_whole: bool) {
        if self.is_quoted.is_none() && text.contains('"') {
            self.is_quoted = Some(has_quoted_fields(text, self.separator, is_whole));
        }
    }

    pub fn rows<'a>(&self, text: &'a str) -> Vec<Row<'a>> {
        match self.is_quoted {
            Some(true) => quoted_rows(text, self.separator),
            Some(false) | None => plain_rows(text, self.separator),
        }
    }
}

/// Whether every quote in `text` is where a spreadsheet would put it, and some could not be
/// quotation marks around a whole sentence.
fn has_quoted_fields(text: &str, separator: Separator, is_whole: bool) -> bool {
    let mut rows = quoted_rows(text, separator);
    rows.pop_if(|_| !is_whole);
    let fields = || rows.iter().flat_map(|row| &row.fields).filter(|field| !field.is_blank());
    let quoted = || fields().filter(|field| field.is_quoted);
    let bare = || fields().filter(|field| !field.is_quoted);
    if rows.iter().any(|row| row.is_malformed) || bare().any(|field| field.text.contains('"')) {
        return false;
    }
    if quoted().any(|field| field.text.contains(['\t', '\n'])) {
        // A quotation may open in one sentence and close in a later one.
        let misfits = |rows: &[Row]| {
            let fitting = usual_width(rows).map_or(0, |(_, count)| count);
            rows.iter().filter(|row| !row.is_blank()).count() - fitting
        };
        return misfits(&rows) < misfits(&plain_rows(text, separator));
    }
    let has_comma = |field: &Field| field.text.contains(',');
    let doubles_quotes = quoted().any(|field| field.text.contains('"'));
    let quotes_all_text = bare().all(|field| field.text.parse::<f64>().is_ok());
    let quotes_commas = quoted().any(has_comma) && !bare().any(has_comma);
    doubles_quotes || quotes_all_text || quotes_commas
}
