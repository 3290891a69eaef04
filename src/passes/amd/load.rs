//! What a dump does with an argument, and which arguments that suits.

use smallvec::SmallVec;

use super::args::{ArgInfo, Role};
use super::fields::{Bits, extracted};
use crate::edit::is_float_alu_src;
use nir_ir::amd::RegisterFile;
use nir_ir::{Access, AluOp, Body, DefId, IndexKey, InstrId, Intrinsic, IntrinsicOp, Use};

/// The upper half of the addresses that drivers pass in one register, from GFX9 on.
const HIGH_HALF: u64 = 0xffff_8000;

/// How many instructions a value is followed through, so that a long chain costs nothing.
const DEPTH: u8 = 2;

/// All loads of one argument index.
#[derive(Clone, Debug)]
pub(super) struct Load {
    pub file: RegisterFile,
    /// Zero if the text does not say.
    pub size: u8,
    /// `None` if the text leaves out the index.
    pub has_upper_bound: Option<bool>,
    pub extracts: SmallVec<[Bits; 4]>,
    /// It is completed to an address with the driver's fixed upper half.
    is_address: bool,
    /// The widest scalar load from that address, in words.
    widest_fetch: u8,
    /// The driver has marked its low bits as zero, or it points to a texture's descriptor.
    is_descriptor_set: bool,
    /// What is loaded from there is the descriptor of a uniform or storage buffer.
    pub points_to_buffers: bool,
    /// What is loaded from there is computed with as a float.
    points_to_floats: bool,
    /// It is computed with in a way that no pointer is.
    is_number: bool,
    /// All its bits together are taken for one number.
    is_whole: bool,
    is_float: bool,
}

/// The index and file of `load_scalar_arg_amd` or `load_vector_arg_amd`.
pub(super) fn loaded_argument(intrinsic: &Intrinsic) -> Option<(u16, RegisterFile)> {
    let file = match intrinsic.op {
        IntrinsicOp::LoadScalarArgAmd | IntrinsicOp::LoadScalarArgWgDivAmd => RegisterFile::Sgpr,
        IntrinsicOp::LoadVectorArgAmd => RegisterFile::Vgpr,
        _ => return None,
    };
    Some((intrinsic.int(IndexKey::Base)?.try_into().ok()?, file))
}

impl Load {
    pub(super) fn new(file: RegisterFile, size: u8) -> Self {
        Self {
            file,
            size,
            has_upper_bound: None,
            extracts: SmallVec::new(),
            is_address: false,
            widest_fetch: 0,
            is_descriptor_set: false,
            points_to_buffers: false,
            points_to_floats: false,
            is_number: false,
            is_whole: false,
            is_float: false,
        }
    }

    /// Takes in one more instruction that loads the argument.
    pub(super) fn note(&mut self, body: &Body, id: InstrId, intrinsic: &Intrinsic) {
        let bound = intrinsic.int(IndexKey::ArgUpperBoundU32Amd);
        self.has_upper_bound = self.has_upper_bound.max(bound.map(|bound| bound != 0));
        self.is_descriptor_set |= intrinsic.flag(IndexKey::ArgNumLsbZero);
        for user in users(body, id) {
            let bits = extracted(body, user).map(|(_, bits)| bits);
            self.extracts.extend(bits.filter(|bits| !self.extracts.contains(bits)));
        }
        if self.size == 1 && self.file == RegisterFile::Sgpr {
            body.uses(id).iter().for_each(|&at| self.note_use(body, at));
        }
    }

    fn note_use(&mut self, body: &Body, at: Use) {
        let Some(user) = at.instr() else { return };
        self.is_float |= is_float_alu_src(body, at);
        self.is_whole |= takes_whole(body, at, DEPTH);
        match (body[user].alu_op(), body[user].srcs()) {
            (Some(AluOp::Pack642x32Split), [_, high]) => match body.const_scalar(high.channel(0)) {
                Some(high) => self.note_address(body, user, high.as_uint()),
                None => self.is_number = true,
            },
            _ => self.is_number |= !can_take_pointer(body, user),
        }
    }

    /// Another upper half than the usual one could be a mere widening, unless it is loaded from.
    fn note_address(&mut self, body: &Body, address: DefId, high: u64) {
        self.is_address |= high == HIGH_HALF;
        for fetch in users(body, address).filter(|&user| is_scalar_fetch(body, user)) {
            self.is_address = true;
            self.widest_fetch = self.widest_fetch.max(body.num_components(fetch));
            self.is_descriptor_set |= body.num_components(fetch) == 8
                && users(body, fetch).any(|user| takes_image(body, user, fetch));
            self.points_to_buffers |=
                users(body, fetch).any(|user| reads_buffer(body, user, fetch));
            self.points_to_floats |= body.uses(fetch).iter().any(|&at| is_float_alu_src(body, at));
        }
    }

    /// Whether the file, the size and the uses are those of this argument.
    pub(super) fn suits(&self, info: &ArgInfo, size: u8) -> bool {
        let is_used_as_such = match info.role {
            Role::Backend => false,
            Role::Pointer => !self.is_number,
            Role::Fields => !self.is_whole && !self.is_float && !self.is_address,
            // The rings' addresses in radeonsi are integers that the shader computes with.
            Role::Integer => !self.is_float && (!self.is_address || info.name.contains("_addr")),
            Role::Float => !self.is_address && self.extracts.is_empty(),
            Role::Value | Role::Descriptor | Role::Pixel => !self.is_address,
        };
        let holds_what_is_fetched = match info.name {
            "descriptors" => !self.points_to_floats,
            "push_constants" => !self.is_descriptor_set,
            "dynamic_descriptors" | "streamout_buffers" | "vertex_buffers" => {
                !self.is_descriptor_set && !self.points_to_floats
            }
            "dynamic_descriptors_offset_addr" | "streamout_state" | "ngg_query_buf_va" => {
                !self.is_descriptor_set && !self.points_to_floats && self.widest_fetch < 4
            }
            _ => true,
        };
        self.file == info.file
            && (self.size == size || self.size == 0)
            && is_used_as_such
            && holds_what_is_fetched
    }
}

fn users(body: &Body, def: DefId) -> impl Iterator<Item = InstrId> {
    body.uses(def).iter().filter_map(|at| at.instr())
}

fn is_scalar_fetch(body: &Body, id: InstrId) -> bool {
    body[id].as_intrinsic().is_some_and(|load| {
        load.op == IntrinsicOp::LoadSmemAmd || load.is(Access::SMEM_AMD | Access::REORDERABLE)
    })
}

fn takes_image(body: &Body, user: InstrId, descriptor: DefId) -> bool {
    let is_image = |op: IntrinsicOp| op.name().starts_with("bindless_image_");
    let is_access =
        body[user].as_tex().is_some() || body[user].intrinsic_op().is_some_and(is_image);
    is_access && body[user].srcs().first().is_some_and(|src| src.def == descriptor)
}

fn reads_buffer(body: &Body, user: InstrId, descriptor: DefId) -> bool {
    matches!(body[user].intrinsic_op(), Some(IntrinsicOp::LoadUbo | IntrinsicOp::LoadSsbo))
        && body[user].srcs().first().is_some_and(|src| src.def == descriptor)
        && body.num_components(descriptor) == 4
}

fn can_take_pointer(body: &Body, user: InstrId) -> bool {
    use AluOp::*;
    let constants = || body[user].srcs().iter().filter(|src| body[src.def].as_const().is_some());
    match (body[user].alu_op(), body[user].intrinsic_op()) {
        // A resource's index is a pointer, an offset and a fixed stride. Most of a descriptor is fixed.
        (Some(Vec2), _) => {
            users(body, user).all(|next| matches!(body[next].alu_op(), Some(Mov | Vec3)))
        }
        (Some(Vec3), _) => constants().count() >= 1,
        (Some(Vec4), _) => constants().count() >= 2,
        (Some(Mov | Iadd | Iadd3 | Imad | Isub | Bcsel | U2u64 | Ieq | Ine | UaddCarry), _) => true,
        (Some(op), _) => op.name().contains("pack_"),
        (_, Some(op)) => ["load", "ssbo", "image"].iter().any(|word| op.name().contains(word)),
        _ => true,
    }
}

/// Whether the use needs the high bits as well as the low ones. Optimization may have moved the
/// mask of a field behind a shift, a sum or a product, so those count by what uses them.
fn takes_whole(body: &Body, at: Use, depth: u8) -> bool {
    use AluOp::*;
    let Some(user) = at.instr() else { return false };
    let is_constant = |src: &nir_ir::Src| body.const_scalar(src.channel(0)).is_some();
    let is_passed_on =
        || depth > 0 && body.uses(user).iter().take(8).any(|&at| takes_whole(body, at, depth - 1));
    match body[user].alu_op() {
        Some(Ishl) => at.src_index() == 0 && is_passed_on(),
        Some(Iadd | Isub | Imul) => is_passed_on(),
        // A constant can single out the top bits.
        Some(Ilt | Ige | Ult | Uge | Ieq | Ine) => !body[user].srcs().iter().any(is_constant),
        Some(Imin | Imax | Umin | Umax | I2f32 | U2f32 | Pack642x32Split) => true,
        Some(op) => op.is_vec(),
        None => body[user].intrinsic_op().is_some_and(|op| {
            ["_ubo", "_ssbo", "_global", "_shared"].iter().any(|kind| op.name().contains(kind))
        }),
    }
}
