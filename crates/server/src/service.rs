//! Translates and learns for every API, within the limits.

use std::sync::Arc;

use hiero_engine::Translation;
use hiero_formats::line_pairs;
use hyper::StatusCode;
use itertools::Itertools;
use tokio::sync::{Semaphore, SemaphorePermit};

use crate::models::{Models, ServedModel};
use crate::queue::{Queue, Task};
use crate::response::Refusal;
use crate::settings::Limits;
use crate::text::Text;

pub(crate) struct Service {
    pub models: Models,
    pub queue: Queue,
    pub limits: Limits,
    pub learns: bool,
    /// A permit for each place in the queue, and one for each byte of its text.
    places: Semaphore,
    text_bytes: Semaphore,
    /// One request learns at a time, so that those that time out while they wait learn nothing.
    learning: Arc<Semaphore>,
}

impl Service {
    pub fn new(models: Models, limits: Limits, learns: bool) -> Self {
        let (places, text_bytes) =
            (Semaphore::new(limits.queue), Semaphore::new(limits.queued_text_bytes()));
        let learning = Semaphore::new(1).into();
        Self { models, queue: Queue::default(), limits, learns, places, text_bytes, learning }
    }

    /// Takes a place in the queue for a request with these `texts`.
    pub fn admit(&self, texts: &[impl AsRef<str>]) -> Result<[SemaphorePermit<'_>; 2], Refusal> {
        let (bytes, limit) =
            (texts.iter().map(|text| text.as_ref().len()).sum::<usize>(), self.limits.text_bytes);
        if texts.len() > Limits::TEXTS {
            return Err(Refusal::too_large(format!(
                "the request has {} texts, and the limit is {}",
                texts.len(),
                Limits::TEXTS
            )));
        } else if bytes > limit {
            return Err(Refusal::too_large(format!(
                "the request has {bytes} bytes of text, and the limit is {limit}"
            )));
        }
        let permits = self
            .places
            .try_acquire()
            .and_then(|place| Ok([place, self.text_bytes.try_acquire_many(bytes as u32)?]));
        permits.map_err(|_| Refusal::busy())
    }

    pub async fn translate(
        &self,
        task: &Task,
        texts: &[String],
        is_html: bool,
    ) -> Result<Vec<Translation>, Refusal> {
        let _admission = self.admit(texts)?;
        let model = task.direction.engine.model();
        let texts: Vec<_> =
            texts.iter().map(|text| Text::new(text, is_html, &model)).try_collect()?;
        let lines = texts.iter().flat_map(Text::lines).map(str::to_owned).collect();
        let mut translations = self.queue.translate(task, lines).await?.into_iter();
        Ok(texts
            .iter()
            .map(|text| text.join(&translations.by_ref().take(text.lines().len()).collect_vec()))
            .collect())
    }

    pub fn check_learning(&self) -> Result<(), Refusal> {
        let message = "this server does not learn; start it with --learn";
        self.learns.then_some(()).ok_or_else(|| Refusal::new(StatusCode::FORBIDDEN, message))
    }

    /// Teaches `model` texts with their translations, and returns when they are stored.
    pub async fn learn(
        &self,
        model: &Arc<ServedModel>,
        texts: Vec<[String; 2]>,
    ) -> Result<(), Refusal> {
        let turn =
            Arc::clone(&self.learning).acquire_owned().await.map_err(|_| Refusal::fault())?;
        let model = Arc::clone(model);
        let learning = tokio::task::spawn_blocking(move || {
            let _turn = turn;
            let pairs = texts.iter().flat_map(|[source, target]| line_pairs(source, target));
            model.learn(&pairs.map(Into::into).collect_vec())
        });
        Ok(learning.await.map_err(|_| Refusal::fault())??)
    }
}
