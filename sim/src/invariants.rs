//! The checks that every run makes on the simulator itself.

use zksim_models::{Xid, Zxid, history::ServerId};

/// What ZooKeeper promises and the model did not do.
pub(crate) type Breach = String;

/// Watches all servers at once, which no server can.
#[derive(Debug, Default)]
pub(crate) struct EnsembleMonitor {
    leaders: Vec<(u32, ServerId)>,
    /// The committed log, as the position and zxid at which each run of consecutive zxids starts.
    runs: Vec<(u64, Zxid)>,
    length: u64,
}

impl EnsembleMonitor {
    /// One leader an epoch, and the newest has all that was ever committed.
    pub fn leads(&mut self, server: ServerId, epoch: u32, length: u64) -> Result<(), Breach> {
        if let Some((_, rival)) = self.leaders.iter().find(|(led, rival)| *led == epoch && *rival != server) {
            return Err(format!("{server} and {rival} both lead epoch {epoch}"));
        }
        if length < self.length && self.leaders.iter().all(|(led, _)| *led <= epoch) {
            return Err(format!(
                "{server} leads epoch {epoch} with {length} of {} committed transactions",
                self.length
            ));
        }
        self.leaders.push((epoch, server));
        Ok(())
    }

    /// An operator has taken every server back to the first `length` transactions, and to their epoch.
    pub fn rewind(&mut self, length: u64) {
        self.leaders.clear();
        self.runs.retain(|(start, _)| *start < length);
        self.length = length;
    }

    /// All servers apply one and the same log. Returns whether this is the first to apply this transaction.
    #[inline]
    pub fn applies(&mut self, server: ServerId, position: u64, zxid: Zxid) -> Result<bool, Breach> {
        let run = self.runs.iter().rfind(|(start, _)| *start <= position);
        let expected = run.map(|(start, first)| Zxid(first.0 + (position - start) as i64));
        if position < self.length && expected == Some(zxid) {
            return Ok(false);
        }
        if position != self.length || expected.is_some_and(|expected| zxid < expected) {
            return Err(format!("{server} applied {zxid} at position {position}, where the committed log differs"));
        }
        if expected != Some(zxid) {
            self.runs.push((position, zxid));
        }
        self.length += 1;
        Ok(true)
    }
}

/// Watches what one session is told.
#[derive(Debug, Default)]
pub(crate) struct SessionMonitor {
    pub last_zxid: Zxid,
}

impl SessionMonitor {
    /// Replies come in the order of their requests, never go back in time, and each write moves time on.
    #[inline]
    pub fn reply(&mut self, xid: Xid, expected: Option<Xid>, zxid: Zxid, is_write: bool) -> Result<(), Breach> {
        if expected != Some(xid) {
            return Err(format!("the reply to request {} came out of turn", xid.0));
        }
        if zxid < self.last_zxid || is_write && zxid == self.last_zxid {
            return Err(format!("a session saw {} and was then answered at {zxid}", self.last_zxid));
        }
        self.last_zxid = zxid;
        Ok(())
    }

    /// A watch event comes before any reply that shows its change.
    pub fn event(&self, cause: Zxid) -> Result<(), Breach> {
        if cause <= self.last_zxid {
            return Err(format!("the watch event of {cause} came after a reply at {}", self.last_zxid));
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const A: ServerId = ServerId(0);
    const B: ServerId = ServerId(1);

    #[test]
    fn two_leaders_of_one_epoch_are_caught() {
        let mut monitor = EnsembleMonitor::default();
        assert_eq!(monitor.leads(A, 1, 0), Ok(()));
        assert_eq!(monitor.leads(B, 2, 0), Ok(()));
        assert!(monitor.leads(A, 2, 0).unwrap_err().contains("both lead epoch 2"));
    }

    #[test]
    fn logs_that_differ_or_shrink_are_caught() {
        let mut monitor = EnsembleMonitor::default();
        let log = [Zxid::new(1, 1), Zxid::new(1, 2), Zxid::new(2, 1)];
        for (server, is_first) in [(A, true), (B, false)] {
            for (position, zxid) in (0..).zip(log) {
                assert_eq!(monitor.applies(server, position, zxid), Ok(is_first));
            }
        }
        assert!(monitor.applies(B, 2, Zxid::new(1, 3)).is_err());
        assert!(monitor.applies(B, 3, Zxid::new(1, 3)).is_err());
        assert!(monitor.applies(B, 4, Zxid::new(2, 3)).is_err());
        assert!(monitor.leads(B, 3, 2).unwrap_err().contains("2 of 3"));
    }

    #[test]
    fn replies_and_events_out_of_order_are_caught() {
        let mut monitor = SessionMonitor::default();
        assert_eq!(monitor.reply(Xid(1), Some(Xid(1)), Zxid(5), true), Ok(()));
        assert!(monitor.reply(Xid(3), Some(Xid(2)), Zxid(6), false).is_err());
        assert!(monitor.reply(Xid(2), Some(Xid(2)), Zxid(4), false).is_err());
        assert!(monitor.reply(Xid(2), Some(Xid(2)), Zxid(5), true).is_err());
        assert!(monitor.event(Zxid(5)).is_err());
        assert_eq!(monitor.event(Zxid(6)), Ok(()));
    }
}
