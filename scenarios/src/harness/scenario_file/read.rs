//! What the keys of a scenario file mean.

use super::VERSION;
use super::table::{Mistake, Table};
use crate::harness::spelling::suggestion;
use crate::{Catalogue, Definition, Faults, Scenario};
use zksim_sim::{ClientPick, ClusterConfig, ConfigError, Fault, MAX_FAULTS, Preset, RunConfig, ServerPick};

const MAX_NAME_CHARS: usize = 200;
/// The keys that some kind of fault has, besides those that name its target.
const FAULT_KEYS: [&str; 11] =
    ["kind", "at", "after", "on", "nth", "delay", "lasts", "direction", "write", "by", "percent"];

pub(super) fn scenario(catalogue: &Catalogue, text: &str, default_name: &str) -> Result<Scenario, Mistake> {
    let mut file = Table::parse(text)?;
    if let Some(found) = file.get::<u32>("version")?.filter(|found| *found != VERSION) {
        let problem = format!("its format is version {found}, and this zksim reads version {VERSION}");
        return Err(file.mistake("version", problem));
    }
    let recipe = file.get::<String>("recipe")?.map(|name| catalogue.find(&name));
    let recipe = recipe.transpose().map_err(|error| file.mistake("recipe", error))?;
    let scenario = recipe.map(|entry| entry.scenario());
    // A misspelt `recipe` is better reported as that than as missing, so the other keys are read in any case.
    let mut definition = scenario.as_ref().map_or(Definition::demanding([]), |base| base.definition.clone());
    let name = name(&mut file)?.unwrap_or_else(|| default_name.into());
    let limits = settings(&mut file, &mut definition)?;
    let mut faults = faults(&mut file, &mut definition)?;
    file.refuse_unknown(advice_at_top)?;
    let example = catalogue.entries().first().map_or("name", |entry| entry.name);
    let missing =
        format!("`recipe` is missing; add a line such as recipe = {example:?} (the command `list` shows them all)");
    let scenario = scenario.ok_or_else(|| file.mistake("recipe", missing))?.named(name).with(|base| *base = definition);
    scenario.validate().map_err(|error| impossible(&error, &scenario, &file, limits.as_ref()))?;
    let run = scenario.case(0).run;
    faults.iter_mut().try_for_each(|fault| check_targets(fault, &run))?;
    Ok(scenario)
}

fn name(file: &mut Table) -> Result<Option<String>, Mistake> {
    let name = file.get::<String>("name")?.map(|name| name.trim().to_owned());
    let is_line = |name: &str| (1..=MAX_NAME_CHARS).contains(&name.chars().count()) && !name.contains(char::is_control);
    if name.as_deref().is_none_or(is_line) {
        return Ok(name);
    }
    Err(file.mistake("name", format!("`name` must be one line of 1 to {MAX_NAME_CHARS} characters")))
}

/// Reads all but the faults, and returns the table of limits.
fn settings<'a>(file: &mut Table<'a>, definition: &mut Definition) -> Result<Option<Table<'a>>, Mistake> {
    let Definition { clients, cluster, load, demands, faults: _, limits, techniques } = definition;
    *clients = file.get("clients")?.or(*clients);
    for table in file.clone().tables("presets")?.unwrap_or_default() {
        let alone = ClusterConfig { presets: vec![table.whole::<Preset>()?], ..ClusterConfig::default() };
        alone.validate().map_err(|error| table.mistake(error.key, error))?;
    }
    file.overlay(cluster)?;
    file.overlay(load)?;
    // A test may name a property of its own, so only this gives a clear error for one that is not a word.
    file.clone().get::<Vec<String>>("properties")?;
    demands.properties = file.get("properties")?.unwrap_or(demands.properties.clone());
    demands.max_overtakes = file.get("max_overtakes")?.unwrap_or(demands.max_overtakes);
    demands.step_down_within = file.get("step_down_within")?.unwrap_or(demands.step_down_within);
    demands.max_wakeups = file.get("max_wakeups")?.unwrap_or(demands.max_wakeups);
    *techniques = file.get("techniques")?.unwrap_or(techniques.clone());
    let Some(mut table) = file.table("limits")? else { return Ok(None) };
    table.overlay(limits)?;
    table.refuse_unknown(advice_in_table)?;
    Ok(Some(table))
}

/// Reads the faults, and returns the tables of those that are scripted.
fn faults<'a>(file: &mut Table<'a>, definition: &mut Definition) -> Result<Vec<Table<'a>>, Mistake> {
    let scripted = file.tables("faults").map_err(|mistake| Mistake {
        problem: format!("{}, or name kinds in `random_faults`", mistake.problem),
        ..mistake
    })?;
    match (file.get("random_faults")?, scripted) {
        (None, None) => {}
        (Some(kinds), None) => definition.faults = Faults::Random(kinds),
        (None, Some(tables)) if tables.len() > MAX_FAULTS => {
            return Err(tables[MAX_FAULTS].mistake("", format!("there may be at most {MAX_FAULTS} faults")));
        }
        (None, Some(mut tables)) => {
            definition.faults = Faults::Scripted(tables.iter_mut().map(fault).collect::<Result<_, _>>()?);
            return Ok(tables);
        }
        (Some(_), Some(_)) => {
            let problem = "faults are either random or scripted; remove `random_faults` or the [[faults]]";
            return Err(file.mistake("random_faults", problem));
        }
    }
    Ok(Vec::new())
}

fn fault(table: &mut Table) -> Result<Fault, Mistake> {
    table.allow(&FAULT_KEYS);
    targets(table)?;
    table.refuse_unknown(|key| match key {
        "clients" => Some("a fault strikes one `client`, and the number of clients goes at the top of the file"),
        "duration" | "for" => Some("did you mean `lasts`?"),
        "type" | "action" => Some("did you mean `kind`?"),
        _ => advice_in_table(key),
    })?;
    // These are names for counting and for `random_faults`, and easily taken for kinds that can be scripted.
    let instead = match table.get::<String>("kind")?.as_deref() {
        Some("leader-crash") => "kind = \"crash\" and server = \"leader\"",
        Some("follower-crash") => "kind = \"crash\" and server = \"follower\"",
        Some("ensemble-crash") => "kind = \"crash\" and server = \"all\"",
        Some("one-way-partition") => "kind = \"partition\" and direction = \"inbound\" or \"outbound\"",
        _ => return table.whole(),
    };
    Err(table.mistake("kind", format!("to script this fault, write {instead}")))
}

fn targets(fault: &mut Table) -> Result<(Option<ClientPick>, Vec<ServerPick>), Mistake> {
    let mut servers: Vec<_> = fault.get("servers")?.unwrap_or_default();
    servers.extend(fault.get::<ServerPick>("server")?);
    Ok((fault.get("client")?, servers))
}

/// The simulator wraps numbers round so that plans can shrink. In a file, one that is too high is a slip.
fn check_targets(fault: &mut Table, run: &RunConfig) -> Result<(), Mistake> {
    let (client, servers) = targets(fault)?;
    let check = |key: &str, noun: &str, number: usize, count: usize| {
        let problem = format!("there is no {noun} {number}: with {noun}s = {count} they are 0 to {}", count - 1);
        if number < count { Ok(()) } else { Err(fault.mistake(key, problem)) }
    };
    if let Some(ClientPick::Number(number)) = client {
        check("client", "client", number as usize, run.clients)?;
    }
    let key = if fault.has("server") { "server" } else { "servers" };
    servers.iter().try_for_each(|server| match server {
        ServerPick::Number(number) => check(key, "server", usize::from(*number), run.cluster.servers),
        ServerPick::Follower if run.cluster.servers == 1 => {
            Err(fault.mistake(key, "a single server has no follower; write servers = 3"))
        }
        _ => Ok(()),
    })
}

/// Places `error` on the first of the keys that it names that the file has.
fn impossible(error: &ConfigError, scenario: &Scenario, file: &Table, limits: Option<&Table>) -> Mistake {
    let mut problem = error.to_string();
    if error.key == "properties" {
        let checkers = scenario.workload.checkers(&scenario.definition.demands);
        let judged = || checkers.iter().map(|checker| checker.property().to_string()).chain(["progress".into()]);
        let mut demanded = scenario.definition.demands.properties.iter().map(ToString::to_string);
        let stranger = demanded.find(|name| judged().all(|known| known != *name));
        problem.extend(stranger.and_then(|name| suggestion(&name, judged())));
    }
    // A `max_latency` that is left out is raised to `min_latency`.
    let raised_by = (error.key == "max_latency").then_some("min_latency");
    let mut keys = problem.split('`').skip(1).step_by(2).chain(raised_by);
    let place = keys.find_map(|key| [Some(file), limits].into_iter().flatten().find(|it| it.has(key)).zip(Some(key)));
    let (table, key) = place.unwrap_or((file, "recipe"));
    table.mistake(key, &problem)
}

fn advice_at_top(key: &str) -> Option<&'static str> {
    match key {
        "cluster" | "workload" | "load" => Some("its settings stand at the top of the file, with no heading"),
        "patience" | "steps" | "time" => Some("a run's limits go under a line [limits]"),
        "seed" | "seeds" | "jobs" | "engine" => Some("that is an option of `zksim run`"),
        _ => None,
    }
}

fn advice_in_table(key: &str) -> Option<&'static str> {
    let has = |settings: serde_json::Result<serde_json::Value>| settings.is_ok_and(|fields| fields.get(key).is_some());
    let Definition { cluster, load, demands, .. } = Definition::demanding([]);
    let belongs_at_top = matches!(key, "version" | "name" | "recipe" | "clients" | "techniques" | "random_faults")
        || has(serde_json::to_value(cluster))
        || has(serde_json::to_value(load))
        || has(serde_json::to_value(demands));
    belongs_at_top.then_some("a setting of the whole scenario goes above the first line in square brackets")
}
