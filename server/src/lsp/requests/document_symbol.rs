//! `textDocument/documentSymbol`

use nir_ide::Symbol;
use tower_lsp::lsp_types::*;

use crate::lsp::editor::inert;
use crate::lsp::snapshot::Snapshot;

pub(crate) fn handle(snapshot: &Snapshot) -> Option<DocumentSymbolResponse> {
    let nested = convert(snapshot, snapshot.file.outline());
    if snapshot.abilities.nested_symbols {
        return Some(nested.into());
    }
    let mut flat = Vec::new();
    flatten(&snapshot.uri, nested, None, &mut flat);
    Some(flat.into())
}

fn flatten(
    uri: &Url,
    symbols: Vec<DocumentSymbol>,
    container: Option<&str>,
    flat: &mut Vec<SymbolInformation>,
) {
    for DocumentSymbol { name, kind, range, children, .. } in symbols {
        #[expect(deprecated, reason = "the field must be given")]
        flat.push(SymbolInformation {
            name: name.clone(),
            kind,
            tags: None,
            deprecated: None,
            location: Location::new(uri.clone(), range),
            container_name: container.map(Into::into),
        });
        flatten(uri, children.unwrap_or_default(), Some(&name), flat);
    }
}

fn convert(snapshot: &Snapshot, symbols: Vec<Symbol>) -> Vec<DocumentSymbol> {
    #[expect(deprecated, reason = "the field must be given")]
    let one = |symbol: Symbol| DocumentSymbol {
        // Clients reject an outline that has a blank name.
        name: if symbol.name.trim().is_empty() { "(no name)".into() } else { inert(symbol.name) },
        detail: symbol.detail.map(inert),
        kind: match symbol.kind {
            nir_ide::SymbolKind::Shader => SymbolKind::MODULE,
            nir_ide::SymbolKind::Pass | nir_ide::SymbolKind::Loop
                if !snapshot.abilities.all_symbol_kinds =>
            {
                SymbolKind::NAMESPACE
            }
            nir_ide::SymbolKind::Pass => SymbolKind::EVENT,
            nir_ide::SymbolKind::Function => SymbolKind::FUNCTION,
            nir_ide::SymbolKind::Variable => SymbolKind::VARIABLE,
            nir_ide::SymbolKind::Constant => SymbolKind::CONSTANT,
            nir_ide::SymbolKind::Branch => SymbolKind::BOOLEAN,
            nir_ide::SymbolKind::Loop => SymbolKind::OPERATOR,
        },
        tags: None,
        deprecated: None,
        range: snapshot.range(symbol.span),
        selection_range: snapshot.range(symbol.name_span),
        children: Some(convert(snapshot, symbol.children)),
    };
    symbols.into_iter().map(one).collect()
}
