//! The command line, through the built binary.

mod commands;
mod passes;
mod prove;
mod saved_files;
mod settings;

use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use tempfile::TempDir;

const MANDELBROT: &str = include_str!("../../docs/samples/mandelbrot.nir");

const TALLY: &str = "\
shader: MESA_SHADER_COMPUTE
name: tally
workgroup_size: 256, 1, 1
decl_function main () (entrypoint)

impl main {
    block b0:  // preds:
    32    %0 = @load_subgroup_id
    32    %1 = @load_local_invocation_index
    32    %2 = iadd %0, %1
    32    %3 = inot %0
               @store_shared (%2, %1) (base=0, wrmask=x, align_mul=4, align_offset=0)
               // succs: b1
    block b1:
}
";

/// A folder to run in.
struct Folder(TempDir);

#[derive(Debug, PartialEq)]
struct Run {
    status: i32,
    out: String,
    err: String,
}

impl Folder {
    fn with(files: &[(&str, &str)]) -> Self {
        let folder = Self(TempDir::new().unwrap());
        files.iter().for_each(|(name, text)| folder.write(name, text.as_bytes()));
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, bytes: &[u8]) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), bytes).unwrap();
    }

    fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_nir-lsp"));
        command
            .args(line.split(' '))
            .current_dir(self.0.path())
            .env_remove("CLICOLOR_FORCE")
            .env_remove("NO_COLOR");
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    fn run(&self, line: &str) -> Run {
        self.run_with_input(line, "")
    }

    fn run_with_input(&self, line: &str, input: &str) -> Run {
        let mut child = self.command(line).spawn().unwrap();
        child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
        let done = child.wait_with_output().unwrap();
        let text = |bytes: &[u8]| String::from_utf8(bytes.to_vec()).unwrap();
        Run {
            status: done.status.code().unwrap(),
            out: text(&done.stdout),
            err: text(&done.stderr),
        }
    }
}

impl Run {
    #[track_caller]
    fn ends_with(self, status: i32) -> Self {
        assert_eq!(self.status, status, "{self:#?}");
        self
    }

    #[track_caller]
    fn prints(self, wanted: &str) -> Self {
        assert!(self.out.contains(wanted), "no {wanted:?} in:\n{}", self.out);
        self
    }

    #[track_caller]
    fn says(self, wanted: &str) -> Self {
        assert!(self.err.contains(wanted), "no {wanted:?} in:\n{}", self.err);
        self
    }

    fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.out).unwrap()
    }
}
