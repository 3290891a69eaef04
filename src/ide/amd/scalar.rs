//! Whether a load can be a scalar one, for people.

use super::AmdView;
use crate::Markdown;
use nir_analysis::divergence::Level;
use nir_ir::{Body, InstrId};
use nir_passes::amd::ScalarLoad;

impl AmdView {
    /// For a load from memory whose result has this level. Unless the dump is known to be AMD's,
    /// only a uniform load gets an answer, and in another vendor's dump none does.
    pub fn scalar_load(&self, body: &Body, id: InstrId, level: Level) -> Option<Markdown> {
        let verdict = self.abi.scalar_load(body, id)?;
        let is_of_interest = level == Level::Uniform || verdict == ScalarLoad::Is;
        if !self.is_amd.unwrap_or(is_of_interest) {
            return None;
        }
        let sentence = match (verdict, level) {
            (ScalarLoad::Is, _) => "The driver has made this a scalar load, into SGPRs.".into(),
            (_, Level::Divergent) => "It cannot be a scalar load: its result is divergent.".into(),
            (ScalarLoad::Cannot(reason), _) => format!("It cannot be a scalar load: {reason}."),
            (ScalarLoad::Can, Level::Uniform) => {
                "It can be a scalar load, into SGPRs: it is uniform, and nothing writes what it reads.".into()
            }
            (ScalarLoad::Can, _) => {
                "It can be a scalar load if it is uniform, which the text does not decide.".into()
            }
        };
        let mut text = Markdown::new();
        text.bold("AMD scalar load");
        if verdict != ScalarLoad::Is {
            let target = &self.abi.target;
            let compiler = if target.use_llvm { "LLVM" } else { "ACO" };
            text.text(format_args!(" on {} with {compiler}", target.gfx));
        }
        text.paragraph().prose(sentence);
        Some(text)
    }
}
