//! Writes a scenario as a file to start from.

use super::VERSION;
use crate::{ClusterChoices, Definition, Faults, Load};
use serde::Serialize;
use std::{collections::BTreeMap, ops::RangeInclusive};
use toml::{Table, Value};
use zksim_sim::ClusterConfig;

pub(super) fn scenario(
    name: &str,
    recipe: &str,
    definition: &Definition,
    all_roles: &[(&str, RangeInclusive<usize>)],
) -> String {
    let Definition { clients, roles, cluster, load, demands, faults, limits, techniques } = definition;
    // Tables come last, since a key that follows one would belong to it.
    let (mut cluster, mut tables) = (table(cluster), entry("limits", limits));
    let mut defaults = table(ClusterChoices::from(ClusterConfig::default()));
    defaults.remove("presets");
    tables.extend(["costs", "zones"].into_iter().filter_map(|key| Some((key.into(), cluster.remove(key)?))));
    let presets = cluster.remove("presets");
    match presets.filter(|presets| presets.as_array().is_some_and(Vec::is_empty)) {
        Some(none) => cluster.extend(entry("presets", none)),
        None => tables.extend(definition.cluster.presets.iter().flat_map(|presets| entry("presets", presets))),
    }
    let (left_out, faults) = match faults {
        Faults::Random(kinds) => {
            let lists = [entry("random_faults", kinds), entry("techniques", techniques)];
            ("is drawn from each seed", lists.map(text).concat())
        }
        Faults::Scripted(plan) if plan.is_empty() => ("has its default", text(entry("faults", plan))),
        Faults::Scripted(plan) => {
            tables.extend(entry("faults", plan));
            ("has its default", String::new())
        }
    };
    let heading = [entry("version", VERSION), entry("name", name), entry("recipe", recipe)].map(text).concat();
    let clients = clients.map_or("# clients = 3\n".into(), |clients| text(entry("clients", clients)));
    let (clients, roles) = match all_roles {
        [] => (clients, String::new()),
        _ => {
            let most = all_roles.iter().map(|(name, counts)| (*name, counts.end())).collect::<BTreeMap<_, _>>();
            (String::new(), format!("\n[roles]\n{}", fixed_or_commented(table(roles), table(most))))
        }
    };
    let sections = [
        format!("# A setting that is commented out {left_out}.\n{heading}"),
        format!("# What the clients do.\n{clients}{}", fixed_or_commented(table(load), table(Load::default()))),
        format!("# The ensemble and its network.\n{}", fixed_or_commented(cluster, defaults)),
        format!("# What must hold.\n{}", text(table(demands))),
        format!("# What goes wrong, and how long a run may take.\n{faults}"),
        text(tables) + &roles,
    ];
    sections.join("\n")
}

fn fixed_or_commented(fixed: Table, mut defaults: Table) -> String {
    defaults.retain(|key, _| !fixed.contains_key(key));
    text(fixed) + &text(defaults).lines().map(|line| format!("# {line}\n")).collect::<String>()
}

fn entry(key: &str, value: impl Serialize) -> Table {
    Table::from_iter([(key.into(), Value::try_from(value).expect("TOML can hold every valid setting"))])
}

fn table(settings: impl Serialize) -> Table {
    Table::try_from(settings).expect("TOML can hold every valid setting")
}

fn text(table: Table) -> String {
    toml::to_string_pretty(&table).expect("a table is valid TOML")
}
