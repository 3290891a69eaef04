//! Algebraic simplification, and the lowerings that compiler options ask for.
//!
//! The rules are in `rules/`, and [`rewrite`](super::rewrite) applies them. The late ones choose
//! forms that suit the hardware, once nothing else looks for patterns. When a user calls either pass
//! with `mesa.source` set, that checkout's rules stand in for ours.

use std::sync::LazyLock;

use super::rewrite::{CheckoutRules, OptionSet, Table, option_set};
use crate::{Action, Context, Outcome, Param, ParamKind, Pass};
use nir_ir::{Body, InstrId, Origin, Problem, Shader};
use nir_settings::tgsi::{CompilerOption, Target};

pub(super) const PASS: Pass = Pass {
    name: "nir_opt_algebraic",
    summary: "Simplifies ALU expressions, and lowers the opcodes that its options name.",
    params: EARLY_OPTIONS,
    action: Action::Shader(|shader, context| invoked(shader, context, &EARLY)),
};

pub(super) const LATE_PASS: Pass = Pass {
    name: "nir_opt_algebraic_late",
    summary: "Fuses multiplies with adds, and comparisons with subtractions and selects.",
    params: LATE_OPTIONS,
    action: Action::Shader(|shader, context| invoked(shader, context, &LATE)),
};

const fn off(name: &'static str, summary: &'static str) -> Param {
    Param { name, summary, kind: ParamKind::Flag, default: "false" }
}

const EARLY_OPTIONS: &[Param] = &[
    off("lower_ffloor", "ffloor becomes a - ffract(a)."),
    off("lower_ffract", "ffract becomes a - ffloor(a), unless lower_ffloor is set."),
    off("lower_fceil", "fceil becomes -ffloor(-a)."),
    off("lower_ftrunc", "ftrunc becomes an ffloor of the magnitude."),
    off("lower_fsign", "fsign becomes two comparisons."),
    off("lower_fsat", "fsat becomes fmin and fmax."),
    off("lower_fdiv", "fdiv becomes a multiply by frcp."),
    off("lower_fsqrt", "fsqrt becomes frcp of frsq."),
    off("lower_fpow", "fpow becomes fexp2 and flog2."),
    off("lower_fmod", "fmod and frem become a division and a rounding."),
    off("lower_ffma32", "32-bit ffma, ffma_weak and fmad become fmul and fadd."),
    off("lower_flrp32", "32-bit flrp becomes multiplies and adds."),
    off("lower_flrp64", "64-bit flrp becomes multiplies and adds."),
    off("lower_fdph", "fdph becomes fdot3 and fadd."),
    off("lower_sincos", "fsin and fcos become polynomials."),
    off("lower_ldexp", "ldexp becomes multiplies by two powers of two."),
    off("lower_bitops", "Shifts and masks by constants become arithmetic."),
    off("lower_extract_byte", "extract_u8 and extract_i8 become shifts."),
    off("lower_extract_word", "extract_u16 and extract_i16 become shifts."),
    off("lower_insert_byte", "insert_u8 becomes a mask and a shift."),
    off("lower_insert_word", "insert_u16 becomes a mask and a shift."),
    off("lower_uadd_carry", "uadd_carry becomes a comparison."),
    off("lower_usub_borrow", "usub_borrow becomes a comparison."),
    off("lower_uadd_sat", "uadd_sat becomes umin and iadd."),
    off("lower_usub_sat", "usub_sat becomes umax and a subtraction."),
    off("lower_iadd_sat", "iadd_sat and isub_sat clamp their second source."),
    off("lower_hadd", "The halving adds become bit operations."),
    off("lower_mul_2x32_64", "Widening multiplies become a low and a high multiply."),
    off("lower_vector_cmp", "Comparisons of whole vectors become scalar ones."),
    off(
        "lower_for_tgsi",
        "Other opcodes that TGSI lacks, such as packing and rotates, are lowered.",
    ),
    off(
        "fuse_ffma32",
        "32-bit ffma is split for other rules to see, since it will be fused again.",
    ),
    off("has_bfe", "A shift and a mask become ubfe."),
    off("has_bfm", "A mask of a computed width becomes bfm."),
    off("no_integers", "Integers will become floats, so they never wrap."),
];

const LATE_OPTIONS: &[Param] = &[
    Param { default: "true", ..off("fuse_ffma32", "A 32-bit fadd of an fmul becomes ffma.") },
    off("fuse_ffma64", "A 64-bit fadd of an fmul becomes ffma."),
    off("fuse_fmad32", "From 26.2 on, a 32-bit fadd of an fmul becomes fmad, and not ffma."),
    off("fuse_fmad64", "From 26.2 on, a 64-bit fadd of an fmul becomes fmad, and not ffma."),
    off("fdot_replicates", "Dot products fill every component."),
    off(
        "has_fused_comp_and_csel",
        "A select on a comparison with zero becomes fcsel_gt or fcsel_ge.",
    ),
    off("has_fsub", "An fadd of an fneg becomes fsub."),
    off("has_isub", "An iadd of an ineg becomes isub."),
    off("has_iadd3", "A sum of three becomes iadd3."),
    off("has_bit_test", "A test of one bit becomes bitz or bitnz."),
    off("has_fneo_fcmpu", "A negated float comparison becomes an unordered one."),
    off("lower_fisfinite", "fisfinite becomes a comparison with infinity."),
    off("lower_fneg", "fneg becomes a multiply by -1."),
];

/// Options that no driver's preset lists, since TGSI never has their opcodes.
const FOR_ALL_TARGETS: [&str; 4] =
    ["lower_iadd_sat", "lower_hadd", "lower_mul_2x32_64", "lower_for_tgsi"];

static NAMES: LazyLock<Vec<&str>> =
    LazyLock::new(|| EARLY_OPTIONS.iter().chain(LATE_OPTIONS).map(|option| option.name).collect());

pub(super) static EARLY: LazyLock<Table> = LazyLock::new(|| {
    let texts = [
        include_str!("rules/float.rules"),
        include_str!("rules/integer.rules"),
        include_str!("rules/bits.rules"),
        include_str!("rules/boolean.rules"),
        include_str!("rules/lower.rules"),
        include_str!("rules/tgsi.rules"),
    ];
    Table::new(&texts, &NAMES)
});

pub(super) static LATE: LazyLock<Table> =
    LazyLock::new(|| Table::new(&[include_str!("rules/late.rules")], &NAMES));

/// The flags of `nir_shader_compiler_options` that rules depend on.
#[derive(Clone, Copy, Debug)]
pub struct AluOptions(OptionSet);

impl AluOptions {
    pub(crate) fn for_target(target: &Target) -> Self {
        Self(option_set(&NAMES, |name| {
            // TGSI's `MAD` need not be fused.
            FOR_ALL_TARGETS.contains(&name)
                || name
                    .replace("fuse_fmad", "fuse_ffma")
                    .parse::<CompilerOption>()
                    .is_ok_and(|option| target.has(option))
        }))
    }
}

/// Applies the rules of `mesa.source`, or else those of `table`.
fn invoked(shader: &mut Shader, context: &Context, table: &Table) -> Outcome {
    let pass = context.pass;
    let is_set = |name: &str| pass.params.iter().any(|own| own.name == name) && context.flag(name);
    let Some(checkout) = CheckoutRules::of(context.settings) else {
        return Ok(table.run(shader, option_set(&NAMES, is_set)));
    };
    let missing = || format!("mesa.source: its nir_opt_algebraic.py has no {}", pass.name);
    let progress =
        checkout.and_then(|rules| rules.run(pass.name, shader, &is_set).ok_or_else(missing));
    progress.map_err(|why| vec![Problem::error("checkout", Origin::NONE, why)])
}

pub fn algebraic(shader: &mut Shader, options: AluOptions) -> bool {
    EARLY.run(shader, options.0)
}

pub fn algebraic_late(shader: &mut Shader, options: AluOptions) -> bool {
    LATE.run(shader, options.0)
}

pub(super) fn lowerings(
    shader: &Shader,
    body: &Body,
    instr: InstrId,
) -> impl Iterator<Item = String> {
    let options = EARLY
        .options_for(shader, body, instr, &NAMES)
        .into_iter()
        .filter(|name| name.starts_with("lower_"));
    options.map(|name| format!("{}={name}:true", PASS.name))
}
