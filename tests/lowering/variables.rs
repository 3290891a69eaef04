//! Random loads, stores and copies of arrays, in branches and loops, mean the same after the passes
//! on variables.

use std::cell::RefCell;
use std::fmt::Write;

use fastrand::Rng;
use nir_run::{Trials, Verdict, compare};
use nir_tests::{cases, seed, steps};
use nir_text::print;
use nir_text::read::read_shader;
use proptest::prelude::*;
use proptest::sample::subsequence;

use crate::{apply, assert_valid};

const PASSES: [&str; 9] = [
    "nir_lower_vars_to_ssa",
    "nir_lower_var_copies",
    "nir_lower_indirect_derefs",
    "nir_remove_dead_variables",
    "nir_opt_copy_prop_vars",
    "nir_opt_dead_write_vars",
    "nir_opt_find_array_copies",
    "nir_shrink_vec_array_vars",
    "nir_rematerialize_derefs_in_use_blocks",
];

const HEADER: &str = "shader: MESA_SHADER_VERTEX
decl_var shader_in INTERP_MODE_NONE none vec3[2][2] in (VERT_ATTRIB_GENERIC0.xyz, 0, 0)
decl_var shader_out INTERP_MODE_NONE none vec3[2][2] out (VARYING_SLOT_VAR0.xyz, 0, 0)
decl_function main () (entrypoint)
impl main {
decl_var  INTERP_MODE_NONE none vec3[2][2] a
decl_var  INTERP_MODE_NONE none vec3[2][2] b
decl_var  INTERP_MODE_NONE none vec3[2][2] c
block b0:
";

type Variable = (&'static str, &'static str);

const INPUT: Variable = ("in", "shader_in");
const OUTPUT: Variable = ("out", "shader_out");
const LOCALS: [Variable; 3] =
    [("a", "function_temp"), ("b", "function_temp"), ("c", "function_temp")];

struct Generator {
    rng: Rng,
    text: String,
    defs: usize,
    blocks: usize,
    /// What an index is drawn from: numbers, and values that are 0 or 1.
    indices: Vec<String>,
}

impl Generator {
    fn def(&mut self, size: &str, instr: String) -> String {
        self.defs += 1;
        writeln!(self.text, "{size} %{} = {instr}", self.defs).unwrap();
        format!("%{}", self.defs)
    }

    /// A line of control flow, and the block that follows it.
    fn cf(&mut self, line: &str) -> usize {
        self.blocks += 1;
        writeln!(self.text, "{line}\nblock b{}:", self.blocks).unwrap();
        self.blocks
    }

    fn deref(&mut self, (name, mode): Variable, indices: &[String]) -> String {
        let root = self.def("32", format!("deref_var &{name} ({mode} vec3[2][2])"));
        indices.iter().zip(["vec3[2]", "vec3"]).fold(root, |parent, (index, ty)| {
            self.def("32", format!("deref_array &(*{parent})[{index}] ({mode} {ty})"))
        })
    }

    fn index(&mut self) -> String {
        self.rng.choice(&self.indices).unwrap().clone()
    }

    fn local_or(&mut self, other: Variable) -> Variable {
        *LOCALS.get(self.rng.usize(..4)).unwrap_or(&other)
    }

    fn load(&mut self, variable: Variable, indices: &[String]) -> String {
        let deref = self.deref(variable, indices);
        self.def("32x3", format!("@load_deref ({deref}) (access=none)"))
    }

    fn load_any(&mut self) -> String {
        let (variable, indices) = (self.local_or(INPUT), [self.index(), self.index()]);
        self.load(variable, &indices)
    }

    fn store(&mut self, variable: Variable, indices: &[String], value: &str, mask: &str) {
        let deref = self.deref(variable, indices);
        writeln!(self.text, "@store_deref ({deref}, {value}) (wrmask={mask}, access=none)")
            .unwrap();
    }

    fn copy(&mut self, to: Variable, from: Variable, levels: usize) {
        let (mut to_indices, mut from_indices) = (Vec::new(), Vec::new());
        for _ in 0..levels {
            let is_wildcard = self.rng.bool();
            for indices in [&mut to_indices, &mut from_indices] {
                indices.push(if is_wildcard { "*".into() } else { self.index() });
            }
        }
        let (to, from) = (self.deref(to, &to_indices), self.deref(from, &from_indices));
        writeln!(self.text, "@copy_deref ({to}, {from}) (dst_access=none, src_access=none)")
            .unwrap();
    }

    fn condition(&mut self) -> String {
        let value = self.load_any();
        self.def("1", format!("flt {value}.x, {value}.y"))
    }

    fn statements(&mut self, depth: usize) {
        (0..self.rng.usize(1..6 - depth)).for_each(|_| self.statement(depth));
    }

    fn statement(&mut self, depth: usize) {
        let (to, from) = (self.local_or(OUTPUT), self.local_or(INPUT));
        match self.rng.usize(..if depth < 2 { 8 } else { 6 }) {
            0 if to != from => {
                let levels = self.rng.usize(..3);
                self.copy(to, from, levels);
            }
            1 => {
                let (to_row, from_row) = (self.index(), self.index());
                for column in ["0", "1"] {
                    let value = self.load(from, &[from_row.clone(), column.into()]);
                    self.store(to, &[to_row.clone(), column.into()], &value, "xyz");
                }
            }
            6 => {
                let condition = self.condition();
                for line in [&format!("if {condition} {{"), "} else {"] {
                    self.cf(line);
                    self.statements(depth + 1);
                }
                self.cf("}");
            }
            7 => self.twice(depth),
            _ => {
                let (first, second, indices) =
                    (self.load_any(), self.load_any(), [self.index(), self.index()]);
                let sum = self.def("32x3", format!("fadd {first}.xxy, {second}"));
                let mask = self.rng.choice(["xyz", "xyz", "x", "yz"]).unwrap();
                self.store(to, &indices, &sum, mask);
            }
        }
    }

    /// A loop of two rounds, which it leaves in the middle of the second.
    fn twice(&mut self, depth: usize) {
        let [zero, one] =
            [0, 1].map(|value| self.def("32", format!("load_const (0x0000000{value})")));
        let header = self.cf("loop {");
        let latch = format!("latch_of_{header}:");
        let round = self.def("32", format!("phi b{}: {zero}, {latch} {one}", header - 1));
        self.indices.push(round.clone());
        self.statements(depth + 1);
        let is_last = self.def("1", format!("ieq {round}, {one}"));
        self.cf(&format!("if {is_last} {{"));
        self.cf("break\n} else {");
        self.cf("}");
        self.statements(depth + 1);
        self.indices.pop();
        self.text = self.text.replace(&latch, &format!("b{}:", self.blocks));
        self.cf("}");
    }
}

fn generate(seed: u64, statements: &[u64]) -> String {
    let indices = ["0", "0", "1"].map(String::from).into();
    let mut own =
        Generator { rng: Rng::with_seed(seed), text: HEADER.into(), defs: 0, blocks: 0, indices };
    for local in LOCALS {
        for (row, column) in [(0, 0), (0, 1), (1, 0), (1, 1)] {
            let from = [own.index(), own.index()];
            let value = own.load(INPUT, &from);
            own.store(local, &[row.to_string(), column.to_string()], &value, "xyz");
        }
    }
    if own.rng.bool() {
        let condition = own.condition();
        let index = own.def("32", format!("b2i32 {condition}"));
        own.indices.push(index);
    }
    for &seed in statements {
        own.rng.seed(seed);
        own.statement(0);
    }
    let (value, indices) = (own.load_any(), [own.index(), own.index()]);
    own.store(OUTPUT, &indices, &value, "xy");
    own.cf("");
    own.text + "}\n"
}

#[test]
fn passes_on_variables_keep_results_in_any_order() {
    // Only other passes move a deref away from its use.
    let idle = RefCell::new(PASSES[..8].to_vec());
    let orders = subsequence(PASSES.to_vec(), 1..=PASSES.len()).prop_shuffle();
    proptest!(cases(60), |(seed in seed(), statements in steps(12), passes in orders)| {
        let text = generate(seed, &statements);
        let original = read_shader(&text).shader;
        assert_valid(&original);
        let mut shader = original.clone();
        for pass in passes.into_iter().filter(|pass| apply(&mut shader, pass)) {
            idle.borrow_mut().retain(|own| *own != pass);
        }
        let verdict = compare(&original, &shader, &Trials { count: 3, ..Trials::default() });
        prop_assert!(matches!(verdict, Verdict::Same(_)), "{}\n{}\n{}", verdict, text, print::shader(&shader));
    });
    assert_eq!(idle.into_inner(), [""; 0]);
}
