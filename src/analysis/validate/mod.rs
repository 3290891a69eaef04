//! The validator: the rules of `nir_validate` that a dump's text can break.
//!
//! One mistake gets one error, so nothing is concluded from what the text does not say: a size of
//! zero, an opaque instruction, an external value, or the control flow of an excerpt.

mod alu;
mod deref;
mod flow;
mod intrinsic;
mod renew;
mod tex;

use nir_ir::diagnostic::counted;
use std::ops::RangeInclusive;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::{Dominance, Names};
use nir_ir::op::could_apply;
use nir_ir::{
    Body, Call, CallKind, Cfg, DefId, Function, InstrId, InstrKind, Part, Problem, Release, Shader,
    Shape, VarId,
};

const WIDTHS: [u8; 7] = [1, 2, 3, 4, 5, 8, 16];
const BIT_SIZES: [u8; 5] = [1, 8, 16, 32, 64];

/// The rules that depend on no later release were there by this one. Older ones may lack them.
const BASELINE: Release = Release(21, 3);

/// The oldest release in the opcode tables.
const FIRST_LISTED: Release = Release(19, 0);

/// Every error, in the order of the text. Undefined names are for the reader to report.
pub fn validate(shader: &Shader) -> Vec<Problem> {
    Validation::new(shader).problems()
}

/// What keeps the shader from being in SSA form if no jump or brace is missing from its text.
pub fn validate_ssa(shader: &Shader) -> Vec<Problem> {
    let (declarations, mut problems) = (Declarations::new(shader), Vec::new());
    for (index, body) in bodies(shader) {
        let cfg = Cfg::new(body);
        let dominance = Dominance::new(&cfg);
        let mut validator = declarations.validator(index, body, &cfg);
        validator.check_ssa(Some(&dominance));
        problems.append(&mut validator.problems);
    }
    in_order(problems)
}

/// A shader's errors, with what it takes to [renew](Self::renewed) them after a patch.
#[derive(Clone, Debug, Default)]
pub struct Validation {
    /// Of jumps, of conditions, and of where values are used.
    of_flow: Vec<Problem>,
    /// Of what each instruction is and reads.
    of_instrs: Vec<Problem>,
    /// By function.
    graphs: FxHashMap<usize, (Cfg, Option<Dominance>)>,
}

impl Validation {
    pub fn new(shader: &Shader) -> Self {
        let (declarations, mut all) = (Declarations::new(shader), Self::default());
        for (index, body) in bodies(shader) {
            let cfg = Cfg::new(body);
            let mut validator = declarations.validator(index, body, &cfg);
            let edges_are_sure = validator.check_jumps() && !shader.provenance.is_excerpt;
            let dominance = edges_are_sure.then(|| Dominance::new(&cfg));
            validator.check_ssa(dominance.as_ref());
            all.of_flow.append(&mut validator.problems);
            body.instrs().for_each(|id| validator.check_instr(id));
            all.of_instrs.append(&mut validator.problems);
            all.graphs.insert(index, (cfg, dominance));
        }
        all
    }

    /// In the order of the text.
    pub fn problems(&self) -> Vec<Problem> {
        in_order([&self.of_flow[..], &self.of_instrs].concat())
    }
}

fn bodies(shader: &Shader) -> impl Iterator<Item = (usize, &Body)> {
    shader.functions.iter().enumerate().filter_map(|(index, own)| Some((index, own.body.as_ref()?)))
}

fn in_order(mut problems: Vec<Problem>) -> Vec<Problem> {
    problems.sort_by_key(|problem| problem.site.origin);
    problems.dedup();
    problems
}

/// What the bodies of a shader share.
struct Declarations<'a> {
    shader: &'a Shader,
    callees: FxHashMap<&'a str, &'a Function>,
    /// The index of the function that declares each local variable.
    owners: FxHashMap<VarId, usize>,
}

impl<'a> Declarations<'a> {
    fn new(shader: &'a Shader) -> Self {
        let callees = shader.functions.iter().map(|function| (&*function.name, function)).collect();
        let locals =
            |(index, body): (usize, &'a Body)| body.locals.iter().map(move |&var| (var, index));
        Self { shader, callees, owners: bodies(shader).flat_map(locals).collect() }
    }

    fn validator(&'a self, function_index: usize, body: &'a Body, cfg: &'a Cfg) -> Validator<'a> {
        Validator {
            shader: self.shader,
            declarations: self,
            releases: self.shader.provenance.possible(),
            function_index,
            body,
            cfg,
            dominance: None,
            problems: Vec::new(),
        }
    }
}

struct Validator<'a> {
    shader: &'a Shader,
    declarations: &'a Declarations<'a>,
    /// Those that the dump may be of.
    releases: RangeInclusive<Release>,
    function_index: usize,
    body: &'a Body,
    cfg: &'a Cfg,
    /// `None` if a missing or broken line may have been a jump, so that the edges are in doubt.
    dominance: Option<&'a Dominance>,
    problems: Vec<Problem>,
}

impl Validator<'_> {
    fn check_instr(&mut self, id: InstrId) {
        if !self.check_def(id) {
            return;
        }
        match &self.body[id].kind {
            InstrKind::Alu(alu) => self.check_alu(id, alu.op),
            InstrKind::Intrinsic(intrinsic) => self.check_intrinsic(id, intrinsic),
            InstrKind::Deref(deref) => self.check_deref(id, deref),
            InstrKind::Tex(tex) => self.check_tex(id, tex),
            InstrKind::Call(call) => self.check_call(id, call),
            InstrKind::Const(values) => {
                let bit_size = values.first().map_or(0, |value| value.bit_size());
                self.expect_shape(id, Part::Def, Shape::new(values.len() as u8, bit_size));
            }
            InstrKind::Phi(_) => (0..self.body[id].srcs().len())
                .for_each(|index| self.expect_shape(id, Part::Src(index), self.shape(id))),
            _ => {}
        }
    }

    /// Tells whether the def is sound enough for the other rules.
    fn check_def(&mut self, id: InstrId) -> bool {
        use InstrKind::*;
        let instr = &self.body[id];
        let Shape { num_components, bit_size } = instr.shape();
        let (code, message) = match (&instr.kind, instr.def) {
            (Alu(_) | Const(_) | Undef | Phi(_) | Deref(_) | Tex(_), None) => {
                ("result", format!("`{}` needs a def for its result", instr.opcode_name()))
            }
            (Jump(_) | Call(_), Some(_)) => {
                ("result", format!("`{}` has no result", instr.opcode_name()))
            }
            _ if num_components != 0 && !WIDTHS.contains(&num_components) => (
                "width",
                format!("a value has {} components, not {num_components}", one_of(&WIDTHS)),
            ),
            _ if bit_size != 0 && !BIT_SIZES.contains(&bit_size) => {
                ("bit-size", format!("a value has {} bits, not {bit_size}", one_of(&BIT_SIZES)))
            }
            _ => return true,
        };
        self.error(code, id, Part::Def, message);
        false
    }

    fn check_call(&mut self, id: InstrId, call: &Call) {
        let Some(callee) = self.declarations.callees.get(&*call.callee) else {
            if !self.shader.provenance.is_excerpt && !call.callee.is_empty() {
                let message = format!("no function `{}` is declared", call.callee);
                self.error("unknown-function", id, Part::Whole, message);
            }
            return;
        };
        let first = match call.kind {
            CallKind::Direct => 0,
            CallKind::Indirect => 1,
            CallKind::Matrix(_) => return,
        };
        // An excerpt may have the body without the declaration.
        if !self.shader.provenance.is_excerpt
            && self.expect_src_count(id, first + callee.params.len())
        {
            for (index, param) in callee.params.iter().enumerate() {
                self.expect_shape(id, Part::Src(first + index), param.shape);
            }
        }
    }

    /// Tells whether a signature fits that one of the dump's releases had. If none does, the errors
    /// are those of the assumed release. Passes give an older dump the signatures of 25.0.
    fn check_signature<Info>(
        &mut self,
        all: &[Info],
        releases_of: fn(&Info) -> &RangeInclusive<Release>,
        check: impl Fn(&mut Self, &Info),
    ) -> bool {
        let start = self.problems.len();
        let (possible, assumed) = (self.releases.clone(), self.shader.provenance.release);
        let is_possible = |info: &Info| {
            could_apply(releases_of(info), &possible)
                || assumed < Release::REFERENCE && releases_of(info).contains(&Release::REFERENCE)
        };
        let is_foreign = all.len() == 1 || !all.iter().any(is_possible);
        let mut errors = Vec::new();
        for info in all.iter().rev().filter(|info| is_foreign || is_possible(info)) {
            check(self, info);
            if self.problems.len() == start {
                return true;
            }
            let own = self.problems.split_off(start);
            if errors.is_empty() || releases_of(info).contains(&assumed) {
                errors = own;
            }
        }
        // The tables list few old releases, so an opcode may be older or younger than its rows. A
        // read past a value's end is wrong whatever its signature was.
        let oldest = *possible.start().max(&FIRST_LISTED);
        let is_listed = all.iter().any(|info| *releases_of(info).start() <= oldest)
            && all.iter().any(|info| releases_of(info).end() >= possible.end());
        errors
            .retain(|error| is_listed || assumed >= Release::REFERENCE || error.code == "swizzle");
        self.problems.append(&mut errors);
        false
    }

    /// Whether to apply a rule that `nir_validate` has had since this release. One that is newer
    /// than 25.0 needs a dump that is surely as new.
    fn has_rule_of(&self, release: Release) -> bool {
        *self.releases.start() >= release
            || release <= Release::REFERENCE && *self.releases.end() >= Release::REFERENCE
    }

    /// Whether the dump may be of a release that allows what this one began to allow.
    fn may_allow_since(&self, release: Release) -> bool {
        *self.releases.end() >= release
    }

    /// The size of a value, with zero for what is unknown or has been reported at its def.
    fn shape(&self, def: DefId) -> Shape {
        let Shape { num_components, bit_size } = self.body.shape(def);
        Shape::new(
            if matches!(num_components, 1..=5 | 8 | 16) { num_components } else { 0 },
            if matches!(bit_size, 1 | 8 | 16 | 32 | 64) { bit_size } else { 0 },
        )
    }

    fn src_shape(&self, id: InstrId, index: usize) -> Shape {
        self.shape(self.body[id].src(index))
    }

    fn name(&self, def: DefId) -> String {
        Names::of(self.shader).value(self.body, def)
    }

    fn opcode(&self, id: InstrId) -> &str {
        self.body[id].opcode_name()
    }

    #[cold]
    fn error(&mut self, code: &'static str, id: InstrId, part: Part, message: String) {
        self.problems.push(Problem::error(code, self.body[id].origin.site(part), message));
    }

    fn expect_src_count(&mut self, id: InstrId, expected: usize) -> bool {
        let found = self.body[id].srcs().len();
        if found != expected {
            let (opcode, sources) = (self.opcode(id), counted(expected, "source"));
            let message = format!("`{opcode}` takes {sources}, not {found}");
            self.error("source-count", id, Part::Opcode, message);
        }
        found == expected
    }

    /// The value that `part` names, which is the def or a source.
    fn value(&self, id: InstrId, part: &Part) -> DefId {
        if let Part::Src(index) = *part { self.body[id].src(index) } else { id }
    }

    /// A zero in `expected` allows anything.
    fn expect_shape(&mut self, id: InstrId, part: Part, expected: Shape) {
        let value = self.value(id, &part);
        if let Some((code, found, wanted)) = mismatch(self.shape(value), expected) {
            let (name, opcode) = (self.name(value), self.opcode(id));
            let message = match part {
                Part::Def => format!("{name} has {found}, but this `{opcode}` gives {wanted}"),
                _ => format!("{name} has {found}, but this `{opcode}` needs {wanted} here"),
            };
            self.error(code, id, part, message);
        }
    }

    fn expect_bit_sizes(&mut self, id: InstrId, part: Part, allowed: &[u8]) {
        let value = self.value(id, &part);
        let found = self.shape(value).bit_size;
        if found != 0 && !allowed.contains(&found) {
            let (name, opcode, found) = (self.name(value), self.opcode(id), counted(found, "bit"));
            let verb = if part == Part::Def { "gives" } else { "takes" };
            let sizes = one_of(allowed);
            let message =
                format!("{name} has {found}, but this `{opcode}` {verb} {sizes}-bit values");
            self.error("bit-size", id, part, message);
        }
    }
}

/// The code of the error, what was found and what was expected.
#[inline]
fn mismatch(found: Shape, expected: Shape) -> Option<(&'static str, String, String)> {
    let differ = |found: u8, expected: u8| found != expected && found != 0 && expected != 0;
    let (code, unit, found, expected) = if differ(found.num_components, expected.num_components) {
        ("width", "component", found.num_components, expected.num_components)
    } else if differ(found.bit_size, expected.bit_size) {
        ("bit-size", "bit", found.bit_size, expected.bit_size)
    } else {
        return None;
    };
    Some((code, counted(found, unit), counted(expected, unit)))
}

/// `16, 32 or 64`.
fn one_of(numbers: &[u8]) -> String {
    match numbers {
        [others @ .., last] if !others.is_empty() => {
            format!("{} or {last}", others.iter().join(", "))
        }
        _ => numbers.iter().join(""),
    }
}
