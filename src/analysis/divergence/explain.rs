//! Causes in words.

use super::graph::{Dispute, Fact, Node};
use super::sources::Reason;
use super::{BodyDivergence, Level, fit};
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
        let reason = self.solution.reason(Node::of(def));
        let words = Words { shader, body, result: self, names: Names::of(shader), reason };
        let mut facts = self.facts_back(words.names, body, def).peekable();
        std::iter::from_fn(move || {
            let fact = facts.next()?;
            let dispute = facts.next_if(|next| matches!(next, Fact::Disputed(_)));
            let cause = facts.peek().copied();
            Some(move || {
                let mut step = words.step(fact, cause);
                if let Some(Fact::Disputed(dispute)) = dispute {
                    step.text += &disagreement(dispute);
                }
                step
            })
        })
    }

    fn facts_back(&self, names: Names, body: &Body, def: DefId) -> impl Iterator<Item = Fact> {
        self.solution.chain(Node::of(def)).filter(move |fact| match *fact {
            Fact::Instr(id) => id == def || !names.is_operand(body, id),
            Fact::Branch(_) | Fact::Gap(_) | Fact::Disputed(_) => true,
            _ => false,
        })
    }
}

#[derive(Clone, Copy)]
struct Words<'a> {
    shader: &'a Shader,
    body: &'a Body,
    result: &'a BodyDivergence,
    names: Names,
    reason: Option<Reason>,
}

impl Words<'_> {
    fn name(&self, def: DefId) -> String {
        format!("`{}`", self.names.value(self.body, def))
    }

    fn step(&self, fact: Fact, cause: Option<Fact>) -> Step {
        match fact {
            Fact::Instr(id) => {
                let text = match (cause, self.reason) {
                    (None, None) => self.uniform(id),
                    (None, Some(reason)) => self.source(id, reason),
                    (Some(cause), _) => self.consequence(id, cause),
                };
                Step { origin: self.body[id].origin, text }
            }
            Fact::Branch(id) => {
                let condition = self.name(self.body[id].condition());
                let text = match cause {
                    Some(Fact::Instr(cause)) if self.body[cause].as_jump().is_some() => {
                        format!("This `if` tests {condition} after that loop.")
                    }
                    Some(Fact::Gap(_)) => format!("This `if` tests {condition} after that."),
                    _ => format!("Lanes can part at this `if`, which tests {condition}."),
                };
                Step { origin: self.body[id].origin, text }
            }
            Fact::Gap(origin) => {
                let text = match self.reason {
                    Some(Reason::NoStructure) => "The text shows no `if` or loop that leads here.",
                    _ => "Lines are missing here, which may hold a jump or the end of a loop.",
                };
                Step { origin, text: text.into() }
            }
            _ => Step { origin: Origin::NONE, text: String::new() },
        }
    }

    fn uniform(&self, id: DefId) -> String {
        let (name, instr) = (self.name(id), &self.body[id]);
        let opcode = instr.opcode_name();
        let ignored =
            instr.srcs().iter().find(|src| self.result.computed(src.def) != Level::Uniform);
        match (&instr.kind, ignored.map(|src| self.name(src.def))) {
            (InstrKind::Const(_), _) => format!("{name} is a constant."),
            (InstrKind::Undef, _) => {
                format!("{name} is undefined, so all lanes can share one value.")
            }
            (InstrKind::Phi(_), _) => format!("{name} takes the same uniform value in all lanes."),
            (InstrKind::Alu(_), None) => format!("{name} is computed from uniform values."),
            (InstrKind::Alu(_), Some(id)) => {
                format!("{name} reads only z of {id}, which a subgroup shares.")
            }
            (_, None) => format!("{name}: `{opcode}` gives all lanes the same result here."),
            (_, Some(src)) => format!(
                "{name}: Mesa takes this `{opcode}` as uniform, whatever lanes hold in {src}."
            ),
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
            Reason::Without(option) => format!(
                "{subject} differs when {}; the option `{option}` rules that out",
                situation(option)
            ),
            Reason::With(option) => format!(
                "{subject} differs when {}, as the option `{option}` allows",
                situation(option)
            ),
            Reason::Scan => {
                format!("{subject} with this operation depends on which lanes it covers")
            }
            Reason::InactiveLanes => {
                format!("{subject} gives zero to the lanes that read an inactive one")
            }
            Reason::SkipsHelpers => format!("{subject} skips the helper lanes"),
            Reason::Marked => {
                return format!("{name} is marked `div`, and the text does not show why.");
            }
            Reason::Incomplete | Reason::Gap => {
                format!("a source or an index of {subject} is missing")
            }
            Reason::Unlisted => {
                format!("Mesa has no rule for {subject}, and takes it as divergent")
            }
            Reason::Variable => format!("Mesa takes {subject} as divergent, whatever it holds"),
            Reason::Cast => "Mesa takes every `deref_cast` as divergent".into(),
            Reason::Declared => format!("{subject} has `divergent=1`"),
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
            Fact::Gap(_) => format!("{name} depends on the control flow there."),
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

fn disagreement(Dispute { change, is_newly_divergent }: Dispute) -> String {
    let releases = if is_newly_divergent {
        format!("from {change} on")
    } else {
        format!("up to {}", fit::before(change))
    };
    format!(" That holds only for Mesa {releases}; `mesa.release` decides.")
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
        Vertex => "a primitive's vertices are in different subgroups",
        AcrossSubgroups => "lanes are in different subgroups",
        UniformLocalInvocationIdZ => "a subgroup spans several z",
        TcsInvocationIdUniform => "a subgroup holds several invocations",
        AssumeNoDataRaces => "accesses may race",
    }
}
