//! A log as an index of its dumps, each of which belongs to one shader. It holds no text: a dump is
//! read from a [`Store`] when it is needed.

use std::sync::{Arc, OnceLock};
use std::{fmt, io};

use ropey::Rope;
use rustc_hash::FxHashMap;
use serde::Serialize;
use smol_str::SmolStr;

use nir_ir::diagnostic::Diagnostic;
use nir_ir::{Origin, Release, Shader};
use nir_text::document::regions;
use nir_text::log::{Language, Region};
use nir_text::read::{Reading, read_dump};

use crate::shaders::is_valid;

/// A stage with the run of passes that the log puts it in, a source hash and a name.
type Identity = ((Option<SmolStr>, Option<SmolStr>, Option<u32>), Option<u64>, Option<SmolStr>);

/// Tells, dump after dump, which shader each belongs to.
///
/// A shader is known by its stage, source hash and name. Mesa fills in the hash and the name only
/// after some passes, so a dump also continues a shader that still lacked them.
#[derive(Debug, Default)]
pub struct Grouping {
    /// The number of each shader, and whether it alone has this identity.
    open: FxHashMap<Identity, (usize, bool)>,
    count: usize,
    previous: Option<(Language, usize)>,
}

impl Grouping {
    /// The number, from 1, of the next dump's shader.
    pub fn shader_of(&mut self, region: &Region) -> usize {
        let number = match (region.language, self.previous) {
            // TGSI follows the NIR that it was made from.
            (Language::Tgsi, Some((Language::Nir, number))) => number,
            (Language::Nir, _) if region.has_header => self.continued(region),
            _ => self.fresh(),
        };
        self.previous = region.has_header.then_some((region.language, number));
        number
    }

    /// No dump from here on continues an earlier shader.
    pub fn start_file(&mut self) {
        *self = Self { count: self.count, ..Self::default() };
    }

    fn continued(&mut self, region: &Region) -> usize {
        let (hash, name) = (region.hash, &region.name);
        let stage = (region.stage.clone(), region.variant.clone(), region.thread);
        let identity = (stage.clone(), hash, name.clone());
        let is_first = match &region.pass {
            Some(pass) => pass.ends_with("_to_nir"),
            None => hash.is_none(),
        };
        if is_first {
            let (number, is_alone) = (self.fresh(), !self.open.contains_key(&identity));
            self.open.insert(identity, (number, is_alone));
            return number;
        }
        if let Some(&(number, _)) = self.open.get(&identity) {
            return number;
        }
        let earlier = [(hash, None), (None, name.clone()), (None, None)];
        let found = earlier
            .into_iter()
            .find_map(|(hash, name)| self.open.remove(&(stage.clone(), hash, name)));
        let number = found
            .filter(|&(_, is_alone)| is_alone)
            .map_or_else(|| self.fresh(), |(number, _)| number);
        self.open.insert(identity, (number, true));
        number
    }

    fn fresh(&mut self) -> usize {
        self.count += 1;
        self.count
    }
}

/// How reports name a dump.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct DumpLabel {
    /// As `list` has it.
    pub dump: usize,
    /// Of its first line, from 1.
    pub line: usize,
    pub stage: Option<SmolStr>,
    pub pass: Option<SmolStr>,
}

impl DumpLabel {
    /// `number` counts from 1.
    pub fn new(number: usize, region: &Region) -> Self {
        let Region { line, stage, pass, .. } = region.clone();
        Self { dump: number, line: line + 1, stage, pass }
    }
}

impl fmt::Display for DumpLabel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let place = format!("dump {}, line {}", self.dump, self.line);
        match &self.pass {
            Some(pass) => write!(f, "{pass} ({place})"),
            None => f.write_str(&place),
        }
    }
}

/// Where the text of a log is: a buffer or a file.
pub trait Store: fmt::Debug + Send + Sync {
    fn text(&self, dump: &LogDump) -> io::Result<String>;
}

impl Store for Rope {
    fn text(&self, dump: &LogDump) -> io::Result<String> {
        Ok(self.byte_slice(dump.region.span.clone()).into())
    }
}

/// The text of one dump alone.
impl Store for String {
    fn text(&self, _: &LogDump) -> io::Result<String> {
        Ok(self.clone())
    }
}

#[derive(Debug)]
struct Source {
    store: Arc<dyn Store>,
    failure: OnceLock<Unreadable>,
}

/// What was found in the log does not hold.
#[derive(Clone, Debug, thiserror::Error)]
#[error("dump {number} cannot be read: {reason}")]
pub struct Unreadable {
    number: usize,
    reason: String,
}

/// One dump of a [`Log`].
#[derive(Clone, Debug)]
pub struct LogDump {
    /// From 1.
    pub number: usize,
    /// As [`Grouping`] numbers them.
    pub shader: usize,
    pub region: Region,
    /// The one that the settings name.
    pub release: Option<Release>,
    source: Arc<Source>,
}

/// A NIR dump that was read.
#[derive(Debug)]
pub struct ReadDump {
    pub label: DumpLabel,
    pub reading: Reading,
    line_ends: Vec<usize>,
}

impl LogDump {
    pub fn label(&self) -> DumpLabel {
        DumpLabel::new(self.number, &self.region)
    }

    /// Empty if the store fails, which [`Log::check`] then tells.
    pub fn text(&self) -> String {
        self.source.store.text(self).unwrap_or_else(|error| {
            let (number, reason) = (self.number, error.to_string());
            self.source.failure.get_or_init(|| Unreadable { number, reason });
            String::new()
        })
    }

    /// Reads the text as NIR. Nothing is cached.
    pub fn read(&self) -> ReadDump {
        self.read_after(None)
    }

    /// Like [`LogDump::read`], but lines that `earlier` has too are not parsed again.
    pub fn read_after(&self, earlier: Option<&ReadDump>) -> ReadDump {
        let (text, earlier) = (self.text(), earlier.map(|earlier| &earlier.reading));
        ReadDump {
            label: self.label(),
            reading: read_dump(&text, &self.region, self.release, earlier),
            line_ends: line_ends(text.as_bytes()),
        }
    }
}

pub(crate) fn line_ends(text: &[u8]) -> Vec<usize> {
    let ends = memchr::memchr2_iter(b'\n', b'\r', text);
    ends.filter(|&at| !text[at..].starts_with(b"\r\n")).collect()
}

impl ReadDump {
    /// Whether the reader or the validator finds an error.
    pub(super) fn has_errors(&self) -> bool {
        self.reading.diagnostics.iter().any(Diagnostic::is_error) || !is_valid(self.shader())
    }

    pub fn shader(&self) -> &Shader {
        &self.reading.shader
    }

    /// The line of the file, from 1.
    pub fn line(&self, origin: Origin) -> Option<usize> {
        let start = origin.line().map(|_| self.reading.map.line(origin).start)?;
        Some(self.label.line + self.line_ends.partition_point(|&end| end < start))
    }
}

/// The dumps of one text. None is read until it is needed.
#[derive(Clone, Debug)]
pub struct Log {
    pub dumps: Vec<LogDump>,
    /// The indices of each shader's dumps.
    shaders: Vec<Vec<usize>>,
    source: Arc<Source>,
}

impl Log {
    /// From every region of a text, in order.
    pub fn new(
        regions: impl IntoIterator<Item = Region>,
        store: Arc<dyn Store>,
        release: Option<Release>,
    ) -> Self {
        let source = Arc::new(Source { store, failure: OnceLock::new() });
        let (mut grouping, mut dumps, mut shaders) = (Grouping::default(), Vec::new(), Vec::new());
        for (index, region) in regions.into_iter().enumerate() {
            let shader = grouping.shader_of(&region);
            shaders.resize_with(grouping.count, Vec::new);
            shaders[shader - 1].push(index);
            let source = source.clone();
            dumps.push(LogDump { number: index + 1, shader, region, release, source });
        }
        Self { dumps, shaders, source }
    }

    /// Finds the dumps of a whole text.
    pub fn of_text(text: &str) -> Self {
        Self::new(regions(text.as_bytes()), Arc::new(Rope::from_str(text)), None)
    }

    /// The same log with another text for one dump.
    pub fn with_text(&self, number: usize, text: String) -> Self {
        let mut log = self.clone();
        let source = Source { store: Arc::new(text), failure: OnceLock::new() };
        log.dumps[number - 1].source = Arc::new(source);
        log
    }

    /// Whether every dump that was asked for could be read. No answer about the log may be shown
    /// before this.
    pub fn check(&self) -> Result<(), Unreadable> {
        self.source.failure.get().cloned().map_or(Ok(()), Err)
    }

    pub fn shader_count(&self) -> usize {
        self.shaders.len()
    }

    /// The dump with this number, from 1.
    pub fn get(&self, number: usize) -> Option<&LogDump> {
        self.dumps.get(number.checked_sub(1)?)
    }

    /// The NIR dumps, in order.
    pub fn nir(&self) -> impl DoubleEndedIterator<Item = &LogDump> + Clone {
        self.dumps.iter().filter(|dump| dump.region.language == Language::Nir)
    }

    /// The dumps of one shader in either language, in order.
    pub fn all_dumps_of(&self, shader: usize) -> impl DoubleEndedIterator<Item = &LogDump> + Clone {
        let indices = self.shaders.get(shader.wrapping_sub(1));
        indices.into_iter().flatten().map(|&index| &self.dumps[index])
    }

    /// The NIR dumps of one shader, in order.
    pub fn dumps_of(&self, shader: usize) -> impl DoubleEndedIterator<Item = &LogDump> {
        self.all_dumps_of(shader).filter(|dump| dump.region.language == Language::Nir)
    }

    /// The same shader's dump before `dump`.
    pub fn previous(&self, dump: &LogDump) -> Option<&LogDump> {
        self.dumps_of(dump.shader).rfind(|own| own.number < dump.number)
    }

    /// The two dumps to compare if the user names only one: it and the same shader's dump before
    /// it, or else the "before" and "after" of a commit message or a report.
    pub fn pair<'a>(&'a self, dump: &'a LogDump) -> Option<[&'a LogDump; 2]> {
        let previous = self.previous(dump).map(|previous| [previous, dump]);
        let adjacent = [dump.number - 1, dump.number]
            .map(|first| Some([self.get(first)?, self.get(first + 1)?]));
        let adjacent = adjacent.into_iter().flatten().filter(
            |[LogDump { region: a, .. }, LogDump { region: b, .. }]| {
                a.language == b.language
                    && (a.stage == b.stage || a.stage.is_none() || b.stage.is_none())
                    && a.pass.is_none()
                    && b.pass.is_none()
            },
        );
        let says = |dump: &LogDump, words: [&str; 2]| {
            let title = dump.region.title.as_deref().unwrap_or_default().to_lowercase();
            title.split(|c: char| !c.is_alphabetic()).any(|word| words.contains(&word))
        };
        let (before, after) = (["before", "old"], ["after", "new"]);
        let titled = adjacent.clone().find(|[a, b]| says(a, before) && says(b, after));
        let reversed = adjacent.clone().find(|[a, b]| says(a, after) && says(b, before));
        // In a log of whole shaders, two neighbours are seldom versions of one.
        let alone = adjacent
            .into_iter()
            .find(|[a, b]| self.dumps.len() == 2 || !a.region.has_header && !b.region.has_header);
        titled.or(previous).or(reversed.map(|[a, b]| [b, a])).or(alone)
    }

    /// Each dump that has a predecessor, after that predecessor.
    pub(super) fn steps(&self) -> Vec<[&LogDump; 2]> {
        let mut latest = FxHashMap::default();
        let mut before = |dump: &'_ LogDump| match dump.region.language {
            Language::Nir => latest.insert(dump.shader, dump.number),
            Language::Tgsi => latest.get(&dump.shader).copied(),
        };
        self.dumps.iter().filter_map(|dump| Some([self.get(before(dump)?)?, dump])).collect()
    }
}
