//! Queries KenLM's binary files through the KenLM library.
//!
//! The search needs a state that is one integer, whereas KenLM's state is a struct. So each KenLM
//! state is given a number when it is first seen. There are at most as many states as the model has
//! n-grams.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{PoisonError, RwLock};

use hiero_corpus::escape;
use hiero_io::{Error, Result};
use kenlm::{Config, LoadMethod, Model, State};
use rustc_hash::FxHashMap;

use crate::ngram::LOG_ZERO;
use crate::{LmState, LmWord};

pub(crate) struct KenLm {
    model: Model,
    path: PathBuf,
    /// The state after `<s>`.
    pub begin: LmState,
    contexts: RwLock<Contexts>,
}

/// The KenLM states that have been seen so far.
#[derive(Default)]
struct Contexts {
    /// Indexed by [`LmState`]. The first is the empty context.
    all: Vec<Context>,
    /// Maps the last words of a matched n-gram to the state after them.
    state_after: FxHashMap<Vec<u32>, LmState>,
}

/// A KenLM state, with the ids of the context words that it stands for.
struct Context {
    words: Vec<u32>,
    state: State,
}

impl KenLm {
    pub fn open(path: &Path) -> Result<Self> {
        // The file is read and not mapped, since nothing would notice if a mapped file were
        // overwritten.
        let config =
            Config { load_method: LoadMethod::Read, show_progress: false, ..Config::default() };
        let model = Model::with_config(path, config).map_err(|cause| {
            // The first line of KenLM's message only gives a location in its source code.
            let cause = cause.to_string();
            let cause = cause.lines().skip(usize::from(cause.contains('\n'))).collect::<Vec<_>>();
            Error::file(path.display(), format!("KenLM cannot read it: {}", cause.join(" ")))
        })?;
        let mut contexts = Contexts::default();
        contexts.intern(&[], model.null_context_state());
        let begin = contexts.intern(&[model.begin_sentence_index()], model.begin_sentence_state());
        Ok(Self { model, path: path.to_owned(), begin, contexts: contexts.into() })
    }

    /// Writes the bytes of the file that the model was read from.
    pub fn copy(&self, out: &mut dyn io::Write) -> io::Result<()> {
        io::copy(&mut File::open(&self.path)?, out).map(drop)
    }

    /// Returns KenLM's id for a word of text. Its id for the unknown word is 0, as ours is.
    pub fn word(&self, word: &str) -> LmWord {
        let escaped = escape(word);
        // hiero's ARPA text *escapes* a word that looks like syntax, such as `[X]` or a literal
        // `<s>`, with a backslash. Other tools do not, so the unescaped spelling is tried too,
        // unless it could be mistaken for `<s>`, `</s>`, `<unk>` or an escaped word.
        let unescaped =
            Some(word).filter(|word| *word != escaped && !word.starts_with(['<', '\\']));
        let mut ids = [&*escaped]
            .into_iter()
            .chain(unescaped)
            .flat_map(|spelling| self.model.index(spelling));
        ids.find(|&number| number != 0).map_or(LmWord::UNKNOWN, LmWord)
    }

    pub fn order(&self) -> usize {
        self.model.order().into()
    }

    pub fn end(&self) -> LmWord {
        LmWord(self.model.end_sentence_index())
    }

    /// Returns the score of `word` and the state after it. `word` must be an id of this model.
    pub fn score(&self, state: LmState, word: LmWord) -> (f32, LmState) {
        let contexts = self.contexts.read().unwrap_or_else(PoisonError::into_inner);
        let Context { words, state: before } =
            contexts.all.get(state.0 as usize).unwrap_or(&contexts.all[0]);
        let mut after = before.clone();
        let found = self.model.base_full_score(before, word.0, &mut after);
        let found = found.expect("the states are this model's");
        // The next state depends only on the matched n-gram, cut to its last order − 1 words.
        // `matched` always includes `word`, even in a unigram model.
        let context_length = found.ngram_length.min(self.model.order() - 1).max(1);
        let matched =
            [&words[(words.len() + 1).saturating_sub(context_length.into())..], &[word.0]].concat();
        let known = contexts.state_after.get(&matched).copied();
        drop(contexts);
        (found.log_prob.max(LOG_ZERO), known.unwrap_or_else(|| self.intern_state(&matched, after)))
    }

    /// Returns the number of `state`, which follows the `matched` words. A state is identified by
    /// the shortest suffix of those words that leads to it, so that equal states get one number.
    fn intern_state(&self, matched: &[u32], state: State) -> LmState {
        let gives_state = |words: &&[u32]| {
            // KenLM's states are compared as bytes, including the unused ones. So each result is
            // written over a copy of `state`, which makes the unused bytes equal.
            let advance = |before: State, &word: &u32| {
                let mut after = state.clone();
                self.model.base_score(&before, word, &mut after).map(|_| after)
            };
            let (last, first) = words.split_last().expect("it has a word");
            let before = first.iter().try_fold(self.model.null_context_state(), advance);
            before.and_then(|before| advance(before, last)).is_ok_and(|after| after == state)
        };
        let mut suffixes = (0..matched.len()).rev().map(|start| &matched[start..]);
        let mut words = suffixes.find(gives_state).unwrap_or(matched);
        if self.is_empty(&state) {
            words = &[];
        }
        let mut contexts = self.contexts.write().unwrap_or_else(PoisonError::into_inner);
        let number = contexts.intern(words, state);
        contexts.state_after.insert(matched.to_vec(), number);
        number
    }

    /// Whether `state` has no context words. The bindings do not expose that, but only after an
    /// empty state does KenLM report a unigram match that more left context could have changed.
    fn is_empty(&self, state: &State) -> bool {
        let found = self.model.base_full_score(state, self.end().0, &mut state.clone());
        found.is_ok_and(|found| found.ngram_length == 1 && !found.independent_left)
    }
}

impl Contexts {
    fn intern(&mut self, words: &[u32], state: State) -> LmState {
        *self.state_after.entry(words.to_vec()).or_insert_with(|| {
            self.all.push(Context { words: words.to_vec(), state });
            LmState(self.all.len() as u32 - 1)
        })
    }
}
