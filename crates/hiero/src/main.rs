//! The `hiero` command.

fn main() -> std::process::ExitCode {
    hiero::cli::main()
}
