//! Messages as bytes.
//!
//! tower-lsp's codec parses a message only when it is complete, and then copies its text three
//! times. That is most of the time and memory that it takes to open a large log.

use std::io::{self, Read};

use serde_json::Value;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};
use tokio_util::io::SyncIoBridge;

use super::mend::{Mended, mend};
use super::stdio::Reader;

/// A longer message is parsed while it arrives, and off the thread that serves requests.
const LONG_BYTES: u64 = 1 << 20;

const BUFFER_BYTES: usize = 64 << 10;

/// The messages from the client.
pub(super) struct Incoming(BufReader<Reader>);

impl Incoming {
    pub(super) fn new(reader: Reader) -> Self {
        Self(BufReader::with_capacity(BUFFER_BYTES, reader))
    }

    /// Fails when the input has ended.
    pub(super) async fn next(mut self) -> io::Result<(Self, serde_json::Result<Value>)> {
        let length = self.content_length().await?;
        let mut body = self.0.take(length);
        if length < LONG_BYTES {
            let mut bytes = vec![0; length as usize];
            body.read_exact(&mut bytes).await?;
            mend(&mut bytes);
            return Ok((Self(body.into_inner()), serde_json::from_slice(&bytes)));
        }
        let mut body = SyncIoBridge::new(body);
        let parse = move || {
            let buffered = io::BufReader::with_capacity(
                BUFFER_BYTES,
                Mended::new(io::BufReader::new(body.by_ref())),
            );
            let message = serde_json::from_reader(buffered);
            io::copy(&mut body, &mut io::sink())?;
            Ok((Self(body.into_inner().into_inner()), message))
        };
        tokio::task::spawn_blocking(parse).await?
    }

    /// Reads through the blank line that ends the headers.
    async fn content_length(&mut self) -> io::Result<u64> {
        let mut length = None;
        loop {
            let mut line = Vec::new();
            if self.0.read_until(b'\n', &mut line).await? == 0 {
                return Err(io::ErrorKind::UnexpectedEof.into());
            }
            match (String::from_utf8_lossy(&line).trim(), length) {
                ("", Some(length)) => return Ok(length),
                (header, _) => {
                    let value = header
                        .split_once(':')
                        .filter(|(name, _)| name.eq_ignore_ascii_case("Content-Length"));
                    length = value.and_then(|(_, value)| value.trim().parse().ok()).or(length);
                }
            }
        }
    }
}

pub(super) fn framed(message: &impl serde::Serialize) -> Vec<u8> {
    let body = serde_json::to_vec(message).expect("a message is JSON already");
    [format!("Content-Length: {}\r\n\r\n", body.len()).as_bytes(), &body].concat()
}
