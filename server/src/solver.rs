//! Finding the solver to use.

use std::env;
use std::sync::Arc;

use nir_prove::Solver;
use nir_settings::Settings;

pub(crate) const ADVICE: &str = "no solver is in use, so little can be proved; install z3, Bitwuzla or cvc5, or set prove.solver";

pub(crate) fn find(settings: &Settings) -> Option<Arc<Solver>> {
    let on_path = |name: &str| {
        // A relative folder of PATH would lead into someone else's files.
        let path = env::var_os("PATH")?;
        let folders = env::split_paths(&path).filter(|folder| folder.is_absolute());
        folders
            .map(|it| it.join(format!("{name}{}", env::consts::EXE_SUFFIX)))
            .find(|it| it.is_file())
    };
    let program = settings.prove.solver.clone().or_else(|| Solver::known_names().find_map(on_path));
    program.filter(|program| program.as_os_str() != "none").map(Solver::new).map(Arc::new)
}
