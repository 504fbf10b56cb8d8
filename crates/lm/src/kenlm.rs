//! KenLM's binary files, which KenLM itself reads.
//!
//! The search needs a state that is one number, so each context that KenLM keeps gets one when it
//! is first met. There are at most as many as the model has n-grams.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{PoisonError, RwLock};

use hiero_corpus::escape;
use hiero_io::{Error, Result};
use kenlm::{Config, LoadMethod, Model, State};
use rustc_hash::FxHashMap;

use crate::ngram::IMPOSSIBLE;
use crate::{LmState, LmWord};

pub(crate) struct KenLm {
    model: Model,
    path: PathBuf,
    pub begin: LmState,
    contexts: RwLock<Contexts>,
}

#[derive(Default)]
struct Contexts {
    /// By their numbers, each with its words. The first is empty.
    all: Vec<(Vec<u32>, State)>,
    /// For the words of a matched n-gram, the context that is left after it.
    after: FxHashMap<Vec<u32>, LmState>,
}

impl KenLm {
    pub fn open(path: &Path) -> Result<Self> {
        // Read and not mapped, since nothing would notice if the file were then overwritten.
        let config =
            Config { load_method: LoadMethod::Read, show_progress: false, ..Config::default() };
        let model = Model::with_config(path, config).map_err(|cause| {
            // Its first line is a place in KenLM's source.
            let cause = cause.to_string();
            let cause = cause.lines().skip(usize::from(cause.contains('\n'))).collect::<Vec<_>>();
            Error::file(path.display(), format!("KenLM cannot read it: {}", cause.join(" ")))
        })?;
        let mut contexts = Contexts::default();
        contexts.number(&[], model.null_context_state());
        let begin = contexts.number(&[model.begin_sentence_index()], model.begin_sentence_state());
        Ok(Self { model, path: path.to_owned(), begin, contexts: contexts.into() })
    }

    pub fn copy(&self, out: &mut dyn io::Write) -> io::Result<()> {
        io::copy(&mut File::open(&self.path)?, out).map(drop)
    }

    /// KenLM's number for the unknown word is 0, as ours is.
    pub fn word(&self, word: &str) -> LmWord {
        let escaped = escape(word);
        // Other tools do not escape, and only their markers must stay apart from words.
        let bare = Some(word).filter(|word| *word != escaped && !word.starts_with(['<', '\\']));
        let mut numbers = [&*escaped].into_iter().chain(bare).flat_map(|it| self.model.index(it));
        numbers.find(|&number| number != 0).map_or(LmWord::UNKNOWN, LmWord)
    }

    pub fn order(&self) -> usize {
        self.model.order().into()
    }

    pub fn end(&self) -> LmWord {
        LmWord(self.model.end_sentence_index())
    }

    /// `word` must be one of this model's.
    pub fn score(&self, state: LmState, word: LmWord) -> (f32, LmState) {
        let contexts = self.contexts.read().unwrap_or_else(PoisonError::into_inner);
        let (words, before) = contexts.all.get(state.0 as usize).unwrap_or(&contexts.all[0]);
        let mut after = before.clone();
        let found = self.model.base_full_score(before, word.0, &mut after);
        let found = found.expect("the states are this model's");
        let kept = found.ngram_length.min(self.model.order() - 1).max(1);
        let matched = [&words[(words.len() + 1).saturating_sub(kept.into())..], &[word.0]].concat();
        let known = contexts.after.get(&matched).copied();
        drop(contexts);
        (found.log_prob.max(IMPOSSIBLE), known.unwrap_or_else(|| self.add(&matched, after)))
    }

    /// Numbers the `state` after the `matched` words, by the fewest of them that give it.
    fn add(&self, matched: &[u32], state: State) -> LmState {
        let gives_state = |words: &&[u32]| {
            // States compare as bytes, the unused ones too, so each is written over a copy of `state`.
            let step = |before: State, &word: &u32| {
                let mut after = state.clone();
                self.model.base_score(&before, word, &mut after).map(|_| after)
            };
            let (last, first) = words.split_last().expect("it has a word");
            let before = first.iter().try_fold(self.model.null_context_state(), step);
            before.and_then(|before| step(before, last)).is_ok_and(|after| after == state)
        };
        let mut suffixes = (0..matched.len()).rev().map(|start| &matched[start..]);
        let mut words = suffixes.find(gives_state).unwrap_or(matched);
        if self.is_empty(&state) {
            words = &[];
        }
        let mut contexts = self.contexts.write().unwrap_or_else(PoisonError::into_inner);
        let number = contexts.number(words, state);
        contexts.after.insert(matched.to_vec(), number);
        number
    }

    /// Only after an empty state does KenLM say that more context could have changed a unigram's score.
    fn is_empty(&self, state: &State) -> bool {
        let found = self.model.base_full_score(state, self.end().0, &mut state.clone());
        found.is_ok_and(|found| found.ngram_length == 1 && !found.independent_left)
    }
}

impl Contexts {
    fn number(&mut self, words: &[u32], state: State) -> LmState {
        *self.after.entry(words.to_vec()).or_insert_with(|| {
            self.all.push((words.to_vec(), state));
            LmState(self.all.len() as u32 - 1)
        })
    }
}
