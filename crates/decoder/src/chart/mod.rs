//! What is known of a sentence before the search: where the rules match it, how they may be applied
//! to its spans, and the future cost of each span.

mod application;
mod constraints;
mod future_costs;
mod matching;
mod pass_through;

pub(crate) use application::{Application, for_each_application};
pub(crate) use constraints::ReorderingConstraints;
pub(crate) use future_costs::FutureCosts;
pub(crate) use matching::{Match, Matches};
pub(crate) use pass_through::{PassThrough, Segment};

#[derive(Default)]
pub(crate) struct Chart {
    pub matches: Matches,
    pub constraints: ReorderingConstraints,
    pub future_costs: FutureCosts,
}
