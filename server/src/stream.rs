//! Finds the dumps of a text while it is read. The thread pool scans one piece, while the caller
//! takes the dumps of the piece before it and reads the piece after it.

use std::collections::VecDeque;
use std::io::{self, Read};
use std::sync::mpsc::{self, Receiver};

use itertools::Itertools;
use nir_ir::cancel::Cancel;
use nir_text::log::{self, Region, Scanner, Stretch};

const PIECE_BYTES: usize = 1 << 20;

/// A line is held whole, and a small compressed file can hold an endless one.
const LONGEST_LINE_BYTES: usize = 256 << 20;

/// A dump with its text.
#[derive(Debug)]
pub(crate) struct Streamed {
    /// From 1.
    pub number: usize,
    pub region: Region,
    pub text: String,
}

/// Whole lines.
struct Piece {
    start: usize,
    bytes: Vec<u8>,
}

impl Piece {
    fn end(&self) -> usize {
        self.start + self.bytes.len()
    }
}

/// What the pool gives back.
struct Scanned {
    scanner: Scanner,
    piece: Piece,
    ended: Vec<Region>,
}

/// It waits for the thread pool, so no task of the pool may use it.
pub(crate) struct Stream<R> {
    reader: R,
    /// What was read of the line after the last piece.
    rest: Vec<u8>,
    cancel: Cancel,
    scanning: Option<Receiver<Scanned>>,
    /// The scanned pieces that a dump may still need.
    pieces: Vec<Piece>,
    stretch: Stretch,
    /// The dumps of the stretch, which wait for the clues of the later ones.
    waiting: Vec<Streamed>,
    ready: VecDeque<Streamed>,
    count: usize,
}

impl<R: Read> Stream<R> {
    pub(crate) fn new(reader: R, cancel: Cancel) -> Self {
        let nothing = Piece { start: 0, bytes: Vec::new() };
        Self {
            reader,
            rest: Vec::new(),
            cancel,
            scanning: Some(scan(Scanner::default(), nothing)),
            pieces: Vec::new(),
            stretch: Stretch::default(),
            waiting: Vec::new(),
            ready: VecDeque::new(),
            count: 0,
        }
    }

    /// How many dumps it has found.
    pub(crate) fn found(&self) -> usize {
        self.count
    }

    fn advance(&mut self, scanning: &Receiver<Scanned>) -> io::Result<()> {
        self.cancel.check().map_err(io::Error::other)?;
        let bytes = self.read_lines()?;
        let Scanned { scanner, piece, mut ended } = scanning.recv().map_err(io::Error::other)?;
        let start = piece.end();
        self.pieces.push(piece);
        let is_needed = |piece: &Piece| scanner.needs(&(piece.start..piece.end()));
        let mut needed = self.pieces.iter().map(is_needed).collect_vec().into_iter();
        if bytes.is_empty() {
            ended.extend(scanner.feed_last(&[]));
        } else {
            self.scanning = Some(scan(scanner, Piece { start, bytes }));
        }
        ended.into_iter().try_for_each(|region| self.add(region))?;
        self.pieces.retain(|_| needed.next() == Some(true));
        if self.scanning.is_none() {
            let last = std::mem::take(&mut self.stretch);
            self.release(&last);
        }
        Ok(())
    }

    /// The next whole lines. Empty at the end of the text.
    fn read_lines(&mut self) -> io::Result<Vec<u8>> {
        let mut bytes = std::mem::take(&mut self.rest);
        loop {
            let known = bytes.len();
            bytes.reserve(PIECE_BYTES);
            if self.reader.by_ref().take(PIECE_BYTES as u64).read_to_end(&mut bytes)? == 0 {
                return Ok(bytes);
            }
            if let Some(length) = log::whole_lines(&bytes[known..]) {
                self.rest = bytes.split_off(known + length);
                return Ok(bytes);
            }
            if bytes.len() > LONGEST_LINE_BYTES {
                let limit = LONGEST_LINE_BYTES >> 20;
                return Err(io::Error::other(format!("it has a line of more than {limit} MiB")));
            }
        }
    }

    fn add(&mut self, region: Region) -> io::Result<()> {
        if let Some(ended) = self.stretch.add(&region) {
            self.release(&ended);
        }
        let mut bytes = Vec::with_capacity(region.span.len());
        let first = self.pieces.partition_point(|piece| piece.end() <= region.span.start);
        for piece in self.pieces[first..].iter().take_while(|it| it.start < region.span.end) {
            let within = |offset: usize| offset.clamp(piece.start, piece.end()) - piece.start;
            bytes.extend(&piece.bytes[within(region.span.start)..within(region.span.end)]);
        }
        self.count += 1;
        let text = String::from_utf8(bytes).map_err(io::Error::other)?;
        self.waiting.push(Streamed { number: self.count, region, text });
        Ok(())
    }

    fn release(&mut self, stretch: &Stretch) {
        let all = stretch.settle(&self.waiting.iter().map(|dump| &dump.region).collect_vec());
        for (mut dump, around) in self.waiting.drain(..).zip(all) {
            dump.region.around = around;
            self.ready.push_back(dump);
        }
    }
}

impl<R: Read> Iterator for Stream<R> {
    type Item = io::Result<Streamed>;

    fn next(&mut self) -> Option<Self::Item> {
        while let Some(scanning) = self.scanning.take_if(|_| self.ready.is_empty()) {
            if let Err(error) = self.advance(&scanning) {
                return Some(Err(error));
            }
        }
        self.ready.pop_front().map(Ok)
    }
}

fn scan(mut scanner: Scanner, piece: Piece) -> Receiver<Scanned> {
    let (sender, receiver) = mpsc::channel();
    rayon::spawn(move || {
        let ended = scanner.feed(&piece.bytes).collect();
        _ = sender.send(Scanned { scanner, piece, ended });
    });
    receiver
}
