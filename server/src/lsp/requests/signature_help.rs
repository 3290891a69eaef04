//! `textDocument/signatureHelp`

use nir_ir::diagnostic::Span;
use tower_lsp::jsonrpc::Result;
use tower_lsp::lsp_types::*;

use crate::lsp::documents::Documents;

pub(crate) async fn handle(
    documents: &Documents,
    at: TextDocumentPositionParams,
) -> Result<Option<SignatureHelp>> {
    let help = documents.answer_at(at, |snapshot, dump, offset| {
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
    });
    help.await
}
