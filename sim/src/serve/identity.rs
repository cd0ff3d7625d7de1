//! Which process a connection belongs to. A socket does not say, so its session stands for it.

use crate::{World, net::LinkId, process::Library, protocol::Handshake, tap::Reader};
use zksim_models::history::{ClientId, ServerId};

impl World {
    /// Opens the link that `handshake` is to go out on.
    pub(super) fn admit(&mut self, server: ServerId, handshake: &Handshake) -> LinkId {
        let owner = handshake.resume.and_then(|(session, _)| self.env.tap.owner(session));
        let client = owner.or_else(|| self.vacant_process()).unwrap_or_else(|| self.env.add_process(Library::Own));
        self.env.dial(client, server, Reader::Socket)
    }

    /// A client that loses its session opens another, so a new session goes to the process that was last left without
    /// one. It may be a stranger's, though, and so is kept from any fault that is in place.
    fn vacant_process(&mut self) -> Option<ClientId> {
        let (tap, mut struck) = (&mut self.env.tap, Vec::new());
        let found = loop {
            match tap.vacated.pop() {
                Some(client) if !tap[client].is_vacant() => {}
                Some(client) if self.active.values().any(|fault| fault.client == Some(client)) => struck.push(client),
                found => break found,
            }
        };
        tap.vacated.extend(struck.into_iter().rev());
        found
    }
}
