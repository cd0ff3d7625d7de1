//! One run as a page that works offline. Rust turns the history into plain data, and the page's scripts draw it.

mod events;
mod spans;
mod tree;

use crate::{Summary, Verdict};
use askama::Template;
use serde::Serialize;
use zksim_models::{
    Set,
    check::Violation,
    history::{ClientId, History, NodeId, ServerId},
};

/// The page's code, in the order in which it runs.
const SCRIPTS: [&str; 10] = [
    include_str!("../../templates/timeline/data.js"),
    include_str!("../../templates/timeline/look.js"),
    include_str!("../../templates/timeline/scale.js"),
    include_str!("../../templates/timeline/view.js"),
    include_str!("../../templates/timeline/bars.js"),
    include_str!("../../templates/timeline/labels.js"),
    include_str!("../../templates/timeline/frame.js"),
    include_str!("../../templates/timeline/paint.js"),
    include_str!("../../templates/timeline/panel.js"),
    include_str!("../../templates/timeline/controls.js"),
];

/// What a timeline shows.
#[derive(Clone, Copy, Debug)]
pub struct Timeline<'a> {
    /// What the run is called.
    pub name: &'a str,
    /// Its seed, if it has one.
    pub seed: Option<u64>,
    /// Its verdict, if anything judged it.
    pub summary: Option<&'a Summary>,
    /// Its ensemble, clients and faults in a few words.
    pub setting: &'a str,
    /// What happened. There are arrows only if messages were recorded.
    pub history: &'a History,
    /// What to mark and to open on.
    pub violation: Option<&'a Violation>,
}

#[derive(Template)]
#[template(path = "timeline.html")]
struct Page<'a> {
    timeline: &'a Timeline<'a>,
    badge: &'static str,
    verdict: String,
    run: Run,
}

/// What `data.js` reads. Events, lanes and words are named by their positions.
#[derive(Serialize)]
struct Run {
    lanes: Vec<String>,
    /// How many lanes are not clients'.
    pinned: usize,
    events: Vec<events::Row>,
    spans: Vec<spans::Span>,
    faults: Vec<spans::Band>,
    nodes: Vec<tree::Version>,
    words: Vec<String>,
    violation: Option<usize>,
    /// The events that explain the verdict, in order.
    landmarks: Vec<usize>,
    started: usize,
}

/// Each text once.
#[derive(Default)]
struct Words(Set<String>);

impl Words {
    fn id(&mut self, text: impl ToString) -> usize {
        self.0.insert_full(text.to_string()).0
    }
}

/// The lane of what belongs to no one node, such as commits. The servers' lanes follow it, and then the clients'.
const ENSEMBLE_LANE: usize = 0;

fn lane(history: &History, node: NodeId) -> usize {
    match node {
        NodeId::Server(server) => 1 + server.index(),
        NodeId::Client(client) => 1 + history.servers + client.index(),
    }
}

impl Timeline<'_> {
    /// One self-contained HTML file.
    pub fn to_html(&self) -> String {
        let (badge, verdict) = match self.summary.map(|summary| (&summary.failure, summary.verdict())) {
            None => ("unjudged", "This is what passed on the clients' links. No checker has judged it.".into()),
            Some((Some(failure), _)) => ("fail", format!("{}: {}.", failure.property.failed(), failure.summary)),
            Some((_, Verdict::Inconclusive(why))) => ("inconclusive", why),
            Some(_) => ("pass", "Every property that was demanded holds.".into()),
        };
        Page { timeline: self, badge, verdict, run: self.run() }.to_string()
    }

    fn run(&self) -> Run {
        let (history, mut words) = (self.history, Words::default());
        let servers = (0..history.servers).map(|server| ServerId(server as u8).to_string());
        let clients = (0..history.clients).map(|client| history.name(ClientId(client as u32)));
        Run {
            lanes: ["ensemble".into()].into_iter().chain(servers).chain(clients).collect(),
            pinned: 1 + history.servers,
            events: events::rows(history, &mut words),
            spans: spans::spans(history, &mut words),
            faults: spans::bands(history),
            nodes: tree::versions(history, &mut words),
            words: words.0.into_iter().collect(),
            violation: self.violation.map(|violation| violation.at.0),
            landmarks: events::landmarks(history, self.violation),
            started: events::started(history),
        }
    }
}
