//! Roles whose code an adapter has.

use super::Protocol;
use crate::{
    Actor, Candidate, Fallible, Scenario,
    adapter::{Offer, Remote},
    history::Token,
};
use serde::Deserialize;

#[derive(Deserialize)]
struct Role {
    name: String,
    fewest: usize,
    most: usize,
    is_service: bool,
}

/// What the code says of its part in an election.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Leadership {
    Leads(Option<i64>),
    StepsDown,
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
    let (remote, mut candidate) = (Remote::open(actor.zk(), "/").await?, None);
    remote.on_note(move |note| {
        let candidate = candidate.get_or_insert_with(|| Candidate::new(&actor));
        match Leadership::deserialize(note) {
            Ok(Leadership::Leads(token)) => candidate.leads(token.map(Token)),
            Ok(Leadership::StepsDown) => candidate.steps_down(),
            Err(error) => actor.fail(crate::Property::NoUnexpectedError, format!("a note is wrong: {error}")),
        }
    });
    remote.perform("run", ()).await
}
