//! Reports on a log that is not open. Each is made once, and follows the log if that is opened.

use std::sync::Arc;

use super::{AbortOnDrop, LivePreview, Previews};
use crate::lsp::extension::{OpenPreviewParams, Preview};
use crate::lsp::logs::Cursor;
use crate::lsp::outcome::Outcome;

impl Previews {
    pub(super) fn is_from_disk(
        &self,
        OpenPreviewParams { place, view }: &OpenPreviewParams,
    ) -> bool {
        let uri = &place.text_document.uri;
        view.is_report() && self.documents.snapshot(uri).is_err() && self.logs.is_on_disk(uri)
    }

    pub(super) async fn open_from_disk(&self, params: OpenPreviewParams) -> Preview {
        let outcome = self.report_from_disk(params.clone()).await;
        let OpenPreviewParams { place, view } = &params;
        let same = self.live.iter().find(|live| {
            let Preview { source, subject, position, .. } = &live.shown;
            (&source.uri, &live.shown.view) == (&place.text_document.uri, view)
                && (*position == place.position
                    || !subject.is_empty() && *subject == outcome.subject)
        });
        let id = same.map(|live| live.shown.id).unwrap_or_else(|| self.editor.next_id());
        let fresh = || LivePreview::waiting(Preview::empty(id, params));
        let mut live = self.live.entry(id).or_insert_with(fresh);
        live.shown.show(outcome);
        live.shown.clone()
    }

    /// The text follows, since an editor restores its tabs one by one and a report may take long.
    pub(super) fn restore_from_disk(
        self: &Arc<Self>,
        id: u32,
        params: OpenPreviewParams,
    ) -> Preview {
        let (this, shown) = (self.clone(), Preview::empty(id, params.clone()));
        let updater = tokio::spawn(async move {
            let outcome = this.report_from_disk(params).await;
            this.publish(id, |live| _ = live.shown.show(outcome)).await;
        });
        let live = LivePreview {
            updater: Some(AbortOnDrop(updater)),
            ..LivePreview::waiting(shown.clone())
        };
        self.live.insert(id, live);
        shown
    }

    async fn report_from_disk(
        &self,
        OpenPreviewParams { place, view }: OpenPreviewParams,
    ) -> Outcome {
        let (uri, line) = (place.text_document.uri, place.position.line as usize);
        self.logs.report(view, Cursor::OnDisk { uri, line }).await.unwrap_or_else(Outcome::failed)
    }
}
