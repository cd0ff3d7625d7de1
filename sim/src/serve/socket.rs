//! A non-blocking socket with a buffer in each direction.

use mio::{event::Event, net::TcpStream};
use std::io::{ErrorKind, Read, Write};

/// The most that is read in one turn, and the unsent output past which no more is made.
const CHUNK_BYTES: usize = 64 * 1024;

/// The connection is over.
pub(super) struct Closed;

pub(super) struct Socket {
    pub stream: TcpStream,
    may_read: bool,
    may_write: bool,
    input: Vec<u8>,
    consumed: usize,
    pub output: Vec<u8>,
    sent: usize,
}

impl Socket {
    pub fn new(stream: TcpStream) -> Self {
        Self { stream, may_read: false, may_write: true, input: Vec::new(), consumed: 0, output: Vec::new(), sent: 0 }
    }

    pub fn note(&mut self, event: &Event) {
        self.may_read |= event.is_readable() || event.is_error();
        self.may_write |= event.is_writable() || event.is_error();
    }

    pub fn input(&self) -> &[u8] {
        &self.input[self.consumed..]
    }

    pub fn buffers(&mut self) -> (&[u8], &mut Vec<u8>) {
        (&self.input[self.consumed..], &mut self.output)
    }

    pub fn consume(&mut self, bytes: usize) {
        self.consumed += bytes;
    }

    /// Whether the peer reads fast enough to be given more.
    pub fn has_room(&self) -> bool {
        self.output.len() < CHUNK_BYTES
    }

    /// Reads a chunk, and returns whether anything came.
    pub fn fill(&mut self) -> Result<bool, Closed> {
        if !self.may_read {
            return Ok(false);
        }
        self.input.drain(..std::mem::take(&mut self.consumed));
        let before = self.input.len();
        let outcome = (&self.stream).take(CHUNK_BYTES as u64).read_to_end(&mut self.input);
        self.may_read = !outcome.is_err_and(|error| error.kind() == ErrorKind::WouldBlock);
        match self.input.len() > before {
            false if self.may_read => Err(Closed),
            came => Ok(came),
        }
    }

    /// Writes what the peer will take, and returns whether that was all.
    pub fn flush(&mut self) -> Result<bool, Closed> {
        while self.may_write && self.sent < self.output.len() {
            match self.stream.write(&self.output[self.sent..]) {
                Ok(written) => self.sent += written,
                Err(error) if error.kind() == ErrorKind::WouldBlock => self.may_write = false,
                Err(_) => return Err(Closed),
            }
        }
        if self.sent == self.output.len() {
            self.output.clear();
            self.sent = 0;
        }
        Ok(self.output.is_empty())
    }
}
