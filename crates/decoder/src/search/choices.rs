//! The ways to extend a hypothesis, which are the columns of a cube in cube pruning.
//!
//! An *application* places a source side in an untranslated span, and leaves *children*: the spans
//! that are still to be translated. An *option* is one scored translation of that source side. A
//! *choice* is an application with one of its options.
//!
//! For a span and a number of source words, this module lists all choices by their estimated
//! scores. A list is started when the search first reads it, and is extended only as far as the
//! search reads.
//!
//! A rule with gaps often has the same target words and the same children as a phrase with glue:
//! `das [X,1] → the [X,1]` does the same as `das → the` followed by the rest of the span. Only the
//! better of the two is listed, since the other would add no new state and no new string.

use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;

use hiero_nbest::Ranked;
use index_vec::{IndexVec, define_index_type};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::chart::{Application, Chart, for_each_application};
use crate::decoder::Decoder;
use crate::options::{OptionCache, OptionId};
use crate::span::Span;

define_index_type! {
    pub(crate) struct ApplicationId = u32;
    DISABLE_MAX_INDEX_CHECK = true;
}
define_index_type! {
    pub(super) struct ListId = u32;
    DISABLE_MAX_INDEX_CHECK = true;
}

/// What the search of one sentence reads. The options are mutable because they are ranked on
/// demand.
pub(crate) struct SearchSpace<'a> {
    pub decoder: &'a Decoder,
    pub chart: &'a Chart,
    pub options: &'a mut OptionCache,
}

#[derive(Clone, Copy)]
pub(super) struct Choice {
    pub application: ApplicationId,
    pub option: OptionId,
    /// Its weighted features, without the LMs' log probabilities and `BacktrackHeight`, which
    /// depend on the hypothesis.
    pub score: f32,
    /// The sum of the future costs of its children.
    pub future_cost: f32,
    /// The sum of those two and of its LM score without context.
    pub estimate: f32,
}

/// How far the options of an application have been listed, with the score and the future cost that
/// the application adds to each option.
struct OptionCursor {
    score: f32,
    future_cost: f32,
    next_rank: usize,
}

#[derive(Default)]
struct ChoiceList {
    choices: Vec<Choice>,
    /// The applications that have unlisted options, by the estimate of the best of those.
    unlisted: BinaryHeap<Ranked<ApplicationId>>,
}

#[derive(PartialEq, Eq, Hash)]
struct ListKey {
    span: Span,
    word_count: u8,
}

/// What a choice does to a hypothesis, its score aside.
#[derive(PartialEq, Eq, Hash)]
struct Effect {
    children_and_span: u64,
    target_hash: u64,
}

#[derive(Default)]
pub(super) struct Choices {
    pub applications: IndexVec<ApplicationId, Application>,
    cursors: IndexVec<ApplicationId, OptionCursor>,
    list_ids: FxHashMap<ListKey, ListId>,
    /// Only the first `list_ids.len()` are in use. The others keep their memory for later
    /// sentences.
    lists: IndexVec<ListId, ChoiceList>,
    /// The effects of all choices that have been listed.
    effects: FxHashSet<Effect>,
}

impl Choices {
    pub fn clear(&mut self) {
        self.applications.clear();
        self.cursors.clear();
        self.list_ids.clear();
        self.effects.clear();
    }

    /// The list of the choices that translate `word_count` words of `span`. Its first choice is
    /// ready, unless the constraints allow none.
    pub fn list(&mut self, space: &mut SearchSpace, span: Span, word_count: u8) -> ListId {
        let new_id = ListId::new(self.list_ids.len());
        let id = *self.list_ids.entry(ListKey { span, word_count }).or_insert(new_id);
        if id == new_id {
            self.start_list(space, id, ListKey { span, word_count });
        }
        self.estimate(space, id, 0);
        id
    }

    fn start_list(&mut self, space: &SearchSpace, id: ListId, key: ListKey) {
        let SearchSpace { decoder, chart: Chart { matches, constraints, future_costs }, .. } =
            space;
        self.lists.raw.resize_with(self.lists.len().max(id.index() + 1), ChoiceList::default);
        let list = &mut self.lists[id];
        list.choices.clear();
        let mut unlisted = std::mem::take(&mut list.unlisted).into_vec();
        unlisted.clear();
        for_each_application(decoder, matches, key.span, key.word_count, |application, matched| {
            if !constraints.is_empty() && !constraints.allows(application) {
                return;
            }
            let reordering = application.reordering_score(decoder, matched);
            let future_cost = future_costs.of_all(application.children);
            let estimate =
                matched.best_estimates[application.orientation] + reordering + future_cost;
            unlisted.push(Ranked::new(estimate, self.applications.push(*application)));
            let score = reordering + matched.context_scores[application.orientation];
            self.cursors.push(OptionCursor { score, future_cost, next_rank: 0 });
        });
        list.unlisted = unlisted.into();
        debug_assert!(
            !constraints.is_empty()
                || future_costs.by_word_count(key.span).any(|(word_count, cost)| {
                    let best = list.unlisted.peek().map_or(f32::NAN, |first| first.score());
                    // Sums in another order differ by the rounding of their largest terms.
                    let terms = matches.all.iter().flat_map(|it| it.best_estimates.values());
                    let largest = terms.map(f32::abs).fold(cost.abs(), f32::max);
                    word_count == key.word_count && (best - cost).abs() <= 1e-2 + 1e-4 * largest
                }),
            "a future cost must equal the best estimate among the span's applications"
        );
    }

    /// The estimate of the choice at `rank`, unless the list is shorter. Ranks must be asked for in
    /// order, since each call extends the list by at most one choice.
    #[inline]
    pub fn estimate(&mut self, space: &mut SearchSpace, list: ListId, rank: usize) -> Option<f32> {
        let listed = self.lists[list].choices.get(rank).map(|choice| choice.estimate);
        listed.or_else(|| self.list_next(space, list))
    }

    /// A choice for which [`Self::estimate`] has been called.
    #[inline]
    pub fn get(&self, list: ListId, rank: usize) -> Option<Choice> {
        self.lists[list].choices.get(rank).copied()
    }

    /// Adds the next best choice to a list, and returns its estimate.
    fn list_next(&mut self, space: &mut SearchSpace, list: ListId) -> Option<f32> {
        let ChoiceList { choices, unlisted } = &mut self.lists[list];
        loop {
            let mut best = unlisted.peek_mut()?;
            let (id, estimate) = (best.index(), best.score());
            let (application, cursor) = (&self.applications[id], &mut self.cursors[id]);
            let group = space.chart.matches.all[application.match_id].group;
            let mut ranked =
                space.options.ranked_from(group, application.orientation, cursor.next_rank);
            let (option_id, option) = ranked.next().expect("it has an unlisted option");
            cursor.next_rank += 1;
            match ranked.next().map(|(_, next)| next.estimate(application.orientation)) {
                Some(next) => *best = Ranked::new(next + cursor.score + cursor.future_cost, id),
                None => drop(PeekMut::pop(best)),
            }
            let effect = Effect {
                children_and_span: application.children.key_with(application.span),
                target_hash: bytemuck::cast(option.target_hash),
            };
            if self.effects.insert(effect) {
                choices.push(Choice {
                    application: id,
                    option: option_id,
                    score: cursor.score + option.scores[application.orientation],
                    future_cost: cursor.future_cost,
                    estimate,
                });
                return Some(estimate);
            }
        }
    }
}
