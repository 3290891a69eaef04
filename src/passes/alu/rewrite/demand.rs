//! What a pattern asks of a value besides its form. Where that cannot be told, it is not met.

use nir_ir::{AluOp, BaseType, Body, DefId, FloatControls, InstrId, Src, Use};
use nir_prove::rule::constant_meets;

/// A demand on every use gives up on more uses than this, which keeps matching linear.
const MOST_USES: usize = 16;

#[derive(Clone, Debug)]
pub(super) enum Demand {
    Once,
    /// It is only ever added.
    Summed,
    OnlyReadBy(AluOp),
    /// No user reads a NaN's payload, nor has any of these controls.
    OnlyReadAsFloat(FloatControls),
    Branched,
    Constant,
    Undefined,
    /// Made by this opcode, perhaps negated.
    MadeBy(AluOp),
    NoWrap {
        is_signed: bool,
    },
    /// It is constant, and meets this function of `nir_search_helpers.h` as a source of this type.
    OfValue(String, BaseType),
    Not(Box<Demand>),
    Either(Box<[Demand; 2]>),
}

impl Demand {
    /// What follows a `:` in our own rules.
    pub(super) fn of_suffix(word: &str) -> Option<Self> {
        Some(match word {
            "once" => Self::Once,
            "summed" => Self::Summed,
            "unsigned_zero" => Self::OnlyReadAsFloat(FloatControls::PRESERVE_SIGNED_ZERO),
            _ => return None,
        })
    }

    /// A function of `nir_search_helpers.h`. Mesa answers some from the ranges of values, and we do so
    /// only for constants.
    pub(super) fn of_helper(name: &str, base: BaseType) -> Self {
        let not = |demand| Self::Not(Box::new(demand));
        let of_value = || Self::OfValue(name.to_owned(), base);
        match name {
            "is_used_once" => Self::Once,
            "is_only_used_by_fadd" => Self::Summed,
            "is_not_only_used_by_fadd" => not(Self::Summed),
            "is_only_used_by_iadd" => Self::OnlyReadBy(AluOp::Iadd),
            "is_only_used_by_iand" => Self::OnlyReadBy(AluOp::Iand),
            "is_only_used_by_ior" => Self::OnlyReadBy(AluOp::Ior),
            "is_used_by_non_fsat" => not(Self::OnlyReadBy(AluOp::Fsat)),
            "is_only_used_as_float" => Self::OnlyReadAsFloat(FloatControls::empty()),
            "is_only_used_as_float_nsz" => {
                Self::OnlyReadAsFloat(FloatControls::PRESERVE_SIGNED_ZERO)
            }
            "is_used_by_if" => Self::Branched,
            "is_not_used_by_if" => not(Self::Branched),
            "is_undef" => Self::Undefined,
            "is_not_const" => not(Self::Constant),
            "is_not_const_and_not_fsign" => {
                not(Self::Either(Box::new([Self::Constant, Self::MadeBy(AluOp::Fsign)])))
            }
            "is_not_const_zero" => Self::Either(Box::new([not(Self::Constant), of_value()])),
            "is_fmul" => Self::MadeBy(AluOp::Fmul),
            "is_not_fmul" => not(Self::MadeBy(AluOp::Fmul)),
            "no_signed_wrap" => Self::NoWrap { is_signed: true },
            "no_unsigned_wrap" => Self::NoWrap { is_signed: false },
            _ => of_value(),
        }
    }

    pub(super) fn is_met(&self, body: &Body, src: Src, width: u8) -> bool {
        let (instr, uses) = (&body[src.def], body.uses(src.def));
        let all_users = |test: &dyn Fn(InstrId, Use) -> bool| {
            uses.len() <= MOST_USES
                && uses.iter().all(|&at| at.instr().is_some_and(|user| test(user, at)))
        };
        match self {
            Self::Once => uses.len() == 1,
            Self::Summed => is_only_added(body, src.def, 2),
            Self::OnlyReadBy(op) => all_users(&|user, _| body[user].alu_op() == Some(*op)),
            Self::OnlyReadAsFloat(controls) => all_users(&|user, at| {
                body[user].as_alu().is_some_and(|alu| !alu.float_controls.intersects(*controls))
                    && body.src_type(user, at.src_index()) == Some(BaseType::Float)
            }),
            Self::Branched => uses.iter().any(|at| at.instr().is_none()),
            Self::Constant => instr.as_const().is_some(),
            Self::Undefined => instr.is_undef(),
            Self::MadeBy(op) => {
                let negated = (instr.alu_op() == Some(AluOp::Fneg)).then(|| &body[instr.src(0)]);
                negated.unwrap_or(instr).alu_op() == Some(*op)
            }
            Self::NoWrap { is_signed } => instr.as_alu().is_some_and(|alu| {
                if *is_signed { alu.no_signed_wrap } else { alu.no_unsigned_wrap }
            }),
            Self::OfValue(name, base) => {
                let values: Option<Vec<_>> =
                    (0..width).map(|i| body.const_scalar(src.channel(i))).collect();
                values.and_then(|values| constant_meets(name, &values, *base)) == Some(true)
            }
            Self::Not(demand) => !demand.is_met(body, src, width),
            Self::Either(both) => both.iter().any(|demand| demand.is_met(body, src, width)),
        }
    }
}

/// Looks through at most `modifiers` negations and absolute values.
fn is_only_added(body: &Body, def: DefId, modifiers: u8) -> bool {
    let adds = |user: InstrId| match body[user].alu_op() {
        Some(AluOp::Fadd) => true,
        Some(AluOp::Fneg | AluOp::Fabs) => {
            modifiers > 0 && is_only_added(body, user, modifiers - 1)
        }
        _ => false,
    };
    let uses = body.uses(def);
    uses.len() <= MOST_USES && uses.iter().all(|at| at.instr().is_some_and(adds))
}
