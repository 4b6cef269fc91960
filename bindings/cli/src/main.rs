//! The `fiscalhook` command. Each subcommand is a module.

mod check;
mod console;
mod failure;
mod inbox;
mod input;
mod listen;
mod metrics;
mod migrate;
mod output;
mod poster;
mod progress;
mod recover;
mod relay;
mod send;
mod serve;
mod server;
mod sign;
mod stop_signal;
mod verify;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use crate::failure::Outcome;

const AFTER_HELP: &str = "\
The secret comes from FISCALHOOK_SECRET or --secret-file, never from an argument.
Exit status: 0 for success, 1 for a failure, 2 for wrong usage.

Examples:
  fiscalhook verify --provider emissornfe request.http
  fiscalhook send http://localhost:8000/hooks/nfe --provider emitza --event nfe.authorized
  fiscalhook check http://localhost:8000/hooks/nfe --provider emitza
  fiscalhook inbox list --store hooks.db --state dead";

/// Explains, rehearses and serves the webhooks of Brazilian invoicing platforms.
#[derive(Parser)]
#[command(name = "fiscalhook", version, after_help = AFTER_HELP, max_term_width = 100)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Sign(sign::Sign),
    Verify(verify::Verify),
    Send(send::Send),
    Check(check::Check),
    Listen(listen::Listen),
    #[command(subcommand)]
    Inbox(inbox::Action),
    Console(console::Console),
    Migrate(migrate::Migrate),
    Recover(recover::Recover),
    Relay(relay::Relay),
    Serve(serve::Serve),
    /// Print a shell's completion script
    #[command(after_help = "Example:\n  source <(fiscalhook completions bash)")]
    Completions {
        #[arg(ignore_case = true)]
        shell: clap_complete::Shell,
    },
}

fn main() -> ExitCode {
    run().unwrap_or_else(failure::Failure::report)
}

fn run() -> Outcome {
    let arguments = match Arguments::try_parse() {
        Ok(arguments) => arguments,
        Err(error) => return failure::usage(&error),
    };
    match arguments.command {
        Command::Sign(command) => command.run(),
        Command::Verify(command) => command.run(),
        Command::Send(command) => server::block_on(command.run()),
        Command::Check(command) => server::block_on(command.run()),
        Command::Listen(command) => server::block_on(command.run()),
        Command::Inbox(command) => command.run(),
        Command::Console(command) => server::block_on(command.run()),
        Command::Migrate(command) => command.run(),
        Command::Recover(command) => server::block_on(command.run()),
        Command::Relay(command) => server::block_on(command.run()),
        Command::Serve(command) => server::block_on(command.run()),
        Command::Completions { shell } => {
            // The generator would panic on a closed pipe.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "fiscalhook", &mut script);
            output::line(String::from_utf8_lossy(&script).trim_end())?;
            Ok(ExitCode::SUCCESS)
        }
    }
}
