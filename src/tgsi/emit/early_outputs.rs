//! Which values can be computed straight into the output that they are stored to.
//!
//! Mesa does so for any value or register whose only use is a `store_output`, since its shaders
//! store each output once, at the end. Other text need not, so the early write must also be one
//! that nothing can observe.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use nir_ir::{Body, Cfg, DefId, InstrId, IntrinsicOp, Stage, Use};

/// A component of an output: its location, whether it is the second source, and the component.
type Channel = (u64, bool, u8);

#[derive(Default)]
pub(super) struct EarlyOutputs {
    position: SecondaryMap<InstrId, u32>,
    stores: FxHashMap<InstrId, Store>,
}

struct Store {
    /// The position of the last access to one of its channels.
    previous: u32,
    /// It runs at most once, and nothing else touches its channels.
    is_only: bool,
}

impl EarlyOutputs {
    pub(super) fn new(stage: Stage, body: &Body) -> Self {
        let mut early = Self::default();
        // Other stages have a set of outputs for each vertex.
        if !matches!(stage, Stage::Vertex | Stage::Fragment) {
            return early;
        }
        let cfg = Cfg::new(body);
        let mut last: FxHashMap<Channel, InstrId> = FxHashMap::default();
        for (position, instr) in (1..).zip(body.instrs()) {
            early.position[instr] = position;
            let Some(channels) = accessed_channels(body, instr) else { continue };
            let in_loop = body.block_of(instr).and_then(|block| cfg.innermost_loop(block));
            let mut store = Store { previous: 0, is_only: in_loop.is_none() };
            for other in channels.into_iter().filter_map(|channel| last.insert(channel, instr)) {
                store =
                    Store { previous: store.previous.max(early.position[other]), is_only: false };
                early.stores.entry(other).and_modify(|other| other.is_only = false);
            }
            early.stores.insert(instr, store);
        }
        early
    }

    fn store(&self, body: &Body, at: Use) -> Option<(InstrId, &Store)> {
        let instr = at.instr().filter(|_| at.src_index() == 0)?;
        let is_direct = body[instr].intrinsic_op() == Some(IntrinsicOp::StoreOutput)
            && body.const_scalar(body[instr].src(1)).is_some();
        Some((instr, self.stores.get(&instr).filter(|_| is_direct)?))
    }

    /// The store that `writer` can do in its place when it computes `def`.
    pub(super) fn store_of_value(
        &self,
        body: &Body,
        def: DefId,
        writer: InstrId,
    ) -> Option<InstrId> {
        let (instr, store) = self.store(body, body.sole_use(def)?)?;
        let follows =
            body.block_of(writer) == body.block_of(instr) && store.previous < self.position[writer];
        (store.is_only || follows).then_some(instr)
    }

    /// The store whose output can stand for the register.
    pub(super) fn store_of_register(&self, body: &Body, reg: DefId) -> Option<InstrId> {
        let accesses = body.uses(reg).iter().filter_map(|at| at.instr());
        let mut reads = accesses.clone().flat_map(|access| body.uses(access));
        let only = reads.next().filter(|_| reads.next().is_none())?;
        let (instr, store) = self.store(body, *only)?;
        let is_last = accesses.into_iter().all(|at| self.position[at] < self.position[instr]);
        (store.is_only && is_last).then_some(instr)
    }
}

/// `None` if there are none.
fn accessed_channels(body: &Body, instr: InstrId) -> Option<Vec<Channel>> {
    /// No stage has more outputs.
    const MOST_SLOTS: u32 = 128;
    let intrinsic = body[instr].as_intrinsic()?;
    let first = intrinsic.component().min(3);
    let components = match intrinsic.op {
        IntrinsicOp::StoreOutput => {
            let bit_size = body.bit_size(body[instr].src(0));
            super::operands::channels(intrinsic.write_mask()?, bit_size).0 << first
        }
        IntrinsicOp::LoadOutput => u8::MAX,
        _ => return None,
    };
    let io = intrinsic.io_semantics()?;
    let location = u64::from(io.location.number()?);
    let offset = body.const_scalar(body[instr].src(intrinsic.offset_src()?));
    // Without native integers an offset may be a float, which is past all slots.
    let slots = match offset.map(|offset| offset.as_uint()) {
        Some(offset) if offset < MOST_SLOTS.into() => offset..offset + 1,
        _ => 0..io.num_slots.min(MOST_SLOTS).into(),
    };
    let components = (0..4).filter(move |component| components >> component & 1 == 1);
    let channel = |(slot, component)| (location + slot, io.has("dualsrc"), component);
    let channels: Vec<_> = itertools::iproduct!(slots, components).map(channel).collect();
    (!channels.is_empty()).then_some(channels)
}
