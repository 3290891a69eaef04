//! Who compiled a shader.

use crate::IntrinsicOp;

/// A driver, or a compiler that several drivers share.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Driver {
    #[strum(to_string = "RADV")]
    Radv,
    Radeonsi,
    /// ANV and iris.
    Brw,
    /// hasvk and crocus.
    Elk,
    /// Turnip and freedreno.
    Ir3,
    #[strum(to_string = "V3D")]
    V3d,
    #[strum(to_string = "Panfrost")]
    Panfrost,
    #[strum(to_string = "NAK")]
    Nak,
    #[strum(to_string = "Asahi")]
    Asahi,
    Llvmpipe,
    Softpipe,
    R300,
}

/// A maker of GPUs. It parses from the ending of its intrinsics' names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::EnumString)]
pub enum Vendor {
    #[strum(serialize = "amd")]
    Amd,
    #[strum(serialize = "intel")]
    Intel,
    #[strum(serialize = "ir3")]
    Qualcomm,
    #[strum(serialize = "v3d")]
    Broadcom,
    #[strum(serialize = "pan")]
    Arm,
    #[strum(serialize = "nv")]
    Nvidia,
    #[strum(serialize = "agx")]
    Apple,
}

impl Driver {
    /// `None` for a driver that has no vendor's intrinsics.
    pub fn vendor(self) -> Option<Vendor> {
        match self {
            Self::Radv | Self::Radeonsi => Some(Vendor::Amd),
            Self::Brw | Self::Elk => Some(Vendor::Intel),
            Self::Ir3 => Some(Vendor::Qualcomm),
            Self::V3d => Some(Vendor::Broadcom),
            Self::Panfrost => Some(Vendor::Arm),
            Self::Nak => Some(Vendor::Nvidia),
            Self::Asahi => Some(Vendor::Apple),
            Self::Llvmpipe | Self::Softpipe | Self::R300 => None,
        }
    }
}

impl IntrinsicOp {
    /// The vendor whose name or compiler ends the intrinsic's own, as in `export_amd`.
    pub fn vendor(self) -> Option<Vendor> {
        self.name().rsplit_once('_')?.1.parse().ok()
    }
}
