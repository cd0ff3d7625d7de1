use super::note::{ElectionNote, Lookup};
use crate::Property;
use crate::check::{Checker, Coverage, Violation};
use crate::families::lock::Attempts;
use crate::history::{ClientId, History};
use crate::zk::{Map, Set};

/// With all at rest and everyone standing, each candidate names the one who leads, and lists them all.
#[derive(Clone, Copy, Debug)]
pub struct KnownLeader;

impl Checker for KnownLeader {
    fn property(&self) -> Property {
        Property::Convergence
    }

    fn check(&self, history: &History, coverage: &mut Coverage) -> Result<(), Violation> {
        let attempts = Attempts::of(history);
        for (id, client, view) in history.notes() {
            match view {
                ElectionNote::Leader(named) => {
                    let terms = attempts.grants().filter(|(_, grant)| grant.at < id && !grant.is_stale_at(id));
                    let Some((term, grant)) = terms.last() else { continue };
                    if *named != Some(Ok(term.client)) {
                        let summary = format!("all is at rest, yet {client} {view}, and {} does", term.client);
                        return Err(Violation::new(self.property(), id, summary).because([grant.at]));
                    }
                }
                ElectionNote::Members(named) => {
                    let everyone = (0..history.clients as u32).map(|number| Ok(ClientId(number)));
                    if named.iter().cloned().collect::<Set<_>>() != everyone.collect::<Set<_>>() {
                        let summary = format!("all is at rest and everyone is alive, yet {client} {view}");
                        return Err(Violation::new(self.property(), id, summary).of_kind("wrong members"));
                    }
                }
            }
            coverage.count_judged(self.property(), 1);
        }
        Ok(())
    }
}

/// A lookup names the candidate who has led from its beginning to its end, if there is one.
#[derive(Clone, Copy, Debug)]
pub struct FreshLeader;

impl Checker for FreshLeader {
    fn property(&self) -> Property {
        Property::Freshness
    }

    fn why_no_evidence(&self, _: bool) -> &'static str {
        "no call of `leader` fell within one term"
    }

    fn check(&self, history: &History, coverage: &mut Coverage) -> Result<(), Violation> {
        let (attempts, mut began) = (Attempts::of(history), Map::default());
        let (mut grants, mut terms) = (attempts.grants().peekable(), Vec::new());
        for (id, client, lookup) in history.notes() {
            let Lookup::Names(named) = lookup else {
                began.insert(client, id);
                continue;
            };
            terms.extend(std::iter::from_fn(|| grants.next_if(|(_, grant)| grant.at < id)));
            terms.retain(|(term, grant)| term.ended.is_none_or(|ended| id < ended) && !grant.is_stale_at(id));
            let Some((term, grant)) = terms.iter().find(|(_, grant)| grant.at < began[&client]) else { continue };
            if *named != Some(Ok(term.client)) {
                let summary = format!("{client} {lookup}, though {} has led since before it asked", term.client);
                let violation = Violation::new(self.property(), id, summary).of_kind("a stale leader");
                return Err(violation.because([grant.at, began[&client]]));
            }
            coverage.count_judged(self.property(), 1);
        }
        Ok(())
    }
}
