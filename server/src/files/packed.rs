//! The text in compressed files and tar archives, such as those of Intel's `mda`.

use std::cell::Cell;
use std::io::{self, BufRead, BufReader, PipeReader, Read, Write};
use std::thread::JoinHandle;

use flate2::read::MultiGzDecoder;
use lzma_rust2::XzReader;
use ruzstd::decoding::errors::{FrameDecoderError, ReadFrameHeaderError::SkipFrame};
use ruzstd::decoding::{BlockDecodingStrategy, FrameDecoder};

/// A file of a few megabytes can unpack to any size.
const UNPACKED_BYTES: u64 = 2 << 30;

/// Enough for `logs.tar.gz` with compressed archives in it.
const LAYERS: usize = 4;

/// What `xz -9` needs, and more. Zstandard's decoder has the same limit of its own.
const DICTIONARY_KIB: u32 = 129 << 10;

/// How much of a file tells its packing.
const HEAD_BYTES: u64 = 512;

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub(super) enum Packing {
    Gzip,
    Xz,
    Zstd,
    Tar,
}

impl Packing {
    /// Goes by the file's first bytes, since its name may be anything.
    pub(super) fn of(head: &[u8]) -> Option<Self> {
        match head {
            [0x1f, 0x8b, ..] => Some(Self::Gzip),
            [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => Some(Self::Xz),
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Some(Self::Zstd),
            _ => matches!(head.get(257..265)?, b"ustar\x0000" | b"ustar  \0").then_some(Self::Tar),
        }
    }
}

fn head(bytes: impl Read) -> io::Result<Vec<u8>> {
    let mut head = Vec::new();
    bytes.take(HEAD_BYTES).read_to_end(&mut head)?;
    Ok(head)
}

/// The bytes as they are, or else their text, which a thread unpacks while it is read.
pub(super) fn unpacked(mut bytes: Box<dyn Read + Send>) -> io::Result<Box<dyn Read + Send>> {
    let head = head(&mut bytes)?;
    let packing = Packing::of(&head);
    let mut bytes = io::Cursor::new(head).chain(bytes);
    let Some(packing) = packing else { return Ok(Box::new(bytes)) };
    let (text, mut out) = io::pipe()?;
    let unpack = move || {
        let unpacker = Unpacker { room: Cell::new(UNPACKED_BYTES) };
        unpacker.unpack(packing, &mut bytes, &mut out, 1).map_err(|error| match error.kind() {
            io::ErrorKind::FileTooLarge | io::ErrorKind::OutOfMemory => error,
            _ => io::Error::other(format!("its {packing} data is damaged or cut off: {error}")),
        })
    };
    Ok(Box::new(Unpacking { text, thread: Some(std::thread::spawn(unpack)) }))
}

struct Unpacking {
    text: PipeReader,
    thread: Option<JoinHandle<io::Result<()>>>,
}

impl Read for Unpacking {
    /// The thread's error comes after the text that it has given.
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.text.read(buffer)?;
        if let Some(thread) = self.thread.take_if(|_| length == 0 && !buffer.is_empty()) {
            thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
        }
        Ok(length)
    }
}

struct Unpacker {
    /// How many more bytes all decoders together may give.
    room: Cell<u64>,
}

impl Unpacker {
    fn unpack(
        &self,
        packing: Packing,
        bytes: &mut dyn Read,
        out: &mut dyn Write,
        layer: usize,
    ) -> io::Result<()> {
        if layer > LAYERS {
            return Err(too_large(format!("it is packed more than {LAYERS} times over")));
        }
        let bytes = BufReader::new(bytes);
        let decoder: Box<dyn Read> = match packing {
            Packing::Gzip => Box::new(MultiGzDecoder::new(bytes)),
            Packing::Xz => Box::new(XzReader::new_mem_limit(bytes, true, DICTIONARY_KIB)),
            Packing::Zstd => Box::new(ZstdFrames { bytes, frame: FrameDecoder::new() }),
            Packing::Tar => return self.write_members(bytes, out, layer),
        };
        let mut bytes = Limited { bytes: decoder, room: &self.room };
        self.write(&head(&mut bytes)?, &mut bytes, out, layer)
    }

    fn write(
        &self,
        head: &[u8],
        rest: &mut dyn Read,
        out: &mut dyn Write,
        layer: usize,
    ) -> io::Result<()> {
        let mut bytes = head.chain(rest);
        match Packing::of(head) {
            Some(packing) => self.unpack(packing, &mut bytes, out, layer + 1),
            None => io::copy(&mut BufReader::with_capacity(64 << 10, bytes), out).map(drop),
        }
    }

    /// Each member below its path, as `mda print` has it. Binary ones, such as SPIR-V, are left out.
    fn write_members(&self, bytes: impl Read, out: &mut dyn Write, layer: usize) -> io::Result<()> {
        for member in tar::Archive::new(bytes).entries()? {
            let mut member = member?;
            let head = head(&mut member)?;
            if head.is_empty() || head.contains(&0) && Packing::of(&head).is_none() {
                continue;
            }
            let path = String::from_utf8_lossy(&member.path_bytes()).replace(char::is_control, " ");
            writeln!(out, "### {path}")?;
            self.write(&head, &mut member, out, layer)?;
            writeln!(out)?;
        }
        Ok(())
    }
}

fn too_large(message: String) -> io::Error {
    io::Error::new(io::ErrorKind::FileTooLarge, message)
}

struct Limited<'a, R> {
    bytes: R,
    room: &'a Cell<u64>,
}

impl<R: Read> Read for Limited<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.bytes.read(buffer)?;
        let room = self.room.get().checked_sub(length as u64).ok_or_else(|| {
            let limit = UNPACKED_BYTES >> 30;
            too_large(format!("it unpacks to more than the limit of {limit} GiB; unpack it first"))
        });
        self.room.set(room?);
        Ok(length)
    }
}

/// The library's own reader stops after one frame, and does not compare its checksum.
struct ZstdFrames<R> {
    bytes: R,
    frame: FrameDecoder,
}

impl<R: BufRead> Read for ZstdFrames<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Self { bytes, frame } = self;
        while frame.can_collect() == 0 {
            if !frame.is_finished() {
                let step = BlockDecodingStrategy::UptoBlocks(1);
                frame.decode_blocks(&mut *bytes, step).map_err(io::Error::other)?;
                continue;
            }
            let sum = frame.get_checksum_from_data();
            if sum.is_some() && sum != frame.get_calculated_checksum() {
                return Err(io::Error::other("a checksum is wrong"));
            }
            if bytes.fill_buf()?.is_empty() {
                break;
            }
            match frame.reset(&mut *bytes) {
                Err(FrameDecoderError::ReadFrameHeaderError(SkipFrame { length, .. })) => {
                    io::copy(&mut bytes.take(length.into()), &mut io::sink())?;
                }
                started => started.map_err(io::Error::other)?,
            }
        }
        frame.read(buffer)
    }
}
