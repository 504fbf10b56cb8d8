//! `hiero._native`, the compiled part of the Python package. What users call is in `python/hiero`,
//! which has the defaults, the types and the documentation. Every long call releases the GIL.

mod errors;
mod model;
mod scoring;
mod threads;
mod training;

use std::ffi::OsString;
use std::path::PathBuf;

use pyo3::prelude::*;

/// Runs the `hiero` command, and returns its exit status.
#[pyfunction]
fn main(py: Python, script: PathBuf, arguments: Vec<OsString>) -> u8 {
    py.detach(|| hiero_cli::main_of_script(script, arguments))
}

#[pymodule]
fn _native(module: &Bound<PyModule>) -> PyResult<()> {
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    module.add_class::<model::Engine>()?;
    module.add_class::<model::Glossary>()?;
    module.add_function(wrap_pyfunction!(scoring::score, module)?)?;
    module.add_function(wrap_pyfunction!(training::align, module)?)?;
    module.add_function(wrap_pyfunction!(training::train, module)?)?;
    module.add_function(wrap_pyfunction!(main, module)?)
}
