//! `hiero-nmt`: the libtorch back end of the Transformer, and the only program that links libtorch.
//!
//! `hiero nmt` executes it for work on a GPU. Run by itself with `--device cpu`, it uses libtorch
//! there too, which makes it an oracle for hiero's own kernels.

mod backend;
mod batch;
mod cuda;
mod device;
mod layers;
mod model;
mod placement;
#[cfg(test)]
mod tests;
mod training;
mod transformer;

use std::process::ExitCode;

use device::Libtorch;

fn main() -> ExitCode {
    // tch reports libtorch's errors, such as a GPU out of memory, by panicking.
    std::panic::set_hook(Box::new(|panic| {
        let message = panic.payload_as_str().unwrap_or_default();
        // tch formats the error with `Debug`, which writes a newline as a backslash and `n`. Only
        // the first line is shown.
        eprintln!("error: {}", message.split("\\n").next().unwrap_or_default());
    }));
    let start = |flags| {
        let libtorch = Libtorch::start(flags)?;
        tch::set_num_threads(rayon::current_num_threads() as i32);
        Ok(libtorch)
    };
    std::panic::catch_unwind(|| hiero_cli::nmt::main_with_libtorch(start))
        .unwrap_or(ExitCode::FAILURE)
}
