//! Writes the automaton as ARPA text, walking it depth first for each order.
//!
//! N-grams come out sorted by their words' numbers, and weights with the fewest digits that read
//! back exactly. A backoff of 0 is left out.

use std::io::{self, Write};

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
    let mut walk = Walk { words, automaton, context: String::new(), out };
    for order in 1..=counts.len() {
        writeln!(walk.out, "\n\\{order}-grams:")?;
        walk.write_from(LmState::EMPTY, order)?;
    }
    writeln!(walk.out, "\n\\end\\")
}

struct Walk<'a> {
    words: &'a Words,
    automaton: &'a Automaton,
    /// The words that lead to the current state, each with a space.
    context: String,
    out: &'a mut dyn Write,
}

impl Walk<'_> {
    /// Writes the n-grams that go on from `state` for so many `more` words.
    fn write_from(&mut self, state: LmState, more: usize) -> io::Result<()> {
        let (automaton, length) = (self.automaton, self.context.len());
        for (word, step) in automaton.arcs(state) {
            // An n-gram without a state of its own leads where its suffix does.
            let shorter =
                automaton.backoff(state).map(|suffix| automaton.score(suffix.next, word).1);
            let has_state = step.next != shorter.unwrap_or(LmState::EMPTY);
            self.context.push_str(self.words.spelling(word));
            if more == 1 {
                write!(self.out, "{}\t{}", step.score, self.context)?;
                let backoff = has_state.then(|| automaton.backoff(step.next)).flatten();
                match backoff.filter(|backoff| backoff.score != 0.0) {
                    Some(backoff) => writeln!(self.out, "\t{}", backoff.score)?,
                    None => writeln!(self.out)?,
                }
            } else if has_state {
                self.context.push(' ');
                self.write_from(step.next, more - 1)?;
            }
            self.context.truncate(length);
        }
        Ok(())
    }
}
