//! The header's `system_values_read`, whose bits move from release to release.

use nir_ir::Release;

/// Each has the number of its bit in Mesa 25.0.
#[derive(Clone, Copy)]
pub(super) enum SystemValue {
    NumSubgroups = 7,
    SubgroupId = 8,
    BaseInstance = 16,
    DrawId = 17,
    SampleId = 25,
    SampleMaskIn = 28,
    LayerId = 29,
    TessLevelOuterDefault = 38,
    TessLevelInnerDefault = 39,
    LocalInvocationIndex = 41,
    BaseGlobalInvocationId = 43,
    WorkgroupId = 45,
    NumWorkgroups = 48,
    ViewIndex = 54,
    PerspPixel = 56,
    PerspSample = 57,
    PerspCentroid = 58,
    LinearPixel = 60,
    LinearCentroid = 61,
    LinearSample = 62,
    ShadingRate = 87,
    FullyCovered = 88,
}

/// From a release on, the values after a bit of 25.0 have moved by so much.
const MOVES: [(Release, u32, i32); 4] = [
    // The fragment's z and w.
    (Release(25, 2), 20, 2),
    // The two colours went to the end.
    (Release(26, 0), 32, -2),
    // The amplification id.
    (Release(26, 1), 54, 1),
    // The fragment's xy and 1/w.
    (Release(26, 2), 20, 2),
];

impl SystemValue {
    pub(super) fn is_in(self, mask: u128, release: Release) -> bool {
        let first = self as u32;
        let moves = MOVES.iter().filter(|&&(since, after, _)| since <= release && after < first);
        mask >> moves.fold(first, |bit, &(.., by)| bit.saturating_add_signed(by)) & 1 == 1
    }
}
