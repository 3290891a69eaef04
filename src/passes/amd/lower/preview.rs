//! The pass, run on a copy of one intrinsic.

use itertools::Itertools;

use super::{Read, State, Stop, is_lowered};
use crate::amd::Abi;
use nir_ir::{Body, Cursor, Def, Instr, InstrId, InstrKind, Origin, Shape, Src};

/// What the pass does with one intrinsic.
#[derive(Clone, Debug)]
pub enum Preview {
    Replaced {
        /// The new instructions. The last defines the intrinsic's number, unless there are none
        /// because the result is a value that the shader already has.
        code: Box<Body>,
        result: Option<Def>,
        reads: Vec<Read>,
    },
    /// The pass leaves it. A clause says what takes care of it.
    Kept(&'static str),
    /// A clause that says why the target cannot have it.
    Impossible(String),
}

impl Abi {
    /// `None` unless the pass handles the instruction. `body` is that of function `function`.
    pub fn preview(&self, function: usize, body: &Body, id: InstrId) -> Option<Preview> {
        body[id].intrinsic_op().filter(|&op| is_lowered(op))?;
        let (mut code, mut state) = (Body::new(), State::default());
        // New values are numbered as they would be in the shader.
        let highest =
            Def { shape: Shape::UNKNOWN, number: body.next_number().saturating_sub(1), mark: None };
        code.create(Instr::new(InstrKind::External, [], Some(highest), Origin::NONE));
        let is_earlier = |&&(own, earlier): &&(usize, InstrId)| {
            own == function && body[earlier].origin < body[id].origin
        };
        if let Some(&(_, overwrite)) = self.usage.overwrites.iter().rfind(is_earlier) {
            let copy = copy_into(&mut code, body, overwrite);
            _ = self.lower_instr(&mut code, copy, &mut state);
        }
        let copy = copy_into(&mut code, body, id);
        Some(match self.lower_instr(&mut code, copy, &mut state) {
            Ok(value) => {
                if let Some(value) = value.filter(|&value| code.block_of(value).is_some()) {
                    let number = body[id].def.map_or(0, |def| def.number);
                    code[value].def.iter_mut().for_each(|def| def.number = number);
                }
                let result = value.and_then(|value| code[value].def);
                Preview::Replaced { code: Box::new(code), result, reads: state.reads }
            }
            Err(Stop::Kept(reason)) => Preview::Kept(reason),
            Err(Stop::Impossible(reason)) => Preview::Impossible(reason),
        })
    }
}

/// Its sources become external values with the same names.
fn copy_into(code: &mut Body, body: &Body, id: InstrId) -> InstrId {
    let unmarked = |id: InstrId| body[id].def.map(|def| Def { mark: None, ..def });
    let external = |src: &Src| Instr::new(InstrKind::External, [], unmarked(src.def), Origin::NONE);
    let srcs =
        body[id].srcs().iter().map(|src| Src::from(code.create(external(src)))).collect_vec();
    let copy = Instr::new(body[id].kind.clone(), srcs, unmarked(id), Origin::NONE);
    code.insert(Cursor::BlockEnd(code.start_block()), copy)
}
