//! `hiero-nmt`: the libtorch back end of the Transformer, and the only program that links libtorch.
//!
//! `hiero nmt` executes it for training, and for any work on a GPU or in bf16.

mod backend;
mod batch;
mod device;
mod layers;
mod model;
mod parameters;
mod tensor_file;
#[cfg(test)]
mod tests;
mod training;
mod transformer;

use std::path::Path;
use std::process::ExitCode;

use hiero_cli::Console;
use hiero_cli::nmt::{DeviceFlags, Libtorch};
use hiero_io::Result;
use hiero_neural::Translator;
use hiero_neural::recipe::{TrainingOutcome, TrainingRun};

use device::Placement;
use model::Model;

impl Libtorch for Placement {
    fn is_on_gpu(&self) -> bool {
        self.device.is_cuda()
    }

    fn open(&self, directory: &Path) -> Result<Translator> {
        let model = Model::open(directory, *self)?;
        let weights = model.read_weights(directory)?;
        Ok(Translator {
            aligner: Some(model.cpu_backend(&weights).into()),
            ..model.translator(&weights)
        })
    }

    fn train(&self, run: TrainingRun, console: &Console) -> Result<TrainingOutcome> {
        training::train(run, *self, console)
    }
}

fn main() -> ExitCode {
    // tch reports libtorch's errors, such as a GPU out of memory, by panicking.
    std::panic::set_hook(Box::new(|panic| {
        let message = panic.payload_as_str().unwrap_or_default();
        // tch formats the error with `Debug`, which writes a newline as a backslash and `n`. Only
        // the first line is shown.
        eprintln!("error: {}", message.split("\\n").next().unwrap_or_default());
        std::process::exit(1);
    }));
    hiero_cli::nmt::main_with_libtorch(|DeviceFlags { device, precision }| {
        let placement = Placement::new(device, precision)?;
        tch::set_num_threads(rayon::current_num_threads() as i32);
        Ok(placement)
    })
}
