//! Finds the dumps of a text while it is read. The thread pool scans one piece, while the caller
//! takes the dumps of the piece before it and reads the piece after it.

use std::collections::VecDeque;
use std::io::{self, BufRead, BufReader, Read};
use std::sync::mpsc::{self, Receiver};

use nir_ir::cancel::Cancel;
use nir_text::log::{Region, Scanner};
use nir_text::read::is_opcode;

const PIECE_BYTES: usize = 1 << 20;

#[derive(Debug)]
pub(crate) struct Dump {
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
    reader: BufReader<R>,
    cancel: Cancel,
    scanning: Option<Receiver<Scanned>>,
    found: VecDeque<Region>,
    /// The scanned pieces that a dump may still need.
    pieces: VecDeque<Piece>,
    /// No dump that is yet to be found starts before this.
    needed_from: usize,
    count: usize,
}

impl<R: Read> Stream<R> {
    pub(crate) fn new(reader: R, cancel: Cancel) -> Self {
        Self {
            reader: BufReader::new(reader),
            cancel,
            scanning: Some(scan(Scanner::new(is_opcode), Piece { start: 0, bytes: Vec::new() })),
            found: VecDeque::new(),
            pieces: VecDeque::new(),
            needed_from: 0,
            count: 0,
        }
    }

    /// How many dumps it has given.
    pub(crate) fn count(&self) -> usize {
        self.count
    }

    pub(crate) fn next(&mut self) -> io::Result<Option<Dump>> {
        while let Some(scanning) = self.scanning.take_if(|_| self.found.is_empty()) {
            self.advance(&scanning)?;
        }
        let Some(region) = self.found.pop_front() else { return Ok(None) };
        let mut bytes = Vec::with_capacity(region.span.len());
        for piece in &self.pieces {
            let within = |offset: usize| offset.clamp(piece.start, piece.end()) - piece.start;
            bytes.extend(&piece.bytes[within(region.span.start)..within(region.span.end)]);
        }
        self.count += 1;
        let text = String::from_utf8(bytes).map_err(io::Error::other)?;
        Ok(Some(Dump { number: self.count, region, text }))
    }

    fn advance(&mut self, scanning: &Receiver<Scanned>) -> io::Result<()> {
        self.cancel.check().map_err(io::Error::other)?;
        self.pieces.retain(|piece| piece.end() > self.needed_from);
        let mut bytes = Vec::with_capacity(PIECE_BYTES + PIECE_BYTES / 16);
        self.reader.by_ref().take(PIECE_BYTES as u64).read_to_end(&mut bytes)?;
        self.reader.read_until(b'\n', &mut bytes)?;

        let Scanned { scanner, piece, ended } = scanning.recv().map_err(io::Error::other)?;
        self.needed_from = scanner.earliest_start();
        self.found.extend(ended);
        if bytes.is_empty() {
            self.found.extend(scanner.finish());
        } else {
            self.scanning = Some(scan(scanner, Piece { start: piece.end(), bytes }));
        }
        self.pieces.push_back(piece);
        Ok(())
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
