//! Intrinsics of AMD's and Qualcomm's compilers that are no plain memory access.

use nir_ir::{IndexKey, Intrinsic, IntrinsicOp};
use smallvec::smallvec;
use smol_str::format_smolstr;

use super::instr::Handled;
use super::{Access, At, Wave, storage};
use crate::memory::Address;
use crate::value::Vector;
use crate::{Reason, Region, Space, Value};

/// Words of ir3's constant file that stand for those of a buffer.
pub(super) struct CopiedConstants {
    words: std::ops::Range<u64>,
    from: Address,
}

impl Wave<'_, '_> {
    pub(super) fn vendor(&mut self, at: At, intrinsic: &Intrinsic) -> Handled {
        use IntrinsicOp::*;
        let target = || at.index(IndexKey::Target) | at.index(IndexKey::Base);
        Ok(Some(match intrinsic.op {
            ExportAmd => self.export(at, Region::indexed(Space::Export, target()), 0)?,
            ExportRowAmd => {
                let name = format_smolstr!(".row{}", at.scalar(1)?.bits());
                self.export(at, Region { name, ..Region::indexed(Space::Export, target()) }, 0)?
            }
            ExportDualSrcBlendAmd => {
                self.export(at, Region::indexed(Space::Export, 0), 0)?;
                self.export(at, Region::indexed(Space::Export, 1), 1)?
            }
            SendmsgAmd => {
                let name = format_smolstr!("sendmsg{}", intrinsic.base());
                self.export(at, Region::named(Space::Export, name), 0)?
            }
            LoadShared2Amd | StoreShared2Amd => self.shared_pair(at, intrinsic)?,
            OverwriteVsArgumentsAmd => {
                for (src, name) in ["vertex_id_zero_base", "instance_id"].into_iter().enumerate() {
                    let address = self.memory.start_of(Region::named(Space::System, name));
                    self.memory.store(address, at.lane, false, at.scalar(src)?);
                }
                Vector::new()
            }
            BindlessResourceIr3 => {
                let index = at.scalar(0)?;
                let handle = ((at.index(IndexKey::DescSet) + 1) << 24).wrapping_add(index.bits());
                smallvec![Value::uint(handle, at.bit_size()).depending_on(index)]
            }
            PreambleStartIr3 => smallvec![Value::bool(true, at.bit_size())],
            PreambleEndIr3 | PrefetchSamIr3 | PrefetchTexIr3 | PrefetchUboIr3 => Vector::new(),
            // No load reads these: a texture instruction finds them by their number.
            StorePreamble
                if matches!(intrinsic.text(IndexKey::PreambleClass), Some("image" | "sampler")) =>
            {
                return Err(at.not_modelled());
            }
            LoadPreamble | StorePreamble => {
                let name = format_smolstr!("preamble{}", at.index(IndexKey::PreambleClass));
                let mut start = |space| {
                    let region = Region { name: name.clone(), ..Region::indexed(space, target()) };
                    self.start_of(region).in_words()
                };
                let (access, from_driver) = (start(Space::Variable), start(Space::Push));
                // AGX has its system values and uniforms in the same registers.
                let is_own =
                    at.instr.def.is_none() || self.memory.is_written(access.address, at.lane);
                self.load_or_store(at, if is_own { access } else { from_driver })?
            }
            LoadConstIr3 => self.load_constants(at, intrinsic)?,
            StoreConstIr3 | StoreUniformIr3 => {
                let access = self.constant_file(target());
                for (component, &value) in (0..).zip(at.src(0)?) {
                    let address = access.component(component, value.scalar.bit_size());
                    self.memory.store(address, at.lane, true, value);
                }
                Vector::new()
            }
            CopyUboToUniformIr3 => {
                let buffer = storage::identity(at.src(0)?).bits();
                let buffer = buffer.wrapping_add(self.executable.first_ubo);
                let start = self.memory.start_of(Region::indexed(Space::Ubo, buffer));
                let words =
                    target()..target().saturating_add(at.index(IndexKey::Range).saturating_mul(4));
                let from = start.plus(at.scalar(1)?.bits().wrapping_mul(16));
                self.copied_constants.push(CopiedConstants { words, from });
                Vector::new()
            }
            CopyPushConstToUniformIr3 => {
                let first = at.scalar(0)?.bits();
                let words = first..first.saturating_add(at.index(IndexKey::Range));
                let start = self.memory.start_of(Region::of(Space::Push));
                let from = start.plus(target().wrapping_mul(4));
                self.copied_constants.push(CopiedConstants { words, from });
                Vector::new()
            }
            _ => return Ok(None),
        }))
    }

    fn export(&mut self, at: At, target: Region, src: usize) -> Result<Vector, Reason> {
        let access = self.start_of(target).in_words();
        Ok(self.store(at, access, at.src(src)?))
    }

    /// Two components of shared memory, each at an offset of its own that counts components.
    fn shared_pair(&mut self, at: At, intrinsic: &Intrinsic) -> Result<Vector, Reason> {
        let is_store = at.instr.def.is_none();
        let bit_size = at.data_bit_size(is_store)?;
        let unit = u64::from(bit_size / 8) * if intrinsic.flag(IndexKey::St64) { 64 } else { 1 };
        let [first, second] =
            [IndexKey::Offset0, IndexKey::Offset1].map(|key| at.index(key).wrapping_mul(unit));
        let start = self.start_of(Region::of(Space::Shared)).plus(first);
        let access = Access { stride: second.wrapping_sub(first), ..start };
        let access = access.offset(at.scalar(is_store.into())?, 1);
        if access.stride == 0 { Err(at.not_modelled()) } else { self.load_or_store(at, access) }
    }

    fn constant_file(&mut self, word: u64) -> Access {
        self.start_of(Region::named(Space::Push, "const_ir3")).plus(word.wrapping_mul(4)).in_words()
    }

    /// A copied word is read from its buffer, so that it is seeded for its use.
    fn load_constants(&mut self, at: At, intrinsic: &Intrinsic) -> Result<Vector, Reason> {
        let offset = at.scalar(0)?;
        let word = intrinsic.base().wrapping_add(offset.scalar.as_int()) as u64;
        let copy = self.copied_constants.iter().rfind(|copy| copy.words.contains(&word));
        let from = copy.map(|copy| copy.from.plus((word - copy.words.start).wrapping_mul(4)));
        let access = match from {
            Some(address) => Access::at(address).in_words(),
            None => self.constant_file(word),
        };
        Ok(self.load(at, Access { basis: offset, ..access }))
    }
}
