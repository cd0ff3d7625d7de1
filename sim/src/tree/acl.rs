//! Who a connection is, and what access control lists let it do.

use base64::{Engine, engine::general_purpose::STANDARD};
use ecow::EcoVec;
use sha1::{Digest, Sha1};
use std::net::Ipv4Addr;
use zksim_models::{Acl, Acls, Error, Permissions, Result};

/// The logins of one connection. Every client's address is 127.0.0.1.
#[derive(Clone, Debug, Default)]
pub(crate) struct Identity {
    digests: EcoVec<String>,
}

impl Identity {
    pub fn log_in(&mut self, scheme: &str, credentials: &[u8]) -> Result<()> {
        match scheme {
            "digest" => {
                let credentials = String::from_utf8_lossy(credentials);
                let user = credentials.split(':').next().unwrap_or_default();
                let id = format!("{user}:{}", STANDARD.encode(Sha1::digest(credentials.as_bytes())));
                if !self.digests.contains(&id) {
                    self.digests.push(id);
                }
                Ok(())
            }
            "ip" => Ok(()),
            _ => Err(Error::AuthFailed),
        }
    }

    /// Whether `acls` grants any of `wanted`.
    #[inline]
    pub fn may(&self, wanted: Permissions, acls: &Acls) -> bool {
        acls.is_open() || acls.iter().any(|acl| acl.permissions.intersects(wanted) && self.matches(acl))
    }

    #[inline]
    pub fn require(&self, wanted: Permissions, acls: &Acls) -> Result<()> {
        if self.may(wanted, acls) { Ok(()) } else { Err(Error::NoAuth) }
    }

    fn matches(&self, acl: &Acl) -> bool {
        match acl.scheme.as_str() {
            "world" => true,
            "digest" => self.digests.contains(&acl.id),
            _ => parse_network(&acl.id).is_some_and(|(network, bits)| {
                (network.to_bits() ^ Ipv4Addr::LOCALHOST.to_bits()).leading_zeros() >= bits
            }),
        }
    }

    /// Validates a list that this connection wants to store, drops repeats and expands `auth` entries.
    pub fn resolve(&self, acls: &Acls) -> Result<Acls> {
        if acls.is_open() {
            return Ok(Acls::default());
        }
        let mut resolved = Vec::new();
        for acl in acls.iter().collect::<zksim_models::Set<_>>() {
            match acl.scheme.as_str() {
                "auth" if !self.digests.is_empty() => {
                    resolved.extend(self.digests.iter().map(|id| Acl::new(acl.permissions, "digest", id)));
                }
                "world" if acl.id == "anyone" => resolved.push(acl.clone()),
                "digest" if acl.id.trim_end_matches(':').split(':').count() == 2 => resolved.push(acl.clone()),
                "ip" if parse_network(&acl.id).is_some() => resolved.push(acl.clone()),
                _ => return Err(Error::InvalidAcl),
            }
        }
        if resolved.is_empty() { Err(Error::InvalidAcl) } else { Ok(resolved.into()) }
    }

    /// The list as getACL shows it: password hashes are for admins only.
    pub fn view(&self, acls: &Acls) -> Acls {
        if self.may(Permissions::ADMIN, acls) {
            return acls.clone();
        }
        let masked = |acl: &Acl| match acl.id.split_once(':') {
            Some((user, _)) if acl.scheme == "digest" => Acl::new(acl.permissions, "digest", &format!("{user}:x")),
            _ => acl.clone(),
        };
        acls.iter().map(masked).collect::<Vec<_>>().into()
    }
}

fn parse_network(id: &str) -> Option<(Ipv4Addr, u32)> {
    let (address, bits) = id.split_once('/').unwrap_or((id, "32"));
    Some((address.parse().ok()?, bits.parse().ok().filter(|bits| *bits <= 32)?))
}
