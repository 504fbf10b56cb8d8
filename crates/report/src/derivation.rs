//! A derivation, laid out for drawing: one row for each rule, in the order of the translation.
//!
//! The rules that fill a rule's gaps are drawn one level deeper. A rule may also leave the rest of
//! its span to be translated after it, which is called *glue*. The rules for those spans stay on
//! its own level; otherwise the indentation would grow with nearly every rule.

use hiero_corpus::unescape;
use hiero_io::words;
use itertools::{Itertools, chain};
use serde::{Deserialize, Serialize, Serializer};

/// A span of source words, as `[start, end)`.
type Span = [usize; 2];

/// The rules that produced one translation.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Derivation {
    source: String,
    rows: Vec<Row>,
}

/// One rule of a derivation, as the decoder's JSON gives it.
#[derive(Deserialize)]
pub(crate) struct Step {
    span: Span,
    /// The rule's target side. A gap is written `[X,1]`, and a word that looks like one has a
    /// backslash before it.
    target: String,
    /// The spans that the rule leaves: its gaps in target order, and then those left to glue.
    children: Vec<Span>,
}

/// One rule, as `assets/derivation.js` draws it.
#[derive(Clone, Debug)]
struct Row {
    depth: usize,
    /// The rule's target words, without its gaps.
    target_words: String,
    span: Span,
    /// The source span of each gap, in target order.
    gaps: Vec<Span>,
    /// The source spans that the rule leaves to glue.
    glued: Vec<Span>,
}

/// Writes an array without field names, because a page may hold a hundred thousand rows.
impl Serialize for Row {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (self.depth, &self.target_words, self.span, &self.gaps, &self.glued).serialize(serializer)
    }
}

impl Derivation {
    /// Lays out `steps`, which are in target order. Fails if a span lies outside `source`.
    pub(crate) fn from_steps(
        source: &str,
        steps: impl IntoIterator<Item = Step>,
    ) -> Result<Self, String> {
        let length = words(source).count();
        let (mut rows, mut pending_depths) = (Vec::new(), Vec::new());
        for Step { span, target, children } in steps {
            let is_outside = |&&[start, end]: &&Span| start >= end || end > length;
            if let Some([start, end]) = chain([&span], &children).find(is_outside) {
                return Err(format!("[{start}, {end}] is not a span of {length} source words"));
            }
            // The stack holds the depth of each span that is still to be translated. It is empty at
            // the start of the line, and of each part of a long line that the decoder searched
            // alone.
            let depth = pending_depths.pop().unwrap_or(0);
            let (gaps, target_words): (Vec<_>, Vec<_>) =
                words(&target).partition(|word| word.starts_with("[X,") && word.ends_with(']'));
            let (gaps, glued) = children.split_at(gaps.len().min(children.len()));
            pending_depths
                .extend(chain(glued.iter().map(|_| depth), gaps.iter().map(|_| depth + 1)));
            let target_words = target_words.into_iter().map(unescape).join(" ");
            rows.push(Row { depth, target_words, span, gaps: gaps.into(), glued: glued.into() });
        }
        Ok(Self { source: words(source).join(" "), rows })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn step(span: Span, target: &str, children: &[Span]) -> Step {
        Step { span, target: target.into(), children: children.into() }
    }

    #[test]
    fn gaps_nest_and_glue_does_not() {
        let steps = [
            step([0, 5], "has read [X,1]", &[[1, 3], [4, 5]]),
            step([1, 3], "the", &[[2, 3]]),
            step([2, 3], r"\[X,1]", &[]),
            step([4, 5], ".", &[]),
        ];
        let rows = Derivation::from_steps("hat das [X,1] gelesen .", steps).unwrap().rows;
        let first = serde_json::to_string(&rows[0]).unwrap();
        assert_eq!(first, r#"[0,"has read",[0,5],[[1,3]],[[4,5]]]"#);
        let outline = rows.iter().map(|row| (row.depth, &*row.target_words)).collect_vec();
        assert_eq!(outline[1..], [(1, "the"), (1, "[X,1]"), (0, ".")]);
    }

    #[test]
    fn spans_must_lie_in_the_source() {
        for bad in [step([0, 3], "a", &[]), step([1, 1], "a", &[]), step([0, 2], "a", &[[2, 1]])] {
            assert!(Derivation::from_steps("zwei Wörter", [bad]).is_err());
        }
    }
}
