//! The places through which Apple's, Arm's, Broadcom's, Intel's and NVIDIA's hardware hands a shader
//! its data and takes its results. Each is a region of its own, since no dump says what the driver
//! puts where.

use nir_ir::{IndexKey, Intrinsic, IntrinsicOp};

use super::instr::Handled;
use super::{Access, At, Wave, slot_of, storage};
use crate::{Reason, Region, Space, Value};

/// Whether V3D has made the offset of this `store_output` a word of its vertex memory. It then
/// leaves the semantics at zero, which prints as the position.
pub(crate) fn is_vpm_store(intrinsic: &Intrinsic) -> bool {
    intrinsic.op == IntrinsicOp::StoreOutput
        && intrinsic
            .io_semantics()
            .is_some_and(|io| io.has("no_validate") && io.location.number() == Some(0))
}

impl Wave<'_, '_> {
    pub(super) fn payload(&mut self, at: At, intrinsic: &Intrinsic) -> Handled {
        use IntrinsicOp::*;
        let (base, shader) = (intrinsic.base() as u64, &self.executable.shader);
        let mut start =
            |space, name: &str, byte| self.start_of(Region::named(space, name)).plus(byte);
        let access = match intrinsic.op {
            LoadPushDataIntel => start(Space::Push, "push_data", base).offset(at.scalar(0)?, 1),
            LoadInlineDataIntel => start(Space::Push, "inline_data", base).offset(at.scalar(0)?, 1),
            LoadAttributePayloadIntel => start(Space::Input, "payload", 0).offset(at.scalar(0)?, 1),
            LoadVarBufFlatPan => start(Space::Input, "varyings", 0).offset(at.scalar(0)?, 1),
            LoadFsInputInterpDeltas => {
                let slot = u64::from(slot_of(intrinsic, shader));
                let component = slot * 4 + u64::from(intrinsic.component());
                start(Space::Input, "deltas", component * 16).offset(at.scalar(0)?, 64).in_words()
            }
            // AGX numbers the halves of its registers.
            LoadExportedAgx => start(Space::Input, "registers", base.wrapping_mul(2)),
            ExportAgx => start(Space::Export, "registers", base.wrapping_mul(2)),
            StoreUvsAgx => start(Space::Export, "uvs", 0).offset(at.scalar(1)?, 4),
            _ if is_vpm_store(intrinsic) => {
                start(Space::Export, "vpm", base.wrapping_mul(4)).offset(at.scalar(1)?, 4)
            }
            LoadAgx | LoadConstantAgx | StoreAgx => match self.formatted_agx(at, intrinsic)? {
                Some(access) => access,
                None => return Ok(None),
            },
            LdcNv => {
                let bank = self.resource(Space::Ubo, storage::identity(at.src(0)?), ".bank");
                bank.plus(base).offset(at.scalar(1)?, 1)
            }
            _ => return Ok(None),
        };
        self.load_or_store(at, access).map(Some)
    }

    /// `None` for a format that converts its components.
    fn formatted_agx(&mut self, at: At, intrinsic: &Intrinsic) -> Result<Option<Access>, Reason> {
        let is_store = at.instr.def.is_none();
        let bit_size = at.data_bit_size(is_store)?;
        if intrinsic.text(IndexKey::Format) != Some(&format!("r{bit_size}_uint")) {
            return Ok(None);
        }
        let first = usize::from(is_store);
        let (address, mut index) = (at.scalar(first)?, at.scalar(first + 1)?);
        if intrinsic.flag(IndexKey::SignExtend) {
            index = Value::uint(index.scalar.as_int() as u64, 64).depending_on(index);
        }
        let unit = u64::from(bit_size / 8) << (intrinsic.base() & 31);
        Ok(Some(self.start_of(Region::of(Space::Global)).offset(address, 1).offset(index, unit)))
    }
}
