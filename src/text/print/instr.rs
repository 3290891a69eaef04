//! Instructions.

use cranelift_entity::EntityRef;
use itertools::Itertools;

use super::modifiers::Modifiers;
use super::names::BlockNames;
use super::{Model, Style, constant, index};
use crate::layout::Columns;
use nir_ir::{
    Alu, BaseType, BlockId, Body, Call, CallKind, DefId, Index, IndexKey, IndexValue, Indices,
    InstrId, InstrKind, Intrinsic, Jump, Mark, Opaque, OpaqueKind, Origin, Shader, Src, ValueTypes,
};

pub(super) struct InstrPrinter<'a> {
    pub shader: &'a Shader,
    pub body: &'a Body,
    pub style: &'a Style<'a>,
    pub model: Option<&'a Model<'a>>,
    pub blocks: BlockNames<'a>,
    pub modifiers: Modifiers<'a>,
    pub types: ValueTypes,
    pub columns: Columns,
    pub marked: bool,
}

impl InstrPrinter<'_> {
    /// `padding` goes before a line with no def.
    pub(super) fn line(&self, instr: InstrId, padding: usize) -> String {
        let start = match &self.body[instr].kind {
            _ if self.body[instr].def.is_some() => {
                self.def(self.modifiers.saturation(instr).unwrap_or(instr))
            }
            InstrKind::ParallelCopy(_) => format!("*{} = ", self.src(instr, 1)),
            _ => " ".repeat(padding),
        };
        start + &self.operation(instr) + &self.comment(instr)
    }

    pub(super) fn joins_previous(&self, instr: InstrId) -> bool {
        matches!(self.body[instr].kind, InstrKind::ParallelCopy(copy) if copy.joins_previous)
    }

    /// A use: the name, then the reading of a constant.
    pub(super) fn value(&self, def: DefId, ty: Option<BaseType>) -> String {
        let Some(constant) = self.body[def].as_const() else { return self.name(def) };
        let (only_float, _) = self.used_only_as(def);
        let ty = ty.unwrap_or(if only_float { BaseType::Float } else { BaseType::Uint });
        let (name, dialect) = (self.name(def), self.style.dialect);
        match (self.body.block_of(def), self.body[def].origin) {
            (Some(_), _) => format!("{name} ({})", constant::reading(constant, ty, dialect)),
            (_, Origin::NONE) => {
                format!("{name} ({})", constant::exact_reading(constant, ty, dialect))
            }
            // A person wrote the number in place of a value.
            _ if constant.len() > 1 => {
                format!("({})", constant::exact_reading(constant, ty, dialect))
            }
            _ if self.body.bit_size(def) == 1 => constant[0].as_uint().to_string(),
            _ => constant::exact_reading(constant, ty, dialect),
        }
    }

    pub(super) fn name(&self, def: DefId) -> String {
        let instr = &self.body[def];
        let number = instr.def.map_or(u32::MAX, |def| def.number);
        let sigil = self.style.sigil;
        match instr.label() {
            Some(label) => format!("{sigil}{number}.{label}"),
            None => format!("{sigil}{number}"),
        }
    }

    fn def(&self, instr: InstrId) -> String {
        let Some(def) = self.body[instr].def else { return String::new() };
        let mark = if self.marked { mark(def.mark) } else { "" };
        format!("{mark}{}{} = ", self.columns.size(def.shape, def.number), self.name(instr))
    }

    fn comment(&self, instr: InstrId) -> String {
        let written = self.body[instr].notes.as_ref().and_then(|notes| notes.comment.as_deref());
        let controls = self.body[instr].as_alu().map(|alu| alu.float_controls);
        let controls = controls.filter(|controls| {
            !controls.is_empty() && self.style.dialect.comments_on_float_controls()
        });
        let controls = controls.map(|controls| format!(" // {controls}"));
        controls.into_iter().chain(written.map(|comment| format!("  // {comment}"))).collect()
    }

    /// Whether a constant is used only as a float, and whether only as an integer.
    fn used_only_as(&self, def: DefId) -> (bool, bool) {
        let has_it = |model: &&Model| {
            def.index() < model.body.instr_capacity() && model.body[def].kind == self.body[def].kind
        };
        let types = self.model.filter(has_it).map_or(&self.types, |model| &model.types);
        let (is_float, is_int) = (types.is_float(def), types.is_int(def));
        (is_float && !is_int, is_int && !is_float)
    }

    fn src_type(&self, instr: InstrId, index: usize) -> Option<BaseType> {
        self.body.src_type_in(instr, index, self.style.dialect.release())
    }

    pub(super) fn src(&self, instr: InstrId, index: usize) -> String {
        let src = self.body[instr].srcs().get(index);
        src.map(|src| self.value(src.def, self.src_type(instr, index))).unwrap_or_default()
    }

    pub(super) fn srcs(&self, instr: InstrId) -> impl Iterator<Item = String> {
        (0..self.body[instr].srcs().len()).map(move |index| self.src(instr, index))
    }

    fn operation(&self, instr: InstrId) -> String {
        match &self.body[instr].kind {
            InstrKind::Alu(alu) => self.alu(instr, *alu),
            InstrKind::Intrinsic(intrinsic) => {
                self.intrinsic(instr, intrinsic.op.name(), &self.indices(intrinsic))
            }
            InstrKind::Const(constant) => {
                let (only_float, only_int) = self.used_only_as(instr);
                let readings = constant::at_def(constant, only_float, only_int, self.style.dialect);
                format!("load_const {readings}")
            }
            InstrKind::Undef | InstrKind::External => "undefined".to_owned(),
            InstrKind::Phi(preds) => self.phi(instr, preds),
            InstrKind::Deref(deref) => self.deref(instr, deref),
            InstrKind::Tex(tex) => self.tex(instr, tex),
            InstrKind::Call(call) => self.call(instr, call),
            InstrKind::Jump(jump) => self.jump(instr, *jump),
            InstrKind::ParallelCopy(copy) => {
                format!("{}{}", if copy.src_is_reg { "*" } else { "" }, self.src(instr, 0))
            }
            InstrKind::Opaque(opaque) => self.opaque(instr, opaque),
        }
    }

    fn phi(&self, instr: InstrId, preds: &[BlockId]) -> String {
        let mut srcs =
            preds.iter().map(|&pred| self.blocks.name(pred)).zip(self.srcs(instr)).collect_vec();
        if self.style.dialect.sorts_phi_srcs() {
            srcs.sort_by(|(a, _), (b, _)| (a.len(), a).cmp(&(b.len(), b)));
        }
        format!("phi {}", srcs.iter().map(|(pred, src)| format!("{pred}: {src}")).join(", "))
    }

    fn alu(&self, instr: InstrId, alu: Alu) -> String {
        let has_bang =
            !alu.float_controls.is_empty() && !self.style.dialect.comments_on_float_controls();
        let suffixes = [
            (has_bang, "!"),
            (self.modifiers.saturation(instr).is_some(), ".sat"),
            (alu.no_signed_wrap, ".nsw"),
            (alu.no_unsigned_wrap, ".nuw"),
        ];
        let suffixes: String =
            suffixes.into_iter().filter_map(|(is_set, suffix)| is_set.then_some(suffix)).collect();
        let mut srcs = self.body[instr].srcs().iter().enumerate().map(|(index, &src)| {
            let (src, negated, absolute) = self.modifiers.strip(src);
            let text =
                self.swizzled(src, self.body.src_width(instr, index), self.src_type(instr, index));
            let sign = if negated { "-" } else { "" };
            if absolute { format!("{sign}abs({text})") } else { format!("{sign}{text}") }
        });
        format!("{}{suffixes} {}", alu.op, srcs.join(", "))
    }

    fn swizzled(&self, src: Src, channels: u8, ty: Option<BaseType>) -> String {
        let (value, width) = (self.value(src.def, ty), self.body.num_components(src.def));
        // Where a size is not known, the channels are those that the swizzle shows to be in use.
        let moved = || {
            (0..16).rfind(|&channel| src.swizzle.get(channel) != channel).map_or(0, |last| last + 1)
        };
        let channels = if channels == 0 { moved() } else { channels.min(16) };
        if src.swizzle.is_identity(channels) && (channels == width || channels == 0 || width == 0) {
            return value;
        }
        format!("{value}.{}", src.swizzle.letters(channels, width))
    }

    /// Passes make intrinsics with their usual signature, which need not be this release's.
    fn indices(&self, intrinsic: &Intrinsic) -> Indices {
        let keys = intrinsic.indices.iter().map(|index| &index.key);
        let is_usual = keys.eq(&intrinsic.op.info().indices);
        let own = is_usual.then(|| intrinsic.in_release(self.style.dialect.release()).indices);
        let loses_nothing = |own: &Indices| {
            let is_kept =
                |index: &Index| own.get(index.key).is_some() || *index == Index::zero(index.key);
            intrinsic.indices.iter().all(is_kept)
        };
        own.filter(loses_nothing).unwrap_or_else(|| intrinsic.indices.clone())
    }

    fn intrinsic(&self, instr: InstrId, name: &str, indices: &Indices) -> String {
        let dialect = self.style.dialect;
        let mut entries = indices.iter().filter_map(|own| match own.value {
            IndexValue::Interpolation(mode) if !dialect.names_interpolation() => {
                Some(index(&Index { key: own.key, value: IndexValue::Int(mode as i64) }))
            }
            IndexValue::Int(0) if own.key == IndexKey::PreambleClass => None,
            _ => Some(index(own)),
        });
        let groups = [self.srcs(instr).join(", "), entries.join(", ")];
        let shown = groups.iter().filter(|group| !group.is_empty() || dialect.has_empty_groups());
        format!("@{name}{}", shown.format_with("", |group, f| f(&format_args!(" ({group})"))))
    }

    fn opaque(&self, instr: InstrId, opaque: &Opaque) -> String {
        match opaque.kind {
            OpaqueKind::UnknownAlu => {
                let own = self.body.num_components(instr);
                let mut srcs = self.body[instr].srcs().iter().map(|&src| {
                    let width = self.body.num_components(src.def);
                    let is_whole = src.swizzle.is_identity(16) && width <= own;
                    self.swizzled(src, if is_whole { width } else { own }, None)
                });
                format!("{} {}", opaque.name, srcs.join(", "))
            }
            OpaqueKind::UnknownIntrinsic => self.intrinsic(instr, &opaque.name, &opaque.indices),
            OpaqueKind::Unreadable | OpaqueKind::Gap => opaque.name.to_string(),
        }
    }

    fn call(&self, instr: InstrId, call: &Call) -> String {
        let mut srcs = self.srcs(instr);
        let address = (call.kind == CallKind::Indirect)
            .then(|| format!("(indirect {}) ", srcs.next().unwrap_or_default()));
        let callee = self.shader.functions.iter().find(|function| function.name == call.callee);
        let mut args = srcs.enumerate().map(|(index, src)| {
            match callee.and_then(|callee| callee.params.get(index)?.name.as_deref()) {
                Some(name) if name != "return" => format!("{name} {src}"),
                _ => src,
            }
        });
        let address = address.unwrap_or_default();
        format!("{} {} {address}{}", call.opcode(), call.callee, args.join(", "))
    }

    fn jump(&self, instr: InstrId, jump: Jump) -> String {
        match jump {
            Jump::Goto(target) => format!("goto {}", self.blocks.name(target)),
            Jump::GotoIf { then, otherwise } => {
                let [then, otherwise] = [then, otherwise].map(|block| self.blocks.name(block));
                format!("goto {then} if {} else {otherwise}", self.src(instr, 0))
            }
            _ => <&str>::from(jump).to_owned(),
        }
    }
}

pub(super) fn mark(mark: Option<Mark>) -> &'static str {
    match mark {
        Some(Mark::Divergent) => "div ",
        Some(Mark::Uniform) => "con ",
        None => "div? ",
    }
}
