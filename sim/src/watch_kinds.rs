//! The kinds of watch that one connection has on one path.

use zksim_models::{EventType, WatchKind};

const EACH: [WatchKind; 4] = [WatchKind::Data, WatchKind::Child, WatchKind::Persistent, WatchKind::PersistentRecursive];

/// A set of kinds. Each is set, fired and removed apart from the others.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct WatchKinds(u8);

impl From<WatchKind> for WatchKinds {
    fn from(kind: WatchKind) -> Self {
        if kind == WatchKind::Any { EACH.into_iter().collect() } else { Self(1 << kind as u8) }
    }
}

impl FromIterator<WatchKind> for WatchKinds {
    fn from_iter<I: IntoIterator<Item = WatchKind>>(kinds: I) -> Self {
        kinds.into_iter().fold(Self::default(), Self::with)
    }
}

impl WatchKinds {
    /// Those that an event at their path uses up.
    pub fn spent_by(event_type: EventType) -> Self {
        [WatchKind::Data, WatchKind::Child].into_iter().filter(|kind| kind.hears(event_type)).collect()
    }

    /// Those that are told of an event at their path.
    pub fn hearing(event_type: EventType) -> Self {
        EACH.into_iter().filter(|kind| kind.hears(event_type)).collect()
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn has_any(self, kinds: impl Into<Self>) -> bool {
        self.0 & kinds.into().0 != 0
    }

    pub fn with(self, kind: WatchKind) -> Self {
        Self(self.0 | Self::from(kind).0)
    }

    pub fn without(self, kinds: impl Into<Self>) -> Self {
        Self(self.0 & !kinds.into().0)
    }

    pub fn iter(self) -> impl Iterator<Item = WatchKind> {
        EACH.into_iter().filter(move |kind| self.has_any(*kind))
    }
}
