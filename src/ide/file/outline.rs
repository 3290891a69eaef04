//! The outline and the folds of a whole file. Every dump is listed; the covered ones have content.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::File;
use crate::{Fold, Symbol, SymbolKind};
use nir_text::log::{Language, Region};

impl File {
    /// Shaders, then passes, then what a dump holds. Spans are of the file.
    pub fn outline(&self) -> Vec<Symbol> {
        let shaders = self.shader_numbers();
        // Diagnostics read the covered dumps from the first on, so this starts at the other end.
        let mut contents: FxHashMap<usize, Vec<Symbol>> =
            self.covered().rev().map(|dump| (dump.index, dump.features().symbols())).collect();
        let dumps = self.regions().enumerate().map(|(index, region)| {
            let mut children = contents.remove(&index).unwrap_or_default();
            shift(&mut children, region.span.start);
            (index, region, pass_symbol(index + 1, region, children))
        });
        // A symbol lies within its parent, so shaders that interleave get an entry for each run.
        let runs = dumps.chunk_by(|&(index, region, _)| (shaders[index], region.language));
        let symbols = runs.into_iter().map(|((shader, _), run)| {
            let (indices, regions, passes): (Vec<_>, Vec<_>, _) = run.multiunzip();
            let mut symbol = shader_symbol(&regions, passes);
            // Stages and names repeat in a log.
            match indices[..] {
                _ if shaders.len() == 1 => {}
                [first, .., last] => {
                    symbol.name =
                        format!("{shader}. {}, dumps {}–{}", symbol.name, first + 1, last + 1);
                }
                _ => symbol.name = format!("{shader}. {}, dump {}", symbol.name, indices[0] + 1),
            }
            symbol
        });
        symbols.collect()
    }

    /// Lines are of the file.
    pub fn folds(&self) -> Vec<Fold> {
        let whole = |region: &Region| Fold {
            first_line: region.line as u32,
            last_line: self.text().byte_to_line(region.span.end - 1) as u32,
        };
        let mut folds = self.regions().map(whole).collect_vec();
        for dump in self.covered() {
            folds.extend(dump.features().folds().into_iter().map(|fold| Fold {
                first_line: dump.file_line(fold.first_line),
                last_line: dump.file_line(fold.last_line),
            }));
        }
        folds.retain(|fold| fold.first_line < fold.last_line);
        folds.sort_by_key(|fold| fold.first_line);
        folds
    }
}

fn shift(symbols: &mut [Symbol], by: usize) {
    for Symbol { span, name_span, children, .. } in symbols {
        for span in [span, name_span] {
            *span = span.start + by..span.end + by;
        }
        shift(children, by);
    }
}

fn pass_symbol(number: usize, region: &Region, children: Vec<Symbol>) -> Symbol {
    let title = region.pass.as_ref().or(region.title.as_ref());
    Symbol {
        name: title.map_or(format!("dump {number}"), |title| format!("{number}. {title}")),
        detail: None,
        kind: SymbolKind::Pass,
        span: region.span.clone(),
        name_span: region.span.start..region.span.start,
        children,
    }
}

fn shader_symbol(regions: &[&Region], mut passes: Vec<Symbol>) -> Symbol {
    let (first, last) = (regions[0], regions[regions.len() - 1]);
    let language = (first.language == Language::Tgsi || first.stage.is_none())
        .then(|| first.language.to_string());
    let words = [language.as_deref(), last.stage.as_deref(), last.name.as_deref()];
    let is_alone = regions.len() == 1 && first.pass.is_none();
    Symbol {
        name: words.into_iter().flatten().join(" "),
        detail: first.title.as_ref().filter(|_| is_alone).map(ToString::to_string),
        kind: SymbolKind::Shader,
        span: first.span.start..last.span.end,
        name_span: first.span.start..first.span.start,
        children: if is_alone { passes.remove(0).children } else { passes },
    }
}
