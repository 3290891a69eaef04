//! Asking a program that speaks SMT-LIB.
//!
//! Each process has a thread that talks to it, so that the caller can give up on time, and is kept
//! for further queries, since most take less time than it does to start one.

mod floats;
mod script;
#[cfg(test)]
mod tests;

use std::io;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Mutex, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use easy_smt::{Context, ContextBuilder, Response, SExpr};
use nir_ir::Scalar;
use nir_ir::cancel::Cancel;

use self::script::Script;
use crate::term::{Condition, Graph, Query};

/// What differs between the solvers that are known by name.
struct Dialect {
    name: &'static str,
    arguments: &'static [&'static str],
    /// The option that limits a query, in milliseconds.
    time_limit: &'static str,
}

/// The best first.
const DIALECTS: [Dialect; 3] = [
    Dialect { name: "bitwuzla", arguments: &[], time_limit: ":time-limit-per" },
    Dialect { name: "z3", arguments: &["-smt2", "-in"], time_limit: ":timeout" },
    // Half floats are an experiment to cvc5.
    Dialect { name: "cvc5", arguments: &["--lang=smt2", "--fp-exp"], time_limit: ":tlimit-per" },
];

/// A process is replaced after this many queries, which frees their expressions.
const QUERIES_PER_PROCESS: usize = 200;

/// A script is written by recursion over its terms.
const STACK_BYTES: usize = 256 << 20;

/// A program to ask. It is started when it is first needed.
#[derive(Debug)]
pub struct Solver {
    program: PathBuf,
    idle: Mutex<Vec<Session>>,
}

/// The program could not be started, or did not answer in SMT-LIB.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the solver `{}` failed: {cause}", program.display())]
pub struct SolverError {
    program: PathBuf,
    cause: String,
}

#[derive(Debug, PartialEq)]
pub(crate) enum Answer {
    Never,
    /// With a value for each input.
    Possible(Vec<Scalar>),
    /// The time ran out, the work was cancelled, or the solver gave up.
    Undecided,
}

#[derive(Debug)]
struct Session {
    queries: Sender<(Query, Duration)>,
    answers: Receiver<io::Result<Answer>>,
    asked: usize,
    thread: JoinHandle<()>,
}

impl Solver {
    /// The programs to look for, the best first.
    pub fn known_names() -> impl Iterator<Item = &'static str> {
        DIALECTS.iter().map(|dialect| dialect.name)
    }

    /// A program whose name starts with none of the known ones gets no arguments.
    pub fn new(program: PathBuf) -> Self {
        Self { program, idle: Mutex::default() }
    }

    pub fn program(&self) -> &Path {
        &self.program
    }

    /// Whether some inputs of `graph` meet `goal`.
    pub(crate) fn check(
        &self,
        graph: &Graph,
        goal: Condition,
        deadline: Instant,
        cancel: &Cancel,
    ) -> Result<Answer, SolverError> {
        const GRACE: Duration = Duration::from_secs(2);
        let limit = deadline.saturating_duration_since(Instant::now());
        if goal.known() == Some(false) {
            return Ok(Answer::Never);
        } else if limit.is_zero() {
            return Ok(Answer::Undecided);
        }
        let failed = |cause: String| SolverError { program: self.program.clone(), cause };
        let idle = || self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        let session = idle().pop().map_or_else(|| self.start(), Ok);
        let mut session = session.map_err(|cause| failed(cause.to_string()))?;
        // If the thread has ended, its last answer says why.
        _ = session.queries.send((graph.query(goal), limit));
        session.asked += 1;
        while cancel.check().is_ok() && Instant::now() < deadline + GRACE {
            match session.answers.recv_timeout(Duration::from_millis(50)) {
                Ok(Ok(answer)) => {
                    if session.asked < QUERIES_PER_PROCESS && answer != Answer::Undecided {
                        idle().push(session);
                    }
                    return Ok(answer);
                }
                Ok(Err(cause)) => return Err(failed(cause.to_string())),
                Err(RecvTimeoutError::Disconnected) => return Err(failed("no answer".into())),
                Err(RecvTimeoutError::Timeout) => {}
            }
        }
        Ok(Answer::Undecided)
    }

    fn start(&self) -> io::Result<Session> {
        let ((queries, incoming), (outgoing, answers)) = (mpsc::channel(), mpsc::channel());
        let program = self.program.clone();
        let thread = thread::Builder::new().name("solver".into()).stack_size(STACK_BYTES);
        let thread = thread.spawn(move || {
            if let Err(error) = serve(&program, &incoming, &outgoing) {
                _ = outgoing.send(Err(error));
            }
        })?;
        Ok(Session { queries, answers, asked: 0, thread })
    }
}

/// Leaves no idle process behind.
impl Drop for Solver {
    fn drop(&mut self) {
        for session in self.idle.get_mut().unwrap_or_else(PoisonError::into_inner).drain(..) {
            drop(session.queries);
            _ = session.thread.join();
        }
    }
}

/// Answers until the session is dropped, which ends the process.
fn serve(
    program: &Path,
    queries: &Receiver<(Query, Duration)>,
    answers: &Sender<io::Result<Answer>>,
) -> io::Result<()> {
    let name = program.file_name().unwrap_or_default().to_string_lossy();
    let dialect = DIALECTS.iter().find(|dialect| name.starts_with(dialect.name));
    let arguments = dialect.map_or(&[][..], |dialect| dialect.arguments);
    let mut context = ContextBuilder::new().solver(program).solver_args(arguments).build()?;
    for (query, limit) in queries {
        if let Some(dialect) = dialect {
            let milliseconds = limit.as_millis().clamp(1, u32::MAX.into());
            context.set_option(dialect.time_limit, context.numeral(milliseconds))?;
        }
        _ = answers.send(Ok(ask(&mut context, &query)?));
        reset(&mut context)?;
    }
    Ok(())
}

fn ask(context: &mut Context, query: &Query) -> io::Result<Answer> {
    let (commands, inputs) = Script::write(context, query);
    // Few enough that their acknowledgements fit in a pipe.
    for batch in commands.chunks(256) {
        batch.iter().try_for_each(|&command| context.raw_send(command))?;
        for _ in batch {
            let reply = context.raw_recv()?;
            if reply != context.atoms().success {
                return Err(unexpected(context, reply));
            }
        }
    }
    Ok(match context.check()? {
        Response::Unsat => Answer::Never,
        Response::Unknown => Answer::Undecided,
        Response::Sat => {
            let values = context.get_value(inputs)?.into_iter().zip(&query.input_sizes);
            let values = values.map(|((_, value), &size)| {
                let bits = context.get_u64(value).ok_or_else(|| unexpected(context, value))?;
                Ok(Scalar::from_uint(bits, size))
            });
            Answer::Possible(values.collect::<io::Result<_>>()?)
        }
    })
}

/// Unlike `pop`, this leaves a solver its best methods. Solvers disagree on whether it is
/// acknowledged, so all is skipped up to the answer to a question.
fn reset(context: &mut Context) -> io::Result<()> {
    let commands: [&[&str]; 4] = [
        &["reset"],
        &["set-option", ":print-success", "true"],
        &["set-option", ":produce-models", "true"],
        &["get-option", ":produce-models"],
    ];
    for words in commands {
        context.raw_send(context.list(words.iter().map(|&word| context.atom(word)).collect()))?;
    }
    loop {
        match context.raw_recv()? {
            reply if reply == context.true_() => return Ok(()),
            reply if reply != context.atoms().success => return Err(unexpected(context, reply)),
            _ => {}
        }
    }
}

fn unexpected(context: &Context, reply: SExpr) -> io::Error {
    io::Error::other(format!("it answered `{}`", context.display(reply)))
}
