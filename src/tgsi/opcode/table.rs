//! Every TGSI opcode: its kind, the types of its destinations and sources, and its meaning.

use super::Kind::*;
use super::OpcodeInfo;
use super::Type::{
    Any as A, Double as D, Float as F, Int as I, Int64 as I64, Resource as R, Uint as U,
    Uint64 as U64,
};

macro_rules! opcodes {
    ($($name:ident $kind:expr, [$($dst:ident)*] [$($src:ident)*] $meaning:literal)*) => {
        /// An opcode, spelt as in the text.
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::Display, strum::VariantArray)]
        pub enum Opcode { $($name),* }

        impl Opcode {
            /// The opcode with this name, in upper case and without suffixes.
            pub fn named(name: &str) -> Option<Self> {
                match name {
                    $(stringify!($name) => Some(Self::$name),)*
                    _ => None,
                }
            }
        }

        static TABLE: &[OpcodeInfo] = &[$(OpcodeInfo {
            name: stringify!($name),
            kind: $kind,
            dsts: &[$($dst),*],
            srcs: &[$($src),*],
            meaning: $meaning,
        }),*];
    };
}

impl Opcode {
    /// Its row of the table.
    pub fn info(self) -> &'static OpcodeInfo {
        &TABLE[self as usize]
    }
}

opcodes! {
    // Floats
    MOV PerChannel, [A] [A] "Copies `a`. Modifiers and `_SAT` treat it as a float."
    ADD PerChannel, [F] [F F] "`a + b`."
    MUL PerChannel, [F] [F F] "`a * b`."
    MAD PerChannel, [F] [F F F] "`a * b + c`. The driver may or may not round the product."
    FMA PerChannel, [F] [F F F] "`a * b + c`, rounded once."
    DIV PerChannel, [F] [F F] "`a / b`."
    LRP PerChannel, [F] [F F F] "Blends from `c` to `b`: `a * b + (1 - a) * c`."
    MIN PerChannel, [F] [F F] "The smaller of `a` and `b`."
    MAX PerChannel, [F] [F F] "The larger of `a` and `b`."
    FRC PerChannel, [F] [F] "The fractional part, `a - floor(a)`."
    FLR PerChannel, [F] [F] "Rounds down to a whole number."
    CEIL PerChannel, [F] [F] "Rounds up to a whole number."
    TRUNC PerChannel, [F] [F] "Rounds towards zero to a whole number."
    ROUND PerChannel, [F] [F] "Rounds to the nearest whole number; a tie goes to the even one."
    SSG PerChannel, [F] [F] "The sign of `a`: -1.0, 0.0 or 1.0."
    LDEXP PerChannel, [F] [F I] "`a` times 2 to the power of the integer `b`."
    CMP PerChannel, [F] [F F F] "Selects `b` where `a < 0`, and `c` elsewhere."
    SLT PerChannel, [F] [F F] "1.0 where `a < b`, else 0.0."
    SLE PerChannel, [F] [F F] "1.0 where `a <= b`, else 0.0."
    SGT PerChannel, [F] [F F] "1.0 where `a > b`, else 0.0."
    SGE PerChannel, [F] [F F] "1.0 where `a >= b`, else 0.0."
    SEQ PerChannel, [F] [F F] "1.0 where `a == b`, else 0.0."
    SNE PerChannel, [F] [F F] "1.0 where `a != b`, else 0.0."
    RCP Replicated(1), [F] [F] "`1 / a.x`."
    RSQ Replicated(1), [F] [F] "`1 / sqrt(a.x)`. Undefined unless `a.x` is positive."
    SQRT Replicated(1), [F] [F] "The square root of `a.x`. Undefined if `a.x` is negative."
    EX2 Replicated(1), [F] [F] "2 to the power of `a.x`."
    LG2 Replicated(1), [F] [F] "The base-2 logarithm of `a.x`."
    POW Replicated(1), [F] [F F] "`a.x` to the power of `b.x`."
    SIN Replicated(1), [F] [F] "The sine of `a.x`, in radians."
    COS Replicated(1), [F] [F] "The cosine of `a.x`, in radians."
    DP2 Replicated(2), [F] [F F] "The dot product of `a.xy` and `b.xy`."
    DP3 Replicated(3), [F] [F F] "The dot product of `a.xyz` and `b.xyz`."
    DP4 Replicated(4), [F] [F F] "The dot product of `a` and `b`."
    LIT Vector, [F] [F] "Lighting terms: 1, the diffuse `max(a.x, 0)`, the specular `max(a.y, 0)` to the power of `a.w` where `a.x > 0`, and 1."
    DST Vector, [F] [F F] "Attenuation terms: `(1, a.y * b.y, a.z, b.w)`."
    EXP Vector, [F] [F] "2 to the power of `floor(a.x)`, the fraction of `a.x`, 2 to the power of `a.x`, and 1."
    LOG Vector, [F] [F] "The exponent of `|a.x|`, its mantissa, its base-2 logarithm, and 1."
    DDX Derivative, [F] [F] "How `a` changes from one pixel to the next in x. A quad may share one result."
    DDY Derivative, [F] [F] "How `a` changes from one pixel to the next in y. A quad may share one result."
    DDX_FINE Derivative, [F] [F] "How `a` changes in x, for each row of the quad."
    DDY_FINE Derivative, [F] [F] "How `a` changes in y, for each column of the quad."

    // Packing
    PK2H Replicated(2), [F] [F] "Packs `a.xy` as two half floats, `x` in the low bits."
    PK2US Replicated(2), [F] [F] "Packs `a.xy` as two unsigned normalized 16-bit values."
    PK4B Replicated(4), [F] [F] "Packs `a` as four signed normalized bytes."
    PK4UB Replicated(4), [F] [F] "Packs `a` as four unsigned normalized bytes."
    UP2H Vector, [F] [U] "Unpacks the two half floats in `a.x` to `xy`, and again to `zw`."
    UP2US Vector, [F] [F] "Unpacks two unsigned normalized 16-bit values from `a.x`."
    UP4B Vector, [F] [F] "Unpacks four signed normalized bytes from `a.x`."
    UP4UB Vector, [F] [F] "Unpacks four unsigned normalized bytes from `a.x`."

    // Addresses
    ARL PerChannel, [I] [F] "Loads an address register with a float, rounded down."
    ARR PerChannel, [I] [F] "Loads an address register with a float, rounded to the nearest."
    UARL PerChannel, [I] [I] "Loads an address register with an integer."

    // Integers
    F2I PerChannel, [I] [F] "Converts a float to a signed integer, towards zero."
    F2U PerChannel, [U] [F] "Converts a float to an unsigned integer, towards zero."
    I2F PerChannel, [F] [I] "Converts a signed integer to a float."
    U2F PerChannel, [F] [U] "Converts an unsigned integer to a float."
    UADD PerChannel, [I] [U U] "`a + b`, wrapping; signed or unsigned."
    UMUL PerChannel, [U] [U U] "The low 32 bits of `a * b`; signed or unsigned."
    UMAD PerChannel, [U] [U U U] "The low 32 bits of `a * b + c`; signed or unsigned."
    IMUL_HI PerChannel, [I] [I I] "The high 32 bits of the signed product."
    UMUL_HI PerChannel, [U] [U U] "The high 32 bits of the unsigned product."
    IDIV PerChannel, [I] [I I] "The signed quotient, rounded towards zero."
    UDIV PerChannel, [U] [U U] "The unsigned quotient. All bits are set if `b` is 0."
    MOD PerChannel, [I] [I I] "The remainder of the signed division, with the sign of `a`."
    UMOD PerChannel, [U] [U U] "The unsigned remainder. All bits are set if `b` is 0."
    INEG PerChannel, [I] [I] "`-a`, in two's complement."
    IABS PerChannel, [I] [I] "The magnitude of a signed integer."
    ISSG PerChannel, [I] [I] "The sign of an integer: -1, 0 or 1."
    IMIN PerChannel, [I] [I I] "The smaller of two signed integers."
    IMAX PerChannel, [I] [I I] "The larger of two signed integers."
    UMIN PerChannel, [U] [U U] "The smaller of two unsigned integers."
    UMAX PerChannel, [U] [U U] "The larger of two unsigned integers."
    NOT PerChannel, [U] [U] "Flips every bit."
    AND PerChannel, [U] [U U] "The bits that are set in both."
    OR PerChannel, [U] [U U] "The bits that are set in either."
    XOR PerChannel, [U] [U U] "The bits that are set in exactly one."
    SHL PerChannel, [U] [U U] "Shifts `a` left by the low five bits of `b`."
    ISHR PerChannel, [I] [I I] "Shifts `a` right by the low five bits of `b`, keeping the sign."
    USHR PerChannel, [U] [U U] "Shifts `a` right by the low five bits of `b`, filling with zeros."
    IBFE PerChannel, [I] [I I I] "The `c` bits of `a` from bit `b` on, sign-extended."
    UBFE PerChannel, [U] [U U U] "The `c` bits of `a` from bit `b` on, zero-extended."
    BFI PerChannel, [U] [U U U U] "`a`, with `d` bits from bit `c` on replaced by the low bits of `b`."
    BREV PerChannel, [U] [U] "Reverses the order of the bits."
    POPC PerChannel, [I] [I] "Counts the bits that are set."
    LSB PerChannel, [I] [I] "The position of the lowest set bit, or -1."
    IMSB PerChannel, [I] [I] "The position of the highest bit that differs from the sign, or -1."
    UMSB PerChannel, [I] [U] "The position of the highest set bit, or -1."
    UCMP PerChannel, [A] [U A A] "Selects `b` where `a` is not 0, and `c` elsewhere."
    FSLT PerChannel, [I] [F F] "All bits set where the floats have `a < b`, else 0."
    FSGE PerChannel, [I] [F F] "All bits set where the floats have `a >= b`, else 0."
    FSEQ PerChannel, [I] [F F] "All bits set where the floats are equal, else 0."
    FSNE PerChannel, [I] [F F] "All bits set where the floats differ or one is NaN, else 0."
    ISLT PerChannel, [I] [I I] "All bits set where `a < b`, signed, else 0."
    ISGE PerChannel, [I] [I I] "All bits set where `a >= b`, signed, else 0."
    USLT PerChannel, [U] [U U] "All bits set where `a < b`, unsigned, else 0."
    USGE PerChannel, [U] [U U] "All bits set where `a >= b`, unsigned, else 0."
    USEQ PerChannel, [U] [U U] "All bits set where the integers are equal, else 0."
    USNE PerChannel, [U] [U U] "All bits set where the integers differ, else 0."

    // Doubles
    DABS Pairs, [D] [D] "The magnitude of a double."
    DNEG Pairs, [D] [D] "`-a`, on doubles."
    DADD Pairs, [D] [D D] "`a + b`, on doubles."
    DMUL Pairs, [D] [D D] "`a * b`, on doubles."
    DDIV Pairs, [D] [D D] "`a / b`, on doubles."
    DMAD Pairs, [D] [D D D] "`a * b + c`, on doubles. The driver may or may not round the product."
    DFMA Pairs, [D] [D D D] "`a * b + c`, on doubles, rounded once."
    DMIN Pairs, [D] [D D] "The smaller of two doubles."
    DMAX Pairs, [D] [D D] "The larger of two doubles."
    DRCP Pairs, [D] [D] "`1 / a`, on doubles."
    DSQRT Pairs, [D] [D] "The square root of a double."
    DRSQ Pairs, [D] [D] "`1 / sqrt(a)`, on doubles."
    DFRAC Pairs, [D] [D] "The fractional part of a double."
    DTRUNC Pairs, [D] [D] "Rounds a double towards zero to a whole number."
    DCEIL Pairs, [D] [D] "Rounds a double up to a whole number."
    DFLR Pairs, [D] [D] "Rounds a double down to a whole number."
    DROUND Pairs, [D] [D] "Rounds a double to the nearest whole number."
    DSSG Pairs, [D] [D] "The sign of a double: -1.0, 0.0 or 1.0."
    DLDEXP Pairs, [D] [D I] "The double `a` times 2 to the power of the integer `b`."
    DSLT Pairs, [I] [D D] "All bits set where the doubles have `a < b`, else 0."
    DSGE Pairs, [I] [D D] "All bits set where the doubles have `a >= b`, else 0."
    DSEQ Pairs, [I] [D D] "All bits set where the doubles are equal, else 0."
    DSNE Pairs, [I] [D D] "All bits set where the doubles differ or one is NaN, else 0."
    F2D Pairs, [D] [F] "Converts the floats `a.x` and `a.y` to doubles."
    I2D Pairs, [D] [I] "Converts the signed integers `a.x` and `a.y` to doubles."
    U2D Pairs, [D] [U] "Converts the unsigned integers `a.x` and `a.y` to doubles."
    D2F Pairs, [F] [D] "Converts doubles to floats."
    D2I Pairs, [I] [D] "Converts doubles to signed 32-bit integers."
    D2U Pairs, [U] [D] "Converts doubles to unsigned 32-bit integers."

    // 64-bit integers
    I64ABS Pairs, [I64] [I64] "The magnitude of a signed 64-bit integer."
    I64NEG Pairs, [I64] [I64] "`-a`, on 64-bit integers."
    I64SSG Pairs, [I64] [I64] "The sign of a 64-bit integer: -1, 0 or 1."
    U64ADD Pairs, [U64] [U64 U64] "`a + b`, on 64-bit integers, wrapping."
    U64MUL Pairs, [U64] [U64 U64] "The low 64 bits of `a * b`."
    I64DIV Pairs, [I64] [I64 I64] "The quotient of signed 64-bit integers."
    U64DIV Pairs, [U64] [U64 U64] "The quotient of unsigned 64-bit integers."
    I64MOD Pairs, [I64] [I64 I64] "The remainder of signed 64-bit integers."
    U64MOD Pairs, [U64] [U64 U64] "The remainder of unsigned 64-bit integers."
    I64MIN Pairs, [I64] [I64 I64] "The smaller of two signed 64-bit integers."
    I64MAX Pairs, [I64] [I64 I64] "The larger of two signed 64-bit integers."
    U64MIN Pairs, [U64] [U64 U64] "The smaller of two unsigned 64-bit integers."
    U64MAX Pairs, [U64] [U64 U64] "The larger of two unsigned 64-bit integers."
    U64SHL Pairs, [U64] [U64 U] "Shifts a 64-bit integer left by the low six bits of `b`."
    I64SHR Pairs, [I64] [I64 U] "Shifts a 64-bit integer right by the low six bits of `b`, keeping the sign."
    U64SHR Pairs, [U64] [U64 U] "Shifts a 64-bit integer right by the low six bits of `b`, filling with zeros."
    U64SEQ Pairs, [I] [U64 U64] "All bits set where the 64-bit integers are equal, else 0."
    U64SNE Pairs, [I] [U64 U64] "All bits set where the 64-bit integers differ, else 0."
    I64SLT Pairs, [I] [I64 I64] "All bits set where `a < b`, signed and 64-bit, else 0."
    I64SGE Pairs, [I] [I64 I64] "All bits set where `a >= b`, signed and 64-bit, else 0."
    U64SLT Pairs, [I] [U64 U64] "All bits set where `a < b`, unsigned and 64-bit, else 0."
    U64SGE Pairs, [I] [U64 U64] "All bits set where `a >= b`, unsigned and 64-bit, else 0."
    F2I64 Pairs, [I64] [F] "Converts the floats `a.x` and `a.y` to signed 64-bit integers."
    F2U64 Pairs, [U64] [F] "Converts the floats `a.x` and `a.y` to unsigned 64-bit integers."
    I2I64 Pairs, [I64] [I] "Sign-extends `a.x` and `a.y` to 64 bits."
    U2I64 Pairs, [I64] [U] "Zero-extends `a.x` and `a.y` to 64 bits."
    D2I64 Pairs, [I64] [D] "Converts doubles to signed 64-bit integers."
    D2U64 Pairs, [U64] [D] "Converts doubles to unsigned 64-bit integers."
    I642F Pairs, [F] [I64] "Converts signed 64-bit integers to floats."
    U642F Pairs, [F] [U64] "Converts unsigned 64-bit integers to floats."
    I642D Pairs, [D] [I64] "Converts signed 64-bit integers to doubles."
    U642D Pairs, [D] [U64] "Converts unsigned 64-bit integers to doubles."

    // Textures
    TEX Texture, [F] [F R] "Samples a texture at `a`."
    TEX_LZ Texture, [F] [F R] "Samples level 0 of a texture at `a`."
    TXP Texture, [F] [F R] "Samples a texture at `a` divided by `a.w`."
    TXB Texture, [F] [F R] "Samples a texture at `a`, with `a.w` added to the level of detail."
    TXL Texture, [F] [F R] "Samples a texture at `a`, at the level of detail `a.w`."
    TXD Texture, [F] [F F F R] "Samples a texture at `a`, with the derivatives `b` in x and `c` in y."
    TEX2 Texture, [F] [F F R] "Samples a shadow cube array at `a`, with the reference `b.x`."
    TXB2 Texture, [F] [F F R] "Like `TXB` where `a.w` is taken: the bias is `b.x`."
    TXL2 Texture, [F] [F F R] "Like `TXL` where `a.w` is taken: the level of detail is `b.x`."
    TXF Texture, [F] [U R] "Fetches the texel at the integer position `a`, of the level or sample `a.w`."
    TXF_LZ Texture, [F] [U R] "Fetches the texel at the integer position `a`, of level 0."
    TG4 Texture, [F] [F U R] "Gathers channel `b.x` of the four texels that a filter at `a` would blend."
    TXQ Texture, [U] [U R] "The size of level `a.x` in `xyz`, and the number of levels in `w`."
    TXQS Texture, [U] [R] "The number of samples in each texel."
    LODQ Texture, [F] [F R] "The mipmap level that sampling at `a` would use in `x`, and the unclamped level of detail in `y`."
    SAMP2HND Texture, [U] [R] "The bindless handle of a sampler."
    SAMPLE Sample, [F] [F R R] "Samples the view `b` at `a` with the sampler `c`."
    SAMPLE_I Sample, [F] [U R] "Fetches the texel at the integer position `a` of the view `b`, of level `a.w`."
    SAMPLE_I_MS Sample, [F] [U R U] "Fetches sample `c` of the texel at `a` of the view `b`."
    SAMPLE_B Sample, [F] [F R R F] "Like `SAMPLE`, with `d` added to the level of detail."
    SAMPLE_C Sample, [F] [F R R F] "Like `SAMPLE`, comparing each texel with `d`."
    SAMPLE_C_LZ Sample, [F] [F R R F] "Like `SAMPLE_C`, at level 0."
    SAMPLE_D Sample, [F] [F R R F F] "Like `SAMPLE`, with the derivatives in x and y as the last two sources."
    SAMPLE_L Sample, [F] [F R R F] "Like `SAMPLE`, at the level of detail `d`."
    GATHER4 Sample, [F] [F R R] "Gathers one channel of the four texels of the view `b` around `a`."
    SVIEWINFO Sample, [U] [U R] "The size of level `a.x` of the view `b`, and the number of levels in `w`."
    SAMPLE_POS Sample, [F] [R U] "Where sample `b.x` lies within a pixel of the view `a`."
    SAMPLE_INFO Sample, [F] [R U] "The number of samples of the view `a`."
    LOD Sample, [F] [F R R] "The clamped and unclamped level of detail that `SAMPLE` would use."

    // Memory
    LOAD Load, [A] [R U] "Reads from the buffer, image or memory `a` at the address `b`."
    STORE Store, [R] [U A] "Writes `b` to the destination resource at the address `a`."
    RESQ Vector, [U] [R] "The size of a buffer in bytes, or the dimensions and samples of an image."
    IMG2HND Vector, [U] [R] "The bindless handle of an image."
    ATOMUADD Atomic, [U] [R U U] "Adds the integer `c` to `a[b]` atomically, and gives the old value."
    ATOMFADD Atomic, [F] [R U F] "Adds the float `c` to `a[b]` atomically, and gives the old value."
    ATOMXCHG Atomic, [U] [R U U] "Stores `c` in `a[b]` atomically, and gives the old value."
    ATOMCAS Atomic, [U] [R U U U] "Stores `d` in `a[b]` atomically if it holds `c`, and gives the old value."
    ATOMAND Atomic, [U] [R U U] "Keeps only the bits of `c` in `a[b]` atomically, and gives the old value."
    ATOMOR Atomic, [U] [R U U] "Sets the bits of `c` in `a[b]` atomically, and gives the old value."
    ATOMXOR Atomic, [U] [R U U] "Flips the bits of `c` in `a[b]` atomically, and gives the old value."
    ATOMUMIN Atomic, [U] [R U U] "Lowers `a[b]` to at most `c`, unsigned, and gives the old value."
    ATOMUMAX Atomic, [U] [R U U] "Raises `a[b]` to at least `c`, unsigned, and gives the old value."
    ATOMIMIN Atomic, [I] [R U I] "Lowers `a[b]` to at most `c`, signed, and gives the old value."
    ATOMIMAX Atomic, [I] [R U I] "Raises `a[b]` to at least `c`, signed, and gives the old value."
    ATOMINC_WRAP Atomic, [U] [R U U] "Counts `a[b]` up atomically, wrapping to 0 at the bound `c`, and gives the old value."
    ATOMDEC_WRAP Atomic, [U] [R U U] "Counts `a[b]` down atomically, wrapping from 0 to `c`, and gives the old value."
    MEMBAR Effect, [] [U] "Orders the memory accesses of the kinds in the bit mask `a.x`."
    BARRIER Effect, [] [] "Waits until every invocation of the workgroup or patch is here."

    // Fragments, primitives and lanes
    KILL Effect, [] [] "Discards the fragment."
    KILL_IF Effect, [] [F] "Discards the fragment if any channel of `a` is negative."
    DEMOTE Effect, [] [] "Discards the fragment, but keeps it running as a helper for derivatives."
    READ_HELPER Effect, [U] [] "All bits set if this invocation is now a helper, else 0."
    FBFETCH Effect, [F] [F] "The framebuffer's present colour for the output `a`."
    INTERP_CENTROID Vector, [F] [F] "Interpolates the input `a` at the centroid."
    INTERP_SAMPLE Vector, [F] [F U] "Interpolates the input `a` at sample `b.x`."
    INTERP_OFFSET Vector, [F] [F F] "Interpolates the input `a` at `b.xy` from the pixel's centre."
    EMIT Effect, [] [U] "Sends the outputs as a vertex to stream `a.x`."
    ENDPRIM Effect, [] [U] "Ends the primitive on stream `a.x`."
    CLOCK Effect, [U] [] "A 64-bit time stamp in `xy`."
    BALLOT Effect, [U] [U] "A 64-bit mask, in `xy`, of the active lanes where `a.x` is not 0."
    VOTE_ANY Effect, [U] [U] "All bits set if `a.x` is true in any active lane, else 0."
    VOTE_ALL Effect, [U] [U] "All bits set if `a.x` is true in every active lane, else 0."
    VOTE_EQ Effect, [U] [U] "All bits set if `a.x` is the same in every active lane, else 0."
    READ_FIRST Effect, [A] [A] "The value of `a` in the first active lane."
    READ_INVOC Effect, [A] [A U] "The value of `a` in lane `b.x`."
    NOP Effect, [] [] "Does nothing."

    // Control flow
    IF Flow, [] [F] "Runs its body if the float `a.x` is not 0.0."
    UIF Flow, [] [U] "Runs its body if any bit of `a.x` is set."
    ELSE Flow, [] [] "Starts the body that runs when the condition is false."
    ENDIF Flow, [] [] "Ends an `IF` or `UIF`."
    BGNLOOP Flow, [] [] "Starts a loop, which repeats until a `BRK`."
    ENDLOOP Flow, [] [] "Goes back to the loop's start."
    BRK Flow, [] [] "Leaves the innermost loop or switch."
    CONT Flow, [] [] "Goes back to the start of the innermost loop."
    SWITCH Flow, [] [U] "Goes to the `CASE` that equals `a.x`, or else to `DEFAULT`."
    CASE Flow, [] [U] "Where a `SWITCH` goes for the value `a.x`. The code above falls through."
    DEFAULT Flow, [] [] "Where a `SWITCH` goes when no `CASE` matches."
    ENDSWITCH Flow, [] [] "Ends a `SWITCH`."
    CAL Flow, [] [] "Calls the subroutine at its label."
    RET Flow, [] [] "Returns from a subroutine, or ends the main program."
    BGNSUB Flow, [] [] "Starts a subroutine."
    ENDSUB Flow, [] [] "Ends a subroutine."
    END Flow, [] [] "Ends the main program."

    // Retired
    ABS PerChannel, [F] [F] "The magnitude of `a`."
    SUB PerChannel, [F] [F F] "`a - b`."
    CLAMP PerChannel, [F] [F F F] "`a`, kept between `b` and `c`."
    DP2A Vector, [F] [F F F] "The dot product of `a.xy` and `b.xy`, plus `c.x`, in every channel."
    DPH Vector, [F] [F F] "The dot product of `a.xyz` and `b.xyz`, plus `b.w`, in every channel."
    XPD Vector, [F] [F F] "The cross product of `a.xyz` and `b.xyz`, and 1 in `w`."
    SCS Vector, [F] [F] "The cosine of `a.x`, its sine, 0 and 1."
    BREAKC Flow, [] [U] "Leaves the innermost loop or switch if `a.x` is not 0."
    DFRACEXP Vector, [D I] [D] "Splits a double into its mantissa and its exponent."

    UNKNOWN Effect, [] [] "An opcode that is not in this table."
}
