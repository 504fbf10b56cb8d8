//! Balances the brackets and quotes of a translation whose source has them balanced.
//!
//! A model translates the two marks of a pair apart, and may drop, turn or restyle one. Then all
//! the marks of that family are removed, and the source's pairs are placed by the links, as tags
//! are.

use itertools::Itertools;

use crate::conventions::Conventions;
use crate::input::line::Line;
use crate::output::draft::{Draft, Origin, Word};
use crate::output::placement::{PlacedMark, SourceMark, place};
use crate::plain::marks::unmarked;
use crate::quotes::Family;
use crate::spans::span::TagRole;

pub(crate) fn balance(draft: &mut Draft, line: &Line, target: &Conventions) {
    // The marks within a forced translation are the user's own.
    let source = || {
        let tokens = line.token_texts().enumerate();
        tokens.map(
            |(position, token)| {
                if line.constraints.forced_at(position).is_some() { "" } else { token }
            },
        )
    };
    for family in Family::ALL {
        let Some(pairs) = family.pairs(source()) else { continue };
        let tokens =
            draft.words().map(|word| if word.origin == Origin::Model { &*word.token } else { "" });
        // Translators often leave quotes out, and seldom brackets.
        let empty =
            |pairs: &[[usize; 2]]| pairs.iter().filter(|[open, close]| open + 1 == *close).count();
        let is_sound = |found: Vec<[usize; 2]>| {
            (family == Family::Quotes || found.len() >= pairs.len())
                && empty(&found) <= empty(&pairs)
        };
        if family.pairs(tokens).is_some_and(is_sound) {
            continue;
        }
        for words in &mut draft.sentences {
            words.retain(|word| word.origin != Origin::Model || !family.has(&word.token));
        }
        let marks = pairs
            .iter()
            .flat_map(|&[open, close]| [(open, TagRole::Open), (close, TagRole::Close)]);
        let marks = marks.sorted_by_key(|&(position, _)| position).collect_vec();
        // Each mark is within its own pair, so that a sentence in brackets counts as wholly within.
        let as_tag = |&(position, role): &(usize, TagRole)| SourceMark {
            role,
            position: position + usize::from(role == TagRole::Close),
        };
        let placed = place(&marks.iter().map(as_tag).collect_vec(), line, draft);
        let ends = draft.sentence_ends();
        for &PlacedMark { index, gap } in placed.iter().rev() {
            let (position, role) = marks[index];
            let (source, is_open) = (unmarked(&line.tokens[position].text), role == TagRole::Open);
            let token = match target.quotes.as_ref().filter(|_| family == Family::Quotes) {
                Some([opening, closing]) => if is_open { opening } else { closing }.clone(),
                None if family != Family::Quotes => source.to_owned(),
                None => if is_open { "\"￭" } else { "￭\"" }.to_owned(),
            };
            // At a boundary between sentences, a mark stays with the sentence of its source.
            let own = line.sentences.partition_point(|sentence| sentence.end <= position);
            let (first, last) =
                (ends.partition_point(|&end| end < gap), ends.partition_point(|&end| end <= gap));
            let sentence = own.clamp(first, last.min(ends.len() - 1));
            let start = sentence.checked_sub(1).map_or(0, |previous| ends[previous]);
            draft.sentences[sentence].insert(
                gap - start,
                Word { token, sources: vec![position], origin: Origin::Model },
            );
        }
    }
}
