//! Causes in words.

use super::BodyDivergence;
use super::graph::{Fact, Node};
use super::sources::Reason;
use crate::Names;
use nir_ir::{Body, DefId, DerefKind, InstrKind, IntrinsicOp, Jump, Origin, Shader};
use nir_settings::divergence::DivergenceOption;

/// One link in a chain of causes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Step {
    pub origin: Origin,
    /// A sentence, with code in backticks.
    pub text: String,
}

impl BodyDivergence {
    /// The shortest chain from a source of divergence, or of doubt, to `def`. A uniform value has
    /// one step.
    pub fn why(&self, shader: &Shader, body: &Body, def: DefId) -> Vec<Step> {
        let mut steps: Vec<Step> = self.steps_back(shader, body, def).map(|word| word()).collect();
        steps.reverse();
        steps
    }

    /// The steps of [`why`](Self::why) from the last to the first, each worded only when called.
    pub fn steps_back<'a>(
        &'a self,
        shader: &'a Shader,
        body: &'a Body,
        def: DefId,
    ) -> impl Iterator<Item = impl Fn() -> Step> {
        let words = Words {
            shader,
            body,
            names: Names::of(shader),
            reason: self.solution.reason(Node::of(def)),
        };
        let mut facts = self.facts_back(words.names, body, def).peekable();
        std::iter::from_fn(move || {
            let (fact, cause) = (facts.next()?, facts.peek().copied());
            Some(move || words.step(fact, cause))
        })
    }

    fn facts_back(&self, names: Names, body: &Body, def: DefId) -> impl Iterator<Item = Fact> {
        self.solution.chain(Node::of(def)).filter(move |fact| match *fact {
            Fact::Instr(id) => id == def || !names.is_operand(body, id),
            Fact::Branch(_) => true,
            _ => false,
        })
    }
}

#[derive(Clone, Copy)]
struct Words<'a> {
    shader: &'a Shader,
    body: &'a Body,
    names: Names,
    reason: Option<Reason>,
}

impl Words<'_> {
    fn name(&self, def: DefId) -> String {
        format!("`{}`", self.names.value(self.body, def))
    }

    fn step(&self, fact: Fact, cause: Option<Fact>) -> Step {
        let origin = match fact {
            Fact::Instr(id) => self.body[id].origin,
            Fact::Branch(id) => self.body[id].origin,
            _ => Origin::NONE,
        };
        let text = match (fact, cause, self.reason) {
            (Fact::Instr(id), None, None) => self.uniform(id),
            (Fact::Instr(id), None, Some(reason)) => self.source(id, reason),
            (Fact::Instr(id), Some(cause), _) => self.consequence(id, cause),
            (Fact::Branch(id), Some(Fact::Instr(cause)), _)
                if self.body[cause].as_jump().is_some() =>
            {
                format!("This `if` tests {} after that loop.", self.name(self.body[id].condition()))
            }
            (Fact::Branch(id), ..) => {
                format!(
                    "Lanes can part at this `if`, which tests {}.",
                    self.name(self.body[id].condition())
                )
            }
            _ => String::new(),
        };
        Step { origin, text }
    }

    fn uniform(&self, id: DefId) -> String {
        let (name, instr) = (self.name(id), &self.body[id]);
        match instr.kind {
            InstrKind::Const(_) => format!("{name} is a constant."),
            InstrKind::Undef => format!("{name} is undefined, so all lanes can share one value."),
            InstrKind::Phi(_) => format!("{name} takes the same uniform value in all lanes."),
            InstrKind::Alu(_) => format!("{name} is computed from uniform values."),
            _ => format!("{name}: `{}` gives all lanes the same result here.", instr.opcode_name()),
        }
    }

    fn source(&self, id: DefId, reason: Reason) -> String {
        let (name, instr) = (self.name(id), &self.body[id]);
        let subject = match instr.as_deref().map(|deref| &deref.kind) {
            Some(&DerefKind::Var(var)) => {
                let variable = &self.shader.variables[var];
                format!("the {} variable `{}`", variable.mode, variable.name.replace('`', "'"))
            }
            _ => format!("`{}`", instr.opcode_name().replace('`', "'")),
        };
        let cause = match reason {
            Reason::PerLane => format!("{subject} has a value for each lane"),
            Reason::Without(option) => {
                format!(
                    "{subject} differs when {}; the option `{option}` rules that out",
                    situation(option)
                )
            }
            Reason::With(option) => {
                format!(
                    "{subject} differs when {}, as the option `{option}` allows",
                    situation(option)
                )
            }
            Reason::Scan => {
                format!("{subject} with this operation depends on which lanes it covers")
            }
            Reason::Unlisted => {
                format!("Mesa 25.0 has no rule for {subject}, and takes it as divergent")
            }
            Reason::Variable => format!("Mesa takes {subject} as divergent, whatever it holds"),
            Reason::Cast => "Mesa 25.0 takes every `deref_cast` as divergent".into(),
            Reason::Register => "the register is declared with `divergent=1`".into(),
            Reason::Parameter => "each lane can pass its own argument".into(),
            Reason::External => return format!("{name} is not defined in this text."),
            Reason::Opaque => "this instruction is unknown or cannot be read".into(),
            Reason::NoRule => format!("the rule for {subject} is not known"),
            Reason::NoStage => {
                format!("{subject} depends on the stage, which the text does not name")
            }
            Reason::NoDeclaration => format!("the text does not say what {subject} is"),
            Reason::NoStructure => "the text shows no `if` or loop that this phi belongs to".into(),
            Reason::UnseenWrites => "the register may have writes that are not in this text".into(),
        };
        format!("{name}: {cause}.")
    }

    fn consequence(&self, id: DefId, cause: Fact) -> String {
        let instr = &self.body[id];
        if instr.as_jump().is_some() {
            return format!("Only some lanes take this `{}`.", instr.opcode_name());
        }
        let name = self.name(id);
        let is_register = instr.intrinsic_op() == Some(IntrinsicOp::DeclReg);
        match cause {
            Fact::Instr(cause) => match self.body[cause].as_jump() {
                None if is_register => format!("{name} is written with {}.", self.name(cause)),
                None if instr.is_phi() => format!("{name} can take {}.", self.name(cause)),
                None => format!(
                    "{name} reads {}, in `{}`.",
                    self.name(cause),
                    instr.opcode_name().replace('`', "'")
                ),
                Some(_) if is_register => {
                    format!("{name} is written in that loop, by only some lanes.")
                }
                Some(Jump::Continue) => {
                    format!("{name} takes one value from that `continue`, and another elsewhere.")
                }
                Some(_) => format!(
                    "{name} takes a value out of that loop, which each lane has from its own last iteration."
                ),
            },
            _ if is_register => format!("{name} is written in a branch of that `if`."),
            _ => format!("{name} merges the branches of that `if`."),
        }
    }
}

fn situation(option: DivergenceOption) -> &'static str {
    use DivergenceOption::*;
    match option {
        SinglePrimPerSubgroup => "a subgroup holds several primitives",
        SinglePatchPerTcsSubgroup | SinglePatchPerTesSubgroup => "a subgroup holds several patches",
        ViewIndexUniform => "a subgroup holds several views",
        SingleFragShadingRatePerSubgroup => "a subgroup holds several shading rates",
        MultipleWorkgroupPerComputeSubgroup => "a subgroup holds several workgroups",
        ShaderRecordPtrUniform => "a subgroup holds several shader records",
        UniformLoadTears => "another subgroup writes that memory",
        IgnoreUndefIfPhiSrcs => "a branch leaves it undefined",
    }
}
