//! A cache LM (Kuhn and De Mori 1990): an n-gram model of the sentences that a system has learned,
//! which grows one sentence at a time and adapts a fixed model to them.
//!
//! It is a hierarchical Pitman-Yor model in its Kneser-Ney approximation (Teh 2006), whose base
//! distribution is the fixed model's. So a word's probability is `own + rest × fixed`, and a cache
//! of few sentences changes the fixed model only where it has seen the context.

use std::sync::Arc;

use hiero_io::SnapshotMap;

use crate::{LmState, LmWord};

const ORDER: usize = 4;
const DISCOUNT: f32 = 0.75;
/// The concentration of the empty context, and of the others. The former is high, so that the first
/// few sentences do not make all of their words likely everywhere.
const UNIGRAM_CONCENTRATION: f32 = 1000.0;
const CONCENTRATION: f32 = 4.0;
/// Its weight in a final interpolation with the fixed model.
const SHARE: f32 = 0.4;

#[derive(Clone, Copy)]
struct Ngram {
    /// For the longest n-grams, the number of occurrences. For the others, the number of distinct
    /// words that precede it.
    count: u32,
    /// The state after it.
    state: LmState,
}

#[derive(Clone, Copy, Default)]
struct Context {
    /// The sum of the counts of its extensions, and the number of those that have a count.
    total: u32,
    distinct: u32,
    /// The state of the context without its first word.
    suffix: LmState,
}

/// What the cache makes of a fixed model's probability of one word.
#[derive(Clone, Copy, Debug)]
pub struct Adaptation {
    own: f32,
    rest: f32,
}

impl Adaptation {
    /// The adapted log10 probability, given the `fixed` model's.
    #[inline]
    pub fn of(self, fixed: f32) -> f32 {
        (self.own + self.rest * (fixed * std::f32::consts::LN_10).exp()).max(f32::MIN_POSITIVE).ln()
            * std::f32::consts::LOG10_E
    }
}

/// A cache LM. A clone is a cheap snapshot. Its words and states are valid only for it and for
/// clones that are made later.
#[derive(Clone, Default)]
pub struct CacheModel {
    words: SnapshotMap<Arc<str>, LmWord>,
    word_count: u32,
    /// By the state of the context, and the last word.
    ngrams: SnapshotMap<(LmState, LmWord), Ngram>,
    contexts: SnapshotMap<LmState, Context>,
    state_count: u32,
}

impl CacheModel {
    /// The word to score after the last one of a sentence.
    pub const END_OF_SENTENCE: LmWord = LmWord::END;

    /// Returns the id of a word of text, or the unknown word.
    pub fn word(&self, word: &str) -> LmWord {
        self.words.get(word).copied().unwrap_or(LmWord::UNKNOWN)
    }

    /// Whether `word` stands for the words that it has never had.
    #[inline]
    pub fn is_unknown(&self, word: LmWord) -> bool {
        word == LmWord::UNKNOWN
    }

    /// The state at the start of a sentence.
    pub fn begin(&self) -> LmState {
        self.ngrams.get(&(LmState::EMPTY, LmWord::BEGIN)).map_or(LmState::EMPTY, |it| it.state)
    }

    /// How to adapt the probability of `word` in `state`, and the state after it.
    pub fn score(&self, mut state: LmState, word: LmWord) -> (Adaptation, LmState) {
        let (mut own, mut rest, mut next) = (0.0, 1.0, None);
        while let Some(context) = self.contexts.get(&state) {
            let concentration =
                if state == LmState::EMPTY { UNIGRAM_CONCENTRATION } else { CONCENTRATION };
            let scale = rest / (context.total as f32 + concentration);
            let ngram = if self.is_unknown(word) { None } else { self.ngrams.get(&(state, word)) };
            if let Some(ngram) = ngram.filter(|ngram| ngram.count > 0) {
                own += scale * (ngram.count as f32 - DISCOUNT);
                next = next.or(Some(ngram.state));
            }
            rest = scale * (concentration + DISCOUNT * context.distinct as f32);
            if std::mem::replace(&mut state, context.suffix) == LmState::EMPTY {
                break;
            }
        }
        let adaptation = Adaptation { own: SHARE * own, rest: SHARE * rest + (1.0 - SHARE) };
        (adaptation, next.unwrap_or(LmState::EMPTY))
    }

    /// Adds a sentence.
    pub fn add<'a>(&mut self, words: impl IntoIterator<Item = &'a str>) {
        self.change(words, 1);
    }

    /// Takes out a sentence that was added.
    pub fn remove<'a>(&mut self, words: impl IntoIterator<Item = &'a str>) {
        self.change(words, -1);
    }

    fn intern(&mut self, word: &str) -> LmWord {
        self.words.get(word).copied().unwrap_or_else(|| {
            self.word_count += 1;
            let id = LmWord(LmWord::END.0 + self.word_count);
            self.words.insert(word.into(), id);
            id
        })
    }

    /// The state after `word` in `context`, which is made if need be. `suffix` is the state after
    /// `word` in the context that is one word shorter.
    fn state_after(
        &mut self,
        context: LmState,
        word: LmWord,
        suffix: LmState,
        order: usize,
    ) -> LmState {
        if let Some(ngram) = self.ngrams.get(&(context, word)) {
            return ngram.state;
        }
        let mut state = suffix;
        if order < ORDER {
            self.state_count += 1;
            state = LmState(self.state_count);
            self.contexts.insert(state, Context { suffix, ..Context::default() });
        }
        self.ngrams.insert((context, word), Ngram { count: 0, state });
        state
    }

    fn change<'a>(&mut self, words: impl IntoIterator<Item = &'a str>, change: i32) {
        let words: Vec<_> = words.into_iter().map(|word| self.intern(word)).collect();
        let begin = self.state_after(LmState::EMPTY, LmWord::BEGIN, LmState::EMPTY, 1);
        // The states of the last 0, 1, 2 and more words.
        let mut contexts = vec![LmState::EMPTY, begin];
        for word in words.into_iter().chain([LmWord::END]) {
            let mut next = vec![LmState::EMPTY];
            for (order, &context) in (1..).zip(&contexts) {
                next.push(self.state_after(context, word, next[order - 1], order));
            }
            // A shorter n-gram counts each longer one once, however often that occurs.
            for &context in contexts.iter().rev() {
                let new = || unreachable!("it has just been given a state");
                let count = &mut self.ngrams.get_or_insert_with((context, word), new).count;
                let was_seen = *count > 0;
                *count = count.saturating_add_signed(change);
                let is_first_or_last = was_seen != (*count > 0);
                let context = self.contexts.get_or_default(context);
                context.total = context.total.saturating_add_signed(change);
                if !is_first_or_last {
                    break;
                }
                context.distinct = context.distinct.saturating_add_signed(change);
            }
            next.truncate(ORDER);
            contexts = next;
        }
    }
}
