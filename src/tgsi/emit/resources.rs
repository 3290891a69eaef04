//! Declaring samplers, images, buffers, atomic counters and shared memory.

use smol_str::{SmolStr, format_smolstr};

use super::declarations::range;
use super::{Emitted, Emitter};
use crate::{Declaration, File, MemoryType, Register, Resource, ReturnType, TextureTarget};
use nir_ir::{BaseType, Element, HeaderKey, ImageKind, ImageType, SamplerDim, VarMode, Variable};

pub(super) fn texture_target(dim: SamplerDim, array: bool, shadow: bool) -> Emitted<TextureTarget> {
    use TextureTarget::*;
    let [plain, layered, compared, both] = match dim {
        SamplerDim::Dim1 => [D1, D1Array, Shadow1D, Shadow1DArray],
        SamplerDim::Dim2 | SamplerDim::External => [D2, D2Array, Shadow2D, Shadow2DArray],
        SamplerDim::Dim3 => [D3; 4],
        SamplerDim::Cube => [Cube, CubeArray, ShadowCube, ShadowCubeArray],
        SamplerDim::Rect => [Rect, Rect, ShadowRect, ShadowRect],
        SamplerDim::Multisample => [D2Msaa, D2ArrayMsaa, D2Msaa, D2ArrayMsaa],
        SamplerDim::Buf => [Buffer; 4],
        _ => return Err(format!("TGSI has no {dim} images")),
    };
    Ok([[plain, layered], [compared, both]][usize::from(shadow)][usize::from(array)])
}

pub(super) fn pipe_format(name: Option<&str>) -> SmolStr {
    format_smolstr!("PIPE_FORMAT_{}", name.unwrap_or("none").to_uppercase())
}

fn binding(var: &Variable) -> u32 {
    var.placement.as_ref().map_or(0, |placement| placement.binding)
}

impl Emitter<'_> {
    pub(super) fn declare_resources(&mut self) {
        let shader = self.shader;
        let uniforms = shader.globals_of(VarMode::Uniform).chain(shader.globals_of(VarMode::Image));
        for (_, var) in uniforms {
            if let Some(image) = var.ty.image_type() {
                self.at(var.origin, |emitter| emitter.declare_images(var, image));
            }
        }
        let count = shader.header.number(HeaderKey::NumSsbos).unwrap_or(0) as u64;
        self.at(self.body.origin, |emitter| {
            emitter.declare_each(File::Buffer, emitter.first_buffer(), count, None)
        });
        if shader.header.number(HeaderKey::SharedSize) > Some(0) {
            self.shared_memory();
        }
    }

    fn declare_each(
        &mut self,
        file: File,
        first: u32,
        count: u64,
        resource: Option<Resource>,
    ) -> Emitted {
        range(file, first, count)?;
        for index in first..first + count as u32 {
            let resource = resource.clone();
            self.declarations.add(Declaration { resource, ..Declaration::new(file, index, index) });
        }
        Ok(())
    }

    fn declare_images(&mut self, var: &Variable, image: ImageType) -> Emitted {
        let target = texture_target(image.dim, image.is_array, image.is_shadow)?;
        let (first, count) = (binding(var), var.ty.flat_length());
        if image.kind == ImageKind::Image {
            let format = pipe_format(var.image_format.as_deref());
            let image =
                Resource::Image { target, format, writable: !var.is("readonly"), raw: false };
            return self.declare_each(File::Image, first, count, Some(image));
        }
        let return_types = [match image.result {
            BaseType::Int => ReturnType::Sint,
            BaseType::Uint => ReturnType::Uint,
            _ => ReturnType::Float,
        }; 4];
        let view = Resource::SamplerView { target, return_types };
        self.declare_each(File::Sview, first, count, Some(view))?;
        self.declare_each(File::Samp, first, count, None)
    }

    /// Mesa declares it at the number of its memory type, and before 26.2 accesses it at 0.
    pub(super) fn shared_memory(&mut self) -> Register {
        let index = MemoryType::Shared as u32;
        self.declarations.add(Declaration {
            resource: Some(Resource::Memory(MemoryType::Shared)),
            ..Declaration::new(File::Memory, index, index)
        });
        let accessed = if self.shader.provenance.since(26, 2) { index } else { 0 };
        Register::new(File::Memory, accessed as i32)
    }

    pub(super) fn first_buffer(&self) -> u32 {
        let bindings = self.shader.globals_of(VarMode::Ssbo).map(|(_, var)| binding(var));
        if self.target.lower_ssbo_bindings { bindings.min().unwrap_or(0) } else { 0 }
    }

    /// The type of the sampler at a texture unit, which a texture instruction does not print.
    pub(super) fn sampler_type(&self, unit: u32) -> Option<ImageType> {
        self.shader.globals_of(VarMode::Uniform).find_map(|(_, var)| {
            let element = unit.checked_sub(binding(var))?;
            let image = var.ty.image_type().filter(|image| image.kind != ImageKind::Image);
            image.filter(|_| u64::from(element) < var.ty.flat_length())
        })
    }

    /// A counter's offset is not printed, so each is declared where it is used: one at a constant
    /// offset, or else all that its buffer has from `first` on.
    pub(super) fn declare_counters(&mut self, buffer: u32, first: i32, direct: bool) -> Emitted {
        let counters = self.shader.globals_of(VarMode::Uniform).map(|(_, var)| var);
        let counters = counters.filter(|var| var.ty.element == Element::AtomicCounter);
        let lengths = counters.filter(|var| binding(var) == buffer).map(|var| var.ty.flat_length());
        let count = if direct { 1 } else { lengths.max().unwrap_or(1) };
        let counters = range(File::Hwatomic, first, count)?;
        self.declarations.add(Declaration { dimension: Some(buffer), ..counters });
        Ok(())
    }
}
