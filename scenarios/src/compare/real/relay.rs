//! Counts one real client's traffic on the wire, by passing its frames through a loopback port.

use std::{
    cell::Cell,
    io,
    net::{Ipv4Addr, SocketAddr},
    rc::Rc,
};
use tokio::{
    io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader},
    net::{TcpListener, TcpStream},
};
use zksim_models::history::Traffic;
use zksim_models::{Op, Request, Xid, Zxid};
use zksim_sim::wire;
use zksim_sim::wire::PREFIX_BYTES;

/// The commit of a client's first try at an ephemeral node, which is its place in line.
#[derive(Clone, Copy, Default)]
pub(super) enum Arrival {
    #[default]
    NotYet,
    Sent(Xid),
    At(Zxid),
}

pub(super) struct Meter {
    /// What comes before every path here but not in simulation. It is left out of the byte count.
    pub prefix: String,
    pub traffic: Cell<Traffic>,
    pub arrival: Cell<Arrival>,
    /// The latest login. `zookeeper-client` numbers it like any request.
    pub login: Cell<Option<Xid>>,
}

impl Meter {
    /// Pings and logins do not count.
    fn request(&self, body: &[u8]) {
        let Ok((xid @ Xid(1..), request, _)) = wire::decode_request(body) else { return };
        if matches!(request, Request::Auth { .. }) {
            return self.login.set(Some(xid));
        }
        self.traffic.update(|traffic| Traffic { requests: traffic.requests + 1, ..traffic });
        let is_ephemeral = |op: &Op| matches!(op, Op::Create { mode, .. } if mode.is_ephemeral());
        if matches!(self.arrival.get(), Arrival::NotYet) && request.ops().iter().any(is_ephemeral) {
            self.arrival.set(Arrival::Sent(xid));
        }
    }

    fn reply(&self, body: &[u8]) {
        let Ok((xid @ (Xid::EVENT | Xid(1..)), zxid)) = wire::decode_reply_header(body) else { return };
        if self.login.get() == Some(xid) {
            return;
        }
        let paths = body.windows(self.prefix.len()).filter(|window| *window == self.prefix.as_bytes()).count();
        let mut traffic = self.traffic.get();
        traffic.reply_bytes += (PREFIX_BYTES + body.len() - paths * self.prefix.len()) as u64;
        traffic.notifications += u64::from(xid == Xid::EVENT);
        self.traffic.set(traffic);
        if matches!(self.arrival.get(), Arrival::Sent(sent) if sent == xid) {
            self.arrival.set(Arrival::At(zxid));
        }
    }
}

/// Returns where to connect, and the task that passes each connection on to the next of `servers`.
pub(super) async fn listen(
    servers: Vec<String>,
    meter: Rc<Meter>,
) -> io::Result<(SocketAddr, impl Future<Output = ()> + use<>)> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
    Ok((listener.local_addr()?, async move {
        for server in servers.iter().cycle() {
            let Ok((client, _)) = listener.accept().await else { return };
            // The client sees any failure as a lost connection, and comes again.
            _ = relay(client, server, &meter).await;
        }
    }))
}

async fn relay(mut client: TcpStream, server: &str, meter: &Meter) -> io::Result<()> {
    let mut server = TcpStream::connect(server).await?;
    client.set_nodelay(true).and(server.set_nodelay(true))?;
    let ((from_client, to_client), (from_server, to_server)) = (client.split(), server.split());
    let requests = pass_frames(from_client, to_server, |body| meter.request(body));
    futures_lite::future::or(requests, pass_frames(from_server, to_client, |body| meter.reply(body))).await
}

/// Shows `count` every frame after the handshake.
async fn pass_frames(
    from: impl AsyncRead + Unpin,
    mut to: impl AsyncWrite + Unpin,
    count: impl Fn(&[u8]),
) -> io::Result<()> {
    let (mut from, mut is_handshake) = (BufReader::new(from), true);
    loop {
        let length = from.read_u32().await?;
        let mut frame = length.to_be_bytes().to_vec();
        (&mut from).take(length.into()).read_to_end(&mut frame).await?;
        if !std::mem::take(&mut is_handshake) {
            count(&frame[PREFIX_BYTES..]);
        }
        to.write_all(&frame).await?;
    }
}
