//! Notices translations and references that were prepared differently, which lowers every score.
//!
//! Each habit of preparation is counted in the lines that show it and the lines that show its
//! opposite. Two sides differ when one nearly always has the habit and the other nearly never.

use crate::{Reading, Tokenization};

/// With fewer telling lines on a side, a difference may be chance.
const MIN_LINES: usize = 3;

const ENTITIES: [&str; 8] =
    ["&apos;", "&#91;", "&#93;", "&#124;", "&quot;", "&amp;", "&lt;", "&gt;"];

/// A warning if one side is tokenized, escaped or lowercased and the other is not. It is for
/// words compared as they stand; [`Reading::mismatch_warning`] allows for a metric's own splitting.
pub fn mismatch_warning<'a, 'b>(
    hypotheses: impl IntoIterator<Item = &'a str>,
    references: impl IntoIterator<Item = &'b str>,
) -> Option<String> {
    Reading::VERBATIM.mismatch_warning(hypotheses, references)
}

impl Reading {
    /// A warning if the sides were prepared differently in a way that this reading does not undo.
    /// They need not have the same number of lines.
    pub fn mismatch_warning<'a, 'b>(
        self,
        hypotheses: impl IntoIterator<Item = &'a str>,
        references: impl IntoIterator<Item = &'b str>,
    ) -> Option<String> {
        let sides = self.habits(hypotheses).into_iter().zip(self.habits(references));
        let (mut ours, mut theirs) = (Vec::new(), Vec::new());
        for (habit, side) in ["tokenized", "Moses-escaped", "lowercased"].into_iter().zip(sides) {
            match side {
                (Some(true), Some(false)) => ours.push(habit),
                (Some(false), Some(true)) => theirs.push(habit),
                _ => {}
            }
        }
        let findings =
            [("translations", ours, "references"), ("references", theirs, "translations")];
        let findings: Vec<_> = findings
            .iter()
            .filter(|(_, habits, _)| !habits.is_empty())
            .map(|(side, habits, other)| {
                format!("the {side} look {} but the {other} do not", habits.join(" and "))
            })
            .collect();
        (!findings.is_empty()).then(|| {
            format!("{}; prepare both alike, or scores will suffer", findings.join(", and "))
        })
    }

    /// Whether `lines` are tokenized, escaped and lowercased, where that is clear and matters.
    fn habits<'a>(self, lines: impl IntoIterator<Item = &'a str>) -> [Option<bool>; 3] {
        let mut tallies = [[0usize; 2]; 3];
        for line in lines {
            let signs = [self.is_tokenized(line), self.is_escaped(line), self.is_lowercased(line)];
            for (tally, sign) in tallies.iter_mut().zip(signs) {
                if let Some(sign) = sign {
                    tally[usize::from(sign)] += 1;
                }
            }
        }
        let [tokenized, escaped, [cased, lower]] = tallies;
        let verdict = |[no, yes]: [usize; 2]| {
            (no.max(yes) >= MIN_LINES && no.max(yes) >= 4 * no.min(yes)).then_some(yes > no)
        };
        // Truecased text has many lines without a capital, but lowercased text has no others.
        let lowercased = if lower >= MIN_LINES && lower > 100 * cased {
            Some(true)
        } else {
            (cased >= MIN_LINES && 4 * cased >= lower).then_some(false)
        };
        [verdict(tokenized), verdict(escaped), lowercased]
    }

    fn is_tokenized(self, line: &str) -> Option<bool> {
        match self.tokenization {
            Tokenization::None => Some(
                line.trim_end().strip_suffix(['.', '?', '!'])?.trim_end_matches('.').ends_with(' '),
            ),
            // These split off punctuation themselves, but leave `it's` unlike `it 's`.
            Tokenization::V13a | Tokenization::Chinese => {
                let (before, after) =
                    line.split_once('\'').or_else(|| line.split_once("&apos;"))?;
                let ending = after.split(|c: char| !c.is_alphabetic()).next()?;
                let is_clitic = ["s", "t", "m", "d", "re", "ve", "ll"].contains(&ending);
                is_clitic.then(|| before.ends_with(' ') || before.ends_with(" n"))
            }
            Tokenization::International | Tokenization::Characters => None,
        }
    }

    fn is_escaped(self, line: &str) -> Option<bool> {
        // 13a undoes the last four entities.
        let (entities, plain) = match self.tokenization {
            Tokenization::V13a => (&ENTITIES[..4], &b"'[]|"[..]),
            _ => (&ENTITIES[..], &b"'[]|\"<>"[..]),
        };
        if line.contains('&') && entities.iter().any(|entity| line.contains(entity)) {
            return Some(true);
        }
        plain.iter().any(|byte| line.as_bytes().contains(byte)).then_some(false)
    }

    fn is_lowercased(self, line: &str) -> Option<bool> {
        if self.lowercase {
            return None;
        }
        if line.chars().any(char::is_uppercase) {
            return Some(false);
        }
        line.chars().any(char::is_lowercase).then_some(true)
    }
}
