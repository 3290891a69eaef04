//! Moving a value into a register.

use itertools::Itertools;

use nir_ir::{Body, Builder, Cursor, DefId, InstrKind, Use, User};

/// Makes these uses read `reg`, with one load right before each user.
pub(super) fn load_before_uses(body: &mut Body, mut uses: Vec<Use>, reg: DefId) {
    let place = |body: &Body, at: Use| match at.user {
        User::Instr(user) if !matches!(body[user].kind, InstrKind::Phi(_)) => {
            (Cursor::Before(user), body[user].origin)
        }
        User::Instr(phi) => {
            let pred = body.use_block(at).expect("a phi has a predecessor for each source");
            (body.before_jump(pred), body[phi].origin)
        }
        User::If(id) => (Cursor::BlockEnd(body[id].before()), body[id].origin),
    };
    uses.sort_by_key(|at| at.instr());
    let places = uses.into_iter().map(|at| (place(body, at), at)).collect_vec();
    for group in places.chunk_by(|a, b| a.0 == b.0) {
        let (cursor, origin) = group[0].0;
        let load = Builder::new(body, cursor, origin).load_reg(reg);
        group.iter().for_each(|&(_, at)| body.rewrite_use(at, load));
    }
}
