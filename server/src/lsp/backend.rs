//! Which function handles which method.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::Value;
use tokio::sync::watch;
use tower_lsp::jsonrpc::Result;
use tower_lsp::lsp_types::request::{GotoDeclarationParams, GotoImplementationParams};
use tower_lsp::lsp_types::*;
use tower_lsp::{Client, ClientSocket, LanguageServer, LspService};

use super::capabilities;
use super::checkout::Source;
use super::commands::Commands;
use super::diagnostics::Diagnoser;
use super::documents::Documents;
use super::editor::Editor;
use super::extension::*;
use super::logs::Logs;
use super::moves::Moves;
use super::preview::Previews;
use super::requests::{
    code_action, code_lens, completion, definition, document_symbol, folding_range, formatting,
    hover, inlay_hint, passes, references, rename, selection_range, semantic_tokens,
    signature_help, target,
};
use super::rules::{self, Rules};
use super::settings::{self, Configuration};
use super::temp_files::TempFiles;
use super::work::BUG;

/// What the transport shares with the handlers, since it decides when the process ends.
#[derive(Debug, Default)]
pub(super) struct Lifetime {
    pub client_process: watch::Sender<Option<u32>>,
    pub is_shut_down: AtomicBool,
    pub temp_files: Arc<TempFiles>,
}

/// Hands each message to the owner of what it concerns. No owner knows this one.
#[derive(Debug)]
pub(super) struct Backend {
    lifetime: Arc<Lifetime>,
    editor: Arc<Editor>,
    documents: Arc<Documents>,
    configuration: Arc<Configuration>,
    previews: Arc<Previews>,
    logs: Arc<Logs>,
    moves: Moves,
    rules: Arc<Rules>,
    source: Arc<Source>,
}

pub(super) fn service(lifetime: Arc<Lifetime>) -> (LspService<Backend>, ClientSocket) {
    LspService::build(|client| Backend::new(client, lifetime))
        .custom_method("nir/openPreview", Backend::open_preview)
        .custom_method("nir/restorePreview", Backend::restore_preview)
        .custom_method("nir/changePreview", Backend::change_preview)
        .custom_method("nir/closePreview", Backend::close_preview)
        .custom_method("nir/passes", Backend::passes)
        .custom_method("nir/target", Backend::target)
        .custom_method("nir/setOverrides", Backend::set_overrides)
        .custom_method("nir/dumps", Backend::dumps)
        .custom_method("nir/shaders", Backend::shaders)
        .custom_method("nir/shaderDumps", Backend::shader_dumps)
        .custom_method("nir/extractDump", Backend::extract_dump)
        .custom_method("window/workDoneProgress/cancel", Backend::cancel_progress)
        .finish()
}

impl Backend {
    fn new(client: Client, lifetime: Arc<Lifetime>) -> Self {
        let (editor, temp_files) = (Arc::new(Editor::new(client)), lifetime.temp_files.clone());
        let documents = Arc::new(Documents::new(editor.clone()));
        let configuration = Arc::new(Configuration::new(editor.clone(), documents.clone()));
        let logs =
            Logs::new(editor.clone(), documents.clone(), configuration.clone(), temp_files.clone());
        let logs = Arc::new(logs);
        let previews =
            Arc::new(Previews::new(editor.clone(), documents.clone(), logs.clone(), temp_files));
        let moves = Moves::new(documents.clone(), configuration.clone(), previews.clone());
        let rules = Arc::new(Rules::new(editor.clone()));
        let source = Arc::new(Source::new(editor.clone(), documents.clone()));
        Self { lifetime, editor, documents, configuration, previews, logs, moves, rules, source }
    }

    fn open(&self, item: TextDocumentItem) {
        let (uri, is_python) = (item.uri.clone(), item.language_id == rules::LANGUAGE);
        self.configuration.recall_overrides(&uri);
        let (versions, again) = self.documents.open(item, self.configuration.settings_for(&uri));
        if is_python {
            return self.rules.open(versions);
        }
        let diagnoser = Diagnoser {
            editor: self.editor.clone(),
            documents: self.documents.clone(),
            previews: self.previews.clone(),
        };
        let opened = versions.borrow().clone();
        tokio::spawn(diagnoser.follow(versions, again));
        self.logs.adopt(&opened);
        self.previews.resume(&uri);
        self.moves.opened(&opened);
    }

    /// After a panic the text is in doubt, and no edit may be computed from it.
    fn close_on_panic(&self, uri: &Url, update: impl FnOnce()) {
        if catch_unwind(AssertUnwindSafe(update)).is_err() {
            self.documents.close(uri);
            self.editor.tell(MessageType::ERROR, format!("{BUG}. Reopen {uri} to go on."));
        }
    }

    async fn cancel_progress(&self, params: WorkDoneProgressCancelParams) {
        self.editor.cancel_progress(&params.token);
    }

    async fn open_preview(&self, params: OpenPreviewParams) -> Result<Preview> {
        self.previews.open(params).await
    }

    async fn restore_preview(&self, params: OpenPreviewParams) -> Result<Preview> {
        self.previews.restore(params).await
    }

    async fn change_preview(&self, params: ChangePreviewParams) -> Result<Preview> {
        self.previews.change(params).await
    }

    async fn close_preview(&self, params: PreviewId) {
        self.previews.close(params.id);
    }

    async fn passes(&self, _: Value) -> Result<Value> {
        Ok(passes::list())
    }

    async fn target(&self, place: Place) -> Result<Option<Value>> {
        target::handle(&self.documents, &self.configuration, place).await
    }

    async fn set_overrides(&self, params: SetOverridesParams) -> Result<()> {
        self.configuration.set_overrides(&params.text_document.uri, params.overrides)
    }

    async fn dumps(&self, place: Place) -> Result<Vec<Value>> {
        self.logs.dumps(&place.text_document.uri).await
    }

    async fn shaders(&self, place: Place) -> Result<Vec<Value>> {
        self.logs.shaders(&place.text_document.uri).await
    }

    async fn shader_dumps(&self, params: ShaderDumpsParams) -> Result<Vec<Value>> {
        self.logs.shader_dumps(&params.text_document.uri, params.shader).await
    }

    /// Where a link leads in a report that a plain client shows as a file.
    async fn follow_link(
        &self,
        at: &TextDocumentPositionParams,
    ) -> Result<Option<GotoDefinitionResponse>> {
        let Some(target) = self.previews.link_at(at) else { return Ok(None) };
        Ok(Some(vec![self.logs.location(&target).await?].into()))
    }

    async fn extract_dump(&self, params: ExtractDumpParams) -> Result<TextDocumentIdentifier> {
        let location = self.logs.extract(&params.text_document.uri, params.number).await?;
        Ok(TextDocumentIdentifier::new(location.uri))
    }
}

#[tower_lsp::async_trait]
impl LanguageServer for Backend {
    async fn initialize(&self, params: InitializeParams) -> Result<InitializeResult> {
        let abilities = self.editor.learn_abilities(&params);
        self.lifetime.client_process.send_modify(|id| *id = params.process_id.or(*id));
        if let Some(mut options) = params.initialization_options {
            let settings = options.get_mut("settings").map(Value::take);
            self.configuration.set_editor_settings(settings.unwrap_or_default());
        }
        let (name, version) = (env!("CARGO_PKG_NAME").into(), env!("CARGO_PKG_VERSION").into());
        Ok(InitializeResult {
            capabilities: capabilities::offered(abilities),
            server_info: Some(ServerInfo { name, version: Some(version) }),
        })
    }

    async fn initialized(&self, _: InitializedParams) {
        tokio::spawn(self.configuration.clone().keep_rereading_settings());
        if self.editor.abilities().configuration {
            tokio::spawn(self.configuration.clone().pull_editor_settings());
        }
    }

    async fn shutdown(&self) -> Result<()> {
        self.lifetime.is_shut_down.store(true, Ordering::Relaxed);
        self.previews.close_all();
        self.lifetime.temp_files.remove_own();
        Ok(())
    }

    async fn did_open(&self, params: DidOpenTextDocumentParams) {
        let uri = params.text_document.uri.clone();
        self.close_on_panic(&uri, || self.open(params.text_document));
    }

    async fn did_change(&self, params: DidChangeTextDocumentParams) {
        let uri = params.text_document.uri.clone();
        self.close_on_panic(&uri, || self.documents.change(params));
    }

    async fn did_close(&self, params: DidCloseTextDocumentParams) {
        let uri = &params.text_document.uri;
        if let Ok(closed) = self.documents.snapshot(uri) {
            self.documents.close(uri);
            self.moves.closed(&closed);
        }
        self.previews.close_file(uri);
        self.lifetime.temp_files.set_kept(uri, false);
    }

    async fn did_save(&self, params: DidSaveTextDocumentParams) {
        if let Ok(saved) = self.documents.snapshot(&params.text_document.uri) {
            self.moves.saved(&saved);
        }
        self.configuration.reload_settings();
    }

    async fn did_rename_files(&self, params: RenameFilesParams) {
        for FileRename { old_uri, new_uri } in params.files {
            if let (Ok(old), Ok(new)) = (old_uri.parse(), new_uri.parse()) {
                self.moves.renamed(&old, &new);
            }
        }
    }

    async fn did_change_watched_files(&self, _: DidChangeWatchedFilesParams) {
        self.configuration.reload_settings();
    }

    async fn did_change_configuration(&self, mut params: DidChangeConfigurationParams) {
        if let Some(section) = params.settings.get_mut(settings::SECTION) {
            self.configuration.set_editor_settings(section.take());
        } else if self.editor.abilities().configuration {
            tokio::spawn(self.configuration.clone().pull_editor_settings());
        }
    }

    async fn code_action(&self, params: CodeActionParams) -> Result<Option<CodeActionResponse>> {
        code_action::handle(&self.documents, &self.previews, params).await
    }

    async fn code_lens(&self, params: CodeLensParams) -> Result<Option<Vec<CodeLens>>> {
        self.documents.answer(params.text_document.uri, code_lens::handle).await
    }

    async fn code_lens_resolve(&self, lens: CodeLens) -> Result<CodeLens> {
        code_lens::resolve(&self.documents, lens).await
    }

    async fn completion(&self, params: CompletionParams) -> Result<Option<CompletionResponse>> {
        let at = params.text_document_position;
        let (uri, position) = (at.text_document.uri, at.position);
        self.documents.answer(uri, move |open, _| completion::handle(open, position)).await
    }

    async fn document_highlight(
        &self,
        params: DocumentHighlightParams,
    ) -> Result<Option<Vec<DocumentHighlight>>> {
        self.documents.look_up(params.text_document_position_params, references::highlights).await
    }

    async fn document_symbol(
        &self,
        params: DocumentSymbolParams,
    ) -> Result<Option<DocumentSymbolResponse>> {
        let uri = params.text_document.uri;
        self.documents.answer(uri, |open, _| document_symbol::handle(open)).await
    }

    async fn execute_command(&self, params: ExecuteCommandParams) -> Result<Option<Value>> {
        let Self { editor, documents, configuration, previews, logs, .. } = self;
        Commands { editor, documents, configuration, previews, logs }.execute(params).await?;
        Ok(None)
    }

    async fn folding_range(&self, params: FoldingRangeParams) -> Result<Option<Vec<FoldingRange>>> {
        self.documents.answer(params.text_document.uri, |open, _| folding_range::handle(open)).await
    }

    async fn formatting(&self, params: DocumentFormattingParams) -> Result<Option<Vec<TextEdit>>> {
        self.documents.answer(params.text_document.uri, formatting::handle).await
    }

    async fn goto_declaration(
        &self,
        params: GotoDeclarationParams,
    ) -> Result<Option<GotoDefinitionResponse>> {
        self.documents.look_up(params.text_document_position_params, definition::declaration).await
    }

    async fn goto_definition(
        &self,
        params: GotoDefinitionParams,
    ) -> Result<Option<GotoDefinitionResponse>> {
        let at = params.text_document_position_params;
        if let Some(target) = self.follow_link(&at).await? {
            return Ok(Some(target));
        }
        let own = self.documents.look_up(at.clone(), definition::handle).await?;
        if matches!(&own, Some(GotoDefinitionResponse::Array(places)) if !places.is_empty()) {
            return Ok(own);
        }
        let places = self.source.definitions(&at).await?;
        Ok(if places.is_empty() { own } else { Some(places.into()) })
    }

    async fn goto_implementation(
        &self,
        params: GotoImplementationParams,
    ) -> Result<Option<GotoDefinitionResponse>> {
        let at = &params.text_document_position_params;
        Ok(self.follow_link(at).await?.or_else(|| Some(self.previews.counterparts(at).into())))
    }

    async fn hover(&self, params: HoverParams) -> Result<Option<Hover>> {
        let at = params.text_document_position_params;
        if self.rules.has(&at.text_document.uri) {
            return self.rules.hover(at).await;
        }
        self.source.hover(&at, self.documents.look_up(at.clone(), hover::handle).await?).await
    }

    async fn inlay_hint(&self, params: InlayHintParams) -> Result<Option<Vec<InlayHint>>> {
        let (uri, range) = (params.text_document.uri, params.range);
        self.documents
            .answer(uri, move |open, cancel| inlay_hint::handle(open, range, cancel))
            .await
    }

    async fn prepare_rename(
        &self,
        at: TextDocumentPositionParams,
    ) -> Result<Option<PrepareRenameResponse>> {
        self.documents.answer_at(at, rename::prepare).await
    }

    async fn references(&self, params: ReferenceParams) -> Result<Option<Vec<Location>>> {
        references::handle(&self.documents, params).await
    }

    async fn rename(&self, params: RenameParams) -> Result<Option<WorkspaceEdit>> {
        rename::handle(&self.documents, params).await
    }

    async fn selection_range(
        &self,
        params: SelectionRangeParams,
    ) -> Result<Option<Vec<SelectionRange>>> {
        let (uri, positions) = (params.text_document.uri, params.positions);
        self.documents.answer(uri, |open, _| selection_range::handle(open, positions)).await
    }

    async fn semantic_tokens_full(
        &self,
        params: SemanticTokensParams,
    ) -> Result<Option<SemanticTokensResult>> {
        let tokens = self.documents.answer(params.text_document.uri, |open, cancel| {
            semantic_tokens::handle(open, None, cancel)
        });
        Ok(tokens.await?.map(Into::into))
    }

    async fn semantic_tokens_range(
        &self,
        params: SemanticTokensRangeParams,
    ) -> Result<Option<SemanticTokensRangeResult>> {
        let tokens = self.documents.answer(params.text_document.uri, move |open, cancel| {
            semantic_tokens::handle(open, Some(params.range), cancel)
        });
        Ok(tokens.await?.map(Into::into))
    }

    async fn signature_help(&self, params: SignatureHelpParams) -> Result<Option<SignatureHelp>> {
        self.documents.answer_at(params.text_document_position_params, signature_help::handle).await
    }
}
