//! A derivation, laid out for drawing: one row for each rule, in the order of the translation.
//!
//! A rule's gaps lie one level below it. What glue leaves over stays on its level, or every tree
//! would be one long slope.

use hiero_corpus::unescape;
use hiero_io::words;
use itertools::{Itertools, chain};
use serde::{Deserialize, Serialize};

/// The first word of a stretch of the source, and the one after its last.
type Span = [usize; 2];

/// How the decoder arrived at one translation.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Derivation {
    source: String,
    rows: Vec<Row>,
}

/// A step as the decoder's JSON has it.
#[derive(Deserialize)]
pub(crate) struct Rule {
    span: Span,
    target: String,
    children: Vec<Span>,
}

/// The depth, the target words, the span, the gaps in target order, and the spans left to glue.
/// It has no field names because a page holds a hundred thousand of them.
#[derive(Clone, Debug, PartialEq, Serialize)]
struct Row(usize, String, Span, Vec<Span>, Vec<Span>);

impl Derivation {
    pub(crate) fn from_rules(
        source: &str,
        rules: impl IntoIterator<Item = Rule>,
    ) -> Result<Self, String> {
        let length = words(source).count();
        let (mut rows, mut waiting_depths) = (Vec::new(), Vec::new());
        for Rule { span, target, children } in rules {
            let is_outside = |&&[start, end]: &&Span| start >= end || end > length;
            if let Some([start, end]) = chain([&span], &children).find(is_outside) {
                return Err(format!("[{start}, {end}] is not a span of {length} source words"));
            }
            // Each piece of a long line starts with nothing waiting.
            let depth = waiting_depths.pop().unwrap_or(0);
            let (gaps, said): (Vec<_>, Vec<_>) =
                words(&target).partition(|word| word.starts_with("[X,") && word.ends_with(']'));
            let (gaps, glued) = children.split_at(gaps.len().min(children.len()));
            waiting_depths
                .extend(chain(glued.iter().map(|_| depth), gaps.iter().map(|_| depth + 1)));
            let said = said.into_iter().map(unescape).join(" ");
            rows.push(Row(depth, said, span, gaps.into(), glued.into()));
        }
        Ok(Self { source: words(source).join(" "), rows })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rule(span: Span, target: &str, children: &[Span]) -> Rule {
        Rule { span, target: target.into(), children: children.into() }
    }

    #[test]
    fn gaps_nest_and_glue_does_not() {
        let rules = [
            rule([0, 5], "has read [X,1]", &[[1, 3], [4, 5]]),
            rule([1, 3], "the", &[[2, 3]]),
            rule([2, 3], r"\[X,1]", &[]),
            rule([4, 5], ".", &[]),
        ];
        let rows = Derivation::from_rules("hat das [X,1] gelesen .", rules).unwrap().rows;
        assert_eq!(rows[0], Row(0, "has read".into(), [0, 5], vec![[1, 3]], vec![[4, 5]]));
        let outline = rows.iter().map(|row| (row.0, &*row.1)).collect_vec();
        assert_eq!(outline[1..], [(1, "the"), (1, "[X,1]"), (0, ".")]);
    }

    #[test]
    fn spans_must_lie_in_the_source() {
        for bad in [rule([0, 3], "a", &[]), rule([1, 1], "a", &[]), rule([0, 2], "a", &[[2, 1]])] {
            assert!(Derivation::from_rules("zwei Wörter", [bad]).is_err());
        }
    }
}
