//! Stands in for async-net, with sockets to the simulated ensemble.

use futures_lite::{AsyncRead, AsyncWrite};
use std::{
    io::{self, IoSlice, Read},
    pin::Pin,
    task::{Context, Poll},
    time::Duration,
};
use zksim_sim::{ClientAtWork, Socket};

/// A stand-in's constant shadows the one outside the block. Without its patch, a crate would only fail to repeat.
macro_rules! require_patch {
    ($library:ident, $name:literal) => {
        #[allow(dead_code, unused_imports)]
        const _: () = {
            const IS_ZKSIM_STAND_IN: bool = false;
            {
                use $library::*;
                assert!(
                    IS_ZKSIM_STAND_IN,
                    concat!(
                        "add this to [patch.crates-io], and run `cargo update`: ",
                        $name,
                        " = {{ path = \"zksim/adapters/rust/",
                        $name,
                        "\" }}"
                    )
                );
            }
        };
    };
}
require_patch!(ahash, "ahash");
require_patch!(async_io, "async-io");
require_patch!(async_select, "async-select");

/// ahash 0.8 draws its keys once in a program. Within a run they would come from madsim, and set that run apart.
#[ctor::ctor]
fn draw_hash_keys() {
    std::hint::black_box(ahash_08::AHasher::default());
}

/// A connection to a simulated server.
#[derive(Debug)]
pub struct TcpStream {
    socket: Socket,
    _at_work: ClientAtWork,
}

impl TcpStream {
    /// A host that is not in `Process::hosts` stands for the whole ensemble. The port is ignored.
    pub async fn connect((host, _port): (&str, u16)) -> io::Result<Self> {
        let process = async_io::current_process();
        // A real one is never ready at once, and `zookeeper-client` looks at its deadline only meanwhile.
        async_io::Timer::after(Duration::from_micros(1)).await;
        let socket = Socket::connect(&process, process.resolve(host)).ok_or(io::ErrorKind::ConnectionRefused)?;
        Ok(Self { socket, _at_work: process.client_at_work() })
    }
}

impl AsyncRead for TcpStream {
    fn poll_read(self: Pin<&mut Self>, cx: &mut Context<'_>, buffer: &mut [u8]) -> Poll<io::Result<usize>> {
        let (bytes, is_open) = self.get_mut().socket.receive(cx);
        if bytes.is_empty() && is_open {
            return Poll::Pending;
        }
        let length = Read::read(&mut &bytes[..], buffer)?;
        bytes.drain(..length);
        Poll::Ready(Ok(length))
    }
}

impl AsyncWrite for TcpStream {
    fn poll_write(self: Pin<&mut Self>, cx: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        self.poll_write_vectored(cx, &[IoSlice::new(bytes)])
    }

    fn poll_write_vectored(
        self: Pin<&mut Self>,
        _: &mut Context<'_>,
        slices: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        let socket = &mut self.get_mut().socket;
        slices.iter().for_each(|bytes| socket.send(bytes));
        Poll::Ready(Ok(slices.iter().map(|bytes| bytes.len()).sum()))
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn poll_close(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }
}
