//! The Mesa checkout that `mesa.source` names. Naming it allows its Python to be run.

mod definitions;
mod rules;

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, bail, ensure};
use nir_settings::Settings;

pub(crate) use self::definitions::{Definition, Tables};
pub(crate) use self::rules::algebraic_rules;

const NIR_FOLDER: &str = "src/compiler/nir";

#[derive(Debug)]
pub(crate) struct Checkout {
    root: PathBuf,
}

impl Checkout {
    pub(crate) fn of(settings: &Settings) -> anyhow::Result<Option<Self>> {
        settings.mesa.source.as_deref().map(Self::at).transpose()
    }

    fn at(named: &Path) -> anyhow::Result<Self> {
        let root = named.canonicalize();
        let root = root.with_context(|| format!("mesa.source: cannot read {}", named.display()))?;
        ensure!(
            root.join(NIR_FOLDER).join("nir_opcodes.py").is_file(),
            "mesa.source: {} is no Mesa checkout; it lacks {NIR_FOLDER}/nir_opcodes.py",
            named.display()
        );
        Ok(Self { root })
    }

    /// A link may lead out of the checkout, and so to code that the user did not name.
    pub(crate) fn holds(&self, file: &Path) -> bool {
        file.canonicalize().is_ok_and(|file| file.starts_with(&self.root))
    }

    /// What one of our scripts prints.
    fn run(&self, script: &str, argument: Option<&Path>) -> anyhow::Result<String> {
        // Isolated, Python imports nothing from the current folder. It writes no cache either.
        let output = Command::new("python3")
            .args(["-I", "-B", "-c", script])
            .arg(self.root.join(NIR_FOLDER))
            .args(argument)
            .stdin(Stdio::null())
            .output()
            .context("cannot run python3")?;
        if !output.status.success() {
            let errors = String::from_utf8_lossy(&output.stderr);
            let place =
                errors.lines().rfind(|line| line.starts_with("  File ")).unwrap_or_default();
            bail!("{} ({})", errors.lines().last().unwrap_or("no message"), place.trim());
        }
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    }
}
