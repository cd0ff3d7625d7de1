use std::{
    ops::{BitOr, Deref},
    sync::{Arc, LazyLock},
};

/// What an [`Acl`] entry allows, as ZooKeeper's bit set.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Permissions(pub i32);

impl Permissions {
    /// Read the data and list the children.
    pub const READ: Self = Self(1);
    /// Set the data.
    pub const WRITE: Self = Self(2);
    /// Create children.
    pub const CREATE: Self = Self(4);
    /// Delete children.
    pub const DELETE: Self = Self(8);
    /// Set the ACL.
    pub const ADMIN: Self = Self(16);
    /// All five.
    pub const ALL: Self = Self(31);

    /// Whether the two sets share a permission.
    pub fn intersects(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

impl BitOr for Permissions {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// One entry of an access control list.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Acl {
    /// What the entry allows.
    pub permissions: Permissions,
    /// `world`, `digest`, `auth` or `ip`.
    pub scheme: String,
    /// Whom it allows, in the scheme's notation.
    pub id: String,
}

impl Acl {
    /// An entry for `id` under `scheme`.
    pub fn new(permissions: Permissions, scheme: &str, id: &str) -> Self {
        Self { permissions, scheme: scheme.into(), id: id.into() }
    }

    /// An entry for `world:anyone`.
    pub fn anyone(permissions: Permissions) -> Self {
        Self::new(permissions, "world", "anyone")
    }
}

/// A node's access control list. The default lets anyone do anything, and allocates nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Acls(Option<Arc<Vec<Acl>>>);

static OPEN: LazyLock<[Acl; 1]> = LazyLock::new(|| [Acl::anyone(Permissions::ALL)]);

impl Acls {
    /// Whether this is the default list.
    pub fn is_open(&self) -> bool {
        self.0.is_none()
    }
}

impl From<Vec<Acl>> for Acls {
    fn from(entries: Vec<Acl>) -> Self {
        Self((entries != *OPEN).then(|| Arc::new(entries)))
    }
}

impl Deref for Acls {
    type Target = [Acl];

    fn deref(&self) -> &[Acl] {
        self.0.as_deref().map_or_else(|| OPEN.as_slice(), Vec::as_slice)
    }
}
