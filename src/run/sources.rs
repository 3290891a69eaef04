//! Which channels feed a channel.

use nir_ir::{Body, Channel, InstrKind};

/// The channels from which one is computed.
pub(crate) fn sources(body: &Body, channel: Channel) -> Vec<Channel> {
    let (instr, source) = (&body[channel.def], body.chase_movs(channel));
    let of_src = |(index, src): (usize, &nir_ir::Src)| -> Vec<Channel> {
        let is_whole =
            instr.alu_op().and_then(|op| op.info().srcs.get(index)?.num_components).is_some();
        let width = body.src_width(channel.def, index);
        match instr.kind {
            InstrKind::Alu(_) if is_whole => (0..width).map(|own| src.channel(own)).collect(),
            InstrKind::Alu(_) => vec![src.channel(channel.component)],
            InstrKind::Phi(_) => vec![Channel { def: src.def, ..channel }],
            _ => (0..width).map(|component| Channel { def: src.def, component }).collect(),
        }
    };
    if source == channel {
        instr.srcs().iter().enumerate().flat_map(of_src).collect()
    } else {
        vec![source]
    }
}
