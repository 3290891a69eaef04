//! The types of variables and derefs, as far as their printed names reveal them.

use std::fmt;

use smallvec::SmallVec;
use smol_str::{SmolStr, format_smolstr};

use super::{AluType, BaseType, Shape};

/// The dimension of a texture or image, named as in the `image_dim` index.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::Display, strum::EnumString)]
pub enum SamplerDim {
    #[strum(serialize = "1D")]
    Dim1,
    #[strum(serialize = "2D")]
    Dim2,
    #[strum(serialize = "3D")]
    Dim3,
    Cube,
    Rect,
    Buf,
    External,
    #[strum(serialize = "2D-MSAA")]
    Multisample,
    Subpass,
    #[strum(serialize = "Subpass-MSAA")]
    SubpassMultisample,
}

impl SamplerDim {
    /// The number of coordinates, without the array layer.
    pub fn num_coords(self) -> u8 {
        match self {
            Self::Dim1 | Self::Buf => 1,
            Self::Dim3 | Self::Cube => 3,
            _ => 2,
        }
    }
}

/// Which family an [`ImageType`] belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ImageKind {
    Sampler,
    Texture,
    Image,
}

/// A sampler, texture or image type, such as `usampler2DArray`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ImageType {
    pub kind: ImageKind,
    pub dim: SamplerDim,
    pub is_array: bool,
    pub is_shadow: bool,
    pub result: BaseType,
}

/// What is left of a type without its array dimensions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Element {
    /// A scalar, vector or matrix.
    Numeric {
        ty: AluType,
        rows: u8,
        columns: u8,
    },
    Image(ImageType),
    AtomicCounter,
    /// A struct, whose members the text does not give, or any other name.
    Opaque,
}

/// A type. It is flat, so deep nesting needs no recursion.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct GlslType {
    element_name: SmolStr,
    pub element: Element,
    /// Array lengths, outermost first. Zero is unsized.
    pub dims: SmallVec<[u32; 2]>,
    /// The `#0` that tells an array apart from another of the same name, such as one with a stride.
    variant: Option<u32>,
}

/// The scalar's name, the prefix of `vec` and `mat`, and the type.
const NUMERIC: [(&str, &str, AluType); 12] = {
    use BaseType::*;
    [
        ("float", "", AluType::sized(Float, 32)),
        ("float16_t", "f16", AluType::sized(Float, 16)),
        ("double", "d", AluType::sized(Float, 64)),
        ("int", "i", AluType::sized(Int, 32)),
        ("uint", "u", AluType::sized(Uint, 32)),
        ("int8_t", "i8", AluType::sized(Int, 8)),
        ("uint8_t", "u8", AluType::sized(Uint, 8)),
        ("int16_t", "i16", AluType::sized(Int, 16)),
        ("uint16_t", "u16", AluType::sized(Uint, 16)),
        ("int64_t", "i64", AluType::sized(Int, 64)),
        ("uint64_t", "u64", AluType::sized(Uint, 64)),
        ("bool", "b", AluType::sized(Bool, 1)),
    ]
};

impl GlslType {
    /// Reads any printed name, such as `vec4[3][2]`. What is not understood is opaque.
    pub fn from_name(mut name: &str) -> Self {
        let mut dims = SmallVec::new();
        let numbered = name.rsplit_once('#').filter(|(array, _)| array.ends_with(']'));
        let variant = numbered.and_then(|(array, number)| {
            let number = number.parse().ok()?;
            name = array;
            Some(number)
        });
        while let Some((rest, length)) =
            name.strip_suffix(']').and_then(|open| open.rsplit_once('['))
        {
            let Ok(length) = (if length.is_empty() { Ok(0) } else { length.parse() }) else {
                break;
            };
            dims.push(length);
            name = rest;
        }
        dims.reverse();
        let element = match name.split_once('#').map_or(name, |(plain, _)| plain) {
            "atomic_uint" => Element::AtomicCounter,
            name => {
                numeric(name).or_else(|| image(name).map(Element::Image)).unwrap_or(Element::Opaque)
            }
        };
        Self { element_name: name.into(), element, dims, variant }
    }

    /// A scalar or vector.
    pub fn vector(ty: AluType, num_components: u8) -> Self {
        let same =
            |own: AluType| own == ty || own.base == BaseType::Bool && ty.base == BaseType::Bool;
        match NUMERIC.iter().find(|(.., own)| same(*own)) {
            Some((scalar, ..)) if num_components == 1 => Self::from_name(scalar),
            Some((_, prefix, _)) => {
                Self::from_name(&format_smolstr!("{prefix}vec{num_components}"))
            }
            None => Self::from_name("error"),
        }
    }

    pub fn array_of(mut self, length: u32) -> Self {
        self.dims.insert(0, length);
        self
    }

    pub fn is_array(&self) -> bool {
        !self.dims.is_empty()
    }

    pub fn without_array(&self) -> Self {
        Self {
            element_name: self.element_name.clone(),
            element: self.element,
            dims: SmallVec::new(),
            variant: None,
        }
    }

    /// The number of array elements over all dimensions; one for a type that is no array.
    pub fn flat_length(&self) -> u64 {
        self.dims.iter().fold(1, |total, &length| total.saturating_mul(length.into()))
    }

    /// What an array deref yields, an element, column or component, and how many there are.
    pub fn indexed(&self) -> Option<(Self, u32)> {
        match (self.dims.split_first(), self.element) {
            (Some((&length, inner)), _) => {
                Some((Self { dims: inner.into(), ..self.without_array() }, length))
            }
            (_, Element::Numeric { ty, rows, columns: columns @ 2.. }) => {
                Some((Self::vector(ty, rows), columns.into()))
            }
            (_, Element::Numeric { ty, rows: rows @ 2.., .. }) => {
                Some((Self::vector(ty, 1), rows.into()))
            }
            _ => None,
        }
    }

    /// The type of the element's scalars.
    pub fn scalar_type(&self) -> Option<AluType> {
        if let Element::Numeric { ty, .. } = self.element { Some(ty) } else { None }
    }

    pub fn image_type(&self) -> Option<ImageType> {
        if let Element::Image(image) = self.element { Some(image) } else { None }
    }

    /// The size of a loaded value, if the type is a scalar or vector.
    pub fn shape(&self) -> Option<Shape> {
        match self.element {
            Element::Numeric { ty, rows, columns: 1 } if !self.is_array() => {
                Some(Shape::new(rows, ty.bit_size?))
            }
            _ => None,
        }
    }
}

impl fmt::Display for GlslType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.element_name)?;
        self.dims.iter().try_for_each(|&length| match length {
            0 => f.write_str("[]"),
            _ => write!(f, "[{length}]"),
        })?;
        self.variant.iter().try_for_each(|number| write!(f, "#{number}"))
    }
}

fn numeric(name: &str) -> Option<Element> {
    let name = without_layout(name);
    NUMERIC.iter().find_map(|&(scalar, prefix, ty)| {
        let (columns, rows) = if name == scalar {
            ("1", "1")
        } else if let Some(rows) = name.strip_prefix(prefix)?.strip_prefix("vec") {
            ("1", rows)
        } else {
            let size = name.strip_prefix(prefix)?.strip_prefix("mat")?;
            size.split_once('x').unwrap_or((size, size))
        };
        let count = |text: &str| text.parse().ok().filter(|count| (1..=16).contains(count));
        Some(Element::Numeric { ty, rows: count(rows)?, columns: count(columns)? })
    })
}

/// Drops an explicit layout: the stride, alignment and order of `mat4x16a0BRM`.
fn without_layout(name: &str) -> &str {
    let has_layout = name.ends_with('B') || name.ends_with("BRM");
    name.rsplit_once('x').filter(|_| has_layout).map_or(name, |(plain, _)| plain)
}

fn image(name: &str) -> Option<ImageType> {
    use SamplerDim::*;
    const KINDS: [(&str, ImageKind); 4] = [
        ("sampler", ImageKind::Sampler),
        ("texture", ImageKind::Texture),
        ("image", ImageKind::Image),
        ("subpass", ImageKind::Image),
    ];
    let (prefix, rest, kind) = KINDS.iter().find_map(|&(word, kind)| {
        name.split_once(word).map(|(prefix, rest)| (prefix, rest, kind))
    })?;
    let result = match prefix {
        "" | "v" => BaseType::Float,
        "i" | "i64" => BaseType::Int,
        "u" | "u64" => BaseType::Uint,
        _ => return None,
    };
    let (shadow, plain) = (rest.strip_suffix("Shadow"), rest);
    let array = shadow.unwrap_or(plain).strip_suffix("Array");
    let dim = match array.or(shadow).unwrap_or(plain) {
        "1D" => Dim1,
        "2D" => Dim2,
        "3D" => Dim3,
        "Cube" => Cube,
        "2DRect" => Rect,
        "Buffer" => Buf,
        "ExternalOES" => External,
        "2DMS" => Multisample,
        "Input" => Subpass,
        "InputMS" => SubpassMultisample,
        _ => return None,
    };
    Some(ImageType { kind, dim, is_array: array.is_some(), is_shadow: shadow.is_some(), result })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_print_back() {
        for name in [
            "vec4[3][2]",
            "uint[]",
            "vec4[9]#0",
            "Lamp[4]",
            "mat4x16a0BRM",
            "odd[name]",
            "usampler2DArray",
        ] {
            assert_eq!(GlslType::from_name(name).to_string(), name);
        }
    }

    #[test]
    fn indexing_peels_arrays_then_columns_then_components() {
        let steps =
            std::iter::successors(GlslType::from_name("dmat2x3[5][4]").indexed(), |(ty, _)| {
                ty.indexed()
            });
        let steps: Vec<_> = steps.map(|(ty, count)| format!("{count} {ty}")).collect();
        assert_eq!(steps, ["5 dmat2x3[4]", "4 dmat2x3", "2 dvec3", "3 double"]);
    }

    #[test]
    fn image_names_are_decoded() {
        let image = GlslType::from_name("samplerCubeArrayShadow").image_type().unwrap();
        assert_eq!((image.dim, image.is_array, image.is_shadow), (SamplerDim::Cube, true, true));
        assert_eq!(GlslType::from_name("iimage3D").image_type().unwrap().result, BaseType::Int);
        assert_eq!(GlslType::from_name("material").element, Element::Opaque);
    }
}
