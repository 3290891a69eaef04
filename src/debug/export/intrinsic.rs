//! Intrinsics: by the builder's macro where that gives exactly this instruction, else field by field.

use itertools::{Itertools, chain};
use nir_ir::op::{IntrinsicInfo, Width, could_apply};
use nir_ir::{Index, IndexKey, InstrId, Intrinsic, IntrinsicOp, Shape};

use super::body::BodyWriter;
use super::code::{Code, Written, call, quoted};
use super::index;

impl BodyWriter<'_> {
    pub(super) fn intrinsic(
        &mut self,
        code: &mut Code,
        id: InstrId,
        intrinsic: &Intrinsic,
    ) -> Written<()> {
        let (op, instr, release) = (intrinsic.op, &self.body[id], code.release);
        let (info, srcs) = (op.info_in(&(release..=release)), self.srcs(id)?);
        let keys = intrinsic.indices.iter().map(|index| &index.key);
        if !could_apply(&info.releases, &(release..=release)) {
            return Err(format!("`{op}`"));
        } else if info.srcs.len() != srcs.len() || !keys.eq(&info.indices) {
            return Err(format!("`{op}` with these sources and indices"));
        }
        let set = intrinsic.indices.iter().filter(|&index| *index != Index::zero(index.key));
        let indices: Vec<(IndexKey, String)> = set
            .map(|own| index::value(op, own, release).map(|value| (own.key, value)))
            .try_collect()?;
        if info.indices.contains(&IndexKey::FpMathCtrl) {
            self.set_float_controls(code, instr.float_controls());
        }

        let Shape { num_components, bit_size } = instr.shape();
        let is_set = |key| indices.iter().any(|index| index.0 == key);
        if let Some(expression) = self.variable_access(id, intrinsic, &srcs) {
            self.define(code, id, expression);
        } else if let Some(builder) = builder_macro(op, info, is_set) {
            let takes_width =
                info.result == Some(Width::Shared) && !info.srcs.contains(&Width::Shared);
            let takes_size = info.result.is_some() && info.result_bit_sizes.len() != 1;
            let sizes =
                chain(takes_width.then_some(num_components), takes_size.then_some(bit_size));
            let sizes = sizes.map(|size| size.to_string());
            let indices = indices.iter().map(|(key, value)| format!(".{key} = {value}"));
            self.define(code, id, call(builder, sizes.chain(srcs).chain(indices)));
        } else {
            let start = format!("nir_intrinsic_{op}, {num_components}, {bit_size}");
            let expression = call(code.helper("plain_intrinsic"), chain([start], srcs));
            self.define(code, id, expression);
            for (key, value) in indices {
                let last = code.helper("last_intrinsic");
                code.line(format_args!("nir_intrinsic_set_{key}({last}(b), {value});"));
            }
        }
        if let Some(name) = instr.notes.as_ref().and_then(|notes| notes.comment.as_ref()) {
            let last = code.helper("last_intrinsic");
            code.line(format_args!("{last}(b)->name = {};", quoted(name)));
        }
        Ok(())
    }

    /// The short form of a plain load or store through a deref.
    fn variable_access(
        &self,
        id: InstrId,
        intrinsic: &Intrinsic,
        srcs: &[String],
    ) -> Option<String> {
        let deref = self.body[id].srcs().first()?.def;
        let shape = self.body[deref].as_deref()?.ty.shape()?;
        if intrinsic.indices.get(IndexKey::Access)? != &Index::zero(IndexKey::Access).value {
            return None;
        }
        match intrinsic.op {
            IntrinsicOp::LoadDeref if shape == self.body.shape(id) => {
                Some(call("nir_load_deref", [self.name(deref)]))
            }
            IntrinsicOp::StoreDeref => {
                let mask =
                    format!("{:#x}", intrinsic.write_mask().filter(|mask| !mask.is_empty())?.0);
                Some(call("nir_store_deref", [&self.name(deref), &srcs[1], &mask]))
            }
            _ => None,
        }
    }
}

/// `None` if the macro would do something else, or if the tables do not tell its parameters.
fn builder_macro(
    op: IntrinsicOp,
    info: &IntrinsicInfo,
    is_set: impl Fn(IndexKey) -> bool,
) -> Option<String> {
    use IndexKey::{AlignMul, DestType, IoSemantics, SrcType, WriteMask};
    use IntrinsicOp::*;
    let has = |key| info.indices.contains(&key);
    // It puts a default in place of a zero.
    let types = [SrcType, DestType].into_iter().filter(|_| has(IoSemantics));
    let gets_default =
        types.chain([WriteMask, AlignMul, IoSemantics]).any(|key| has(key) && !is_set(key));
    // Some take their result's bit size from a source, though no access to memory does.
    let is_access = ["load_", "image", "atomic", "interp_", "vulkan_"]
        .iter()
        .any(|part| op.name().contains(part));
    let has_known_parameters =
        info.result.is_none() || info.result_bit_sizes.len() == 1 || is_access;
    match op {
        _ if gets_default || !has_known_parameters => None,
        // It goes to the top of the function, and is always divergent.
        DeclReg => None,
        // Functions with other parameters have taken the short names.
        LoadDeref | StoreDeref | CopyDeref | MemcpyDeref | DerefModeIs | LoadParam | LoadReg
        | StoreReg | LoadGlobal | LoadGlobalConstant | StoreGlobal => {
            Some(format!("nir_build_{op}"))
        }
        _ => Some(format!("nir_{op}")),
    }
}
