//! Definitions, references and renaming of registers.

use std::collections::BTreeMap;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::TgsiView;
use crate::{Access, Reference, TextEdit};
use nir_ir::diagnostic::Span;
use nir_tgsi::read::{Mention, Use};
use nir_tgsi::{Dst, File, WriteMask};

/// Where the channels of a read can come from.
#[derive(Debug, Default)]
pub(super) struct Reaching {
    /// The channels that each instruction can supply.
    pub(super) writes: BTreeMap<usize, WriteMask>,
    /// The channels that some path leaves without a write.
    pub(super) unwritten: WriteMask,
}

impl TgsiView {
    /// The writes that reach a read, and otherwise the declaration.
    pub(super) fn definitions_of(&self, mention: &Mention) -> Vec<Span> {
        let writes = self.reaching_writes(mention).unwrap_or_default().writes;
        let dst = |at: usize| self.source.instruction_statement(at).operands.first().cloned();
        match writes.is_empty() {
            true => self.source.declaring(mention).iter().map(|own| own.span.clone()).collect(),
            false => writes.into_keys().filter_map(dst).collect(),
        }
    }

    /// Walks back from a read along every path, until each channel has met its write.
    pub(super) fn reaching_writes(&self, mention: &Mention) -> Option<Reaching> {
        let is_writable = matches!(mention.file, File::Temp | File::Addr | File::Out);
        let (at, channels) = self.source.channels_read(mention).filter(|_| is_writable)?;
        let flow = &self.source.flow;
        let mut reaching = Reaching::default();
        let mut searched = FxHashMap::<usize, WriteMask>::default();
        let mut pending = vec![(flow.block_of(at), at, channels)];
        while let Some((block, end, wanted)) = pending.pop() {
            let block = &flow.blocks[block];
            let wanted = self.search(mention, block.start..end, wanted, &mut reaching);
            if block.preds.is_empty() {
                reaching.unwritten |= wanted;
            }
            for &pred in &block.preds {
                let searched = searched.entry(pred).or_default();
                let new = wanted & !*searched;
                *searched |= new;
                pending.extend((!new.is_empty()).then_some((pred, flow.blocks[pred].end, new)));
            }
        }
        Some(reaching)
    }

    /// Notes the writes of the wanted channels, and returns those that may still come from earlier.
    fn search(
        &self,
        mention: &Mention,
        instructions: Span,
        mut wanted: WriteMask,
        reaching: &mut Reaching,
    ) -> WriteMask {
        for at in instructions.rev() {
            for dst in &self.program().instructions[at].dsts {
                if dst.mask.intersects(wanted)
                    && let Some(is_certain) = self.may_write(dst, mention)
                {
                    *reaching.writes.entry(at).or_default() |= dst.mask & wanted;
                    wanted = if is_certain { wanted & !dst.mask } else { wanted };
                }
            }
            if wanted.is_empty() {
                break;
            }
        }
        wanted
    }

    /// `None` if the destination is another register, or else whether it is surely the same.
    fn may_write(&self, dst: &Dst, read: &Mention) -> Option<bool> {
        let index = Some(dst.register.index).filter(|_| dst.register.file == read.file)?;
        if index.indirect.is_none() && !read.is_indirect {
            return (index.offset == read.first).then_some(dst.register.dimension.is_none());
        }
        // An indirect access stays within its array.
        let array = |first| {
            let declaration = self.source.declaration_of(&Mention { first, ..read.clone() });
            declaration.and_then(|declaration| declaration.array_id)
        };
        (array(index.offset) == array(read.first)).then_some(false)
    }

    pub(super) fn references_to(&self, target: &Mention) -> Vec<Reference> {
        let declaring = self.source.declaring(target);
        // An indirect access can name any register of its declaration.
        let target = declaring.filter(|_| target.is_indirect).unwrap_or(target);
        let refers = |mention: &&Mention| match mention.is_indirect {
            true => self.source.declaring(mention).unwrap_or(mention).overlaps(target),
            false => {
                mention.overlaps(target)
                    || declaring.is_some_and(|declaring| declaring.span == mention.span)
            }
        };
        let reference = |mention: &Mention| Reference {
            span: mention.span.clone(),
            access: match mention.usage {
                Use::Declare => Access::Declare,
                Use::Write(_) => Access::Write,
                Use::Read(_) | Use::Address(_) => Access::Read,
            },
        };
        let references = self.source.mentions.iter().filter(refers).map(reference);
        references.sorted_by_key(|own| own.span.start).collect()
    }

    /// Gives a temporary or an address register another number: `7` or `TEMP[7]`.
    pub(super) fn renumber(&self, old: &Mention, new_name: &str) -> Result<Vec<TextEdit>, String> {
        let file = old.file;
        if !matches!(file, File::Temp | File::Addr) {
            return Err(format!(
                "the number of a {file} register has a meaning; only TEMP and ADDR can be renamed"
            ));
        }
        let name = new_name.trim().to_ascii_uppercase();
        let bracketed =
            name.strip_prefix(&format!("{file}[")).and_then(|rest| rest.strip_suffix(']'));
        let number = bracketed.unwrap_or(&name).parse().ok().filter(|&number: &i32| number >= 0);
        let number = number.ok_or(format!("the new name must be a number, or {file}[number]"))?;
        let new = Mention { first: number, last: number, ..old.clone() };
        let is_used = |m: &Mention| m.usage != Use::Declare && m.overlaps(&new);
        if old.first != old.last || self.is_indexed(old) || self.is_indexed(&new) {
            return Err(
                "only a single register that no indirect access can reach can be renamed".into()
            );
        }
        if number != old.first && self.source.mentions.iter().any(is_used) {
            return Err(format!("{file}[{number}] is in use"));
        }
        let moves_declaration = self.source.declaring(&new).is_none();
        if moves_declaration
            && self.source.declaring(old).is_some_and(|range| range.first != range.last)
        {
            return Err(format!("{file}[{number}] is not declared; declare it first"));
        }
        let is_renamed =
            |m: &&Mention| m.overlaps(old) && (m.usage != Use::Declare || moves_declaration);
        let renamed = self.source.mentions.iter().filter(is_renamed);
        Ok(renamed
            .map(|mention| TextEdit::new(mention.number.clone(), number.to_string()))
            .collect())
    }

    fn is_indexed(&self, register: &Mention) -> bool {
        let reaches = |mention: &Mention| {
            self.source.declaring(mention).is_none_or(|range| range.overlaps(register))
        };
        let mut indirect = self.source.mentions.iter().filter(|mention| mention.is_indirect);
        indirect.any(|mention| mention.file == register.file && reaches(mention))
    }
}
