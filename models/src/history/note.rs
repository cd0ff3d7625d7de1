//! What a workload writes into the history. Each family has a type of its own for that.

use std::{any::Any, fmt, ops::Deref, sync::Arc};

/// What a workload saw its recipe do. Its `Display` gives the words that follow the client's name in a story.
pub trait Note: Any + fmt::Debug + fmt::Display + Send + Sync {
    /// How reports show it.
    fn shown(&self) -> Shown {
        Shown::Marked
    }

    /// What the client does from now on, if this changes that. A timeline draws it as a bar.
    fn activity(&self) -> Option<Activity> {
        None
    }

    /// The words on the bar that it begins.
    fn bar(&self) -> String {
        if self.activity() == Some(Activity::Holds) { "holds" } else { "waits" }.into()
    }

    /// What a hang that follows it is known by. Notes that lead to one and the same wait should agree.
    fn kind(&self) -> String {
        self.to_string()
    }
}

/// How reports show a note.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shown {
    /// A story tells it, and a timeline marks it. It counts as progress.
    Marked,
    /// As `Marked`, but the mark is faint, as suits what a bar shows already.
    Routine,
    /// It is there for a checker to measure, and is told only if a violation cites it.
    IfCited,
}

/// What a client is doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Activity {
    /// It waits for other clients.
    Waits,
    /// It believes that it has something that depends on its session. Faults can aim at such a holder, and at the
    /// moment at which it becomes one.
    Holds,
    /// Neither.
    Idle,
}

/// A note of any family.
#[derive(Clone, Debug)]
pub struct AnyNote(Arc<dyn Note>);

impl AnyNote {
    /// Wraps `note`.
    pub fn new(note: impl Note) -> Self {
        Self(Arc::new(note))
    }

    /// The note, if it is an `N`.
    #[inline]
    pub fn get<N: Note>(&self) -> Option<&N> {
        (&*self.0 as &dyn Any).downcast_ref()
    }

    /// Whether a story should tell it.
    pub fn is_told(&self) -> bool {
        self.shown() != Shown::IfCited
    }
}

impl Deref for AnyNote {
    type Target = dyn Note;

    fn deref(&self) -> &dyn Note {
        &*self.0
    }
}

/// Only the search for where two runs part compares notes, so this need not be quick.
impl PartialEq for AnyNote {
    fn eq(&self, other: &Self) -> bool {
        format!("{self:?}") == format!("{other:?}")
    }
}

impl Eq for AnyNote {}
