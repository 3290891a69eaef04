//! Random TGSI programs that reuse a few registers heavily, in branches and loops.
//!
//! Floats stay small whole numbers and halves, so that rounding hides no mistake and causes none.

use std::fmt::Write;

use fastrand::Rng;
use nir_tests::{seed, steps};
use nir_tgsi::CHANNEL_NAMES;
use proptest::prelude::*;

const TEMPORARIES: usize = 5;

pub(crate) struct Generator {
    rng: Rng,
    text: String,
    native_integers: bool,
    is_geometry: bool,
    loops: usize,
    /// The destinations so far: each a temporary and its channels.
    written: Vec<(usize, &'static str)>,
}

/// Programs that write every temporary before they read it, and always end.
pub(crate) fn programs(native_integers: bool) -> impl Strategy<Value = String> {
    (seed(), steps(18)).prop_map(move |(seed, steps)| program(seed, &steps, native_integers))
}

/// One fixed program, for a test that looks at several together.
pub(crate) fn sample(seed: u64) -> String {
    let statements: Vec<_> = (0..10).map(|statement| seed << 8 | statement).collect();
    program(seed, &statements, true)
}

/// Programs with native integers or without.
pub(crate) fn any_program() -> impl Strategy<Value = String> {
    any::<bool>().prop_flat_map(programs)
}

fn program(seed: u64, statements: &[u64], native_integers: bool) -> String {
    let is_geometry = native_integers && seed.is_multiple_of(5);
    let mut generator = Generator {
        rng: Rng::with_seed(seed),
        text: String::new(),
        native_integers,
        is_geometry,
        loops: 0,
        written: Vec::new(),
    };
    generator.preamble();
    for &seed in statements {
        generator.rng.seed(seed);
        generator.statements(1, 0, false);
    }
    // Most programs show every temporary, and the others leave much to be found dead.
    for temporary in (1..TEMPORARIES).filter(|_| !seed.is_multiple_of(4)) {
        generator.line(format!("ADD TEMP[0], TEMP[0], TEMP[{temporary}].yzwx"));
    }
    generator.line("MOV OUT[0], TEMP[0]");
    let src = generator.src();
    generator.line(format!("MOV OUT[1], {src}"));
    generator.emit();
    generator.line("END");
    generator.text
}

impl Generator {
    fn line(&mut self, line: impl std::fmt::Display) {
        writeln!(self.text, "{line}").unwrap();
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    fn preamble(&mut self) {
        self.text += match self.is_geometry {
            true => {
                "GEOM\nPROPERTY GS_INPUT_PRIMITIVE POINTS\nPROPERTY GS_OUTPUT_PRIMITIVE POINTS\n\
                PROPERTY GS_MAX_OUTPUT_VERTICES 64\nDCL OUT[0], POSITION\nDCL OUT[1], GENERIC[0]\nDCL OUT[2], GENERIC[1]\n"
            }
            false => "FRAG\nDCL OUT[0], COLOR\nDCL OUT[1], COLOR[1]\nDCL OUT[2], COLOR[2]\n",
        };
        self.text += "DCL SAMP[0]\nDCL SVIEW[0], 2D, FLOAT\nDCL CONST[0][0..7]\nDCL TEMP[0..7]\n\
            DCL TEMP[8..9], ARRAY(1), LOCAL\nDCL ADDR[0]\n\
            IMM[0] FLT32 {0.0, 1.0, 2.0, -0.5}\nIMM[1] FLT32 {4.0, -1.0, 3.0, 0.5}\n";
        if self.native_integers {
            self.text += "IMM[2] UINT32 {0, 1, 4, 32}\n";
        }
        for (n, temporary) in (0..TEMPORARIES).chain(8..10).enumerate() {
            self.line(format!("MUL TEMP[{temporary}], CONST[0][{n}], IMM[1].xxxx"));
            self.line(format!("FLR TEMP[{temporary}], TEMP[{temporary}]"));
        }
    }

    fn emit(&mut self) {
        if self.is_geometry {
            self.line("EMIT IMM[2].xxxx");
        }
    }

    fn swizzle(&mut self, channels: &str) -> String {
        let mut channel = || char::from(self.pick(channels.as_bytes()));
        let random = [channel(), channel(), channel(), channel()];
        let in_place = std::array::from_fn(|n| {
            Some(CHANNEL_NAMES[n]).filter(|&own| channels.contains(own)).unwrap_or(random[0])
        });
        self.pick(&[in_place, [random[0]; 4], random]).into_iter().collect()
    }

    /// Often a recent result, since most rewrites need a chain.
    fn src(&mut self) -> String {
        let recent = self.written.iter().rev().nth(self.rng.usize(1..4)).copied();
        let (register, channels) = match (self.rng.usize(..12), recent) {
            (0..2, _) => (format!("IMM[{}]", self.rng.usize(..2)), "xyzw"),
            (2, _) => (format!("TEMP[{}]", self.rng.usize(8..10)), "xyzw"),
            (3..9, Some((temporary, channels))) => (format!("TEMP[{temporary}]"), channels),
            _ => (format!("TEMP[{}]", self.rng.usize(..TEMPORARIES)), "xyzw"),
        };
        let (sign, bar) = (self.pick(&["", "", "", "-"]), self.pick(&["", "", "", "", "", "|"]));
        format!("{sign}{bar}{register}.{}{bar}", self.swizzle(channels))
    }

    fn dst(&mut self) -> String {
        let mask = self.pick(&["xyzw", "x", "y", "z", "w", "x", "xy", "zw", "xyz", "yw"]);
        let temporary = match self.rng.usize(..16) {
            0 => return format!("OUT[2].{mask}"),
            1 => self.rng.usize(8..10),
            _ => self.rng.usize(..TEMPORARIES),
        };
        self.written.push((temporary, mask));
        format!("TEMP[{temporary}].{mask}")
    }

    /// Compares into `TEMP[5].x`, and returns the opcodes that branch and select on it.
    fn condition(&mut self) -> (&'static str, &'static str) {
        let (a, other) = (self.src(), self.src());
        let b = self.pick(&["IMM[0].xxxx", &other]);
        let test = self.pick(&["SLT", "SGE", "SEQ", "SNE"]);
        if !self.native_integers {
            self.line(format!("{test} TEMP[5].x, {a}, {b}"));
            return ("IF TEMP[5].xxxx", "CMP {dst}, -TEMP[5].xxxx");
        }
        self.line(format!("F{test} TEMP[5].x, {a}, {b}"));
        let twist = self.pick(&[
            "",
            "",
            "NOT TEMP[5].x, TEMP[5].xxxx",
            "USEQ TEMP[5].x, TEMP[5].xxxx, IMM[2].xxxx",
            "AND TEMP[5].x, TEMP[5].xxxx, IMM[0].yyyy",
        ]);
        self.line(twist);
        ("UIF TEMP[5].xxxx", "UCMP {dst}, TEMP[5].xxxx")
    }

    fn statements(&mut self, count: usize, depth: usize, in_loop: bool) {
        for _ in 0..count {
            match self.rng.usize(..24) {
                0..3 if depth < 3 => self.branch(depth, in_loop),
                3 | 9 | 10 if depth < 3 && self.loops < 8 => self.repeat(depth),
                4 => self.emit(),
                kind => self.computation(kind),
            }
        }
    }

    fn computation(&mut self, kind: usize) {
        let (dst, a, b) = (self.dst(), self.src(), self.src());
        match kind {
            5 | 6 => {
                let select = self.condition().1.replace("{dst}", &dst);
                self.line(format!("{select}, {a}, {b}"));
            }
            7 => self.indexed(&dst, &a),
            8 => {
                self.line(format!("TXL TEMP[5], {a}, SAMP[0], 2D"));
                let swizzle = self.swizzle("xyzw");
                self.line(format!("SGE {dst}, TEMP[5].{swizzle}, IMM[1].wwww"));
            }
            _ => self.arithmetic(&dst),
        }
    }

    fn arithmetic(&mut self, dst: &str) {
        let (opcode, count) = self.pick(&[
            ("MOV", 1),
            ("MOV", 1),
            ("MOV", 1),
            ("MOV", 1),
            ("MOV", 1),
            ("MOV_SAT", 1),
            ("FLR", 1),
            ("ADD", 2),
            ("ADD", 2),
            ("ADD_SAT", 2),
            ("ADD_PRECISE", 2),
            ("MUL", 2),
            ("MUL", 2),
            ("MAX", 2),
            ("MIN", 2),
            ("DP2", 2),
            ("DP3", 2),
            ("MAD", 3),
            ("LRP", 3),
        ]);
        let srcs: Vec<_> = (0..count).map(|_| self.src()).collect();
        self.line(format!("{opcode} {dst}, {}", srcs.join(", ")));
    }

    /// An access to the array or to the constants, with an index of 0 or 1.
    fn indexed(&mut self, dst: &str, src: &str) {
        let test = self.src();
        self.line(format!("SLT TEMP[5].y, {test}, IMM[0].yyyy"));
        let access = self.rng.usize(..3);
        if self.native_integers {
            self.line("F2I TEMP[5].y, TEMP[5].yyyy");
            self.line("SHL TEMP[5].z, TEMP[5].yyyy, IMM[2].zzzz\nUADD TEMP[5].z, TEMP[5].zzzz, IMM[2].wwww");
            self.line("USHR TEMP[5].z, TEMP[5].zzzz, IMM[2].zzzz");
            self.line(format!(
                "UARL ADDR[0].x, TEMP[5].{}",
                if access == 0 { "zzzz" } else { "yyyy" }
            ));
        } else {
            self.line("ARL ADDR[0].x, TEMP[5].yyyy");
        }
        self.line(match access {
            0 => format!("CEIL {dst}, CONST[0][ADDR[0].x+1]"),
            1 => format!("MOV {dst}, TEMP[ADDR[0].x+8](1)"),
            _ => format!("MOV TEMP[ADDR[0].x+8](1).xz, {src}"),
        });
    }

    fn branch(&mut self, depth: usize, in_loop: bool) {
        let (head, _) = self.condition();
        self.line(head);
        let lengths = [self.rng.usize(..4), self.rng.usize(..4)];
        self.statements(lengths[0], depth + 1, in_loop);
        if in_loop && self.rng.bool() {
            let jump = self.pick(&["BRK", "CONT"]);
            self.line(jump);
        }
        if self.rng.bool() {
            self.line("ELSE");
            self.statements(lengths[1], depth + 1, in_loop);
        }
        self.line("ENDIF");
    }

    fn repeat(&mut self, depth: usize) {
        let counter = format!("TEMP[{}]", 6 + self.loops / 4);
        let channel = &"xyzw"[self.loops % 4..][..1];
        let count = format!("{counter}.{}", channel.repeat(4));
        self.loops += 1;
        self.line(format!("MOV {counter}.{channel}, IMM[0].xxxx\nBGNLOOP"));
        self.line(format!("SGE TEMP[5].w, {count}, IMM[1].zzzz\nIF TEMP[5].wwww\nBRK\nENDIF"));
        self.line(format!("ADD {counter}.{channel}, {count}, IMM[0].yyyy"));
        let length = self.rng.usize(1..6);
        self.statements(length, depth + 1, true);
        self.line("ENDLOOP");
    }
}
