//! The `scenebake` program.

mod bake;
mod lsp;
mod options;
mod project;
mod report;
mod tools;
mod watch;

use std::process::ExitCode;

use clap::Parser;
use options::Command;
use report::print;
use scenebake_analysis::dump;
use scenebake_compiler::Code;

fn main() -> ExitCode {
    let succeeded = match Command::parse() {
        Command::Bake { input, output } => bake::run(&input, Some(&output)),
        Command::Check { input } => bake::run(&input, None),
        Command::Kit { input, output } => bake::write_kit(&input, &output),
        Command::Watch { input, output } => watch::run(&input, &output),
        Command::Dump {
            file,
            entry,
            limits,
        } => print(dump(&file, entry.as_deref(), limits.limits())),
        Command::Lsp {
            assets, project, ..
        } => lsp::run(assets.as_deref(), &project),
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
    if let Some(code) = &code {
        return explanation(code);
    }
    let all: Vec<_> = Code::ALL.iter().map(explanation).collect();
    all.join("\n\n")
}

fn explanation(code: &Code) -> String {
    format!("{code} {code:?}: {}", code.explanation())
}
