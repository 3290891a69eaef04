//! Passes on texture instructions.

mod lod;
mod lookup;
mod lower_images;
mod lower_samplers;
mod lower_tex;
mod lower_txp;
mod pack_tex_srcs;
mod packing;
mod previews;
mod projector;
mod unit;
mod yuv;

pub use lower_images::lower_images;
pub use lower_samplers::lower_samplers;
pub use lower_txp::lower_txp;
pub use pack_tex_srcs::pack_tex_srcs;
pub(super) use previews::lowerings;

use super::Pass;

pub(super) const PASSES: &[Pass] = &[
    lower_images::PASS,
    lower_samplers::PASS,
    lower_tex::PASS,
    lower_txp::PASS,
    pack_tex_srcs::PASS,
];
