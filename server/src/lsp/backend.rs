//! Which function handles which method.

use std::sync::Arc;

use serde_json::Value;
use tokio::sync::watch;
use tower_lsp::jsonrpc::Result;
use tower_lsp::lsp_types::request::{GotoDeclarationParams, GotoImplementationParams};
use tower_lsp::lsp_types::*;
use tower_lsp::{ClientSocket, LanguageServer, LspService};

use super::capabilities::{self, Abilities};
use super::extension::*;
use super::requests::{
    code_action, code_lens, completion, definition, document_symbol, dumps, folding_range,
    formatting, hover, inlay_hint, passes, references, rename, selection_range, semantic_tokens,
    signature_help, target,
};
use super::session::Session;
use super::{commands, settings};

#[derive(Debug)]
pub(super) struct Backend {
    pub session: Arc<Session>,
    client_process: watch::Sender<Option<u32>>,
}

pub(super) fn service(
    client_process: watch::Sender<Option<u32>>,
) -> (LspService<Backend>, ClientSocket) {
    LspService::build(|client| Backend { session: Arc::new(Session::new(client)), client_process })
        .custom_method("nir/openPreview", Backend::open_preview)
        .custom_method("nir/changePreview", Backend::change_preview)
        .custom_method("nir/closePreview", Backend::close_preview)
        .custom_method("nir/passes", Backend::passes)
        .custom_method("nir/target", Backend::target)
        .custom_method("nir/setOverrides", Backend::set_overrides)
        .custom_method("nir/dumps", Backend::dumps)
        .custom_method("nir/extractDump", Backend::extract_dump)
        .custom_method("window/workDoneProgress/cancel", Backend::cancel_progress)
        .finish()
}

impl Backend {
    async fn cancel_progress(&self, params: WorkDoneProgressCancelParams) {
        self.session.cancel_progress(&params.token);
    }

    async fn open_preview(&self, params: OpenPreviewParams) -> Result<Preview> {
        self.session.open_preview(params).await
    }

    async fn change_preview(&self, params: ChangePreviewParams) -> Result<Preview> {
        self.session.change_preview(params.id, params.view).await
    }

    async fn close_preview(&self, params: ClosePreviewParams) {
        self.session.close_preview(params.id);
    }

    async fn passes(&self, _: Value) -> Result<Value> {
        Ok(passes::list())
    }

    async fn target(&self, place: Place) -> Result<Option<Value>> {
        target::handle(&self.session, place).await
    }

    async fn set_overrides(&self, params: SetOverridesParams) -> Result<()> {
        self.session.set_overrides(&params.text_document.uri, params.overrides)
    }

    async fn dumps(&self, place: Place) -> Result<Vec<Value>> {
        dumps::list(&self.session, &place.text_document.uri).await
    }

    async fn extract_dump(&self, params: ExtractDumpParams) -> Result<TextDocumentIdentifier> {
        dumps::extract_numbered(&self.session, params).await.map(TextDocumentIdentifier::new)
    }
}

#[tower_lsp::async_trait]
impl LanguageServer for Backend {
    async fn initialize(&self, params: InitializeParams) -> Result<InitializeResult> {
        let abilities = *self.session.abilities.get_or_init(|| Abilities::of(&params));
        self.client_process.send_modify(|id| *id = params.process_id.or(*id));
        if let Some(mut options) = params.initialization_options {
            let settings = options.get_mut("settings").map(Value::take);
            self.session.set_editor_settings(settings.unwrap_or_default());
        }
        let (name, version) = (env!("CARGO_PKG_NAME").into(), env!("CARGO_PKG_VERSION").into());
        Ok(InitializeResult {
            capabilities: capabilities::offered(abilities),
            server_info: Some(ServerInfo { name, version: Some(version) }),
        })
    }

    async fn initialized(&self, _: InitializedParams) {
        tokio::spawn(self.session.clone().keep_rereading_settings());
        if self.session.abilities().configuration {
            tokio::spawn(self.session.clone().pull_editor_settings());
        }
    }

    async fn shutdown(&self) -> Result<()> {
        self.session.shut_down();
        Ok(())
    }

    async fn did_open(&self, params: DidOpenTextDocumentParams) {
        let uri = params.text_document.uri.clone();
        self.session.close_on_panic(&uri, || self.session.open(params.text_document));
    }

    async fn did_change(&self, params: DidChangeTextDocumentParams) {
        let uri = params.text_document.uri.clone();
        self.session.close_on_panic(&uri, || self.session.change(params));
    }

    async fn did_close(&self, params: DidCloseTextDocumentParams) {
        self.session.close(&params.text_document.uri);
    }

    async fn did_save(&self, _: DidSaveTextDocumentParams) {
        self.session.reload_settings();
    }

    async fn did_change_watched_files(&self, _: DidChangeWatchedFilesParams) {
        self.session.reload_settings();
    }

    async fn did_change_configuration(&self, mut params: DidChangeConfigurationParams) {
        if let Some(section) = params.settings.get_mut(settings::SECTION) {
            self.session.set_editor_settings(section.take());
        } else if self.session.abilities().configuration {
            tokio::spawn(self.session.clone().pull_editor_settings());
        }
    }

    async fn code_action(&self, params: CodeActionParams) -> Result<Option<CodeActionResponse>> {
        code_action::handle(&self.session, params).await
    }

    async fn code_lens(&self, params: CodeLensParams) -> Result<Option<Vec<CodeLens>>> {
        code_lens::handle(&self.session, params).await
    }

    async fn code_lens_resolve(&self, lens: CodeLens) -> Result<CodeLens> {
        code_lens::resolve(&self.session, lens).await
    }

    async fn completion(&self, params: CompletionParams) -> Result<Option<CompletionResponse>> {
        completion::handle(&self.session, params.text_document_position).await
    }

    async fn document_highlight(
        &self,
        params: DocumentHighlightParams,
    ) -> Result<Option<Vec<DocumentHighlight>>> {
        references::highlights(&self.session, params.text_document_position_params).await
    }

    async fn document_symbol(
        &self,
        params: DocumentSymbolParams,
    ) -> Result<Option<DocumentSymbolResponse>> {
        document_symbol::handle(&self.session, params).await
    }

    async fn execute_command(&self, params: ExecuteCommandParams) -> Result<Option<Value>> {
        commands::execute(&self.session, params).await.map(|()| None)
    }

    async fn folding_range(&self, params: FoldingRangeParams) -> Result<Option<Vec<FoldingRange>>> {
        folding_range::handle(&self.session, params).await
    }

    async fn formatting(&self, params: DocumentFormattingParams) -> Result<Option<Vec<TextEdit>>> {
        formatting::handle(&self.session, params).await
    }

    async fn goto_declaration(
        &self,
        params: GotoDeclarationParams,
    ) -> Result<Option<GotoDefinitionResponse>> {
        definition::declaration(&self.session, params.text_document_position_params).await
    }

    async fn goto_definition(
        &self,
        params: GotoDefinitionParams,
    ) -> Result<Option<GotoDefinitionResponse>> {
        definition::handle(&self.session, params.text_document_position_params).await
    }

    async fn goto_implementation(
        &self,
        params: GotoImplementationParams,
    ) -> Result<Option<GotoDefinitionResponse>> {
        Ok(Some(self.session.counterparts(&params.text_document_position_params).into()))
    }

    async fn hover(&self, params: HoverParams) -> Result<Option<Hover>> {
        hover::handle(&self.session, params.text_document_position_params).await
    }

    async fn inlay_hint(&self, params: InlayHintParams) -> Result<Option<Vec<InlayHint>>> {
        inlay_hint::handle(&self.session, params).await
    }

    async fn prepare_rename(
        &self,
        at: TextDocumentPositionParams,
    ) -> Result<Option<PrepareRenameResponse>> {
        rename::prepare(&self.session, at).await
    }

    async fn references(&self, params: ReferenceParams) -> Result<Option<Vec<Location>>> {
        references::handle(&self.session, params).await
    }

    async fn rename(&self, params: RenameParams) -> Result<Option<WorkspaceEdit>> {
        rename::handle(&self.session, params).await
    }

    async fn selection_range(
        &self,
        params: SelectionRangeParams,
    ) -> Result<Option<Vec<SelectionRange>>> {
        selection_range::handle(&self.session, params).await
    }

    async fn semantic_tokens_full(
        &self,
        params: SemanticTokensParams,
    ) -> Result<Option<SemanticTokensResult>> {
        let tokens = semantic_tokens::handle(&self.session, params.text_document.uri, None);
        Ok(tokens.await?.map(Into::into))
    }

    async fn semantic_tokens_range(
        &self,
        params: SemanticTokensRangeParams,
    ) -> Result<Option<SemanticTokensRangeResult>> {
        let SemanticTokensRangeParams { text_document, range, .. } = params;
        let tokens = semantic_tokens::handle(&self.session, text_document.uri, Some(range));
        Ok(tokens.await?.map(Into::into))
    }

    async fn signature_help(&self, params: SignatureHelpParams) -> Result<Option<SignatureHelp>> {
        signature_help::handle(&self.session, params.text_document_position_params).await
    }
}
