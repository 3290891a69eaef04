//! What the client can do.

use nir_ide::Markdown;
use tower_lsp::lsp_types::*;

use super::position::Encoding;

/// The client's capabilities that change what the server does.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Abilities {
    pub encoding: Encoding,
    /// It speaks the `nir/` methods.
    pub is_extension: bool,
    /// It answers `nir/prompt`.
    pub prompts: bool,
    /// It sends Python files, for which another server does all but prove rules.
    pub is_for_rules: bool,
    pub applies_edits: bool,
    pub versioned_edits: bool,
    /// It takes code actions, and not only commands.
    pub action_literals: bool,
    pub hover_format: Format,
    pub completion_format: Format,
    pub signature_format: Format,
    pub label_offsets: bool,
    pub nested_symbols: bool,
    /// It can show kinds of symbol beyond the protocol's first eighteen.
    pub all_symbol_kinds: bool,
    pub fades_diagnostics: bool,
    pub prepares_renames: bool,
    pub configuration: bool,
    pub progress: bool,
    pub message_requests: bool,
    /// Helix shows documents though it does not say so, and never rereads them.
    pub announces_show_document: bool,
    pub refreshes_hints: bool,
    pub refreshes_lenses: bool,
    pub refreshes_tokens: bool,
}

/// How a client wants documentation written.
#[derive(Clone, Copy, Debug, Default)]
pub(super) enum Format {
    Markdown,
    #[default]
    Plain,
}

impl Format {
    fn preferred(kinds: Option<Vec<MarkupKind>>) -> Self {
        match kinds.as_deref() {
            Some([MarkupKind::Markdown, ..]) => Self::Markdown,
            _ => Self::Plain,
        }
    }

    pub(super) fn markup(
        self,
        text: &Markdown,
        render: impl FnOnce(&Markdown) -> String,
    ) -> MarkupContent {
        match self {
            Self::Markdown => MarkupContent { kind: MarkupKind::Markdown, value: render(text) },
            Self::Plain => MarkupContent { kind: MarkupKind::PlainText, value: text.plain() },
        }
    }
}

impl Abilities {
    pub(super) fn of(params: &InitializeParams) -> Self {
        let ClientCapabilities { workspace, window, general, text_document, .. } =
            params.capabilities.clone();
        let (workspace, window) = (workspace.unwrap_or_default(), window.unwrap_or_default());
        let document = text_document.unwrap_or_default();
        let symbols = document.document_symbol.unwrap_or_default();
        let completion = document.completion.and_then(|it| it.completion_item);
        let signatures =
            document.signature_help.and_then(|it| it.signature_information).unwrap_or_default();
        let tags = document.publish_diagnostics.and_then(|it| it.tag_support);
        let encodings = general.unwrap_or_default().position_encodings.unwrap_or_default();
        let is_utf8 = encodings.contains(&PositionEncodingKind::UTF8);
        let options = params.initialization_options.as_ref();
        let yes = |flag| flag == Some(true);
        Self {
            encoding: if is_utf8 { Encoding::Utf8 } else { Encoding::Utf16 },
            is_extension: options.is_some_and(|options| options["extension"] == true),
            is_for_rules: options.is_some_and(|options| options["rules"] == true),
            prompts: options.is_some_and(|options| options["prompts"] == true),
            applies_edits: yes(workspace.apply_edit),
            action_literals: document
                .code_action
                .is_some_and(|it| it.code_action_literal_support.is_some()),
            hover_format: Format::preferred(document.hover.and_then(|it| it.content_format)),
            completion_format: Format::preferred(completion.and_then(|it| it.documentation_format)),
            signature_format: Format::preferred(signatures.documentation_format),
            label_offsets: yes(signatures
                .parameter_information
                .and_then(|it| it.label_offset_support)),
            nested_symbols: yes(symbols.hierarchical_document_symbol_support),
            all_symbol_kinds: symbols.symbol_kind.is_some_and(|it| it.value_set.is_some()),
            fades_diagnostics: tags
                .is_some_and(|it| it.value_set.contains(&DiagnosticTag::UNNECESSARY)),
            prepares_renames: yes(document.rename.and_then(|it| it.prepare_support)),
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
