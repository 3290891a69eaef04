//! The Mesa checkout that `mesa.source` names. Naming it allows its Python to be run.

mod definitions;

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, bail, ensure};
use nir_settings::Settings;

pub(crate) use self::definitions::{Definition, Tables};

const NIR_FOLDER: &str = "src/compiler/nir";

#[derive(Debug)]
pub(crate) struct Checkout {
    root: PathBuf,
}

impl Checkout {
    pub(crate) fn of(settings: &Settings) -> anyhow::Result<Option<Self>> {
        let Some(named) = &settings.mesa.source else { return Ok(None) };
        let root = named.canonicalize();
        let root = root.with_context(|| format!("mesa.source: cannot read {}", named.display()))?;
        ensure!(
            root.join(NIR_FOLDER).join("nir_opcodes.py").is_file(),
            "mesa.source: {} is no Mesa checkout; it lacks {NIR_FOLDER}/nir_opcodes.py",
            named.display()
        );
        Ok(Some(Self { root }))
    }

    /// A link may lead out of the checkout, and so to code that the user did not name.
    pub(crate) fn holds(&self, file: &Path) -> bool {
        file.canonicalize().is_ok_and(|file| file.starts_with(&self.root))
    }

    /// The text of each rule that running `file` gives to a pass, after the line that made it.
    pub(crate) fn rules(&self, file: &Path) -> anyhow::Result<Vec<(usize, String)>> {
        let printed = self.run(include_str!("rules.py"), Some(&file.canonicalize()?));
        let printed = printed.with_context(|| format!("running {} failed", file.display()))?;
        let numbered = |line: &str| {
            let (number, rule) = line.split_once(' ')?;
            Some((number.parse().ok()?, rule.to_owned()))
        };
        let mut rules: Vec<_> = printed.lines().filter_map(numbered).collect();
        rules.sort_by_key(|rule| rule.0);
        Ok(rules)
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
