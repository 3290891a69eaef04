//! `nir_lower_clip_vs`: computes the distances to user clip planes in the shader.
//!
//! At its end, the shader stores the dot product of each enabled plane with the clip vertex, or
//! else the position; disabled planes get zero. With variables, that output is loaded back, and a
//! clip vertex stops being one. After I/O lowering, a [`PhiBuilder`] gathers what was last stored
//! to it. A shader that writes clip distances itself is left alone.

use super::declare::{declare, demote, find};
use super::semantics::Interface;
use super::slots::named;
use crate::vars::{PhiBuilder, vector};
use crate::{Action, Outcome, Param, ParamKind, Pass};
use nir_ir::{
    AluOp, AluType, Body, Builder, Channel, ComponentMask, Cursor, DefId, GlslType, HeaderKey,
    IndexKey, InstrId, Intrinsic, IntrinsicOp, Origin, Problem, Shader, Shape, Stage, VarId,
    VarMode,
};

pub(super) const PASS: Pass = Pass {
    name: "nir_lower_clip_vs",
    summary: "Adds clip distance outputs for user clip planes to a vertex shader.",
    params: &[
        Param {
            name: "ucp_enables",
            summary: "The mask of enabled planes.",
            kind: ParamKind::Number(0xff),
            default: "1",
        },
        Param {
            name: "use_vars",
            summary: "Access outputs through derefs, not store_output; auto does as the shader does.",
            kind: ParamKind::Choice(&["auto", "true", "false"]),
            default: "auto",
        },
    ],
    action: Action::WholeShader(|shader, context| {
        let use_vars = context.word("use_vars").parse().ok();
        lower_clip_vs(shader, context.number("ucp_enables") as u8, use_vars)
    }),
};

const CLIP_VERTEX: &str = "VARYING_SLOT_CLIP_VERTEX";
const DISTANCES: [&str; 2] = ["VARYING_SLOT_CLIP_DIST0", "VARYING_SLOT_CLIP_DIST1"];
const VEC4: Shape = Shape::new(4, 32);

/// An output, in either form.
struct Output {
    var: Option<VarId>,
    stores: Vec<InstrId>,
}

impl Output {
    fn at(shader: &Shader, body: &Body, location: &str) -> Option<Self> {
        let var = find(shader, VarMode::ShaderOut, location);
        let base = var.and_then(|var| {
            Some(i64::from(shader.variables[var].placement.as_ref()?.driver_location))
        });
        let goes_there = |store: &Intrinsic| match store.io_semantics() {
            _ if store.op != IntrinsicOp::StoreOutput => false,
            Some(io) => io.location.number() == named(location).number(),
            None => Some(store.base()) == base,
        };
        let stores: Vec<InstrId> = body
            .instrs()
            .filter(|&instr| body[instr].as_intrinsic().is_some_and(goes_there))
            .collect();
        (var.is_some() || !stores.is_empty()).then_some(Self { var, stores })
    }
}

fn lower_clip_vs(shader: &mut Shader, enables: u8, use_vars: Option<bool>) -> Outcome {
    let applies = enables != 0 && matches!(shader.stage, Some(Stage::Vertex | Stage::TessEval));
    let Some(body) = shader.entry().filter(|_| applies) else { return Ok(false) };
    let at = |location| Output::at(shader, body, location);
    let Some(vertex) = at(CLIP_VERTEX).or_else(|| at("VARYING_SLOT_POS")) else { return Ok(false) };
    if DISTANCES.into_iter().any(|location| at(location).is_some()) {
        return Ok(false);
    }
    check(shader, body, &vertex, use_vars).map_err(|problem| vec![problem])?;

    let outputs = declare_distances(shader, enables);
    match vertex.var.filter(|_| vertex.stores.is_empty()) {
        Some(var) => store_to_variables(shader, var, enables, &outputs),
        None => store_lowered(shader, &vertex.stores, enables, &outputs),
    };
    Ok(true)
}

fn at_end(body: &mut Body, origin: Origin) -> Builder<'_> {
    let end = body.before_jump(body.top().last);
    Builder::new(body, end, origin)
}

fn store_to_variables(
    shader: &mut Shader,
    vertex: VarId,
    enables: u8,
    outputs: &[(u8, VarId)],
) -> Option<()> {
    let (entry, variables) = (shader.entry_index()?, &shader.variables);
    let b = &mut at_end(shader.functions[entry].body.as_mut()?, variables[vertex].origin);
    let deref = b.deref_var(vertex, &variables[vertex]);
    let point = b.load_deref(deref);
    for &(first_plane, output) in outputs {
        let distances = build_distances(b, point, enables, first_plane);
        let deref = b.deref_var(output, &variables[output]);
        b.store_deref(deref, distances, ComponentMask::first(4));
    }
    demote(shader, &find(shader, VarMode::ShaderOut, CLIP_VERTEX).into_iter().collect());
    Some(())
}

fn store_lowered(
    shader: &mut Shader,
    stores: &[InstrId],
    enables: u8,
    outputs: &[(u8, VarId)],
) -> Option<()> {
    let (entry, interface, variables) =
        (shader.entry_index()?, Interface::new(shader), &shader.variables);
    let body = shader.functions[entry].body.as_mut()?;
    let origin = body[*stores.last()?].origin;
    let point = last_stored(body, stores, origin);
    let b = &mut at_end(body, origin);
    for &(first_plane, output) in outputs {
        let (distances, offset) = (build_distances(b, point, enables, first_plane), b.int(0, 32));
        let store = interface.intrinsic(
            IntrinsicOp::StoreOutput,
            (output, &variables[output]),
            0,
            &GlslType::vector(AluType::FLOAT32, 4),
        )?;
        b.effect(store.with(IndexKey::WriteMask, ComponentMask::first(4)), [distances, offset]);
    }
    Some(())
}

fn check(
    shader: &Shader,
    body: &Body,
    vertex: &Output,
    use_vars: Option<bool>,
) -> Result<(), Problem> {
    let refuse =
        |origin: Origin, message: &str| Err(Problem::error("not-lowerable", origin, message));
    if let Some(exit) = super::early_exit(body) {
        return refuse(
            body[exit].origin,
            "clip distances are stored at the shader's end, which this jump skips",
        );
    }
    let variable = vertex.var.map(|var| &shader.variables[var]);
    if let Some(&store) =
        vertex.stores.iter().find(|&&store| body.bit_size(body[store].src(0)) != 32)
    {
        return refuse(body[store].origin, "the vertex to clip is not 32 bits wide");
    }
    match (vertex.stores.first(), variable) {
        (Some(&store), _) if use_vars == Some(true) => {
            refuse(body[store].origin, "outputs are lowered already, so use_vars must be false")
        }
        (None, Some(output)) if use_vars == Some(false) => refuse(
            output.origin,
            "no store_output writes this output; run nir_lower_io first, or set use_vars",
        ),
        (None, Some(output)) if output.ty.shape() != Some(VEC4) => {
            refuse(output.origin, "the vertex to clip is not a vec4")
        }
        _ => Ok(()),
    }
}

/// Each output that has an enabled plane, with its first plane.
fn declare_distances(shader: &mut Shader, enables: u8) -> Vec<(u8, VarId)> {
    shader.header.set(HeaderKey::ClipDistanceArraySize, enables.ilog2() + 1);
    let needed = [0, 4].into_iter().zip(DISTANCES).filter(|(first, _)| enables >> first & 0xf != 0);
    let declare_one = |(first, location)| {
        let written = shader.header.slots(HeaderKey::OutputsWritten)
            | 1 << named(location).number().unwrap_or(0);
        shader.header.set_slots(HeaderKey::OutputsWritten, written);
        let (name, ty) = (format!("clipdist_{}", first / 4), GlslType::vector(AluType::FLOAT32, 4));
        (first, declare(shader, VarMode::ShaderOut, &name, location, ty))
    };
    needed.map(declare_one).collect()
}

/// What `stores` leave in their slot by the end of the body.
fn last_stored(body: &mut Body, stores: &[InstrId], origin: Origin) -> DefId {
    let mut phis = PhiBuilder::new(body);
    let blocks = stores.iter().filter_map(|&store| body.block_of(store)).collect();
    let slot = phis.add_value(VEC4, origin, blocks);
    for &store in stores {
        let Some((block, intrinsic)) = body.block_of(store).zip(body[store].as_intrinsic()) else {
            continue;
        };
        let (first, mask) = (intrinsic.component(), intrinsic.write_mask().unwrap_or_default());
        let mut value = body[store].src(0);
        if first != 0 || mask != ComponentMask::first(4) {
            let old = phis.get(body, slot, block);
            let channels =
                vector::channels(old, 0..4).map(|old| match old.component.checked_sub(first) {
                    Some(component) if mask.contains(component) => {
                        Channel { def: value, component }
                    }
                    _ => old,
                });
            value = Builder::new(body, Cursor::Before(store), origin).vec(channels);
        }
        phis.set(slot, block, value);
    }
    let last = phis.get(body, slot, body.top().last);
    phis.finish(body);
    last
}

fn build_distances(b: &mut Builder, point: DefId, enables: u8, first_plane: u8) -> DefId {
    let distances = [0, 1, 2, 3].map(|index| first_plane + index).map(|plane| {
        if enables >> plane & 1 == 0 {
            return b.float(0.0, 32);
        }
        let load =
            Intrinsic::new(IntrinsicOp::LoadUserClipPlane).with(IndexKey::UcpId, i64::from(plane));
        let plane = b.load(load, [], VEC4);
        b.alu(AluOp::Fdot4, [plane, point])
    });
    b.vec(distances)
}
