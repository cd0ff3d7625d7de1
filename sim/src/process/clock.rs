//! A client process's own clock, which may run fast or slow.

use zksim_models::history::Time;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Clock {
    /// A moment by the world's clock and by this one.
    anchor: (Time, Time),
    pub percent: u32,
}

impl Clock {
    pub const TRUE: Self = Self { anchor: (Time(0), Time(0)), percent: 100 };

    #[inline]
    pub fn read(&self, now: Time) -> Time {
        Time(self.anchor.1.0 + (now.0 - self.anchor.0.0) * u64::from(self.percent) / 100)
    }

    /// The first time, by the world's clock, at which this one shows `local`.
    #[inline]
    pub fn when(&self, local: Time) -> Time {
        match local.0.saturating_sub(self.anchor.1.0).checked_mul(100) {
            Some(scaled) => Time(self.anchor.0.0.saturating_add(scaled.div_ceil(self.percent.into()))),
            None => Time::NEVER,
        }
    }

    pub fn set_rate(&mut self, now: Time, percent: u32) {
        *self = Self { anchor: (now, self.read(now)), percent };
    }
}
