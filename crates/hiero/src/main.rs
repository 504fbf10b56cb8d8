//! The `hiero` command.

fn main() -> std::process::ExitCode {
    hiero_cli::main()
}
