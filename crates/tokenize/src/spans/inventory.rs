//! Lists what a translation must carry over from its source, so that the two can be compared.

use crate::invisible::without_invisible;
use crate::numbers::values;
use crate::plain::split::split;
use crate::spans::class::Class;
use crate::spans::scan::{Patterns, scan};
use crate::spans::span::{SpanKind, TagRole};

/// The tags, protected spans and numbers of one line. Each list but `positional` is sorted, since
/// translation may reorder them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Inventory {
    /// Each tag or pair of tags, after the opening tag of the pair that holds it.
    pub tags: Vec<String>,
    /// The placeholders, entities and spans of code.
    pub placeholders: Vec<String>,
    /// The placeholders that are filled by position, in their order.
    pub positional: Vec<String>,
    /// The addresses, paths, flags and identifiers that no markup sets off.
    pub literals: Vec<String>,
    /// The values of the numbers, without their separators.
    pub numbers: Vec<String>,
}

impl Inventory {
    /// That of `line`, which may be in any language.
    pub fn of(line: &str, patterns: &Patterns) -> Self {
        let text = &*without_invisible(line).text;
        let (mut inventory, mut open, mut end) = (Self::default(), Vec::<&str>::new(), 0);
        for span in scan(text, patterns, false) {
            inventory.add_numbers(&text[end..span.range.start]);
            end = span.range.end;
            let found = &text[span.range];
            match span.kind {
                SpanKind::Tag(tag) if tag.role == TagRole::Open => open.push(found),
                // A list marker or a tab is no markup that a reader would miss.
                SpanKind::Tag(tag) if tag.is_block && !found.starts_with(['<', '&', '\\']) => {
                    inventory.add_numbers(found);
                }
                // A placeholder that touches a word is placed as a tag is.
                SpanKind::Tag(_) if found.starts_with(['{', '%', '$']) => {
                    inventory.placeholders.push(found.to_owned())
                }
                SpanKind::Tag(tag) => {
                    let opening = open.pop_if(|_| tag.role == TagRole::Close).unwrap_or_default();
                    let parent = open.last().copied().unwrap_or_default();
                    inventory.tags.push(format!("{parent}{opening}{found}"));
                }
                SpanKind::Protected(Class::Literal) => inventory.literals.push(found.to_owned()),
                SpanKind::Protected(Class::Positional) => {
                    inventory.positional.push(found.to_owned())
                }
                SpanKind::Protected(_) => inventory.placeholders.push(found.to_owned()),
                SpanKind::SpacedNumber => inventory.numbers.extend(values(found)),
                SpanKind::Character(_) => {}
            }
        }
        inventory.add_numbers(&text[end..]);
        let Self { tags, placeholders, literals, numbers, .. } = &mut inventory;
        [tags, placeholders, literals, numbers].into_iter().for_each(|list| list.sort());
        inventory
    }

    fn add_numbers(&mut self, text: &str) {
        for run in text.split_whitespace() {
            split(run, |word| self.numbers.extend(values(word)));
        }
    }
}
