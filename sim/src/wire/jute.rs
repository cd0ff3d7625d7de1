//! Jute, ZooKeeper's record encoding: big-endian numbers, and strings, buffers and lists that start with a count.

use super::opcode::OpCode;
use std::borrow::Cow;
use zksim_models::{Acl, Acls, Data, NodePath, Permissions, SessionId, Stat, Xid, Zxid};

/// The size of the length that starts each frame.
pub const PREFIX_BYTES: usize = 4;

/// The count that stands for Java's `null`.
const NULL: i32 = -1;

/// Why a frame could not be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum DecodeError {
    /// The frame ends in the middle of a record.
    #[error("the frame ends in the middle of a record")]
    CutShort,
    /// The named field has a value that ZooKeeper does not define.
    #[error("{1} is not a valid {0}")]
    Invalid(&'static str, i32),
    /// The request with this xid has an opcode that is unknown or not modelled.
    #[error("opcode {1} is not implemented")]
    Unimplemented(Xid, i32),
}

pub(super) type Decoded<T> = Result<T, DecodeError>;

/// Where an encoder's bytes go.
pub(super) trait Sink: Sized {
    fn put(&mut self, bytes: &[u8]) -> &mut Self;

    #[inline]
    fn int(&mut self, value: i32) -> &mut Self {
        self.put(&value.to_be_bytes())
    }

    #[inline]
    fn long(&mut self, value: i64) -> &mut Self {
        self.put(&value.to_be_bytes())
    }

    #[inline]
    fn bool(&mut self, value: bool) -> &mut Self {
        self.put(&[value.into()])
    }

    #[inline]
    fn buffer(&mut self, bytes: &[u8]) -> &mut Self {
        self.int(bytes.len() as i32).put(bytes)
    }

    #[inline]
    fn string(&mut self, text: &str) -> &mut Self {
        self.buffer(text.as_bytes())
    }

    #[inline]
    fn data(&mut self, data: &Data) -> &mut Self {
        if data.is_null() { self.int(NULL) } else { self.buffer(data) }
    }

    #[inline]
    fn strings(&mut self, items: &[impl std::ops::Deref<Target = str>]) -> &mut Self {
        items.iter().fold(self.int(items.len() as i32), |out, item| out.string(item))
    }

    #[inline]
    fn acls(&mut self, acls: &[Acl]) -> &mut Self {
        let out = self.int(acls.len() as i32);
        acls.iter().fold(out, |out, acl| out.int(acl.permissions.0).string(&acl.scheme).string(&acl.id))
    }

    #[inline]
    fn stat(&mut self, stat: &Stat) -> &mut Self {
        self.long(stat.czxid.0).long(stat.mzxid.0).long(stat.ctime).long(stat.mtime);
        self.int(stat.version).int(stat.cversion).int(stat.aversion);
        self.long(stat.ephemeral_owner.unwrap_or_default().0);
        self.int(stat.data_length).int(stat.num_children).long(stat.pzxid.0)
    }

    /// The header of one item of a multi.
    #[inline]
    fn item(&mut self, opcode: OpCode, error: i32) -> &mut Self {
        self.int(opcode as i32).bool(false).int(error)
    }

    #[inline]
    fn end_of_items(&mut self) -> &mut Self {
        self.int(OpCode::Error as i32).bool(true).int(-1)
    }
}

impl Sink for Vec<u8> {
    #[inline]
    fn put(&mut self, bytes: &[u8]) -> &mut Self {
        self.extend_from_slice(bytes);
        self
    }
}

/// A sink that only counts.
pub(super) struct Count(pub(super) usize);

impl Sink for Count {
    #[inline]
    fn put(&mut self, bytes: &[u8]) -> &mut Self {
        self.0 += bytes.len();
        self
    }
}

/// Appends what `body` writes, behind its length.
pub(super) fn frame(out: &mut Vec<u8>, body: impl FnOnce(&mut Vec<u8>) -> &mut Vec<u8>) {
    let start = out.int(0).len();
    let length = (body(out).len() - start) as i32;
    out[start - PREFIX_BYTES..start].copy_from_slice(&length.to_be_bytes());
}

/// The unread rest of a frame. No count in it is trusted: memory is taken only for bytes that are there.
pub(super) struct Reader<'a>(pub(super) &'a [u8]);

impl<'a> Reader<'a> {
    fn array<const N: usize>(&mut self) -> Decoded<[u8; N]> {
        let (bytes, rest) = self.0.split_first_chunk().ok_or(DecodeError::CutShort)?;
        self.0 = rest;
        Ok(*bytes)
    }

    pub(super) fn int(&mut self) -> Decoded<i32> {
        self.array().map(i32::from_be_bytes)
    }

    pub(super) fn long(&mut self) -> Decoded<i64> {
        self.array().map(i64::from_be_bytes)
    }

    pub(super) fn bool(&mut self) -> Decoded<bool> {
        self.array().map(|[byte]| byte != 0)
    }

    pub(super) fn zxid(&mut self) -> Decoded<Zxid> {
        self.long().map(Zxid)
    }

    pub(super) fn session(&mut self) -> Decoded<Option<SessionId>> {
        self.long().map(|id| (id != 0).then_some(SessionId(id)))
    }

    /// An int that `lookup` gives a meaning.
    pub(super) fn code<T>(&mut self, what: &'static str, lookup: impl FnOnce(i32) -> Option<T>) -> Decoded<T> {
        let code = self.int()?;
        lookup(code).ok_or(DecodeError::Invalid(what, code))
    }

    fn count(&mut self) -> Decoded<Option<usize>> {
        self.code("length", |count| if count == NULL { Some(None) } else { usize::try_from(count).ok().map(Some) })
    }

    pub(super) fn buffer(&mut self) -> Decoded<Option<&'a [u8]>> {
        self.count()?.map(|length| self.0.split_off(..length).ok_or(DecodeError::CutShort)).transpose()
    }

    /// Like Java, this turns bytes that are not UTF-8 into U+FFFD. Null reads as empty.
    pub(super) fn string(&mut self) -> Decoded<Cow<'a, str>> {
        Ok(String::from_utf8_lossy(self.buffer()?.unwrap_or_default()))
    }

    pub(super) fn path(&mut self) -> Decoded<NodePath> {
        Ok(NodePath::from(&*self.string()?))
    }

    pub(super) fn data(&mut self) -> Decoded<Data> {
        Ok(self.buffer()?.map_or(Data::NULL, Data::from))
    }

    pub(super) fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Decoded<T>) -> Decoded<Vec<T>> {
        (0..self.count()?.unwrap_or(0)).map(|_| item(self)).collect()
    }

    pub(super) fn acls(&mut self) -> Decoded<Acls> {
        self.list(|input| Ok(Acl::new(Permissions(input.int()?), &input.string()?, &input.string()?))).map(Acls::from)
    }

    pub(super) fn stat(&mut self) -> Decoded<Stat> {
        Ok(Stat {
            czxid: self.zxid()?,
            mzxid: self.zxid()?,
            ctime: self.long()?,
            mtime: self.long()?,
            version: self.int()?,
            cversion: self.int()?,
            aversion: self.int()?,
            ephemeral_owner: self.session()?,
            data_length: self.int()?,
            num_children: self.int()?,
            pzxid: self.zxid()?,
        })
    }

    /// The items of a multi, up to the end mark.
    pub(super) fn items<T>(&mut self, mut item: impl FnMut(&mut Self, OpCode) -> Decoded<T>) -> Decoded<Vec<T>> {
        let mut items = Vec::new();
        loop {
            let (opcode, done, _error) = (self.code("opcode", OpCode::from_repr)?, self.bool()?, self.int()?);
            if done {
                return Ok(items);
            }
            items.push(item(self, opcode)?);
        }
    }
}
