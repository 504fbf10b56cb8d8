//! Matches opening with closing delimiters, so that the pairs of a line are well nested.

use rustc_hash::FxHashMap;

use crate::spans::lightweight::PLAIN_BRACKET;
use crate::spans::span::{Found, Span, SpanKind, Tag, TagRole};

/// Pairs that are nested deeper than this stand alone, which keeps them in their order.
const MAX_DEPTH: usize = 100;

/// The spans of `found`, in order. A delimiter becomes a tag if it has a partner.
pub(crate) fn pair_up(found: Vec<Found>) -> Vec<Span> {
    let mut roles = FxHashMap::default();
    // The delimiters that are still open, each with its index.
    let mut open: Vec<(usize, &str)> = Vec::new();
    for (index, item) in found.iter().enumerate() {
        let Found::Delimiter(delimiter) = item else { continue };
        let is_plain_bracket = delimiter.name == PLAIN_BRACKET;
        let wanted = if is_plain_bracket { "[" } else { &delimiter.name };
        match open.iter().rposition(|&(_, name)| name == wanted).filter(|_| delimiter.may_close) {
            Some(depth) if is_plain_bracket => drop(open.remove(depth)),
            Some(depth) => {
                roles.extend([(open[depth].0, TagRole::Open), (index, TagRole::Close)]);
                // What was opened since cannot be closed without crossing this pair.
                open.truncate(depth);
            }
            None if delimiter.may_open && open.len() < MAX_DEPTH => open.push((index, wanted)),
            None => {}
        }
    }
    let span = |(index, item)| match item {
        Found::Span(span) => Some(span),
        Found::Delimiter(delimiter) => {
            let is_block = delimiter.is_block;
            let paired = roles.get(&index).map(|&role| SpanKind::Tag(Tag { role, is_block }));
            Some(Span { range: delimiter.range, kind: paired.or(delimiter.unpaired)? })
        }
    };
    found.into_iter().enumerate().filter_map(span).collect()
}
