//! Writes checkpoints and weights in the background, so that training does not wait for the disk.
//!
//! One write is under way at a time. A checkpoint is written before the weights that go with it.

use std::path::PathBuf;
use std::sync::Arc;
use std::thread::JoinHandle;

use hiero_io::Result;
use serde_json::Value;

use super::checkpoint::Checkpoint;
use super::directory::RunDirectory;
use crate::model::{Model, StoredWeights};

/// Where a run's files go.
struct Destination {
    model: Arc<Model>,
    directory: PathBuf,
    checkpoint: PathBuf,
    /// The settings that a resumed run must share with the checkpoint.
    settings: Value,
}

pub struct Saver {
    destination: Arc<Destination>,
    pending: Option<JoinHandle<Result<()>>>,
}

/// The weights for the model, if the checkpoint's validation is the best so far.
fn weights_if_best(Checkpoint { progress, recent_weights, .. }: &Checkpoint) -> Option<Vec<f32>> {
    let best = progress.best.filter(|best| best.step == progress.step);
    best.map(|best| recent_weights.average(best.averaged))
}

impl Destination {
    fn write_weights(&self, weights: Option<Vec<f32>>) -> Result<()> {
        let weights = weights.map(StoredWeights::new);
        weights.map_or(Ok(()), |weights| self.model.write_weights(&self.directory, &weights))
    }
}

impl Saver {
    pub fn new(model: Arc<Model>, directory: &RunDirectory, settings: Value) -> Self {
        let (checkpoint, directory) = (directory.checkpoint(), directory.path.clone());
        Self {
            destination: Arc::new(Destination { model, directory, checkpoint, settings }),
            pending: None,
        }
    }

    /// Writes the model's weights now, if they are the `checkpoint`'s. A resumed run calls this, in
    /// case it was killed between the two files.
    pub fn write_weights_if_best(&self, checkpoint: &Checkpoint) -> Result<()> {
        self.destination.write_weights(weights_if_best(checkpoint))
    }

    /// Waits for the previous write, and starts that of `checkpoint`.
    pub fn start(&mut self, checkpoint: Checkpoint) -> Result<()> {
        self.wait()?;
        let destination = Arc::clone(&self.destination);
        self.pending = Some(std::thread::spawn(move || {
            let weights = weights_if_best(&checkpoint);
            checkpoint.write(&destination.checkpoint, &destination.settings)?;
            destination.write_weights(weights)
        }));
        Ok(())
    }

    /// Fails if the latest write has failed by now.
    pub fn check(&mut self) -> Result<()> {
        if self.pending.as_ref().is_some_and(JoinHandle::is_finished) {
            self.wait()
        } else {
            Ok(())
        }
    }

    /// Waits until all is on the disk.
    pub fn wait(&mut self) -> Result<()> {
        let join = |thread: JoinHandle<_>| {
            thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        };
        self.pending.take().map_or(Ok(()), join)
    }
}

impl Drop for Saver {
    /// libtorch reports errors by panicking, and the last checkpoint must outlive such an error.
    fn drop(&mut self) {
        self.pending.take().map(JoinHandle::join);
    }
}
