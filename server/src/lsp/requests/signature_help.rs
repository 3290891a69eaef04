//! `textDocument/signatureHelp`

use nir_ide::Dump;
use nir_ir::diagnostic::Span;
use tower_lsp::lsp_types::*;

use crate::lsp::snapshot::Snapshot;

pub(crate) fn handle(snapshot: &Snapshot, dump: &Dump, offset: usize) -> Option<SignatureHelp> {
    let signature = dump.features().signature(offset)?;
    // Labels are ASCII, so bytes are columns in either encoding.
    let parameter = |span: Span| ParameterInformation {
        label: match snapshot.abilities.label_offsets {
            true => ParameterLabel::LabelOffsets([span.start as u32, span.end as u32]),
            false => ParameterLabel::Simple(signature.label[span].to_owned()),
        },
        documentation: None,
    };
    let documentation = signature
        .documentation
        .map(|text| snapshot.markup(dump, &text, snapshot.abilities.signature_format));
    let signatures = vec![SignatureInformation {
        documentation: documentation.map(Documentation::MarkupContent),
        parameters: Some(signature.parameters.into_iter().map(parameter).collect()),
        label: signature.label,
        active_parameter: None,
    }];
    let active_parameter = signature.active_parameter.map(|index| index as u32);
    Some(SignatureHelp { signatures, active_signature: Some(0), active_parameter })
}
