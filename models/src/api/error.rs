/// The result of a call to ZooKeeper.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// ZooKeeper's error codes. The discriminant is the code on the wire.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, thiserror::Error, strum::FromRepr)]
#[repr(i32)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its code means")]
pub enum Error {
    #[error("the server or the client library failed")]
    SystemError = -1,
    #[error("not tried, because an earlier operation of the multi failed")]
    RuntimeInconsistency = -2,
    #[error("the connection was lost, so the outcome is unknown")]
    ConnectionLoss = -4,
    #[error("the message could not be decoded")]
    MarshallingError = -5,
    #[error("the server does not implement this operation")]
    Unimplemented = -6,
    #[error("bad arguments")]
    BadArguments = -8,
    #[error("no such node")]
    NoNode = -101,
    #[error("the ACL forbids this")]
    NoAuth = -102,
    #[error("the version does not match")]
    BadVersion = -103,
    #[error("an ephemeral node cannot have children")]
    NoChildrenForEphemerals = -108,
    #[error("the node already exists")]
    NodeExists = -110,
    #[error("the node has children")]
    NotEmpty = -111,
    #[error("the session has ended")]
    SessionExpired = -112,
    #[error("the ACL is not valid")]
    InvalidAcl = -114,
    #[error("authentication failed")]
    AuthFailed = -115,
    #[error("the session moved to another server")]
    SessionMoved = -118,
    #[error("the server is read-only, and did not apply the request")]
    NotReadOnly = -119,
    #[error("no such watch")]
    NoWatcher = -121,
    #[error("reconfiguration is disabled")]
    ReconfigDisabled = -123,
    #[error("a hard quota forbids this")]
    QuotaExceeded = -125,
    #[error("the server is overloaded, and did not apply the request")]
    Throttled = -127,
}

/// Why a multi did not succeed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, thiserror::Error)]
#[error("{error}")]
pub struct MultiError {
    /// The operation that was refused. `None` if the call as a whole failed, as on connection loss.
    pub index: Option<usize>,
    /// The cause.
    pub error: Error,
}

impl From<Error> for MultiError {
    fn from(error: Error) -> Self {
        Self { index: None, error }
    }
}

impl From<MultiError> for Error {
    fn from(failure: MultiError) -> Self {
        failure.error
    }
}
