//! The `scenebake` program.

mod bake;
mod dump;
mod options;
mod project;
mod report;
mod tools;
mod watch;

use std::process::ExitCode;

use clap::Parser;
use options::Command;
use report::print;
use scenebake_compiler::Code;

fn main() -> ExitCode {
    let succeeded = match Command::parse() {
        Command::Bake { input, output } => bake::run(&input, Some(&output)).succeeded,
        Command::Check { input } => bake::run(&input, None).succeeded,
        Command::Watch { input, output } => watch::run(&input, &output),
        Command::Dump {
            file,
            entry,
            limits,
        } => print(dump::json(&file, entry.as_deref(), &limits)),
        Command::Tool(tool) => tool.run(),
        Command::Explain { code } => print(Ok(explain(code))),
    };
    if succeeded {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    }
}

fn explain(code: Option<Code>) -> String {
    let line = |code: &Code| format!("{code} {code:?}: {}", code.explanation());
    code.as_ref().map_or_else(
        || Code::ALL.iter().map(line).collect::<Vec<_>>().join("\n\n"),
        line,
    )
}
