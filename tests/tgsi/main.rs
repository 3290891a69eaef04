//! TGSI as a language, and its optimizer.

mod damage;
mod features;
mod generate;
mod optimize;
mod reading;
mod to_nir;

/// Every form that `tgsi_dump` prints, in its layout.
const ALL_FORMS: &str = include_str!("all-forms.tgsi");
/// Real output of Mesa 25.0.
const TEXTURES: &str = include_str!("../fixtures/own-textures.tgsi");
const HANDWRITTEN: &str = include_str!("../fixtures/pasted/handwritten-unlabelled.tgsi");
