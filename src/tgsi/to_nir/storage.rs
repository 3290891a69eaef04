//! The variables that hold temporaries, addresses, and outputs that are yet to be handed on.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use nir_ir::{
    AluType, ArrayIndex, ComponentMask, DefId, GlslType, Stage, VarId, VarMode, Variable, limits,
};
use rustc_hash::FxHashMap;
use smol_str::format_smolstr;

use super::{Context, Obstacle, Purpose, Translated, Translator};
use crate::{CHANNEL_NAMES, Declaration, Dst, File, Index, Register, WriteMask};

pub(super) struct Storage {
    /// Subroutines share the registers.
    mode: VarMode,
    /// The temporaries that are indexed together, by the first of them.
    arrays: BTreeMap<i32, RangeInclusive<i32>>,
    array_ids: FxHashMap<u32, i32>,
    /// By file, first register and channel.
    variables: FxHashMap<(File, i32, Option<u8>), VarId>,
    /// The channels that are ever written, of each output that waits in a variable.
    waiting_outputs: BTreeMap<i32, WriteMask>,
}

/// The invocations of a patch see each other's outputs, and an index may reach any.
fn waiting_outputs(context: &Context) -> BTreeMap<i32, WriteMask> {
    let program = context.program;
    let mut waiting = BTreeMap::<i32, WriteMask>::new();
    if context.purpose == Purpose::Reading
        && program.stage != Some(Stage::TessCtrl)
        && program.registers().all(|own| own.file != File::Out || own.is_direct())
    {
        let dsts = program.instructions.iter().flat_map(|own| &own.dsts);
        for dst in dsts.filter(|dst| dst.register.file == File::Out) {
            *waiting.entry(dst.register.index.offset).or_default() |= dst.mask;
        }
    }
    waiting
}

impl Storage {
    pub(super) fn new(context: &Context, has_subroutines: bool) -> Self {
        let program = context.program;
        let temporaries = program.declarations_in(File::Temp);
        let range = |own: &Declaration| (own.first as i32, own.first as i32..=own.last as i32);
        let arrays = temporaries.clone().filter(|own| own.array_id.is_some());
        let mut storage = Self {
            mode: if has_subroutines { VarMode::ShaderTemp } else { VarMode::FunctionTemp },
            arrays: arrays.clone().map(range).collect(),
            array_ids: arrays.filter_map(|own| Some((own.array_id?, own.first as i32))).collect(),
            variables: FxHashMap::default(),
            waiting_outputs: waiting_outputs(context),
        };
        // An index outside any array may reach every temporary.
        let mut indexed =
            program.registers().filter(|own| own.file == File::Temp && !own.is_direct());
        if indexed.any(|register| storage.array_of(register).is_none()) {
            let last = temporaries.map(|own| own.last).max().unwrap_or(limits::ARRAY_ELEMENTS - 1);
            storage.arrays = [(0, 0..=last as i32)].into();
            storage.array_ids.clear();
        }
        storage
    }

    fn array_of(&self, register: Register) -> Option<RangeInclusive<i32>> {
        let Index { offset, indirect } = Some(register).filter(|own| own.file == File::Temp)?.index;
        let named = indirect.and_then(|indirect| self.array_ids.get(&indirect.array_id));
        let mut around = self.arrays.range(..=*named.unwrap_or(&offset.max(0)));
        let (_, array) = around.next_back()?;
        (named.is_some() || offset <= *array.end()).then(|| array.clone())
    }

    pub(super) fn holds(&self, register: Register) -> bool {
        match register.file {
            File::Out => self.waiting_outputs.contains_key(&register.index.offset),
            file => matches!(file, File::Temp | File::Addr),
        }
    }
}

impl Translator<'_> {
    /// These channels of a register that [`Storage::holds`].
    pub(super) fn load_held(&mut self, register: Register, channels: &[u8]) -> Translated<DefId> {
        if !self.is_split(register) {
            let whole = self.deref(register, None)?;
            let value = self.b.load_deref(whole);
            return Ok(self.b.swizzle(value, channels.iter().copied()));
        }
        let mut values = Vec::new();
        for &channel in channels {
            let own = self.deref(register, Some(channel))?;
            values.push(self.b.load_deref(own));
        }
        Ok(self.b.vec(values))
    }

    /// `value` has all four channels.
    pub(super) fn store_held(&mut self, Dst { register, mask }: Dst, value: DefId) -> Translated {
        if !self.is_split(register) {
            let whole = self.deref(register, None)?;
            self.b.store_deref(whole, value, ComponentMask(mask.0.into()));
            return Ok(());
        }
        for channel in mask.channels() {
            let (own, value) =
                (self.deref(register, Some(channel))?, self.b.channel(value, channel));
            self.b.store_deref(own, value, ComponentMask::first(1));
        }
        Ok(())
    }

    /// A register's channels often hold unrelated values. With a variable each, they share no phi,
    /// and so one that is divergent does not make the others so.
    fn is_split(&self, register: Register) -> bool {
        self.context.purpose == Purpose::Reading && self.storage.array_of(register).is_none()
    }

    fn deref(&mut self, register: Register, channel: Option<u8>) -> Translated<DefId> {
        let array = self.storage.array_of(register);
        if array.is_none() && !register.is_direct() {
            return Err(Obstacle::Unsupported(format!("an index into `{}`", register.file)));
        }
        let first = array.as_ref().map_or(register.index.offset, |array| *array.start());
        let key = (register.file, first, channel);
        let id = *self.storage.variables.entry(key).or_insert_with(|| {
            let file = register.file.to_string().to_lowercase();
            let letter = channel.map(|channel| format!("_{}", CHANNEL_NAMES[usize::from(channel)]));
            let name = format_smolstr!("{file}{first}{}", letter.unwrap_or_default());
            let scalar =
                if register.file == File::Addr { AluType::INT32 } else { AluType::FLOAT32 };
            let mut ty = GlslType::vector(scalar, if channel.is_some() { 1 } else { 4 });
            ty.dims.extend(array.as_ref().map(|array| array.end().abs_diff(first) + 1));
            let variable = Variable::new(name, self.storage.mode.clone(), ty);
            if variable.mode == VarMode::ShaderTemp {
                return self.shader.add_global(variable);
            }
            let id = self.shader.variables.push(variable);
            self.b.body.locals.push(id);
            id
        });
        let whole = self.b.deref_var(id, &self.shader.variables[id]);
        let offset = register.index.offset.wrapping_sub(first);
        let element = match register.index.indirect {
            _ if array.is_none() => return Ok(whole),
            None => ArrayIndex::Const(offset.into()),
            indirect => ArrayIndex::Dynamic(self.index(Index { offset, indirect })?),
        };
        Ok(self.b.deref_array(whole, element).expect("the variable is an array"))
    }

    /// Stores the waiting outputs of one vertex stream.
    pub(super) fn hand_on_outputs(&mut self, stream: u32) -> Translated {
        for (index, written) in self.storage.waiting_outputs.clone() {
            let register = Register::new(File::Out, index);
            let semantic = self.context.declaration(File::Out, index).and_then(|own| own.semantic);
            let streams = semantic.map(|own| own.streams).unwrap_or_default();
            let is_in_stream = |&at: &u8| u32::from(streams[usize::from(at)]) == stream;
            let mask: WriteMask = written.channels().filter(is_in_stream).collect();
            if !mask.is_empty() {
                let value = self.load_held(register, &[0, 1, 2, 3])?;
                self.store_output(Dst { register, mask }, value)?;
            }
        }
        Ok(())
    }
}
