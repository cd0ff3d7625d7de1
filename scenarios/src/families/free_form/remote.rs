//! Roles whose code an adapter has.

use super::Protocol;
use crate::{
    Actor, Candidate, Fallible, Scenario,
    adapter::{Offer, Remote},
    history::{ServerId, Token},
    sim::ActiveFault,
    zk::Map,
};
use serde::Deserialize;

#[derive(Deserialize)]
struct Role {
    name: String,
    fewest: usize,
    most: usize,
    is_service: bool,
}

/// What the code says of its part in an election, or does to a server.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Note {
    Leads(Option<i64>),
    StepsDown,
    Stops(u8),
    Starts(u8),
}

pub(crate) fn scenario(offer: &Offer) -> Result<Scenario, String> {
    let roles =
        Vec::<Role>::deserialize(&offer.options["roles"]).map_err(|error| format!("its roles are wrong: {error}"))?;
    let mut protocol = Protocol::sharing(|| ());
    for Role { name, fewest, most, is_service } in roles {
        protocol.check_role(&name, &(fewest..=most))?;
        protocol = if is_service {
            protocol.service(name.leak(), fewest..=most, play)
        } else {
            protocol.role(name.leak(), fewest..=most, play)
        };
    }
    Ok(Scenario::new(protocol))
}

async fn play(actor: Actor, (): &()) -> Fallible {
    let (remote, mut candidate, mut crashes) = (Remote::open(actor.zk(), "/").await?, None, Map::default());
    remote.on_note(move |note| {
        let stand = || Candidate::new(&actor);
        match Note::deserialize(note) {
            Ok(Note::Leads(token)) => candidate.get_or_insert_with(stand).leads(token.map(Token)),
            Ok(Note::StepsDown) => candidate.get_or_insert_with(stand).steps_down(),
            Ok(Note::Stops(server)) => {
                _ = crashes.entry(server).or_insert_with(|| actor.cluster().crash(ServerId(server)))
            }
            Ok(Note::Starts(server)) => crashes.swap_remove(&server).into_iter().for_each(ActiveFault::lift),
            Err(error) => actor.fail(crate::Property::NoUnexpectedError, format!("a note is wrong: {error}")),
        }
    });
    remote.perform("run", ()).await
}
