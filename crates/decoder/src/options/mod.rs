//! Translation options: rules with all the scores that do not depend on the sentence.

mod cache;
mod scoring;

pub(crate) use cache::{DEFAULT_CAPACITY, GroupId, OptionCache, OptionId, SideId};
