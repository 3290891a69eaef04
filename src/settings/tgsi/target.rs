//! What a driver can do and how it wants its NIR: its caps, `nir_to_tgsi_options` and
//! `nir_shader_compiler_options`, as they stand once `nir_to_tgsi` has added its own demands.

use super::{Driver, TgsiSettings};
use CompilerOption::*;
use nir_ir::{Release, Shader, Stage};

/// A flag of `nir_shader_compiler_options`, which parses and prints by its name there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum CompilerOption {
    FdotReplicates,
    FuseFfma32,
    FuseFfma64,
    HasFusedCompAndCsel,
    LowerBitops,
    LowerCsLocalIndexToId,
    LowerExtractByte,
    LowerExtractWord,
    LowerFceil,
    LowerFdiv,
    LowerFdph,
    LowerFfloor,
    LowerFfma32,
    LowerFlrp32,
    LowerFlrp64,
    LowerFmod,
    LowerFneg,
    LowerFpow,
    LowerFsat,
    LowerFsign,
    LowerFsqrt,
    LowerFtrunc,
    /// `nir_lower_imul_2x32_64` of `lower_int64_options`.
    #[strum(serialize = "lower_imul_2x32_64")]
    LowerImul2x32,
    LowerInsertByte,
    LowerInsertWord,
    LowerLdexp,
    LowerSincos,
    LowerUaddCarry,
    LowerUaddSat,
    LowerUsubBorrow,
    LowerUsubSat,
    LowerVectorCmp,
    NoIntegers,
}

/// TGSI has no opcode for these, whatever the driver.
const ALWAYS: &[CompilerOption] = &[
    LowerExtractByte,
    LowerExtractWord,
    LowerInsertByte,
    LowerInsertWord,
    LowerFdph,
    LowerFlrp64,
    LowerFmod,
    LowerUaddCarry,
    LowerUsubBorrow,
    LowerUaddSat,
    LowerUsubSat,
    LowerVectorCmp,
];

/// One stage of one driver in one release, with the user's keys applied.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Target {
    pub driver: Driver,
    pub native_integers: bool,
    pub texcoord_semantic: bool,
    /// Without `TEXCOORD`, the driver makes room for the texture coordinates itself, so that the
    /// shader which it is handed still has its first varying at `VARYING_SLOT_VAR0`.
    pub renumbers_varyings: bool,
    pub lower_fabs: bool,
    pub lower_cmp: bool,
    /// Every value gets a temporary of its own.
    pub unoptimized_ra: bool,
    /// `BUFFER` indices start at the lowest binding.
    pub lower_ssbo_bindings: bool,
    /// Outside compute shaders, a memory barrier covers all kinds of memory.
    pub full_memory_barriers: bool,
    pub doubles: bool,
    /// A 64-bit constant is a `UINT64` immediate, not a pair of words.
    pub keep_double_immediates: bool,
    /// The driver has `FMA` and `DFMA`.
    pub has_fma: bool,
    /// `MAD` is known to round its product, and so computes just what `MUL` and `ADD` do.
    pub mad_is_unfused: bool,
    /// Instructions can be `_PRECISE`.
    pub marks_precise: bool,
    /// False if every `if` must be flattened and every loop unrolled.
    pub control_flow: bool,
    pub indirect_inputs: bool,
    pub indirect_outputs: bool,
    pub indirect_temps: bool,
    pub indirect_samplers: bool,
    pub max_unroll_iterations: u32,
    options: u64,
}

impl Target {
    /// Whether the driver asks for this lowering or feature.
    pub fn has(&self, option: CompilerOption) -> bool {
        self.options >> option as u32 & 1 == 1
    }

    pub fn with(mut self, options: &[CompilerOption]) -> Self {
        self.options = options.iter().fold(self.options, |set, &option| set | 1 << option as u32);
        self
    }

    pub fn without(mut self, option: CompilerOption) -> Self {
        self.options &= !(1 << option as u32);
        self
    }

    fn with_if(self, wanted: bool, options: &[CompilerOption]) -> Self {
        if wanted { self.with(options) } else { self }
    }

    fn preset(driver: Driver, release: Release, fragment: bool) -> Self {
        let modern = Self {
            driver,
            native_integers: true,
            texcoord_semantic: true,
            renumbers_varyings: false,
            lower_fabs: false,
            lower_cmp: false,
            unoptimized_ra: false,
            lower_ssbo_bindings: false,
            full_memory_barriers: false,
            doubles: true,
            keep_double_immediates: false,
            has_fma: false,
            mad_is_unfused: release >= Release(26, 2),
            marks_precise: true,
            control_flow: true,
            indirect_inputs: true,
            indirect_outputs: true,
            indirect_temps: true,
            indirect_samplers: true,
            max_unroll_iterations: 32,
            options: 0,
        }
        .with(ALWAYS);
        let fixed = Self {
            native_integers: false,
            doubles: false,
            indirect_inputs: false,
            indirect_outputs: false,
            indirect_temps: false,
            indirect_samplers: false,
            ..modern
        }
        .with(&[LowerFlrp32]);
        let modern = modern.with(&[LowerImul2x32, LowerCsLocalIndexToId]);
        match driver {
            Driver::Softpipe => modern.with(&[FdotReplicates, FuseFfma32, FuseFfma64]),
            Driver::Virgl => Self {
                lower_fabs: true,
                has_fma: true,
                unoptimized_ra: true,
                lower_ssbo_bindings: true,
                full_memory_barriers: true,
                max_unroll_iterations: 0,
                ..modern
            }
            .with(&[FdotReplicates, FuseFfma64, LowerFfma32, LowerFfloor, LowerFneg])
            .with(&[LowerLdexp, LowerFsqrt]),
            Driver::Svga => {
                Self { has_fma: true, keep_double_immediates: release >= Release(25, 1), ..modern }
                    .with(&[LowerLdexp, LowerFpow])
            }
            Driver::Nv30 => Self { control_flow: false, ..fixed }
                .with(&[FuseFfma32, FuseFfma64, LowerFdiv, LowerFpow, LowerFsqrt])
                .with_if(!fragment, &[LowerFsat]),
            Driver::I915 if fragment => Self { lower_fabs: true, control_flow: false, ..fixed }
                .with(&[FdotReplicates, FuseFfma32, HasFusedCompAndCsel])
                .with(&[LowerFdiv, LowerSincos, LowerFsqrt]),
            // The other stages run in software.
            Driver::I915 => Self { indirect_inputs: true, indirect_outputs: true, ..fixed }
                .with(&[FdotReplicates, LowerFfma32, LowerFsat, LowerLdexp]),
            Driver::R300 => Self {
                texcoord_semantic: (Release(23, 2)..Release(25, 1)).contains(&release),
                renumbers_varyings: release >= Release(25, 1),
                marks_precise: release < Release(26, 1),
                max_unroll_iterations: if fragment { 32 } else { 29 },
                ..fixed
            }
            .with(&[FdotReplicates, FuseFfma32, FuseFfma64, HasFusedCompAndCsel])
            .with(&[LowerFceil, LowerFdiv, LowerFfloor, LowerFsign, LowerFsqrt, LowerFtrunc])
            .with_if(fragment, &[LowerFpow]),
        }
    }
}

impl TgsiSettings {
    /// The target for a shader's stage and release.
    pub fn target(&self, shader: &Shader) -> Target {
        let driver = self.driver.unwrap_or(match shader.provenance.driver {
            Some(nir_ir::Driver::R300) => Driver::R300,
            _ => Driver::default(),
        });
        let is_fragment = shader.stage == Some(Stage::Fragment);
        let preset = Target::preset(driver, shader.provenance.release, is_fragment);
        let target = Target {
            native_integers: self.native_integers.unwrap_or(preset.native_integers),
            texcoord_semantic: self.texcoord_semantic.unwrap_or(preset.texcoord_semantic),
            lower_fabs: self.lower_fabs.unwrap_or(preset.lower_fabs),
            lower_cmp: self.lower_cmp.unwrap_or(preset.lower_cmp),
            ..preset
        };
        let target = target.with_if(!target.native_integers, &[NoIntegers, LowerBitops]);
        if target.lower_cmp { target.without(HasFusedCompAndCsel) } else { target }
    }
}
