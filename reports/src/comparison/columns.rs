//! The columns of a comparison's tables, and what each means.

use super::{Measurement, rounded};

pub(super) struct Column {
    pub heading: &'static str,
    #[cfg_attr(not(feature = "html"), expect(dead_code, reason = "only the page has room for it"))]
    pub meaning: &'static str,
    cell: fn(&Measurement) -> String,
}

/// Rows in groups of one setting. Each begins with the swept settings and the name of its lock.
pub(super) struct Grid {
    pub title: &'static str,
    pub headings: Vec<&'static str>,
    /// Where that name is.
    pub name_column: usize,
    #[cfg_attr(not(feature = "html"), expect(dead_code, reason = "only the page explains them"))]
    pub columns: &'static [Column],
    pub groups: Vec<Vec<Vec<String>>>,
}

const fn column(heading: &'static str, meaning: &'static str, cell: fn(&Measurement) -> String) -> Column {
    Column { heading, meaning, cell }
}

fn with_spread(row: &Measurement, [low, median, high]: [f64; 3]) -> String {
    let percent = if median > 0.0 { 50.0 * (high - low) / median } else { 0.0 };
    if row.seeds > 1 { format!("{} ±{percent:.0}%", rounded(median)) } else { rounded(median) }
}

fn if_known(value: Option<f64>, words: fn(f64) -> String) -> String {
    value.map_or("-".into(), words)
}

const MEDIAN_WAIT: Column =
    column("wait\np50", "Half of the acquires took no longer, in ms from when each was due.", |row| {
        with_spread(row, [row.wait_p50_low_ms, row.wait_p50_ms, row.wait_p50_high_ms])
    });
const TAIL_WAIT: Column = column("wait\np99", "99 in 100 acquires took no longer.", |row| {
    with_spread(row, [row.wait_p99_low_ms, row.wait_p99_ms, row.wait_p99_high_ms])
});
const LONGEST_WAIT: Column = column("wait\nmax", "The longest wait of any seed.", |row| rounded(row.wait_max_ms));
const READS: Column =
    column("read\np99", "99 in 100 reads of a client that does not contend took no longer, in ms.", |row| {
        if_known(row.read_p99_ms, |millis| format!("{millis:.1}"))
    });

const CALM: [Column; 12] = [
    MEDIAN_WAIT,
    TAIL_WAIT,
    LONGEST_WAIT,
    column(
        "max\ngrants/s",
        "Grants a second when every client, of up to 200, asks again as soon as it has released.",
        |row| with_spread(row, [row.max_grants_low, row.max_grants_per_second, row.max_grants_high]),
    ),
    column("out of\norder", "The share of grants that were made while an earlier arrival still waited.", |row| {
        format!("{}%", (100 * row.out_of_order_grants).div_ceil(row.acquires))
    }),
    column(
        "most\npassed",
        "The most later arrivals that were served while one waited. It is 0 for a fair lock.",
        |row| row.most_overtaken.to_string(),
    ),
    column("requests", "Requests from contenders for each acquire and its release.", |row| {
        format!("{:.2}", row.requests_per_acquire)
    }),
    column("watch\nevents", "Notifications to contenders for each acquire.", |row| {
        format!("{:.2}", row.notifications_per_acquire)
    }),
    column("reply\nbytes", "The size of the replies and events for each acquire.", |row| {
        format!("{:.0}", row.reply_bytes_per_acquire)
    }),
    column("server\nmsgs", "Messages between servers for each acquire.", |row| {
        if_known(row.server_messages_per_acquire, |messages| format!("{messages:.1}"))
    }),
    column(
        "leader\nbusy",
        "The share of the time for which the leader worked. Near 100%, every client waits for it.",
        |row| if_known(row.leader_utilisation, |share| format!("{:.1}%", 100.0 * share)),
    ),
    READS,
];

const FAILOVER: [Column; 7] = [
    column("stall", "The longest time after the crash in which somebody waited and nobody held, in ms.", |row| {
        if_known(row.stall_ms, rounded)
    }),
    column("mean\nrequests/s", "Requests from contenders a second, over the whole run.", |row| {
        rounded(row.requests_per_second)
    }),
    column(
        "burst\nrequests/s",
        "The same in the busiest fifth of a second of the ten seconds after the crash.",
        |row| if_known(row.burst_requests_per_second, rounded),
    ),
    MEDIAN_WAIT,
    TAIL_WAIT,
    LONGEST_WAIT,
    READS,
];

/// The table of the rows without a failover, and that of those with one if there are any.
pub(super) fn grids(rows: &[Measurement]) -> Vec<Grid> {
    let grid = |title, columns: &'static [Column], failover: bool| {
        let rows: Vec<_> = rows.iter().filter(|row| row.failover == failover).collect();
        let settings = &rows.first()?.swept;
        let headings = settings.iter().map(|it| it.name).chain(["lock"]).chain(columns.iter().map(|it| it.heading));
        let cells = |row: &&Measurement| {
            let name = row.name() + if row.overloaded { " (overloaded)" } else { "" };
            let settings = row.swept.iter().map(|it| it.label.clone());
            settings.chain([name]).chain(columns.iter().map(|column| (column.cell)(row))).collect()
        };
        let groups = rows.chunk_by(|a, b| a.swept == b.swept).map(|group| group.iter().map(cells).collect()).collect();
        Some(Grid { title, headings: headings.collect(), name_column: settings.len(), columns, groups })
    };
    let calm = grid("Times are in milliseconds. Traffic is for one acquire and its release.", &CALM, false);
    calm.into_iter()
        .chain(grid("Again, with a crash of the leader a third of the way through.", &FAILOVER, true))
        .collect()
}
