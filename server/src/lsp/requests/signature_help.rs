//! `textDocument/signatureHelp`

use nir_ir::diagnostic::Span;
use tower_lsp::jsonrpc::Result;
use tower_lsp::lsp_types::*;

use crate::lsp::session::Session;

pub(crate) async fn handle(
    session: &Session,
    at: TextDocumentPositionParams,
) -> Result<Option<SignatureHelp>> {
    let help = session.answer_at(at, |snapshot, dump, offset| {
        let signature = dump.features().signature(offset)?;
        // Labels are ASCII, so bytes are columns in either encoding.
        let parameter = |span: Span| ParameterInformation {
            label: ParameterLabel::LabelOffsets([span.start as u32, span.end as u32]),
            documentation: None,
        };
        let documentation = signature.documentation.map(|text| snapshot.markup(dump, &text));
        let signatures = vec![SignatureInformation {
            label: signature.label,
            documentation: documentation.map(Documentation::MarkupContent),
            parameters: Some(signature.parameters.into_iter().map(parameter).collect()),
            active_parameter: None,
        }];
        let active_parameter = signature.active_parameter.map(|index| index as u32);
        Some(SignatureHelp { signatures, active_signature: Some(0), active_parameter })
    });
    help.await
}
