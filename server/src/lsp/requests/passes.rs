//! `nir/passes`

use itertools::Itertools;
use nir_passes::{Param, Pass};
use serde_json::{Value, json};

pub(crate) fn list() -> Value {
    let param = |&Param { name, summary, kind, default }| json!({"name": name, "summary": summary, "takes": kind.to_string(), "default": default});
    let pass = |pass: &Pass| {
        json!({
            "name": pass.name,
            "summary": pass.summary,
            "caveat": pass.caveat(),
            "linksStages": pass.links_stages(),
            "params": pass.params.iter().map(param).collect_vec(),
        })
    };
    nir_passes::all().map(pass).collect()
}
