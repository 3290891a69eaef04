//! What the client can do, and what the server offers.

use nir_ide::TokenKind;
use tower_lsp::lsp_types::*;

use super::commands::Command;
use super::position::Encoding;
use super::requests::semantic_tokens;

/// The client's capabilities that change what the server does.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Abilities {
    pub encoding: Encoding,
    /// It speaks the `nir/` methods.
    pub is_extension: bool,
    pub versioned_edits: bool,
    pub configuration: bool,
    pub progress: bool,
    pub message_requests: bool,
    /// Helix shows documents though it does not say so, and never rereads them.
    pub announces_show_document: bool,
    pub refreshes_hints: bool,
    pub refreshes_lenses: bool,
    pub refreshes_tokens: bool,
}

impl Abilities {
    pub(super) fn of(params: &InitializeParams) -> Self {
        let ClientCapabilities { workspace, window, general, .. } = params.capabilities.clone();
        let (workspace, window) = (workspace.unwrap_or_default(), window.unwrap_or_default());
        let encodings = general.unwrap_or_default().position_encodings.unwrap_or_default();
        let is_utf8 = encodings.contains(&PositionEncodingKind::UTF8);
        let options = params.initialization_options.as_ref();
        let yes = |flag| flag == Some(true);
        Self {
            encoding: if is_utf8 { Encoding::Utf8 } else { Encoding::Utf16 },
            is_extension: options.is_some_and(|options| options["extension"] == true),
            versioned_edits: yes(workspace.workspace_edit.and_then(|it| it.document_changes)),
            configuration: yes(workspace.configuration),
            progress: yes(window.work_done_progress),
            message_requests: window.show_message.is_some(),
            announces_show_document: window.show_document.is_some_and(|it| it.support),
            refreshes_hints: yes(workspace.inlay_hint.and_then(|it| it.refresh_support)),
            refreshes_lenses: yes(workspace.code_lens.and_then(|it| it.refresh_support)),
            refreshes_tokens: yes(workspace.semantic_tokens.and_then(|it| it.refresh_support)),
        }
    }

    pub(super) fn can_pick(self) -> bool {
        self.is_extension || self.message_requests
    }
}

pub(super) fn offered(encoding: Encoding) -> ServerCapabilities {
    let strings = |words: &[&str]| words.iter().map(ToString::to_string).collect::<Vec<_>>();
    ServerCapabilities {
        position_encoding: Some(match encoding {
            Encoding::Utf8 => PositionEncodingKind::UTF8,
            Encoding::Utf16 => PositionEncodingKind::UTF16,
        }),
        text_document_sync: Some(TextDocumentSyncCapability::Options(TextDocumentSyncOptions {
            open_close: Some(true),
            change: Some(TextDocumentSyncKind::INCREMENTAL),
            save: Some(TextDocumentSyncSaveOptions::Supported(true)),
            ..Default::default()
        })),
        code_action_provider: Some(true.into()),
        code_lens_provider: Some(CodeLensOptions { resolve_provider: Some(true) }),
        completion_provider: Some(CompletionOptions {
            trigger_characters: Some(strings(&["%", "@"])),
            ..Default::default()
        }),
        declaration_provider: Some(DeclarationCapability::Simple(true)),
        definition_provider: Some(OneOf::Left(true)),
        document_formatting_provider: Some(OneOf::Left(true)),
        document_highlight_provider: Some(OneOf::Left(true)),
        document_symbol_provider: Some(OneOf::Left(true)),
        execute_command_provider: Some(ExecuteCommandOptions {
            commands: strings(Command::NAMES),
            ..Default::default()
        }),
        folding_range_provider: Some(true.into()),
        hover_provider: Some(true.into()),
        implementation_provider: Some(true.into()),
        inlay_hint_provider: Some(OneOf::Left(true)),
        references_provider: Some(OneOf::Left(true)),
        rename_provider: Some(OneOf::Right(RenameOptions {
            prepare_provider: Some(true),
            work_done_progress_options: Default::default(),
        })),
        selection_range_provider: Some(true.into()),
        semantic_tokens_provider: Some(semantic_token_options().into()),
        signature_help_provider: Some(SignatureHelpOptions {
            trigger_characters: Some(strings(&["(", ","])),
            ..Default::default()
        }),
        ..Default::default()
    }
}

fn semantic_token_options() -> SemanticTokensOptions {
    SemanticTokensOptions {
        legend: SemanticTokensLegend {
            token_types: TokenKind::NAMES.iter().map(|&name| name.into()).collect(),
            token_modifiers: semantic_tokens::MODIFIERS.map(Into::into).into(),
        },
        range: Some(true),
        full: Some(SemanticTokensFullOptions::Bool(true)),
        ..Default::default()
    }
}
