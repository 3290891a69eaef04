//! The algebraic rules of a checkout.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use anyhow::Context;
use itertools::Itertools;
use nir_passes::alu::{CheckoutRules, WrittenRule};

use super::{Checkout, NIR_FOLDER};
use crate::lock::lock;

const FILE: &str = "nir_opt_algebraic.py";

type Read = Result<Arc<CheckoutRules>, String>;

/// A file, and when it was last changed.
type Version = (PathBuf, Option<SystemTime>);

static LAST: Mutex<Option<(Version, Read)>> = Mutex::new(None);

/// The file is run when this is first asked, and again once it has changed.
pub(crate) fn algebraic_rules(named: &Path) -> Read {
    let checkout = Checkout::at(named).map_err(|error| format!("{error:#}"))?;
    let file = checkout.root.join(NIR_FOLDER).join(FILE);
    let version = (file.clone(), file.metadata().and_then(|it| it.modified()).ok());
    let read = || {
        let rules = checkout.rules(&file).map_err(|error| format!("mesa.source: {error:#}"))?;
        let written = rules.into_iter().map(|(line, pass, text)| WrittenRule {
            pass,
            place: format!("{FILE}:{line}"),
            text,
            condition: None,
        });
        Ok(Arc::new(CheckoutRules::new(written.collect())))
    };
    let mut last = lock(&LAST);
    last.take_if(|last| last.0 != version);
    last.get_or_insert_with(|| (version, read())).1.clone()
}

impl Checkout {
    /// Each rule that running `file` gives to a pass, in that order: the line that made it, the pass
    /// and its text.
    pub(crate) fn rules(&self, file: &Path) -> anyhow::Result<Vec<(usize, String, String)>> {
        let run = || self.run(include_str!("rules.py"), Some(&file.canonicalize()?));
        let printed = run().with_context(|| format!("running {} failed", file.display()))?;
        let parts = |line: &str| {
            let (number, pass, rule) = line.splitn(3, ' ').collect_tuple()?;
            Some((number.parse().ok()?, pass.to_owned(), rule.to_owned()))
        };
        Ok(printed.lines().filter_map(parts).collect())
    }
}
