//! Where a checkout defines an opcode, an intrinsic or a pass.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::fs;
use std::path::PathBuf;
use std::time::SystemTime;

use anyhow::Context;
use memchr::memmem;
use rayon::prelude::*;
use serde::Deserialize;
use walkdir::WalkDir;

use super::{Checkout, NIR_FOLDER};

#[derive(Clone, Debug, Deserialize)]
pub(crate) struct Definition {
    pub file: PathBuf,
    /// From 1.
    pub line: u32,
    pub signature: String,
    pub documentation: String,
}

/// By name. That of an intrinsic starts with `@`.
pub(crate) type Tables = HashMap<String, Definition>;

impl Checkout {
    pub(crate) fn tables(&self) -> anyhow::Result<Tables> {
        let json =
            self.run(include_str!("tables.py"), None).context("mesa.source: its tables fail")?;
        serde_json::from_str(&json).context("mesa.source: its tables print something of their own")
    }

    /// When each file of [`Self::tables`] was last changed.
    pub(crate) fn tables_changed(&self) -> [Option<SystemTime>; 2] {
        let changed = |name| self.root.join(NIR_FOLDER).join(name).metadata()?.modified();
        ["nir_opcodes.py", "nir_intrinsics.py"].map(|name| changed(name).ok())
    }

    /// The files and lines, from 1, that define a pass: Mesa starts a line with a function's name,
    /// and quotes that of an algebraic pass.
    pub(crate) fn pass_definitions(&self, name: &str) -> Vec<(PathBuf, u32)> {
        let files =
            WalkDir::new(self.root.join("src")).into_iter().flatten().map(|it| it.into_path());
        let found = files.par_bridge().filter_map(|file| {
            let sign = match file.extension().and_then(OsStr::to_str)? {
                "c" | "cpp" => format!("\n{name}("),
                "py" => format!("\"{name}\","),
                _ => return None,
            };
            let text = file.is_file().then(|| fs::read(&file))?.ok()?;
            let at = memmem::find(&text, sign.as_bytes())?;
            Some((file, memchr::memchr_iter(b'\n', &text[..=at]).count() as u32 + 1))
        });
        let mut found: Vec<_> = found.collect();
        found.sort();
        found
    }
}
