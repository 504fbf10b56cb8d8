//! What is known of a sentence before the search: where the rules match it, how they may be applied
//! to its spans, and the future cost of each span.

mod application;
mod future_costs;
mod matching;

pub(crate) use application::{Application, for_each_application};
pub(crate) use future_costs::FutureCosts;
pub(crate) use matching::{Matches, PassThrough, Pattern};

#[derive(Default)]
pub(crate) struct Chart {
    pub matches: Matches,
    pub future_costs: FutureCosts,
}
