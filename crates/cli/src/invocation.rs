//! The program that was called, and its arguments. Under the Python package's `hiero` script they
//! are not those of the process, which is the interpreter.

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::OnceLock;
use std::{env, io};

static SCRIPT: OnceLock<(PathBuf, Vec<OsString>)> = OnceLock::new();

pub(crate) fn set(script: PathBuf, arguments: Vec<OsString>) {
    SCRIPT.get_or_init(|| (script, arguments));
}

/// The file to run for another command of `hiero`.
pub(crate) fn program() -> io::Result<PathBuf> {
    SCRIPT.get().map_or_else(env::current_exe, |(script, _)| std::path::absolute(script))
}

/// The arguments after the program's name.
pub(crate) fn arguments() -> Vec<OsString> {
    SCRIPT
        .get()
        .map_or_else(|| env::args_os().skip(1).collect(), |(_, arguments)| arguments.clone())
}
