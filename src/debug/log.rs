//! A log as a list of dumps, each of which belongs to one shader.

use std::borrow::Cow;
use std::fmt;

use rustc_hash::FxHashMap;
use serde::Serialize;
use smol_str::SmolStr;

use nir_analysis::validate;
use nir_ir::diagnostic::{Diagnostic, Severity};
use nir_ir::{Origin, Release, Shader};
use nir_text::document::regions;
use nir_text::log::{Language, Region};
use nir_text::read::{Reading, read_dump};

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

/// One dump of a [`Log`].
#[derive(Clone, Debug)]
pub struct LogDump<'a> {
    /// From 1.
    pub number: usize,
    /// As [`Grouping`] numbers them.
    pub shader: usize,
    pub region: Region,
    pub text: Cow<'a, str>,
    /// The one that the settings name.
    pub release: Option<Release>,
}

/// A NIR dump that was read.
#[derive(Debug)]
pub struct ReadDump {
    pub label: DumpLabel,
    pub reading: Reading,
    line_ends: Vec<usize>,
}

impl LogDump<'_> {
    pub fn label(&self) -> DumpLabel {
        DumpLabel::new(self.number, &self.region)
    }

    /// Reads the text as NIR. Nothing is cached.
    pub fn read(&self) -> ReadDump {
        self.read_after(None)
    }

    /// Like [`LogDump::read`], but lines that `earlier` has too are not parsed again.
    pub fn read_after(&self, earlier: Option<&ReadDump>) -> ReadDump {
        let earlier = earlier.map(|earlier| &earlier.reading);
        ReadDump {
            label: self.label(),
            reading: read_dump(&self.text, &self.region, self.release, earlier),
            line_ends: line_ends(self.text.as_bytes()),
        }
    }
}

fn line_ends(text: &[u8]) -> Vec<usize> {
    let ends = memchr::memchr2_iter(b'\n', b'\r', text);
    ends.filter(|&at| !text[at..].starts_with(b"\r\n")).collect()
}

impl ReadDump {
    /// Whether the reader or the validator finds an error.
    pub(super) fn has_errors(&self) -> bool {
        self.reading.diagnostics.iter().any(Diagnostic::is_error)
            || validate(self.shader()).iter().any(|problem| problem.severity == Severity::Error)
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
pub struct Log<'a> {
    pub dumps: Vec<LogDump<'a>>,
}

impl<'a> Log<'a> {
    /// From every region of a text, in order, with its own text.
    pub fn new(
        dumps: impl IntoIterator<Item = (Region, Cow<'a, str>)>,
        release: Option<Release>,
    ) -> Self {
        let mut grouping = Grouping::default();
        let dump = |((region, text), number): ((Region, Cow<'a, str>), usize)| LogDump {
            number,
            shader: grouping.shader_of(&region),
            region,
            text,
            release,
        };
        Self { dumps: dumps.into_iter().zip(1..).map(dump).collect() }
    }

    /// Finds the dumps of a whole text.
    pub fn of_text(text: &'a str) -> Self {
        Self::new(
            regions(text.as_bytes()).map(|region| (region.clone(), text[region.span].into())),
            None,
        )
    }

    /// The dump with this number, from 1.
    pub fn get(&self, number: usize) -> Option<&LogDump<'a>> {
        self.dumps.get(number.checked_sub(1)?)
    }

    /// The NIR dumps, in order.
    pub fn nir(&self) -> impl DoubleEndedIterator<Item = &LogDump<'a>> + Clone {
        self.dumps.iter().filter(|dump| dump.region.language == Language::Nir)
    }

    /// The NIR dumps of one shader, in order.
    pub(crate) fn dumps_of(&self, shader: usize) -> impl DoubleEndedIterator<Item = &LogDump<'a>> {
        self.nir().filter(move |dump| dump.shader == shader)
    }

    /// The same shader's dump before `dump`.
    pub fn previous(&self, dump: &LogDump) -> Option<&LogDump<'a>> {
        self.dumps_of(dump.shader).rfind(|own| own.number < dump.number)
    }

    /// Each dump that has a predecessor, after that predecessor.
    pub(super) fn steps(&self) -> Vec<[&LogDump<'a>; 2]> {
        let mut latest = FxHashMap::default();
        let mut before = |dump: &'_ LogDump| match dump.region.language {
            Language::Nir => latest.insert(dump.shader, dump.number),
            Language::Tgsi => latest.get(&dump.shader).copied(),
        };
        self.dumps.iter().filter_map(|dump| Some([self.get(before(dump)?)?, dump])).collect()
    }
}
