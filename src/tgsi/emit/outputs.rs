//! Declaring, storing and loading outputs.

use itertools::Itertools;

use super::declarations::range;
use super::operands::{Address, channels, channels_of, offset, within};
use super::{Emitted, Emitter};
use crate::semantics;
use crate::{
    Declaration, Dst, File, Opcode, Register, Semantic, SemanticName, Src, Swizzle, WriteMask,
};
use nir_ir::{InstrId, Intrinsic, IntrinsicOp, IoSemantics, Stage, VarMode};

/// An output's first register, and the channel at which the accessed value starts.
struct Output {
    register: Register,
    first_channel: u8,
}

fn moved_up(mask: WriteMask, by: u8) -> WriteMask {
    WriteMask(mask.0 << by.min(4)) & WriteMask::XYZW
}

/// Reads `gs_streams(x=0 y=0 z=1 w=1)`, for the channels that are used.
fn streams(io: &IoSemantics, used: WriteMask) -> [u8; 4] {
    let text = io.flags.iter().find(|flag| flag.starts_with("gs_streams("));
    let mut digits = text.into_iter().flat_map(|text| text.chars()).filter_map(|c| c.to_digit(4));
    [0, 1, 2, 3].map(|channel| digits.next().filter(|_| used.contains(channel)).unwrap_or(0) as u8)
}

pub(super) fn io_semantics(intrinsic: &Intrinsic) -> Emitted<&IoSemantics> {
    intrinsic.io_semantics().ok_or_else(|| "the text does not give the slot's location".into())
}

/// RADV counts the high halves of a slot as four more components.
pub(super) fn check_component(access: &Intrinsic) -> Emitted {
    match access.component() {
        0..4 => Ok(()),
        component => Err(format!("a TGSI register has no component {component}")),
    }
}

impl Emitter<'_> {
    /// Fragment outputs are numbered in the order of their locations.
    pub(super) fn declare_fragment_outputs(&mut self) {
        let outputs = self.shader.globals_of(VarMode::ShaderOut);
        let outputs = outputs.filter_map(|(_, var)| Some((var.location()?, var.origin)));
        for (location, origin) in outputs.sorted_by_key(|(location, _)| location.number()) {
            self.at(origin, |emitter| {
                emitter.declarations.by_semantic(File::Out, semantics::fragment_result(location)?);
                Ok(())
            });
        }
    }

    /// `used` is the channels of the value, counted from its first.
    fn declare_output(&mut self, id: InstrId, used: WriteMask) -> Emitted<Output> {
        let instr = &self.body[id];
        let intrinsic = instr.as_intrinsic().expect("an output intrinsic");
        let io = io_semantics(intrinsic)?;
        check_component(intrinsic)?;
        if self.stage == Stage::Fragment {
            let element = intrinsic.offset_src().and_then(|at| self.constant_index(instr.src(at)));
            return self.declare_fragment_output(io, element.unwrap_or(0), intrinsic.component());
        }
        let semantic = semantics::varying(&io.location)?;
        let usage_mask = moved_up(used, intrinsic.component());
        // The slots of a compact array count its components.
        let is_level = matches!(semantic.name, SemanticName::Tessinner | SemanticName::Tessouter);
        let register = self.declarations.add(Declaration {
            semantic: Some(Semantic { streams: streams(io, usage_mask), ..semantic }),
            usage_mask,
            invariant: io.has("invariant") && !self.shader.provenance.since(25, 2),
            ..range(File::Out, intrinsic.base(), if is_level { 1 } else { io.num_slots.into() })?
        });
        Ok(Output { register, first_channel: intrinsic.component() })
    }

    fn declare_fragment_output(
        &mut self,
        io: &IoSemantics,
        element: i32,
        component: u8,
    ) -> Emitted<Output> {
        let mut semantic = semantics::fragment_result(&io.location)?;
        semantic.index =
            (semantic.index + u32::from(io.has("dualsrc"))).saturating_add_signed(element);
        let first_channel = match semantic.name {
            SemanticName::Position => 2,
            SemanticName::Stencil => 1,
            _ => component,
        };
        // The elements of an array need not be neighbours here, and the caller adds the offset.
        let register = self.declarations.by_semantic(File::Out, semantic);
        Ok(Output { register: offset(register, -i64::from(element)), first_channel })
    }

    fn address_output(&mut self, id: InstrId, first: Register) -> Emitted<Register> {
        use IntrinsicOp::{LoadPerVertexOutput, StorePerVertexOutput};
        let instr = &self.body[id];
        let at = instr.srcs().len() - 1;
        let mut register = self.indexed(first, instr.src(at), Address::Index)?;
        let is_allowed = register.is_direct() || self.target.indirect_outputs;
        self.require(is_allowed, "indirect addressing of outputs")?;
        if matches!(instr.intrinsic_op(), Some(LoadPerVertexOutput | StorePerVertexOutput)) {
            register.dimension = Some(self.index(0, instr.src(at - 1), Address::Dimension)?);
        }
        Ok(register)
    }

    /// Where a `store_output` writes, and the channel at which its value starts.
    fn stored_output(&mut self, store: InstrId) -> Emitted<(Dst, u8)> {
        let shape = self.body.shape(self.body[store].src(0));
        let written = self.body[store].as_intrinsic().and_then(Intrinsic::write_mask);
        let written = channels(written.unwrap_or_default(), shape.bit_size);
        let Output { register, first_channel } = self.declare_output(store, channels_of(shape))?;
        let register = self.address_output(store, register)?;
        Ok((Dst { register, mask: moved_up(written, first_channel) }, first_channel))
    }

    /// The operand for computing a store's value in place. A problem is left for the store.
    pub(super) fn early_output(&mut self, store: InstrId) -> Option<Dst> {
        let (dst, first_channel) = self.stored_output(store).ok()?;
        (first_channel == 0).then_some(dst)
    }

    pub(super) fn emit_store_output(&mut self, store: InstrId) -> Emitted {
        let value = self.src(self.body[store].src(0))?;
        if value.register.file != File::Out {
            let (dst, first) = self.stored_output(store)?;
            let source = |channel| if dst.mask.contains(channel) { channel - first } else { 0 };
            self.push(Opcode::MOV, dst, [value.swizzled(Swizzle([0, 1, 2, 3].map(source)))]);
        }
        Ok(())
    }

    pub(super) fn emit_load_output(&mut self, load: InstrId, intrinsic: &Intrinsic) -> Emitted {
        let fetches = io_semantics(intrinsic)?.has("fbfetch");
        if !fetches && self.stage != Stage::TessCtrl {
            return Err("only a tessellation control shader can read its outputs in TGSI".into());
        }
        let used = channels_of(self.body.shape(load));
        let Output { register, first_channel } = self.declare_output(load, used)?;
        let register = self.address_output(load, register)?;
        let swizzle = Swizzle(within(used).0.map(|c| c.saturating_add(first_channel).min(3)));
        let opcode = if fetches { Opcode::FBFETCH } else { Opcode::MOV };
        self.compute(load, opcode, [Src::from(register).swizzled(swizzle)])
    }
}
