//! Live ranges and register pressure.
//!
//! A wave runs both sides of a divergent `if` in turn, so a value holds its register through all the
//! code between its def and its last use. A live range is therefore one interval of the program's
//! order. A use in a loop that the def is outside of extends it to that loop's end. Cycles of gotos
//! are not seen as loops.

use std::ops::Range;

use cranelift_entity::SecondaryMap;
use serde::Serialize;

use super::divergence::{BodyDivergence, Level};
use nir_ir::{BlockId, Body, CfEvent, DefId, InstrId, InstrKind, LoopId};

/// How many 32-bit registers the live values need. Constants, undefined values and derefs need
/// none, and a boolean needs one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Pressure {
    pub uniform: u64,
    pub divergent: u64,
    /// Values whose divergence is unknown.
    pub unknown: u64,
}

impl Pressure {
    /// The greater of each count. The three peaks need not be at one point.
    pub fn max(self, other: Self) -> Self {
        Self {
            uniform: self.uniform.max(other.uniform),
            divergent: self.divergent.max(other.divergent),
            unknown: self.unknown.max(other.unknown),
        }
    }

    fn of(&mut self, level: Level) -> &mut u64 {
        match level {
            Level::Uniform => &mut self.uniform,
            Level::Divergent => &mut self.divergent,
            Level::Unknown => &mut self.unknown,
        }
    }
}

/// The live range of every def. A `decl_reg` stands for its register.
#[derive(Clone, Debug, Default)]
pub struct Liveness {
    positions: SecondaryMap<InstrId, u32>,
    /// The positions after which the value is live.
    ranges: SecondaryMap<DefId, Range<u32>>,
    end: u32,
}

impl Liveness {
    pub fn new(body: &Body) -> Self {
        let mut liveness = Self::default();
        let (mut block_ends, mut loops) =
            (SecondaryMap::<BlockId, u32>::new(), SecondaryMap::<LoopId, Range<u32>>::new());
        let mut phi_srcs = SecondaryMap::<BlockId, Vec<DefId>>::new();
        for event in body.walk() {
            match event {
                CfEvent::Block(block) => {
                    for id in body.instrs_in(block) {
                        liveness.end += 1;
                        liveness.positions[id] = liveness.end;
                        body[id].phi_srcs().for_each(|(pred, def)| phi_srcs[pred].push(def));
                    }
                    liveness.end += 1;
                    block_ends[block] = liveness.end;
                }
                CfEvent::Loop(id) => loops[id].start = liveness.end + 1,
                CfEvent::EndLoop(id) => loops[id].end = liveness.end,
                _ => {}
            }
        }

        let mut open: Vec<Range<u32>> = Vec::new();
        for event in body.walk() {
            match event {
                CfEvent::Block(block) => {
                    for id in body.instrs_in(block).filter(|&id| !body[id].is_phi()) {
                        let position = liveness.positions[id];
                        for src in body[id].srcs() {
                            liveness.add_use(body, src.def, position, &open);
                        }
                    }
                    phi_srcs[block]
                        .iter()
                        .for_each(|&def| liveness.add_use(body, def, block_ends[block], &open));
                }
                CfEvent::If(id) => {
                    let position = block_ends[body[id].before()];
                    liveness.add_use(body, body[id].condition(), position, &open);
                }
                CfEvent::Loop(id) => open.push(loops[id].clone()),
                CfEvent::EndLoop(_) => _ = open.pop(),
                _ => {}
            }
        }
        liveness
    }

    /// Uses come in program order. `loops` are those around this one, outermost first.
    fn add_use(&mut self, body: &Body, def: DefId, position: u32, loops: &[Range<u32>]) {
        let defined = self.positions[def];
        let entered = loops.get(loops.partition_point(|own| own.start <= defined));
        let range = &mut self.ranges[def];
        if range.end == 0 {
            // A register is declared at the top, but holds nothing until it is first used.
            let first_access = entered.map_or(position, |own| own.start);
            range.start = if body.reg_decl(def).is_some() { first_access } else { defined };
        }
        range.end = range.end.max(entered.map_or(position, |own| own.end));
    }

    /// The pressure after each instruction, in program order.
    pub fn pressure(&self, body: &Body, divergence: &BodyDivergence) -> Vec<(InstrId, Pressure)> {
        let mut changes = vec![[Pressure::default(); 2]; self.end as usize + 1];
        for (def, range) in self.ranges.iter().filter(|(_, range)| !range.is_empty()) {
            let (level, size) = (divergence.value(body, def), registers(body, def));
            *changes[range.start as usize][0].of(level) += size;
            *changes[range.end as usize][1].of(level) += size;
        }
        let running = changes.iter().scan(Pressure::default(), |live, [born, dead]| {
            live.uniform = live.uniform + born.uniform - dead.uniform;
            live.divergent = live.divergent + born.divergent - dead.divergent;
            live.unknown = live.unknown + born.unknown - dead.unknown;
            Some(*live)
        });
        let running: Vec<Pressure> = running.collect();
        body.instrs().map(|id| (id, running[self.positions[id] as usize])).collect()
    }

    /// The values that are live after an instruction.
    pub fn live_after(&self, instr: InstrId) -> impl Iterator<Item = DefId> {
        let ranges = self.ranges.iter();
        ranges.filter(move |(_, range)| range.contains(&self.positions[instr])).map(|(def, _)| def)
    }
}

/// How many 32-bit registers a value needs.
pub fn registers(body: &Body, def: DefId) -> u64 {
    if matches!(body[def].kind, InstrKind::Const(_) | InstrKind::Undef | InstrKind::Deref(_)) {
        return 0;
    }
    let (shape, elements) = body
        .reg_decl(def)
        .map_or((body.shape(def), 1), |reg| (reg.shape, reg.num_array_elems.max(1)));
    let bits = if shape.bit_size <= 1 { 32 } else { u64::from(shape.bit_size) };
    (bits * u64::from(shape.num_components.max(1))).div_ceil(32) * u64::from(elements)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Divergence;
    use nir_ir::Shader;
    use nir_text::read::read_shader;

    fn read(code: &str) -> Shader {
        let reading =
            read_shader(&format!("shader: MESA_SHADER_COMPUTE\nimpl main {{\n{code}\n}}\n"));
        assert_eq!(reading.diagnostics, []);
        reading.shader
    }

    fn def(body: &Body, number: u32) -> DefId {
        body.instrs().find(|&id| body[id].def.is_some_and(|def| def.number == number)).unwrap()
    }

    /// The uniform and the divergent registers after each instruction.
    fn pressure(code: &str) -> Vec<(u64, u64)> {
        let shader = read(code);
        let (body, divergence) =
            (shader.entry().unwrap(), Divergence::new(&shader, &Default::default()));
        let points = Liveness::new(body).pressure(body, divergence.function(0));
        points.iter().map(|(_, live)| (live.uniform, live.divergent)).collect()
    }

    #[test]
    fn values_count_by_size_and_divergence_until_their_last_use() {
        let code = "block b0:
32x3 %0 = @load_local_invocation_id
32x3 %1 = @load_workgroup_id
32 %2 = load_const (0x00000000)
64 %3 = pack_64_2x32_split %0.x, %1.x
@store_global (%2, %3) (wrmask=x, access=none, align_mul=4, align_offset=0)";
        assert_eq!(pressure(code), [(0, 3), (3, 3), (3, 3), (0, 2), (0, 0)]);
    }

    #[test]
    fn a_value_from_outside_a_loop_lives_to_its_end() {
        let code = "block b0:
32 %0 = @load_subgroup_id
32 %1 = @load_num_subgroups
loop {
block b1:
32 %2 = phi b0: %1, b1: %4
32 %3 = iadd %2, %0
32 %4 = ineg %3
}
block b2:
32 %5 = undefined";
        let shader = read(code);
        let body = shader.entry().unwrap();
        let liveness = Liveness::new(body);
        let live_after = |at| {
            (0..6)
                .filter(|&own| {
                    liveness.ranges[def(body, own)].contains(&liveness.positions[def(body, at)])
                })
                .collect::<Vec<_>>()
        };
        assert_eq!([1, 2, 4, 5].map(live_after), [vec![0, 1], vec![0, 2], vec![0, 4], vec![]]);
    }

    #[test]
    fn a_register_counts_from_its_first_access() {
        let code = "block b0:
32 %0 = @decl_reg (num_components=1, num_array_elems=8, bit_size=32, divergent=1)
32 %1 = @load_subgroup_id
@store_reg (%1, %0) (base=2, wrmask=x, legacy_fsat=0)
32 %2 = @load_reg (%0) (base=2, legacy_fabs=0, legacy_fneg=0)";
        assert_eq!(pressure(code), [(0, 0), (1, 0), (0, 8), (0, 0)]);
    }
}
