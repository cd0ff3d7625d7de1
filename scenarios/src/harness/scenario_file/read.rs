//! What the keys of a scenario file mean.

use super::VERSION;
use super::syntax;
use super::table::{Mistake, Table};
use crate::harness::spelling::suggestion;
use crate::{Catalogue, Definition, FaultKind, Faults, Scenario};
use crate::{Rate, StepDown};
use std::time::Duration;
use zksim_sim::{ClientPick, ConfigError, Fault, MAX_FAULTS, Preset, RunConfig, ServerPick};
use zksim_sim::{ClusterConfig, Costs, Direction, Limits, Moment, Placement, WriteKind, Zone};

const MAX_NAME_CHARS: usize = 200;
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
    settings(&mut file, &mut definition)?;
    let (limits, roles, presets) = (file.table("limits")?, file.table("roles")?, file.tables("presets")?);
    let (costs, zones) = (file.table("costs")?, file.tables("zones")?);
    let mut faults = faults(&mut file, &mut definition)?;
    file.refuse_unknown(advice_at_top)?;
    let limits = limits.map(|table| self::limits(table, &mut definition.limits, &file)).transpose()?;
    if let Some(tables) = presets {
        definition.cluster.presets = Some(tables.into_iter().map(|it| preset(it, &file)).collect::<Result<_, _>>()?);
    }
    if let Some(table) = costs {
        definition.cluster.costs = Some(self::costs(table, &file)?);
    }
    if let Some(tables) = zones {
        definition.cluster.zones = tables.into_iter().map(|it| zone(it, &file)).collect::<Result<_, _>>()?;
    }
    let example = catalogue.entries().first().map_or("name", |entry| entry.name);
    let missing =
        format!("`recipe` is missing; add a line such as recipe = {example:?} (the command `list` shows them all)");
    let mut scenario =
        scenario.ok_or_else(|| file.mistake("recipe", missing))?.named(name).with(|base| *base = definition);
    if let Some(table) = roles {
        self::roles(table, &mut scenario, &file)?;
    }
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

/// Reads the plain keys at the top of the file.
fn settings(file: &mut Table, definition: &mut Definition) -> Result<(), Mistake> {
    let Definition { clients, cluster, load, demands, techniques, .. } = definition;
    for (key, count) in [
        ("clients", clients),
        ("servers", &mut cluster.servers),
        ("diff_window", &mut cluster.diff_window),
        ("max_frame_bytes", &mut cluster.max_frame_bytes),
    ] {
        file.update::<usize>(key, count)?;
    }
    for (key, number) in [
        ("rounds", &mut load.rounds),
        ("init_limit", &mut cluster.init_limit),
        ("sync_limit", &mut cluster.sync_limit),
        ("hold_spread", &mut load.hold_spread),
        ("jitter", &mut load.jitter),
        ("skew", &mut cluster.skew),
        ("hiccup_percent", &mut cluster.hiccup_percent),
    ] {
        file.update::<u32>(key, number)?;
    }
    for (key, time) in [
        ("hold", &mut load.hold),
        ("think", &mut load.think),
        ("poll", &mut load.poll),
        ("backoff", &mut load.backoff),
        ("tick", &mut cluster.tick),
        ("session_timeout", &mut cluster.session_timeout),
        ("min_latency", &mut cluster.min_latency),
        ("max_latency", &mut cluster.max_latency),
        ("fsync", &mut cluster.fsync),
        ("reap_interval", &mut cluster.reap_interval),
    ] {
        file.update::<Duration>(key, time)?;
    }
    if let Some(latency) = file.get("latency")? {
        if file.has("min_latency") || file.has("max_latency") {
            return Err(file.mistake("latency", "`latency` sets `min_latency` and `max_latency`; give it or them"));
        }
        (cluster.min_latency, cluster.max_latency) = Some(ClusterConfig::latency_range(latency)).unzip();
    }
    file.update::<Rate>("rate", &mut load.rate)?;
    file.update::<bool>("varied", &mut load.varied)?;
    file.update::<bool>("read_only", &mut cluster.read_only)?;
    file.update::<u32>("most_nodes", &mut demands.most_nodes)?;
    file.update::<Placement>("placement", &mut cluster.placement)?;
    file.update::<usize>("max_overtakes", &mut demands.max_overtakes)?;
    file.update::<usize>("max_wakeups", &mut demands.max_wakeups)?;
    file.update::<StepDown>("step_down_within", &mut demands.step_down_within)?;
    demands.properties = file.list("properties")?.unwrap_or(demands.properties.clone());
    *techniques = file.list("techniques")?.unwrap_or(techniques.clone());
    Ok(())
}

fn limits<'a>(mut table: Table<'a>, limits: &mut Limits, file: &Table) -> Result<Table<'a>, Mistake> {
    table.update::<Duration>("patience", &mut limits.patience)?;
    table.update::<Duration>("time", &mut limits.time)?;
    table.update::<u64>("steps", &mut limits.steps)?;
    table.refuse_unknown(|key| advice_in_table(key, file))?;
    Ok(table)
}

fn costs(mut table: Table, file: &Table) -> Result<Costs, Mistake> {
    let mut costs = Costs::default();
    table.update::<Duration>("request", &mut costs.request)?;
    table.update::<Duration>("write", &mut costs.write)?;
    table.update::<Duration>("notification", &mut costs.notification)?;
    table.update::<Duration>("kibibyte", &mut costs.kibibyte)?;
    table.refuse_unknown(|key| advice_in_table(key, file)).map(|()| costs)
}

fn zone(mut table: Table, file: &Table) -> Result<Zone, Mistake> {
    let mut zone = Zone::default();
    table.update::<usize>("servers", &mut zone.servers)?;
    table.update::<usize>("clients", &mut zone.clients)?;
    table.update::<Duration>("delay", &mut zone.delay)?;
    table.refuse_unknown(|key| advice_in_table(key, file)).map(|()| zone)
}

fn preset(mut table: Table, file: &Table) -> Result<Preset, Mistake> {
    let (path, mut preset) = (table.get("path")?, Preset::default());
    table.update::<String>("data", &mut preset.data)?;
    table.update::<i32>("sequence", &mut preset.sequence)?;
    table.update::<i32>("version", &mut preset.version)?;
    table.update::<bool>("on_first_use", &mut preset.on_first_use)?;
    table.refuse_unknown(|key| advice_in_table(key, file))?;
    preset.path = path.ok_or_else(|| table.mistake("path", "missing key `path`"))?;
    preset.validate().map(|()| preset).map_err(|error| table.mistake(error.key, error))
}

fn roles(mut table: Table, scenario: &mut Scenario, file: &Table) -> Result<(), Mistake> {
    if scenario.workload.roles().is_empty() {
        return Err(table.mistake("", "this workload has no roles; set `clients` at the top of the file"));
    }
    for (name, counts) in scenario.workload.roles() {
        let key = syntax::key(name);
        let Some(count) = table.get::<usize>(&key)? else { continue };
        if count < *counts.start() {
            return Err(table.mistake(&key, format!("`{key}` must be at least {}", counts.start())));
        }
        scenario.definition.roles.insert(name.to_string(), count);
    }
    table.refuse_unknown(|key| advice_in_table(key, file))
}

/// Reads the faults, and returns the tables of those that are scripted.
fn faults<'a>(file: &mut Table<'a>, definition: &mut Definition) -> Result<Vec<Table<'a>>, Mistake> {
    let scripted = file.tables("faults").map_err(|mistake| Mistake {
        problem: format!("{}, or name kinds in `random_faults`", mistake.problem),
        ..mistake
    })?;
    let (kinds, more): (_, Option<Vec<FaultKind>>) = (file.list("random_faults")?, file.list("more_faults")?);
    if more.is_some() && (scripted.is_some() || kinds.is_none() && matches!(definition.faults, Faults::Scripted(_))) {
        return Err(file.mistake("more_faults", "`more_faults` adds to random faults, and these are scripted"));
    }
    match (kinds, scripted) {
        (None, None) => {}
        (Some(kinds), None) => definition.faults = Faults::Random(kinds),
        (None, Some(tables)) if tables.len() > MAX_FAULTS => {
            return Err(tables[MAX_FAULTS].mistake("", format!("there may be at most {MAX_FAULTS} faults")));
        }
        (None, Some(mut tables)) => {
            definition.faults =
                Faults::Scripted(tables.iter_mut().map(|it| fault(it, file)).collect::<Result<_, _>>()?);
            return Ok(tables);
        }
        (Some(_), Some(_)) => {
            let problem = "faults are either random or scripted; remove `random_faults` or the [[faults]]";
            return Err(file.mistake("random_faults", problem));
        }
    }
    if let Faults::Random(kinds) = &mut definition.faults {
        kinds.extend(more.into_iter().flatten());
    }
    Ok(Vec::new())
}

fn fault(table: &mut Table, file: &Table) -> Result<Fault, Mistake> {
    let kind = table.get::<String>("kind")?;
    for key in ["at", "after", "delay", "lasts", "by"] {
        table.get::<Duration>(key)?;
    }
    for key in ["nth", "percent"] {
        table.get::<u32>(key)?;
    }
    table.get::<Moment>("on")?;
    table.get::<Moment>("then")?;
    table.get::<Direction>("direction")?;
    table.get::<WriteKind>("write")?;
    table.get::<String>("node")?;
    targets(table)?;
    table.refuse_unknown(|key| match key {
        "clients" => Some("a fault strikes one `client`, and the number of clients goes at the top of the file"),
        "duration" | "for" => Some("did you mean `lasts`?"),
        "type" | "action" => Some("did you mean `kind`?"),
        _ => advice_in_table(key, file),
    })?;
    // These are names for counting and for `random_faults`, and easily taken for kinds that can be scripted.
    let instead = match kind.as_deref() {
        Some("leader-crash") => "kind = \"crash\" and server = \"leader\"",
        Some("follower-crash") => "kind = \"crash\" and server = \"follower\"",
        Some("ensemble-crash") => "kind = \"crash\" and server = \"all\"",
        Some("operator-delete") => "kind = \"delete\"",
        Some("one-way-partition") => "kind = \"partition\" and direction = \"inbound\" or \"outbound\"",
        _ => {
            let fault: Fault = table.whole("kind")?;
            return fault.validate().map(|()| fault).map_err(|error| table.mistake(error.key, error));
        }
    };
    Err(table.mistake("kind", format!("to script this fault, write {instead}")))
}

fn targets(fault: &mut Table) -> Result<(Option<ClientPick>, Vec<ServerPick>), Mistake> {
    let mut servers: Vec<_> = fault.list("servers")?.unwrap_or_default();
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
    let raised_by: &[_] = if error.key == "max_latency" { &["min_latency", "latency"] } else { &[] };
    let mut keys = problem.split('`').skip(1).step_by(2).chain(raised_by.iter().copied());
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

fn advice_in_table(key: &str, file: &Table) -> Option<&'static str> {
    file.knows(key).then_some("a setting of the whole scenario goes above the first line in square brackets")
}
