//! Writes the automaton as ARPA text, walking it breadth first.
//!
//! N-grams come out sorted by their words' numbers, and weights with the fewest digits that read
//! back exactly. A backoff of 0 is left out.

use std::io::{self, Write};

use rustc_hash::FxHashSet;

use crate::LmState;
use crate::automaton::Automaton;
use crate::words::Words;

pub(crate) fn write(
    words: &Words,
    automaton: &Automaton,
    counts: &[u64],
    out: &mut dyn Write,
) -> io::Result<()> {
    writeln!(out, "\\data\\")?;
    for (count, order) in counts.iter().zip(1..) {
        writeln!(out, "ngram {order}={count}")?;
    }
    // An arc to a state not seen before leads to its own n-gram's; any other, to a shorter one's.
    let mut seen = FxHashSet::from_iter([LmState::EMPTY]);
    // The states of one order, each with the end of its words in `text`.
    let (mut contexts, mut text) = (vec![(LmState::EMPTY, 0)], String::new());
    let mut arcs = Vec::new();
    for order in 1..=counts.len() {
        writeln!(out, "\n\\{order}-grams:")?;
        let (mut longer, mut longer_text, mut start) = (Vec::new(), String::new(), 0);
        for (state, end) in contexts {
            let context = &text[std::mem::replace(&mut start, end)..end];
            automaton.list_arcs(state, &mut arcs);
            for &(word, step) in &arcs {
                let spelling = words.spelling(word);
                write!(out, "{}\t{context}{spelling}", step.score)?;
                if order < counts.len() && seen.insert(step.next) {
                    longer_text.extend([context, spelling, " "]);
                    longer.push((step.next, longer_text.len()));
                    let backoff = automaton.backoff(step.next);
                    if backoff != 0.0 {
                        write!(out, "\t{backoff}")?;
                    }
                }
                out.write_all(b"\n")?;
            }
        }
        (contexts, text) = (longer, longer_text);
    }
    writeln!(out, "\n\\end\\")
}
