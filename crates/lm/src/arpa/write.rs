//! Writes a model's back-off automaton as ARPA text, with one depth-first traversal for each order.
//! A state stands for a context, and each of its arcs for an n-gram that extends the context by one
//! word.
//!
//! N-grams come out sorted by their word ids. A weight is written with the fewest digits that read
//! back exactly, and a backoff of 0 is left out.

use std::io::{self, Write};

use crate::LmState;
use crate::automaton::Automaton;
use crate::state::WordArc;
use crate::vocabulary::LmVocabulary;

/// `counts` has the number of n-grams of each order.
pub(crate) fn write(
    words: &LmVocabulary,
    automaton: &Automaton,
    counts: &[u64],
    out: &mut dyn Write,
) -> io::Result<()> {
    writeln!(out, "\\data\\")?;
    for (count, order) in counts.iter().zip(1..) {
        writeln!(out, "ngram {order}={count}")?;
    }
    let mut traversal = Traversal { words, automaton, context: String::new(), out };
    for order in 1..=counts.len() {
        writeln!(traversal.out, "\n\\{order}-grams:")?;
        traversal.write_from(LmState::EMPTY, order)?;
    }
    writeln!(traversal.out, "\n\\end\\")
}

struct Traversal<'a> {
    words: &'a LmVocabulary,
    automaton: &'a Automaton,
    /// The words that lead to the current state, each followed by a space.
    context: String,
    out: &'a mut dyn Write,
}

impl Traversal<'_> {
    /// Writes the n-grams that extend the context of `state` by exactly `remaining_words`.
    fn write_from(&mut self, state: LmState, remaining_words: usize) -> io::Result<()> {
        let (automaton, length) = (self.automaton, self.context.len());
        for WordArc { word, transition } in automaton.arcs(state) {
            // An n-gram that no longer one extends and that has no backoff weight gets no state of
            // its own. Its arc then leads to the same state as the arc of its suffix, the n-gram
            // without its first word.
            let suffix_destination = automaton.backoff(state).map(|backoff| {
                let (_, next) = automaton.score(backoff.next, word);
                next
            });
            let has_state = transition.next != suffix_destination.unwrap_or(LmState::EMPTY);
            self.context.push_str(self.words.spelling(word));
            if remaining_words == 1 {
                write!(self.out, "{}\t{}", transition.score, self.context)?;
                let backoff = has_state.then(|| automaton.backoff(transition.next)).flatten();
                match backoff.filter(|backoff| backoff.score != 0.0) {
                    Some(backoff) => writeln!(self.out, "\t{}", backoff.score)?,
                    None => writeln!(self.out)?,
                }
            } else if has_state {
                self.context.push(' ');
                self.write_from(transition.next, remaining_words - 1)?;
            }
            self.context.truncate(length);
        }
        Ok(())
    }
}
