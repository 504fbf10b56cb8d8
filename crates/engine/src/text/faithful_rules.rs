//! Keeps out of the search the rules that would break a user's text.
//!
//! Loose translations and wrong links leave a grammar with rules such as `100 → 100m` and
//! `schläft nicht → is sleeping`. BLEU barely notices them, so tuning does not learn to avoid them.
//! A rule is *unfaithful* if it
//!
//! - loses, adds or changes a *literal*: a number, a class token or a sign of markup; or
//! - drops a word that the corpus seldom drops, such as a negation.
//!
//! It is still used if it shows a *regular* change: one that a phrase undergoes in most of its
//! occurrences, and often, as with `3 p.m. → 15 heures`. A class token is never lost or added.

use std::sync::{Arc, OnceLock};

use hiero_corpus::WordId;
use hiero_decoder::RuleFilter;
use hiero_grammar::{
    AdaptedGrammar, FUNCTION_WORD_SHARE, Grammar, LearnedText, LexicalRow, Symbol,
    TargetNormalizedRule,
};
use hiero_tokenize::casing::{folded, is_camel_case};
use hiero_tokenize::numbers::{has_digit, values};
use hiero_tokenize::{is_class_token, unmarked};
use itertools::Itertools;
use smallvec::SmallVec;

/// A word is *seldom dropped* if less than this share of its occurrences have no link.
const MAX_UNLINKED_SHARE: f32 = 0.5;
/// The same for a *function word*, which is one that makes up [`FUNCTION_WORD_SHARE`] of all the
/// words that have no link. Rules must be free to drop articles and prepositions.
const MAX_UNLINKED_SHARE_OF_FUNCTION_WORD: f32 = 0.2;
/// The same for an *essential* word, as negations are. No rule with a gap may drop one: a single pair
/// gives such a rule many times, so its count cannot show that the drop is regular.
const MAX_UNLINKED_SHARE_OF_ESSENTIAL_WORD: f32 = 0.125;
/// The fewest occurrences in which a rule's source side regularly drops a word.
const MIN_REGULAR_DROPS: f32 = 3.0;
/// The fewest occurrences of a regular change to a literal.
const MIN_REGULAR_OCCURRENCES: f32 = 4.0;

/// The filter for one grammar of raw text. What it needs of each word is found when first needed.
#[derive(Clone)]
pub(crate) struct FaithfulRules {
    grammar: Arc<Grammar>,
    learned: Option<LearnedText>,
    /// The index among a rule's features of the reciprocal of its number of occurrences.
    inverse_count: Option<usize>,
    /// These two have the words of the stored grammar, and not those that are only learned.
    source_words: Arc<[OnceLock<Box<SourceWord>>]>,
    is_target_literal: Arc<[OnceLock<bool>]>,
}

struct SourceWord {
    is_literal: bool,
    is_essential: bool,
    /// If the corpus seldom drops it, its [`renderings`].
    renderings: Option<Vec<WordId>>,
}

/// The literals of one side of a rule.
#[derive(Default, PartialEq)]
struct Literals {
    /// Class tokens, identifiers and the signs that pair up in markup, sorted.
    strict: Vec<String>,
    /// The values of numbers, and other signs, sorted.
    convertible: Vec<String>,
    /// Whether a number has letters after it, as in `100m`.
    has_suffix: bool,
}

fn words_of(source: &[Symbol]) -> impl Iterator<Item = WordId> {
    source.iter().filter_map(|symbol| symbol.word())
}

fn is_strict(word: &str) -> bool {
    is_class_token(word) || word.contains(['`', '*', '_']) || word.contains("://")
}

fn is_sign(word: &str) -> bool {
    word.starts_with(['<', '>', '{', '}', '\\', '|', '~', '^', '=', '@', '#'])
}

fn is_literal(word: &str) -> bool {
    is_strict(word) || is_sign(word) || has_digit(word) || is_camel_case(word)
}

fn is_seldom_dropped(row: LexicalRow) -> bool {
    let [unlinked_share, share_of_all_unlinked] = row.probabilities(None);
    match share_of_all_unlinked >= FUNCTION_WORD_SHARE {
        true => unlinked_share < MAX_UNLINKED_SHARE_OF_FUNCTION_WORD,
        false => unlinked_share < MAX_UNLINKED_SHARE,
    }
}

/// The target words that *render* the word of `row`, by their ids: those that show that it was not
/// dropped. Wrong links give every word some `the`, which shows nothing.
fn renderings(row: LexicalRow) -> Vec<WordId> {
    let probabilities = row.translations().map(|(_, both)| both);
    let [best_forward, its_reverse] =
        probabilities.max_by(|a, b| a[0].total_cmp(&b[0])).unwrap_or_default();
    let renders = |&(_, [forward, reverse]): &(WordId, [f32; 2])| {
        let is_main_translation = forward >= 0.5 * best_forward;
        let is_fair_both_ways = forward >= 0.1 * best_forward && reverse >= 0.25 * its_reverse;
        let implies_source = reverse >= 0.1;
        is_main_translation || is_fair_both_ways || implies_source
    };
    row.translations().filter(renders).map(|(target, _)| target).collect()
}

impl Literals {
    fn of<'a>(words: impl Iterator<Item = &'a str>) -> Self {
        let mut literals = Self::default();
        for word in words {
            if is_strict(word) {
                literals.strict.push(folded(word));
            } else if is_sign(word) {
                literals.convertible.push(word.to_owned());
            } else {
                literals.convertible.extend(values(word));
                literals.has_suffix |=
                    word.starts_with(char::is_numeric) && word.ends_with(char::is_alphabetic);
            }
        }
        literals.strict.sort();
        literals.convertible.sort();
        literals
    }
}

impl FaithfulRules {
    pub fn new(grammar: Arc<Grammar>) -> Self {
        Self {
            inverse_count: grammar.feature_names().iter().position(|name| name == "InverseCount"),
            source_words: (0..grammar.source_words().len()).map(|_| OnceLock::new()).collect(),
            is_target_literal: vec![OnceLock::new(); grammar.target_words().len()].into(),
            grammar,
            learned: None,
        }
    }

    /// The filter for the same grammar with this `learned` text.
    pub fn with_learned(&self, learned: Option<LearnedText>) -> Self {
        Self { learned, ..self.clone() }
    }

    fn rules(&self) -> AdaptedGrammar<'_> {
        AdaptedGrammar::new(&self.grammar, self.learned.as_ref())
    }

    /// What the stored grammar knows of a word, if it has the word.
    fn source_word(&self, id: WordId) -> Option<&SourceWord> {
        let describe = || {
            let word = self.grammar.source_words().word(id);
            let row = self.grammar.lexical_tables().row(Some(id));
            let is_kept =
                word.contains(char::is_alphabetic) && !is_literal(word) && is_seldom_dropped(row);
            Box::new(SourceWord {
                is_literal: is_literal(word),
                is_essential: row.probabilities(None)[0] < MAX_UNLINKED_SHARE_OF_ESSENTIAL_WORD,
                renderings: is_kept.then(|| renderings(row)),
            })
        };
        Some(self.source_words.get(id.index())?.get_or_init(describe))
    }

    fn is_source_literal(&self, id: WordId) -> bool {
        self.source_word(id)
            .map_or_else(|| is_literal(self.rules().source_word(id)), |word| word.is_literal)
    }

    fn target_text(&self, id: WordId) -> &str {
        unmarked(self.rules().target_text(id))
    }

    fn is_target_literal(&self, id: WordId) -> bool {
        let find = || is_literal(self.target_text(id));
        self.is_target_literal.get(id.index()).map_or_else(find, |cell| *cell.get_or_init(find))
    }

    /// The number of occurrences of each of `rules` that `has_change` accepts. There is none unless
    /// those rules have most of their source side's count.
    fn usual_occurrences(
        &self,
        rules: &[TargetNormalizedRule],
        has_change: impl Fn(usize) -> bool + Copy,
    ) -> impl Iterator<Item = f32> {
        let changed = (0..rules.len()).filter(move |&index| has_change(index));
        let changed = changed.map(|index| &rules[index]);
        let is_usual = 2.0 * changed.clone().map(TargetNormalizedRule::count).sum::<f64>()
            > rules.iter().map(TargetNormalizedRule::count).sum();
        let occurrences =
            |rule: &TargetNormalizedRule| Some(rule.features().nth(self.inverse_count?)?.recip());
        changed.take_while(move |_| is_usual).filter_map(occurrences)
    }

    /// Marks as not kept each of `rules` that is unfaithful to the literals of `source`.
    fn check_literals(
        &self,
        source: &[Symbol],
        rules: &[TargetNormalizedRule],
        is_kept: &mut [bool],
    ) {
        let has_literal = words_of(source).any(|id| self.is_source_literal(id));
        let target_literals = |index: usize| {
            rules[index]
                .target()
                .filter(|&id| self.is_target_literal(id))
                .map(|id| self.target_text(id))
        };
        if !has_literal && (0..rules.len()).all(|index| target_literals(index).next().is_none()) {
            return;
        }
        let words = words_of(source).map(|id| self.rules().source_word(id)).collect_vec();
        let wanted = Literals::of(words.iter().copied());
        // One pair gives many rules with gaps, so only a phrase's occurrences show that there were
        // several pairs. And `at 3` is most often `à 15`, but only because of the `p.m.` after it.
        let last = words.iter().rfind(|word| word.contains(char::is_alphanumeric));
        let may_change = !source.contains(&Symbol::Gap)
            && !last.is_some_and(|last| last.ends_with(char::is_numeric));
        let found =
            (0..rules.len()).map(|index| Literals::of(target_literals(index))).collect_vec();
        for (index, literals) in found.iter().enumerate() {
            let is_new_identifier = |word: &str| {
                is_camel_case(word) && !words.iter().any(|source| folded(source) == folded(word))
            };
            let adds_identifier = |index: usize| target_literals(index).any(is_new_identifier);
            let is_faithful = literals.convertible == wanted.convertible
                && (wanted.has_suffix || !literals.has_suffix)
                && !adds_identifier(index);
            let is_alike = |other: usize| {
                found[other] == *literals && adds_identifier(other) == adds_identifier(index)
            };
            let is_regular = || {
                self.usual_occurrences(rules, is_alike)
                    .any(|count| count >= MIN_REGULAR_OCCURRENCES)
            };
            is_kept[index] &=
                literals.strict == wanted.strict && (is_faithful || (may_change && is_regular()));
        }
    }

    /// Marks as not kept each of `rules` that drops a word of `source` that is seldom dropped.
    fn check_drops(&self, source: &[Symbol], rules: &[TargetNormalizedRule], is_kept: &mut [bool]) {
        for (id, word) in words_of(source).filter_map(|id| Some((id, self.source_word(id)?))) {
            let Some(renderings) = &word.renderings else { continue };
            let may_be_regular = !(word.is_essential && source.contains(&Symbol::Gap));
            let drops = |rule: &TargetNormalizedRule| {
                !rule.target().any(|target| {
                    renderings.binary_search(&target).is_ok()
                        || self.rules().has_learned_link(id, target)
                })
            };
            let drops: SmallVec<[bool; 128]> = rules.iter().map(drops).collect();
            let occurrences = || self.usual_occurrences(rules, |index| drops[index]).sum::<f32>();
            if drops.contains(&true) && !(may_be_regular && occurrences() >= MIN_REGULAR_DROPS) {
                is_kept.iter_mut().zip(drops).for_each(|(is_kept, drops)| *is_kept &= !drops);
            }
        }
    }
}

impl RuleFilter for FaithfulRules {
    fn retain(&self, source: &[Symbol], rules: &mut Vec<TargetNormalizedRule>) {
        let mut is_kept = SmallVec::<[bool; 128]>::from_elem(true, rules.len());
        self.check_literals(source, rules, &mut is_kept);
        self.check_drops(source, rules, &mut is_kept);
        let mut is_kept = is_kept.into_iter();
        rules.retain(|_| is_kept.next() == Some(true));
    }

    fn allows_word(&self, source: WordId, target: WordId) -> bool {
        !self.is_source_literal(source) && !self.is_target_literal(target)
    }
}
