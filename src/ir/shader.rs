//! Shaders and their functions.

use smol_str::SmolStr;

use super::{
    Body, GlslType, Header, Instr, InstrId, Origin, Provenance, Shape, Stage, VarId, VarMode,
    Variable, Variables,
};

/// A function's parameter.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Param {
    pub shape: Shape,
    /// `return` for the nameless return value.
    pub name: Option<SmolStr>,
}

/// A `decl_function` and its `impl`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Function {
    pub name: SmolStr,
    pub params: Vec<Param>,
    /// The groups after the parameters, without parentheses: `entrypoint`, `inline`, `8x8x1`.
    pub attributes: Vec<SmolStr>,
    pub body: Option<Body>,
    pub origin: Origin,
}

/// A `struct Name { … }`. Mesa does not print its members' offsets.
#[derive(Clone, Debug, PartialEq)]
pub struct StructType {
    pub name: SmolStr,
    /// The name and type of each.
    pub members: Vec<(SmolStr, GlslType)>,
}

/// One dump.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Shader {
    /// `None` in an excerpt with no header.
    pub stage: Option<Stage>,
    pub header: Header,
    /// Those that the dump declares, which it does only on request.
    pub structs: Vec<StructType>,
    pub variables: Variables,
    /// The variables declared outside functions, in order.
    pub globals: Vec<VarId>,
    pub functions: Vec<Function>,
    pub provenance: Provenance,
    /// Print in the syntax of 23.2, which can show [`Alu::as_modifier`](super::Alu::as_modifier).
    pub shows_modifiers: bool,
}

impl Shader {
    /// A shader with no variables or functions.
    pub fn new(stage: Option<Stage>) -> Self {
        Self { stage, ..Self::default() }
    }

    /// The index of the function marked as the entry point, else of `main`, else of the first with
    /// a body.
    pub fn entry_index(&self) -> Option<usize> {
        let find = |wanted: fn(&Function) -> bool| {
            self.functions.iter().position(|function| function.body.is_some() && wanted(function))
        };
        find(|function| function.attributes.iter().any(|attribute| attribute == "entrypoint"))
            .or_else(|| find(|function| function.name == "main"))
            .or_else(|| find(|_| true))
    }

    /// The body of the entry point.
    pub fn entry(&self) -> Option<&Body> {
        self.functions[self.entry_index()?].body.as_ref()
    }

    /// Like [`entry`](Self::entry), for editing.
    pub fn entry_mut(&mut self) -> Option<&mut Body> {
        let index = self.entry_index()?;
        self.functions[index].body.as_mut()
    }

    /// Those of the functions that have one, in order.
    pub fn bodies(&self) -> impl Iterator<Item = &Body> {
        self.functions.iter().filter_map(|function| function.body.as_ref())
    }

    /// The instructions of all functions in order, each with its body.
    pub fn instr_ids(&self) -> impl Iterator<Item = (&Body, InstrId)> {
        self.bodies().flat_map(|body| body.instrs().map(move |id| (body, id)))
    }

    /// The instructions of all functions, in order.
    pub fn instrs(&self) -> impl Iterator<Item = &Instr> {
        self.instr_ids().map(|(body, id)| &body[id])
    }

    /// Runs `pass` on every body, and tells whether any run made progress.
    pub fn transform(&mut self, mut pass: impl FnMut(&mut Body) -> bool) -> bool {
        self.transform_with_variables(|body, _| pass(body))
    }

    /// Like [`Shader::transform`], for a pass that looks at variables.
    pub fn transform_with_variables(
        &mut self,
        mut pass: impl FnMut(&mut Body, &mut Variables) -> bool,
    ) -> bool {
        let bodies = self.functions.iter_mut().filter_map(|function| function.body.as_mut());
        bodies.fold(false, |progress, body| pass(body, &mut self.variables) | progress)
    }

    /// The declared variables of one mode.
    pub fn globals_of(&self, mode: VarMode) -> impl Iterator<Item = (VarId, &Variable)> {
        self.globals
            .iter()
            .map(|&id| (id, &self.variables[id]))
            .filter(move |(_, var)| var.mode == mode)
    }

    /// Declares a variable after the others of its mode.
    pub fn add_global(&mut self, variable: Variable) -> VarId {
        let previous =
            self.globals.iter().rposition(|&id| self.variables[id].mode <= variable.mode);
        let id = self.variables.push(variable);
        self.globals.insert(previous.map_or(0, |position| position + 1), id);
        id
    }
}
