//! Instructions.

use itertools::Itertools;

use super::{body::mark, constant, index};
use crate::layout::Columns;
use nir_ir::{
    Alu, AluOp, BaseType, Body, Call, CallKind, Cfg, DefId, Indices, InstrId, InstrKind, Jump,
    Opaque, OpaqueKind, ParallelCopy, Release, Shader, Src, Tex, ValueTypes,
};

/// From this release on, exactness is a word in the trailing comment and no longer a `!`.
const EXACT_IS_A_COMMENT: Release = Release(26, 1);

pub(super) struct InstrPrinter<'a> {
    pub shader: &'a Shader,
    pub body: &'a Body,
    cfg: &'a Cfg,
    types: ValueTypes,
    columns: Columns,
    marked: bool,
}

impl<'a> InstrPrinter<'a> {
    pub(super) fn new(
        shader: &'a Shader,
        body: &'a Body,
        cfg: &'a Cfg,
        columns: Columns,
        marked: bool,
    ) -> Self {
        Self { shader, body, cfg, types: ValueTypes::new(body), columns, marked }
    }

    /// `None` for a modifier, which has no line. `padding` goes before a line with no def.
    pub(super) fn line(&self, instr: InstrId, padding: usize) -> Option<String> {
        if self.modifier(instr).is_some() {
            return None;
        }
        let start = match &self.body[instr].kind {
            _ if self.body[instr].def.is_some() => {
                self.def(self.saturation(instr).unwrap_or(instr))
            }
            InstrKind::ParallelCopy(_) => format!("*{} = ", self.src(instr, 1)),
            _ => " ".repeat(padding),
        };
        Some(start + &self.operation(instr) + &self.comment(instr))
    }

    pub(super) fn joins_previous(&self, instr: InstrId) -> bool {
        matches!(
            self.body[instr].kind,
            InstrKind::ParallelCopy(ParallelCopy { joins_previous: true, .. })
        )
    }

    /// A use: the name, then the reading of a constant.
    pub(super) fn value(&self, def: DefId, ty: Option<BaseType>) -> String {
        let Some(constant) = self.body[def].as_const() else { return self.name(def) };
        let ty =
            ty.unwrap_or(if self.is_only_float(def) { BaseType::Float } else { BaseType::Uint });
        format!("{} {}", self.name(def), constant::at_use(constant, ty))
    }

    pub(super) fn name(&self, def: DefId) -> String {
        let instr = &self.body[def];
        let number = instr.def.map_or(u32::MAX, |def| def.number);
        match instr.notes.as_ref().and_then(|notes| notes.label.as_ref()) {
            Some(label) => format!("%{number}.{label}"),
            None => format!("%{number}"),
        }
    }

    fn def(&self, instr: InstrId) -> String {
        let Some(def) = self.body[instr].def else { return String::new() };
        let mark = if self.marked { mark(def.mark) } else { "" };
        format!("{mark}{}{} = ", self.columns.size(def.shape, def.number), self.name(instr))
    }

    fn comment(&self, instr: InstrId) -> String {
        let written = self.body[instr].notes.as_ref().and_then(|notes| notes.comment.as_deref());
        let alu = self.body[instr].as_alu().filter(|alu| alu.is_restricted());
        let controls =
            alu.filter(|_| self.exact_is_a_comment()).map(|alu| alu.float_controls.to_string());
        controls.as_deref().or(written).map(|comment| format!("  // {comment}")).unwrap_or_default()
    }

    fn exact_is_a_comment(&self) -> bool {
        *self.shader.provenance.releases.start() >= EXACT_IS_A_COMMENT
    }

    fn is_only_float(&self, def: DefId) -> bool {
        self.types.is_float(def) && !self.types.is_int(def)
    }

    pub(super) fn src(&self, instr: InstrId, index: usize) -> String {
        let src = self.body[instr].srcs().get(index);
        src.map(|src| self.value(src.def, self.body.src_type(instr, index))).unwrap_or_default()
    }

    fn srcs(&self, instr: InstrId) -> impl Iterator<Item = String> {
        (0..self.body[instr].srcs().len()).map(move |index| self.src(instr, index))
    }

    fn operation(&self, instr: InstrId) -> String {
        match &self.body[instr].kind {
            InstrKind::Alu(alu) => self.alu(instr, *alu),
            InstrKind::Intrinsic(intrinsic) => {
                self.intrinsic(instr, intrinsic.op.name(), &intrinsic.indices)
            }
            InstrKind::Const(constant) => {
                let only_int = self.types.is_int(instr) && !self.types.is_float(instr);
                format!(
                    "load_const {}",
                    constant::at_def(constant, self.is_only_float(instr), only_int)
                )
            }
            InstrKind::Undef | InstrKind::External => "undefined".to_owned(),
            InstrKind::Phi(preds) => {
                let mut srcs = preds
                    .iter()
                    .zip(self.srcs(instr))
                    .map(|(&pred, src)| format!("b{}: {src}", self.cfg.number(pred)));
                format!("phi {}", srcs.join(", "))
            }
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

    /// The opcode of an instruction that is printed as a modifier of another.
    fn modifier(&self, instr: InstrId) -> Option<AluOp> {
        self.body[instr]
            .as_alu()
            .filter(|alu| alu.as_modifier && self.shader.shows_modifiers)
            .map(|alu| alu.op)
    }

    /// The `fsat` that is printed as this instruction's `.sat`, and whose name it takes.
    fn saturation(&self, instr: InstrId) -> Option<InstrId> {
        let [only] = self.body.uses(instr) else { return None };
        only.instr().filter(|&user| self.modifier(user) == Some(AluOp::Fsat))
    }

    fn alu(&self, instr: InstrId, alu: Alu) -> String {
        let suffixes = [
            (alu.is_restricted() && !self.exact_is_a_comment(), "!"),
            (self.saturation(instr).is_some(), ".sat"),
            (alu.no_signed_wrap, ".nsw"),
            (alu.no_unsigned_wrap, ".nuw"),
        ];
        let suffixes: String =
            suffixes.into_iter().filter_map(|(is_set, suffix)| is_set.then_some(suffix)).collect();
        let mut srcs = self.body[instr].srcs().iter().enumerate().map(|(index, &src)| {
            let (src, negated) = self.through_modifier(src, [AluOp::Fneg, AluOp::Ineg]);
            let (src, absolute) = self.through_modifier(src, [AluOp::Fabs, AluOp::Iabs]);
            let text = self.swizzled(
                src,
                self.body.src_width(instr, index),
                self.body.src_type(instr, index),
            );
            let sign = if negated { "-" } else { "" };
            if absolute { format!("{sign}abs({text})") } else { format!("{sign}{text}") }
        });
        format!("{}{suffixes} {}", alu.op, srcs.join(", "))
    }

    fn through_modifier(&self, src: Src, ops: [AluOp; 2]) -> (Src, bool) {
        match self.body[src.def].srcs() {
            [inner] if self.modifier(src.def).is_some_and(|op| ops.contains(&op)) => {
                (Src::swizzled(inner.def, src.swizzle.through(inner.swizzle)), true)
            }
            _ => (src, false),
        }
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

    fn intrinsic(&self, instr: InstrId, name: &str, indices: &Indices) -> String {
        let groups = [self.srcs(instr).join(", "), indices.iter().map(index).join(", ")];
        let shown = groups.iter().filter(|group| !group.is_empty() || self.shader.shows_modifiers);
        format!("@{name}{}", shown.format_with("", |group, f| f(&format_args!(" ({group})"))))
    }

    fn opaque(&self, instr: InstrId, opaque: &Opaque) -> String {
        match opaque.kind {
            OpaqueKind::UnknownAlu => {
                let mut srcs = self.body[instr].srcs().iter().map(|&src| {
                    let width = self.body.num_components(src.def);
                    let whole =
                        src.swizzle.is_identity(16) && width <= self.body.num_components(instr);
                    self.swizzled(
                        src,
                        if whole { width } else { self.body.num_components(instr) },
                        None,
                    )
                });
                format!("{} {}", opaque.name, srcs.join(", "))
            }
            OpaqueKind::UnknownIntrinsic => self.intrinsic(instr, &opaque.name, &opaque.indices),
            OpaqueKind::Unreadable | OpaqueKind::Gap => opaque.name.to_string(),
        }
    }

    fn tex(&self, instr: InstrId, tex: &Tex) -> String {
        let srcs = self
            .srcs(instr)
            .zip(&tex.src_kinds)
            .map(|(src, kind)| format!("{src} ({})", kind.as_ref()))
            .join(", ");
        let flag = |is_set: bool, text: &str| is_set.then(|| text.to_owned());
        let items = [
            flag(tex.implicit_lod, "implicit lod"),
            tex.gather_component.map(|component| format!("{component} (gather_component)")),
            tex.gather_offsets.map(|offsets| {
                format!(
                    "{{ {} }} (offsets)",
                    offsets.map(|[x, y]| format!("({x}, {y})")).join(", ")
                )
            }),
            tex.texture_index.map(|index| format!("{index} (texture)")),
            tex.sampler_index.map(|index| format!("{index} (sampler)")),
            flag(tex.texture_non_uniform, "texture non-uniform"),
            flag(tex.sampler_non_uniform, "sampler non-uniform"),
            flag(tex.sparse, "sparse"),
        ];
        let last = tex
            .other_items
            .iter()
            .map(ToString::to_string)
            .chain(tex.dim.map(|dim| dim.to_string()));
        let ty = tex.dest_type.map_or("invalid".to_owned(), |ty| ty.to_string());
        format!(
            "({ty}){} {}",
            tex.op.as_ref(),
            [srcs].into_iter().chain(items.into_iter().flatten()).chain(last).join(", ")
        )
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
        format!(
            "{} {} {}{}",
            call.opcode(),
            call.callee,
            address.unwrap_or_default(),
            args.join(", ")
        )
    }

    fn jump(&self, instr: InstrId, jump: Jump) -> String {
        match jump {
            Jump::Goto(target) => format!("goto b{}", self.cfg.number(target)),
            Jump::GotoIf { then, otherwise } => {
                format!(
                    "goto b{} if {} else b{}",
                    self.cfg.number(then),
                    self.src(instr, 0),
                    self.cfg.number(otherwise)
                )
            }
            _ => <&str>::from(jump).to_owned(),
        }
    }
}
