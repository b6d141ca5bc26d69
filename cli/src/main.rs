//! The `scenebake` program.

mod bake;
mod dump;
mod options;
mod report;
mod watch;

use std::io::Write;
use std::process::ExitCode;

use clap::Parser;
use options::Command;
use scenebake_compiler::Code;

fn main() -> ExitCode {
    let succeeded = match Command::parse() {
        Command::Bake { input, output } => bake::run(&input, Some(&output)).succeeded,
        Command::Check { input } => bake::run(&input, None).succeeded,
        Command::Watch { input, output } => watch::run(&input, &output),
        Command::Dump { file, entry, limits } => print(dump::json(&file, entry.as_deref(), &limits)),
        Command::Explain { code } => print(Ok(explain(code))),
    };
    if succeeded { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

fn explain(code: Option<Code>) -> String {
    let line = |code: &Code| format!("{code} {code:?}: {}", code.explanation());
    code.as_ref().map_or_else(|| Code::ALL.iter().map(line).collect::<Vec<_>>().join("\n\n"), line)
}

/// A reader that stops early, as `head` does, is no failure.
fn print(result: Result<String, String>) -> bool {
    let printed = result.and_then(|text| match writeln!(std::io::stdout(), "{text}") {
        Err(cause) if cause.kind() != std::io::ErrorKind::BrokenPipe => {
            Err(format!("cannot write the output: {cause}"))
        }
        _ => Ok(()),
    });
    printed.map_err(|message| report::line(&format!("error: {message}"))).is_ok()
}
