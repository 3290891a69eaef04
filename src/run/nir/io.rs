//! Inputs and outputs after `nir_lower_io`.
//!
//! A wave holds one primitive or patch, and an input is the same anywhere within a pixel.

use super::instr::Handled;
use super::{Access, At, Wave};
use crate::inputs::Content;
use crate::{Reason, Region, Space, Value};
use nir_ir::{Intrinsic, IntrinsicOp, Location, Stage};

/// The slot that an I/O intrinsic starts at. Old dumps give only the driver's number for it.
pub(crate) fn slot_of(intrinsic: &Intrinsic) -> u32 {
    let named = intrinsic.io_semantics().and_then(|io| {
        let is_second =
            |flag: &&smol_str::SmolStr| *flag == "high_dvec2" || flag.starts_with("dualsrc");
        io.location.number()?.checked_add(io.flags.iter().filter(is_second).count() as u32)
    });
    named.unwrap_or(Location::FIRST_GENERIC_VARYING.wrapping_add(intrinsic.base() as u32))
}

impl Wave<'_, '_> {
    pub(super) fn io(&mut self, at: At, intrinsic: &Intrinsic) -> Handled {
        use IntrinsicOp::*;
        let (space, vertex_src) = match intrinsic.op {
            LoadInput | LoadPerPrimitiveInput | LoadInterpolatedInput => (Space::Input, None),
            LoadPerVertexInput | LoadInputVertex => (Space::Input, Some(0)),
            LoadOutput | StoreOutput => (Space::Output, None),
            LoadPerVertexOutput | LoadPerPrimitiveOutput => (Space::Output, Some(0)),
            StorePerVertexOutput | StorePerPrimitiveOutput | StorePerViewOutput => {
                (Space::Output, Some(1))
            }
            op if op.name().starts_with("load_barycentric_") => {
                return Ok(Some(at.each(|_| Value::float(1.0 / 3.0, at.bit_size()))));
            }
            _ => return Ok(None),
        };
        if intrinsic.io_semantics().is_some_and(|io| io.has("fbfetch")) && at.instr.def.is_some() {
            return Err(Reason::NotModelled("reading the framebuffer".into()));
        }
        let vertex = vertex_src.map(|index| at.scalar(index)).transpose()?;
        let region = Region { index: vertex.map(Value::bits), ..Region::of(space) };
        let word = u64::from(slot_of(intrinsic)) * 4 + u64::from(intrinsic.component());
        let offset = at.scalar(intrinsic.offset_src().unwrap_or(0))?;
        let offset = Value::uint(offset.scalar.as_int() as u64, 64).depending_on(offset);
        let is_flat = intrinsic.op != LoadInterpolatedInput;
        let mut access = self.slot_access(region, word * 4, is_flat).offset(offset, 16);
        access.basis = vertex.map_or(access.basis, |vertex| access.basis.depending_on(vertex));
        Ok(Some(match at.instr.def {
            Some(_) => self.load(at, access),
            None => self.store(at, access, at.src(0)?),
        }))
    }

    pub(super) fn slot_access(&mut self, region: Region, byte: u64, is_flat: bool) -> Access {
        let is_facing = region.space == Space::Input && byte == super::system::FACE_SLOT * 16;
        let (content, differs_by_lane) = match self.stage() {
            Some(Stage::Fragment) if is_facing => (Some(Content::Bool), false),
            Some(Stage::Fragment) => (None, !is_flat),
            Some(Stage::TessCtrl | Stage::TessEval) => (None, false),
            _ => (None, true),
        };
        Access {
            stride: 4,
            content,
            differs_by_lane,
            ..Access::at(self.memory.start_of(region).plus(byte))
        }
    }
}
