//! Live ranges and register pressure.

use mesa_nir::analysis::{Divergence, Liveness};

use crate::{def, dump, read};

/// The uniform and the divergent registers after each instruction.
fn pressure(code: &str) -> Vec<(u64, u64)> {
    let shader = read(&dump("COMPUTE", code));
    let (body, divergence) =
        (shader.entry().unwrap(), Divergence::new(&shader, &Default::default()));
    let points = Liveness::new(body).pressure(body, divergence.function(0));
    points.iter().map(|(_, live)| (live.uniform, live.divergent)).collect()
}

#[test]
fn values_count_by_size_and_divergence_until_their_last_use() {
    let code = "block b0:
32x3 %0 = @load_local_invocation_id
32x3 %1 = @load_workgroup_id
32 %2 = load_const (0x00000000)
64 %3 = pack_64_2x32_split %0.x, %1.x
@store_global (%2, %3) (wrmask=x, access=none, align_mul=4, align_offset=0)";
    assert_eq!(pressure(code), [(0, 3), (3, 3), (3, 3), (0, 2), (0, 0)]);
}

#[test]
fn a_value_from_outside_a_loop_lives_to_its_end() {
    let code = "block b0:
32 %0 = @load_subgroup_id
32 %1 = @load_num_subgroups
loop {
block b1:
32 %2 = phi b0: %1, b1: %4
32 %3 = iadd %2, %0
32 %4 = ineg %3
}
block b2:
32 %5 = undefined";
    let shader = read(&dump("COMPUTE", code));
    let body = shader.entry().unwrap();
    let liveness = Liveness::new(body);
    let live_after = |at| {
        (0..6)
            .filter(|&own| liveness.is_live_after(def(body, own), def(body, at)))
            .collect::<Vec<_>>()
    };
    assert_eq!([1, 2, 4, 5].map(live_after), [vec![0, 1], vec![0, 2], vec![0, 4], vec![]]);
}

#[test]
fn a_register_counts_from_its_first_access() {
    let code = "block b0:
32 %0 = @decl_reg (num_components=1, num_array_elems=8, bit_size=32, divergent=1)
32 %1 = @load_subgroup_id
@store_reg (%1, %0) (base=2, wrmask=x, legacy_fsat=0)
32 %2 = @load_reg (%0) (base=2, legacy_fabs=0, legacy_fneg=0)";
    assert_eq!(pressure(code), [(0, 0), (1, 0), (0, 8), (0, 0)]);
}
