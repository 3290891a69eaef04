//! The debugger's commands.

use super::Outcome;

#[derive(Debug, clap::Subcommand)]
pub(super) enum Command {}

impl Command {
    pub(super) fn run(self) -> Outcome {
        match self {}
    }
}
