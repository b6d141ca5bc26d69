//! The tests of the `scenebake` program, which run it as a user or an editor does.

mod builds;
mod command_line;
mod common;
#[cfg(target_os = "linux")]
mod faults;
mod lsp;
mod mods;
mod tools;
mod warnings;
mod watch;
