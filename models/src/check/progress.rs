use super::{
    Checker, Coverage, Identity, Property, Violation,
    waits::{DESCRIBED, Waits},
};
use crate::{
    Map, Request,
    history::{ClientId, Ending, History},
};

/// After healing, every call returns. A failure says who waits on which node, and who owns it.
pub(super) struct Progress;

/// Each client's distinct requests.
fn describe_loop(history: &History, requests: &[(ClientId, Request)]) -> String {
    let mut sent: Map<ClientId, Map<Identity, String>> = Map::default();
    for (client, words) in requests.iter().map(|(client, request)| (client, request.to_string())) {
        sent.entry(*client).or_default().insert(Identity::of_kind(&words), words);
    }
    let part = |(client, words): (ClientId, Map<_, String>)| {
        format!(
            "{} keeps sending {}",
            history.name(client),
            words.into_values().take(DESCRIBED).collect::<Vec<_>>().join(", then ")
        )
    };
    sent.into_iter().take(DESCRIBED).map(part).collect::<Vec<_>>().join("; ")
}

impl Checker for Progress {
    fn property(&self) -> Property {
        Property::Progress
    }

    fn check(&self, history: &History, _: &mut Coverage) -> Result<(), Violation> {
        let violation = |summary| Violation::new(self.property(), history.last(), summary);
        match &history.ending {
            Ending::Spinning(client) => {
                Err(violation(format!("{} runs on and on without letting time pass", history.name(*client))))
            }
            Ending::Stuck(stuck) => {
                let mut waits = Waits::at_the_end(history);
                let summary = format!("with no fault left, {}", waits.describe_all(stuck));
                Err(Violation { identity: waits.identity(stuck), ..violation(summary) }.because(waits.evidence))
            }
            Ending::Looping { length, requests } => {
                let summary = format!(
                    "with no work left, the run never comes to rest: {length} requests in a row were each set off by \
                     a reply or a watch event, as {}",
                    describe_loop(history, requests)
                );
                let paths = requests.iter().filter_map(|(_, request)| request.path());
                let first = paths.map(|path| Identity::of_kind(&format!("loops on {path}"))).min();
                Err(Violation { identity: first.unwrap_or_default(), ..violation(summary) })
            }
            _ => Ok(()),
        }
    }
}
