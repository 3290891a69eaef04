//! The language server. `docs/protocol.md` describes what it speaks.
//!
//! One thread handles messages in order, and applies each edit before it reads the next message.
//! A request takes the snapshot that is current at its turn, and works on it in a thread pool.

mod abilities;
mod backend;
mod capabilities;
mod checkout;
mod command;
mod commands;
mod diagnostics;
mod documents;
mod editor;
mod extension;
mod framing;
mod logs;
mod mend;
mod moves;
mod outcome;
mod parent;
mod position;
mod preview;
mod requests;
mod rules;
mod settings;
mod snapshot;
mod stdio;
mod stored_choices;
mod temp_files;
mod transport;
mod work;

pub(crate) use transport::{serve, terminated};
