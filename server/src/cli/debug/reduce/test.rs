//! The user's test: a command that is run on a file with each candidate.

use std::fs::{self, File};
use std::io::{self, Read};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use anyhow::{Context, anyhow};
use itertools::Itertools;
use nir_ir::cancel::{Cancel, Cancelled};

use crate::cli::output::counted;
use crate::lock::lock;

/// So much of what a test says is shown.
const SHOWN_BYTES: u64 = 2_000;

/// The longest time between two looks at a running test.
const LONGEST_PAUSE: Duration = Duration::from_millis(20);

pub(super) struct Test<'a> {
    program: String,
    arguments: Vec<String>,
    timeout: Duration,
    cancel: &'a Cancel,
    record: Mutex<Record>,
}

#[derive(Default)]
struct Record {
    last_rejection: Option<Rejection>,
    /// Those that say nothing of their candidate.
    troubles: Vec<String>,
}

#[derive(Debug, thiserror::Error)]
enum Rejection {
    #[error("rejects the original shader ({0}); it must exit with 0 while the fault shows{1}")]
    Exit(ExitStatus, String),
    #[error("did not end within {0} s; --timeout allows more")]
    Timeout(u64),
    #[error("cannot be run: {0}")]
    Unusable(#[from] io::Error),
}

impl<'a> Test<'a> {
    /// `command` is split into words as a shell would, but no shell runs it.
    pub(super) fn new(
        command: &str,
        timeout: Duration,
        cancel: &'a Cancel,
    ) -> anyhow::Result<Self> {
        let mut words =
            shlex::split(command).context("a quote in --test is not closed")?.into_iter();
        let program = words.next().context("--test names no command")?;
        Ok(Self { program, arguments: words.collect(), timeout, cancel, record: Mutex::default() })
    }

    pub(super) fn accepts(&self, text: &str) -> Result<bool, Cancelled> {
        let Err(rejection) = self.run(text) else { return Ok(true) };
        self.cancel.check()?;
        let mut record = lock(&self.record);
        if !matches!(rejection, Rejection::Exit(..)) {
            record.troubles.push(rejection.to_string());
        }
        record.last_rejection = Some(rejection);
        Ok(false)
    }

    /// Why the original, which is tested first and alone, was rejected.
    pub(super) fn why_rejected(&self) -> anyhow::Error {
        anyhow!(
            "the test `{}` {}",
            self.program,
            lock(&self.record).last_rejection.iter().format("")
        )
    }

    /// The rejections that may have kept the result from being smaller.
    pub(super) fn troubles(&self) -> Vec<String> {
        let record = lock(&self.record);
        let troubles = record.troubles.iter().sorted().dedup_with_count();
        troubles
            .map(|(count, what)| format!("on {}, the test {what}", counted(count, "candidate")))
            .collect()
    }

    fn run(&self, text: &str) -> Result<(), Rejection> {
        let folder = tempfile::Builder::new().prefix("nir-lsp-").tempdir()?;
        let [candidate, errors] = ["candidate.nir", "stderr"].map(|name| folder.path().join(name));
        fs::write(&candidate, text)?;
        let mut command = Command::new(&self.program);
        command.args(&self.arguments).arg(&candidate);
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(File::create(&errors)?);
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        let status = self.wait_for(&mut command.spawn()?)?;
        if status.success() {
            return Ok(());
        }
        let mut said = Vec::new();
        File::open(errors)?.take(SHOWN_BYTES).read_to_end(&mut said)?;
        Err(Rejection::Exit(
            status,
            String::from_utf8_lossy(&said).lines().flat_map(|line| ["\n  ", line]).collect(),
        ))
    }

    fn wait_for(&self, child: &mut Child) -> Result<ExitStatus, Rejection> {
        let start = Instant::now();
        while start.elapsed() < self.timeout && self.cancel.check().is_ok() {
            match child.try_wait()? {
                Some(status) => return Ok(status),
                None => std::thread::sleep(
                    (start.elapsed() / 8).clamp(Duration::from_micros(200), LONGEST_PAUSE),
                ),
            }
        }
        // A script's own children are in its group.
        #[cfg(unix)]
        {
            use rustix::process::{Pid, Signal, kill_process_group};
            _ = kill_process_group(Pid::from_child(child), Signal::KILL);
        }
        child.kill()?;
        child.wait()?;
        Err(Rejection::Timeout(self.timeout.as_secs()))
    }
}
