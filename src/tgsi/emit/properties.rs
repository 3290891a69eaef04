//! The `PROPERTY` lines, from the header.

use super::Emitter;
use crate::{PROPERTY_NAMES, Property, SemanticName, stage_name};
use nir_ir::{Header, HeaderKey, Location, Stage, VarMode};

const POSITION_SLOT: u32 = 0;
/// `FRAG_RESULT_COLOR`, which goes to every colour buffer.
const BROADCAST_COLOR_SLOT: u32 = 2;

struct Properties<'a> {
    header: &'a Header,
    list: Vec<Property>,
}

impl Properties<'_> {
    fn set(&mut self, name: &str, value: impl std::fmt::Display) {
        self.list.push(Property::new(name, value));
    }

    fn number(&self, key: HeaderKey) -> u128 {
        self.header.number(key).unwrap_or(0)
    }

    fn set_unless_zero(&mut self, name: &str, value: impl Into<u128>) {
        match value.into() {
            0 => {}
            value => self.set(name, value),
        }
    }

    fn clip_distances(&mut self) {
        self.set_unless_zero("NUM_CLIPDIST_ENABLED", self.number(HeaderKey::ClipDistanceArraySize));
        self.set_unless_zero("NUM_CULLDIST_ENABLED", self.number(HeaderKey::CullDistanceArraySize));
    }

    fn vertex(&mut self) {
        self.clip_distances();
        self.set("NEXT_SHADER", self.header.next_stage().and_then(stage_name).unwrap_or("FRAG"));
    }

    /// NIR and Gallium number the primitives and the spacings differently.
    fn tess_eval(&mut self) {
        let primitive = match self.number(HeaderKey::PrimitiveMode) {
            1 => 4,
            2 => 7,
            3 => 1,
            _ => 0,
        };
        self.set("TES_PRIM_MODE", primitive);
        self.set("TES_SPACING", (self.number(HeaderKey::Spacing) % 3 + 1) % 3);
        self.set("TES_VERTEX_ORDER_CW", u8::from(!self.header.flag(HeaderKey::Ccw)));
        self.set("TES_POINT_MODE", u8::from(self.header.flag(HeaderKey::PointMode)));
        self.vertex();
    }

    /// Old headers say none of this.
    fn geometry(&mut self) {
        for (name, key) in [
            ("GS_INPUT_PRIMITIVE", HeaderKey::InputPrimitive),
            ("GS_OUTPUT_PRIMITIVE", HeaderKey::OutputPrimitive),
            ("GS_MAX_OUTPUT_VERTICES", HeaderKey::VerticesOut),
            ("GS_INVOCATIONS", HeaderKey::Invocations),
        ] {
            self.list.extend(self.header.get(key).map(|value| Property::new(name, value)));
        }
        self.clip_distances();
    }

    fn fragment(&mut self, reads_position: bool, broadcasts_color: bool) {
        let flag = |key| self.header.flag(key);
        let (upper_left, integer) =
            (flag(HeaderKey::OriginUpperLeft), flag(HeaderKey::PixelCenterInteger));
        let (early, coverage) =
            (flag(HeaderKey::EarlyFragmentTests), flag(HeaderKey::PostDepthCoverage));
        if reads_position {
            self.set("FS_COORD_ORIGIN", if upper_left { "UPPER_LEFT" } else { "LOWER_LEFT" });
            self.set("FS_COORD_PIXEL_CENTER", if integer { "INTEGER" } else { "HALF_INTEGER" });
        }
        self.set_unless_zero("FS_COLOR0_WRITES_ALL_CBUFS", broadcasts_color);
        self.set_unless_zero("FS_EARLY_DEPTH_STENCIL", early || coverage);
        self.set_unless_zero("FS_POST_DEPTH_COVERAGE", coverage);
        self.set_unless_zero("FS_DEPTH_LAYOUT", self.number(HeaderKey::DepthLayout));
        self.set_unless_zero(
            "FS_BLEND_EQUATION_ADVANCED",
            self.number(HeaderKey::AdvancedBlendModes),
        );
    }

    fn compute(&mut self) {
        let sizes = self.header.workgroup_size().unwrap_or_default();
        for (axis, size) in ["WIDTH", "HEIGHT", "DEPTH"].into_iter().zip(sizes) {
            self.set(&format!("CS_FIXED_BLOCK_{axis}"), size);
        }
    }
}

impl Emitter<'_> {
    pub(super) fn properties(&self) -> Vec<Property> {
        let mut properties = Properties { header: &self.shader.header, list: Vec::new() };
        match self.stage {
            Stage::Vertex => properties.vertex(),
            Stage::TessCtrl => {
                properties.set("TCS_VERTICES_OUT", properties.number(HeaderKey::TcsVerticesOut));
            }
            Stage::TessEval => properties.tess_eval(),
            Stage::Geometry => properties.geometry(),
            Stage::Fragment => properties.fragment(
                self.uses_slot(VarMode::ShaderIn, HeaderKey::InputsRead, POSITION_SLOT)
                    || self.declarations.has_system_value(SemanticName::Position),
                self.uses_slot(VarMode::ShaderOut, HeaderKey::OutputsWritten, BROADCAST_COLOR_SLOT),
            ),
            _ => properties.compute(),
        }
        let mut list = properties.list;
        list.sort_by_key(|own| PROPERTY_NAMES.iter().position(|&name| name == own.name));
        list
    }

    /// A dump may have the variables, the header's set of slots, or both.
    fn uses_slot(&self, mode: VarMode, key: HeaderKey, slot: u32) -> bool {
        let mut locations = self.shader.globals_of(mode).filter_map(|(_, var)| var.location());
        self.shader.header.slots(key) >> slot & 1 == 1
            || locations.any(|location| Location::number(location) == Some(slot))
    }
}
