//! A TGSI program and its statements, other than instructions.

use smol_str::{SmolStr, ToSmolStr};

use super::{
    File, ImmediateType, Instruction, Interpolation, Location, MemoryType, Opcode, Register,
    ReturnType, SemanticName, TextureTarget, WriteMask,
};
use nir_ir::Stage;

/// One shader. Its parts print in the order of these fields.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Program {
    /// `None` in a fragment of text without its first line.
    pub stage: Option<Stage>,
    pub properties: Vec<Property>,
    pub declarations: Vec<Declaration>,
    /// `IMM[n]` is the nth.
    pub immediates: Vec<Immediate>,
    pub instructions: Vec<Instruction>,
}

impl Program {
    /// How many `TEMP` registers it declares.
    pub fn temporary_count(&self) -> usize {
        self.declarations_in(File::Temp).map(Declaration::register_count).sum()
    }

    pub(crate) fn declarations_in(&self, file: File) -> impl Iterator<Item = &Declaration> + Clone {
        self.declarations.iter().filter(move |own| own.file == file)
    }

    /// The register of every operand.
    pub(crate) fn registers(&self) -> impl Iterator<Item = Register> {
        self.instructions.iter().flat_map(Instruction::registers)
    }

    /// Sets the labels as `nir_to_tgsi` leaves them: an `IF` or `ELSE` names the instruction that
    /// ends its arm, and a loop's labels are 0.
    pub(crate) fn link_branches(&mut self) {
        let mut open: Vec<usize> = Vec::new();
        for at in 0..self.instructions.len() {
            let opcode = self.instructions[at].opcode;
            if matches!(opcode, Opcode::ELSE | Opcode::ENDIF)
                && let Some(start) = open.pop()
            {
                self.instructions[start].label = Some(at as u32);
            }
            match opcode {
                Opcode::IF | Opcode::UIF | Opcode::ELSE => open.push(at),
                Opcode::BGNLOOP | Opcode::ENDLOOP => self.instructions[at].label = Some(0),
                _ => {}
            }
        }
    }
}

/// `PROPERTY NAME VALUE`, both as they are printed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Property {
    pub name: SmolStr,
    pub value: SmolStr,
}

impl Property {
    pub fn new(name: &str, value: impl ToSmolStr) -> Self {
        Self { name: name.into(), value: value.to_smolstr() }
    }
}

/// `GENERIC[4]`, with the geometry stream of each channel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Semantic {
    pub name: SemanticName,
    pub index: u32,
    pub streams: [u8; 4],
}

impl Semantic {
    /// A semantic on stream 0.
    pub fn new(name: SemanticName, index: u32) -> Self {
        Self { name, index, streams: [0; 4] }
    }
}

/// What a declaration says of a resource.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Resource {
    SamplerView {
        target: TextureTarget,
        return_types: [ReturnType; 4],
    },
    Image {
        target: TextureTarget,
        /// With its `PIPE_FORMAT_` prefix.
        format: SmolStr,
        writable: bool,
        raw: bool,
    },
    AtomicBuffer,
    Memory(MemoryType),
}

/// A `DCL` line. The empty bracket of per-vertex registers follows from the stage and the semantic.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Declaration {
    pub file: File,
    /// The constant buffer.
    pub dimension: Option<u32>,
    pub first: u32,
    /// Inclusive.
    pub last: u32,
    pub usage_mask: WriteMask,
    pub array_id: Option<u32>,
    pub local: bool,
    pub semantic: Option<Semantic>,
    pub resource: Option<Resource>,
    pub interpolation: Option<Interpolation>,
    pub location: Location,
    /// Channels with cylindrical wrapping, which Mesa had until 21.2.
    pub cylindrical_wrap: WriteMask,
    pub invariant: bool,
}

impl Declaration {
    /// `DCL FILE[first..last]`, with no options.
    pub fn new(file: File, first: u32, last: u32) -> Self {
        Self {
            file,
            dimension: None,
            first,
            last,
            usage_mask: WriteMask::XYZW,
            array_id: None,
            local: false,
            semantic: None,
            resource: None,
            interpolation: None,
            location: Location::Center,
            cylindrical_wrap: WriteMask::NONE,
            invariant: false,
        }
    }

    pub(crate) fn register_count(&self) -> usize {
        (self.last as usize + 1).saturating_sub(self.first as usize)
    }

    /// Whether, in a shader of this stage, each vertex has its own copy of these registers.
    pub fn is_per_vertex(&self, stage: Option<Stage>) -> bool {
        use SemanticName::*;
        let name = self.semantic.map(|semantic| semantic.name);
        let per_patch = matches!(name, Some(Patch | Tessinner | Tessouter | PrimId));
        match (self.file, stage) {
            (File::In, Some(Stage::Geometry)) => true,
            (File::In, Some(Stage::TessEval)) | (File::In | File::Out, Some(Stage::TessCtrl)) => {
                !per_patch
            }
            _ => false,
        }
    }
}

/// An `IMM` line. A 64-bit value takes two words, the low one first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Immediate {
    pub ty: ImmediateType,
    pub words: [u32; 4],
}

impl Immediate {
    /// The words, read as two 64-bit values.
    pub fn pairs(&self) -> [u64; 2] {
        [0, 2].map(|low| u64::from(self.words[low]) | u64::from(self.words[low + 1]) << 32)
    }
}
