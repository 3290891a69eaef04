//! What the missing lines of an excerpt may read or write is never taken for nothing.

use nir_ir::cancel::Cancel;
use nir_passes::{Action, Failure, Runner};
use nir_settings::Settings;
use nir_text::print;
use nir_text::read::read_shader;

/// The first store may be read, and the load may see another, in the lines that are left out.
const SNIPPED: &str = "\
shader: MESA_SHADER_FRAGMENT
decl_var shader_out INTERP_MODE_NONE none float o (FRAG_RESULT_DATA0.x, 0, 0)
decl_var  INTERP_MODE_NONE none float unused
decl_function main () (entrypoint)
impl main {
    decl_var  INTERP_MODE_NONE none float t
    32 %0 = deref_var &t (function_temp float)
    32 %1 = load_const (0x3f800000)
    @store_deref (%0, %1) (wrmask=x, access=none)
    ...
    @store_deref (%0, %1) (wrmask=x, access=none)
    ...
    32 %2 = @load_deref (%0) (access=none)
    32 %3 = deref_var &o (shader_out float)
    @store_deref (%3, %2) (wrmask=x, access=none)
}
";

#[test]
fn no_pass_drops_a_store_a_load_or_a_variable_across_a_gap() {
    let settings = Settings::default();
    for pass in nir_passes::all().filter(|pass| !pass.links_stages()) {
        let mut shader = read_shader(SNIPPED).shader;
        let result = Runner::new(&settings, &Cancel::default())
            .invoke(&pass.name.parse().unwrap(), &mut shader);
        if matches!(pass.action, Action::WholeShader(_)) {
            let Err(Failure::Problems(problems)) = result else { panic!("{} ran", pass.name) };
            assert!(problems[0].message.contains("needs the whole shader"), "{problems:?}");
        }
        let text = print::shader(&shader);
        for (kept, count) in [("@store_deref (%0", 2), ("@load_deref", 1), ("decl_var", 3)] {
            assert_eq!(text.matches(kept).count(), count, "after {}:\n{text}", pass.name);
        }
    }
}
