//! One accepted connection. Its first bytes say what it wants.

use super::{
    client::{Client, Intake},
    control,
    socket::{Closed, Socket},
    words,
};
use crate::{World, net::LinkId, protocol::ToClient};
use zksim_models::history::ServerId;

enum Talk {
    Unknown,
    Client(Client),
    Control,
    /// It is closed once its output has been sent.
    Over,
}

pub(super) struct Peer {
    pub socket: Socket,
    /// `None` until its handshake.
    pub link: Option<LinkId>,
    server: ServerId,
    talk: Talk,
}

impl Peer {
    pub fn new(socket: Socket, server: ServerId) -> Self {
        Self { socket, link: None, server, talk: Talk::Unknown }
    }

    /// Takes what the world sends on this peer's link.
    pub fn deliver(&mut self, message: Option<ToClient>) {
        if let Talk::Client(client) = &mut self.talk {
            client.deliver(message);
        }
    }

    /// Does a bounded amount of work, and returns whether there may be more.
    pub fn take_turn(&mut self, world: &mut World) -> Result<bool, Closed> {
        let intake = self.take_input(world);
        if let Intake::Done = intake {
            self.talk = Talk::Over;
        }
        let has_more = match &mut self.talk {
            Talk::Client(client) => client.write(&mut self.socket)?,
            _ => false,
        };
        let was_full = !self.socket.has_room();
        let is_flushed = self.socket.flush()?;
        match intake {
            Intake::Done if is_flushed => Err(Closed),
            Intake::Hungry => Ok(self.socket.fill()? || is_flushed && has_more),
            _ => Ok(is_flushed && (has_more || was_full)),
        }
    }

    fn take_input(&mut self, world: &mut World) -> Intake {
        let socket = &mut self.socket;
        match (&mut self.talk, socket.input()) {
            (Talk::Over, _) => return Intake::Done,
            (Talk::Client(client), _) => return client.read(socket, self.server, &mut self.link, world),
            (Talk::Control, _) => return control::read(socket, world),
            // No frame is long enough to start with either of these.
            (Talk::Unknown, [b'{', ..]) => self.talk = Talk::Control,
            (Talk::Unknown, &[a @ b'a'..=b'z', b, c, d, ..]) => {
                socket.output.extend(words::answer(&[a, b, c, d], self.server, world).into_bytes());
                self.talk = Talk::Over;
            }
            (Talk::Unknown, [_, _, _, _, ..]) => self.talk = Talk::Client(Client::default()),
            (Talk::Unknown, _) => return Intake::Hungry,
        }
        self.take_input(world)
    }
}
