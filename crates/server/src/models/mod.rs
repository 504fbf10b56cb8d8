//! The models that are served, and the choice among them by language.

mod direction;
mod glossary;
mod served;
mod stamps;

use std::sync::Arc;

use hiero_formats::{Language, LanguageMatch};
use hiero_io::{Error, Result};
use itertools::Itertools;

pub(crate) use direction::{Direction, UNDETERMINED};
pub(crate) use served::ServedModel;

use crate::response::Refusal;
use crate::settings::Settings;

/// The source language with which a client leaves the choice to the server.
pub(crate) const AUTO: &str = "auto";

pub(crate) struct Models(pub Vec<Arc<ServedModel>>);

impl Models {
    pub fn open(settings: &Settings) -> Result<Self> {
        let open = |path: &std::path::PathBuf| ServedModel::open(path, settings).map(Arc::new);
        let models = Self(settings.models.iter().map(open).try_collect()?);
        let directions = models.directions();
        if let Some((model, _)) =
            directions.iter().find(|(_, it)| it.to == UNDETERMINED).filter(|_| models.0.len() > 1)
        {
            let message = "the model has no record of its languages, so requests cannot choose it; name them with --from and --to";
            return Err(Error::file(model.path.display(), message));
        }
        if let Some(path) = &settings.glossary {
            glossary::check(path, &directions.into_iter().map(|(_, it)| it).collect_vec())?;
        }
        Ok(models)
    }

    /// Each direction that is served now, with its model.
    pub fn directions(&self) -> Vec<(&Arc<ServedModel>, Arc<Direction>)> {
        self.0
            .iter()
            .flat_map(|model| model.directions().into_iter().map(move |it| (model, it)))
            .collect()
    }

    /// The model and direction that best fit the languages of a request.
    pub fn choose(
        &self,
        from: &str,
        to: &str,
    ) -> Result<(&Arc<ServedModel>, Arc<Direction>), Refusal> {
        let [source, target] = [from, to].map(|tag| Language::new(&format!("{tag:.40}")));
        let fit = |direction: &Direction| match from {
            _ if direction.to == UNDETERMINED => Some([LanguageMatch::Sibling; 2]),
            AUTO => Some([direction.target.match_for(&target)?, LanguageMatch::Exact]),
            _ => Some([direction.target.match_for(&target)?, direction.source.match_for(&source)?]),
        };
        let directions = self.directions();
        let best =
            directions.iter().filter(|(_, it)| fit(it).is_some()).min_set_by_key(|(_, it)| fit(it));
        match best[..] {
            [] => {
                let served = directions
                    .iter()
                    .map(|(_, it)| format!("{} to {}", it.from, it.to))
                    .unique()
                    .join(", ");
                Err(Refusal::bad_request(format!(
                    "{from:.40} to {to:.40} is not supported; there is {served}"
                )))
            }
            // One Transformer reads all its languages without being told which.
            [(model, first), ..]
                if from == AUTO
                    && best
                        .iter()
                        .any(|(other, it)| !Arc::ptr_eq(model, other) && it.from != first.from) =>
            {
                Err(Refusal::bad_request(format!(
                    "several languages are translated into {to:.40}; name the source"
                )))
            }
            [(model, direction), ..] => Ok((model, Arc::clone(direction))),
        }
    }
}
