use std::{fmt, ops::Deref};
use zksim_models::Client;

/// 64 random bits as 11 letters and digits, by which a client knows its own write.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Tag([u8; Self::LENGTH]);

impl Tag {
    pub const LENGTH: usize = 11;

    pub fn new(client: &impl Client) -> Self {
        const DIGITS: &[u8; 62] = b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
        let mut bits = client.random();
        Self(std::array::from_fn(|_| {
            let digit = DIGITS[(bits % 62) as usize];
            bits /= 62;
            digit
        }))
    }
}

impl Deref for Tag {
    type Target = str;

    fn deref(&self) -> &str {
        str::from_utf8(&self.0).expect("letters and digits are ASCII")
    }
}

impl fmt::Display for Tag {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self)
    }
}
