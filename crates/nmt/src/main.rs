//! `hiero-nmt`, which `hiero nmt` runs: the multilingual Transformer of "The Missing Ingredient in
//! Zero-Shot Neural Machine Translation" (Arivazhagan et al. 2019). It alone links libtorch.

mod analysis;
mod backend;
mod batch;
mod batched;
mod beam;
mod cli;
mod layers;
mod manifest;
mod model;
mod native;
mod parameters;
mod scoring;
mod sides;
mod tensor_file;
#[cfg(test)]
mod tests;
mod training;
mod transformer;
mod translator;
mod vocabulary;

fn main() -> std::process::ExitCode {
    cli::main()
}
