//! A shared counter that keeps a local copy, and increments by compare-and-set on the copy's version.

use super::{COUNTER_PATH, CounterRecipe};
use crate::Property::Convergence;
use crate::families::textbook::*;
use crate::pitfalls::Pitfall;
use crate::zk::{Error, Op, Response, Stat};
use crate::{Client, Fallible, Scenario};

pub(super) const PITFALLS: &[Pitfall] = &[Pitfall {
    name: "pitfall/version-overflow-freezes-counter",
    about: "The local copy takes only greater versions, so it never changes again once the version has wrapped",
    source: "CURATOR-688",
    breaks: &[Convergence],
    build: |version| counter(version.with(Flaw::OrdersByVersion)),
}];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Flaw {
    OrdersByVersion,
}

fn counter(flaw: Option<Flaw>) -> Scenario {
    Scenario::counter(async move |zk, path| {
        let zk = RETRYING.wrap(zk);
        ensure(&zk, path).await?;
        let (value, stat) = read(&zk).await?;
        Ok(Counter { zk, value, stat, flaw })
    })
}

async fn read(zk: &Zk) -> Fallible<(i64, Stat)> {
    let (digits, stat) = zk.get_data(COUNTER_PATH).await?;
    Ok((if digits.is_empty() { 0 } else { str::from_utf8(&digits)?.parse()? }, stat))
}

struct Counter {
    zk: Zk,
    value: i64,
    stat: Stat,
    flaw: Option<Flaw>,
}

impl Counter {
    fn update(&mut self, value: i64, stat: Stat) {
        let is_newer = match self.flaw {
            Some(Flaw::OrdersByVersion) => stat.version > self.stat.version,
            None => stat.mzxid > self.stat.mzxid,
        };
        if is_newer {
            (self.value, self.stat) = (value, stat);
        }
    }
}

impl CounterRecipe for Counter {
    async fn increment(&mut self) -> Fallible<Option<i64>> {
        let next = self.get().await? + 1;
        let (zk, digits) = (self.zk.plain(), next.to_string());
        let written = match self.stat.version {
            // That means any version, so the one after the write is checked.
            -1 => match zk
                .multi(vec![Op::set_data(COUNTER_PATH, digits.as_bytes(), None), Op::check(COUNTER_PATH, Some(0))])
                .await
                .as_deref()
            {
                Ok([Response::Stat(stat), _]) => Ok(*stat),
                Ok(_) => Err(Error::MarshallingError),
                Err(refusal) => Err(refusal.error),
            },
            version => zk.set_data(COUNTER_PATH, digits.as_bytes(), Some(version)).await,
        };
        let Some(stat) = unless(Error::BadVersion, written)? else { return Ok(None) };
        self.update(next, stat);
        Ok(Some(next))
    }

    async fn get(&mut self) -> Fallible<i64> {
        let (value, stat) = read(&self.zk).await?;
        self.update(value, stat);
        Ok(self.value)
    }
}
