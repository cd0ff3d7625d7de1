//! The control channel: one JSON object a line in, and one out.

use super::{client::Intake, socket::Socket, words::mode};
use crate::{Action, ClientPick, NodePick, ServerPick, ServerStatus, World, net::EVERY_CLIENT};
use serde::Deserialize;
use serde_json::{Value, json};
use zksim_models::{
    SessionId,
    history::{FaultId, Role},
};

const MAX_LINE_BYTES: usize = 4096;

#[derive(Deserialize)]
#[serde(tag = "do", rename_all = "kebab-case", deny_unknown_fields)]
enum Command {
    Inject { fault: Action, session: Option<SessionName> },
    Lift { id: usize },
    Heal {},
    Status {},
}

/// Text is for languages whose numbers cannot hold 64 bits.
#[derive(Deserialize)]
#[serde(untagged, expecting = "`session` must be a number, or a string such as \"0x100000000000001\"")]
enum SessionName {
    Number(i64),
    Hex(String),
}

impl SessionName {
    fn id(self) -> Result<SessionId, String> {
        match self {
            Self::Number(id) => Ok(SessionId(id)),
            Self::Hex(text) => (text.strip_prefix("0x").and_then(|digits| i64::from_str_radix(digits, 16).ok()))
                .map(SessionId)
                .ok_or("`session` must be a number, or 0x and hexadecimal digits".into()),
        }
    }
}

/// Answers every whole line that there is room for.
pub(super) fn read(socket: &mut Socket, world: &mut World) -> Intake {
    while socket.has_room() {
        let input = socket.input();
        let Some(end) = input.iter().take(MAX_LINE_BYTES).position(|byte| *byte == b'\n') else {
            if input.len() < MAX_LINE_BYTES {
                return Intake::Hungry;
            }
            answer(socket, Err(format!("a line must be shorter than {MAX_LINE_BYTES} bytes")));
            return Intake::Done;
        };
        let command = serde_json::from_slice(&input[..end]).map_err(|error| error.to_string());
        socket.consume(end + 1);
        answer(socket, command.and_then(|command| obey(command, world)));
    }
    Intake::Full
}

fn answer(socket: &mut Socket, outcome: Result<Value, String>) {
    let value = outcome.unwrap_or_else(|error| json!({ "error": error }));
    socket.output.extend(format!("{value}\n").into_bytes());
}

fn obey(command: Command, world: &mut World) -> Result<Value, String> {
    Ok(match command {
        Command::Inject { fault, session } => inject(&fault, session.map(SessionName::id).transpose()?, world)?,
        Command::Lift { id } if world.active.contains_key(&FaultId(id)) => json!({ "fired": world.lift(FaultId(id)) }),
        Command::Lift { id } => return Err(format!("no fault with id {id} is in place")),
        Command::Heal {} => {
            world.heal();
            json!({})
        }
        Command::Status {} => {
            let servers = world.status();
            let describe = |&ServerStatus { role, zxid, nodes, sessions, connections, .. }: &ServerStatus| {
                let mode = mode(role, servers.len()).unwrap_or(if role == Role::Down { "down" } else { "looking" });
                let zxid = zxid.to_string();
                json!({ "mode": mode, "zxid": zxid, "nodes": nodes, "sessions": sessions, "connections": connections })
            };
            json!({ "servers": servers.iter().map(describe).collect::<Vec<_>>() })
        }
    })
}

fn inject(fault: &Action, session: Option<SessionId>, world: &mut World) -> Result<Value, String> {
    fault.validate().map_err(|error| error.to_string())?;
    let servers = world.servers.len();
    if let Some(refusal) = refusal(fault, session.is_some(), servers) {
        return Err(refusal.into());
    }
    let owner = |session| world.env.tap.owner_if_alive(session).ok_or(format!("no server knows of session {session}"));
    let (id, _) = world.inject_about(fault, Some(session.map_or(Ok(EVERY_CLIENT), owner)?));
    Ok(if fault.is_instant() { json!({ "fired": world.lift(id) }) } else { json!({ "id": id.0 }) })
}

fn refusal(fault: &Action, has_session: bool, servers: usize) -> Option<&'static str> {
    let is_missing = |pick: &ServerPick| matches!(pick, ServerPick::Number(number) if usize::from(*number) >= servers);
    Some(match fault {
        Action::ClientCrash { .. } | Action::Pause { .. } | Action::ClockDrift { .. } | Action::SlowTask { .. } => {
            "this kind of fault strikes a client's process, which a server cannot reach"
        }
        _ if fault.client().is_some_and(|pick| pick != ClientPick::Subject) => "name the client with `session`",
        Action::Expiry { .. } if !has_session => "an expiry needs `session`",
        Action::Delete { node: NodePick::Ephemeral | NodePick::Parent, .. } if !has_session => {
            "a delete needs `session`, or a path as `node`"
        }
        _ if fault.servers().contains(&ServerPick::Host) && !has_session => "\"host\" needs `session`",
        _ if fault.servers().iter().any(is_missing) => "there is no server with that number; they count from 0",
        _ => return None,
    })
}
