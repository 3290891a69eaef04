//! Algebraic simplification, and the lowerings that compiler options ask for.
//!
//! The rules are in `rules/`, and [`rewrite`](super::rewrite) applies them. The late ones choose
//! forms that suit the hardware, once nothing else looks for patterns. When a user calls either pass
//! with `mesa.source` set, that checkout's rules stand in for ours.

use std::sync::LazyLock;

use super::rewrite::{CheckoutRules, Table};
use crate::{Action, Context, Outcome, Param, Pass};
use nir_ir::{Origin, Problem, Shader};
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

const EARLY_OPTIONS: &[Param] = &[
    Param::off("lower_ffloor", "ffloor becomes a - ffract(a)."),
    Param::off("lower_ffract", "ffract becomes a - ffloor(a), unless lower_ffloor is set."),
    Param::off("lower_fceil", "fceil becomes -ffloor(-a)."),
    Param::off("lower_ftrunc", "ftrunc becomes an ffloor of the magnitude."),
    Param::off("lower_fsign", "fsign becomes two comparisons."),
    Param::off("lower_fsat", "fsat becomes fmin and fmax."),
    Param::off("lower_fdiv", "fdiv becomes a multiply by frcp."),
    Param::off("lower_fsqrt", "fsqrt becomes frcp of frsq."),
    Param::off("lower_fpow", "fpow becomes fexp2 and flog2."),
    Param::off("lower_fmod", "fmod and frem become a division and a rounding."),
    Param::off("lower_ffma32", "32-bit ffma, ffma_weak and fmad become fmul and fadd."),
    Param::off("lower_flrp32", "32-bit flrp becomes multiplies and adds."),
    Param::off("lower_flrp64", "64-bit flrp becomes multiplies and adds."),
    Param::off("lower_fdph", "fdph becomes fdot3 and fadd."),
    Param::off("lower_sincos", "fsin and fcos become polynomials."),
    Param::off("lower_ldexp", "ldexp becomes multiplies by two powers of two."),
    Param::off("lower_bitops", "Shifts and masks by constants become arithmetic."),
    Param::off("lower_extract_byte", "extract_u8 and extract_i8 become shifts."),
    Param::off("lower_extract_word", "extract_u16 and extract_i16 become shifts."),
    Param::off("lower_insert_byte", "insert_u8 becomes a mask and a shift."),
    Param::off("lower_insert_word", "insert_u16 becomes a mask and a shift."),
    Param::off("lower_uadd_carry", "uadd_carry becomes a comparison."),
    Param::off("lower_usub_borrow", "usub_borrow becomes a comparison."),
    Param::off("lower_uadd_sat", "uadd_sat becomes umin and iadd."),
    Param::off("lower_usub_sat", "usub_sat becomes umax and a subtraction."),
    Param::off("lower_iadd_sat", "iadd_sat and isub_sat clamp their second source."),
    Param::off("lower_hadd", "The halving adds become bit operations."),
    Param::off("lower_mul_2x32_64", "Widening multiplies become a low and a high multiply."),
    Param::off("lower_vector_cmp", "Comparisons of whole vectors become scalar ones."),
    Param::off(
        "lower_for_tgsi",
        "Other opcodes that TGSI lacks, such as packing and rotates, are lowered.",
    ),
    Param::off(
        "fuse_ffma32",
        "32-bit ffma is split for other rules to see, since it will be fused again.",
    ),
    Param::off("has_bfe", "A shift and a mask become ubfe."),
    Param::off("has_bfm", "A mask of a computed width becomes bfm."),
    Param::off("no_integers", "Integers will become floats, so they never wrap."),
];

const LATE_OPTIONS: &[Param] = &[
    Param::on("fuse_ffma32", "A 32-bit fadd of an fmul becomes ffma."),
    Param::off("fuse_ffma64", "A 64-bit fadd of an fmul becomes ffma."),
    Param::off("fuse_fmad32", "From 26.2 on, a 32-bit fadd of an fmul becomes fmad, and not ffma."),
    Param::off("fuse_fmad64", "From 26.2 on, a 64-bit fadd of an fmul becomes fmad, and not ffma."),
    Param::off("fdot_replicates", "Dot products fill every component."),
    Param::off(
        "has_fused_comp_and_csel",
        "A select on a comparison with zero becomes fcsel_gt or fcsel_ge.",
    ),
    Param::off("has_fsub", "An fadd of an fneg becomes fsub."),
    Param::off("has_isub", "An iadd of an ineg becomes isub."),
    Param::off("has_iadd3", "A sum of three becomes iadd3."),
    Param::off("has_bit_test", "A test of one bit becomes bitz or bitnz."),
    Param::off("has_fneo_fcmpu", "A negated float comparison becomes an unordered one."),
    Param::off("lower_fisfinite", "fisfinite becomes a comparison with infinity."),
    Param::off("lower_fneg", "fneg becomes a multiply by -1."),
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

/// Whether `target` sets this flag of `nir_shader_compiler_options`.
fn has_option(target: &Target, name: &str) -> bool {
    // TGSI's `MAD` need not be fused.
    let option = name.replace("fuse_fmad", "fuse_ffma").parse::<CompilerOption>();
    FOR_ALL_TARGETS.contains(&name) || option.is_ok_and(|option| target.has(option))
}

/// Applies the rules of `mesa.source`, or else those of `table`.
fn invoked(shader: &mut Shader, context: &Context, table: &Table) -> Outcome {
    let pass = context.pass;
    let is_set = |name: &str| pass.params.iter().any(|own| own.name == name) && context.flag(name);
    let Some(checkout) = CheckoutRules::of(context.settings) else {
        return Ok(table.run(shader, is_set));
    };
    let missing = || format!("mesa.source: its nir_opt_algebraic.py has no {}", pass.name);
    let progress =
        checkout.and_then(|rules| rules.run(pass.name, shader, &is_set).ok_or_else(missing));
    progress.map_err(|why| vec![Problem::error("checkout", Origin::NONE, why)])
}

pub fn algebraic(shader: &mut Shader, target: &Target) -> bool {
    EARLY.run(shader, |name| has_option(target, name))
}

pub fn algebraic_late(shader: &mut Shader, target: &Target) -> bool {
    LATE.run(shader, |name| has_option(target, name))
}
