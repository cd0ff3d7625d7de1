//! A test whose clients play named roles.

use crate::{
    Actor, Case, Cast, Demands, Fallible, Property, Workload, check::Checker, history::ClientId, sim::MAX_CLIENTS,
};
use futures_lite::future::BoxedLocal;
use std::{ops::RangeInclusive, rc::Rc, sync::Arc};

type Code<S> = Arc<dyn Fn(Actor, Rc<S>) -> BoxedLocal<Fallible> + Send + Sync>;

/// A workload of named roles, for [`Scenario::new`](crate::Scenario::new). Reports call its clients "broker 0",
/// "broker 1" and so on. Each seed draws how many play each role, and a failure shrinks to the fewest that show it.
///
/// A client that crashes runs its code again from the start. `S` stands for the world outside the processes and
/// ZooKeeper, and outlives their crashes.
pub struct Protocol<S> {
    share: Box<dyn Fn() -> S + Send + Sync>,
    setup: Option<Code<S>>,
    roles: Vec<(&'static str, RangeInclusive<usize>)>,
    /// For each role, its code and whether it is a service.
    code: Vec<(Code<S>, bool)>,
}

fn boxed<S: 'static>(code: impl AsyncFn(Actor, &S) -> Fallible + Send + Sync + 'static) -> Code<S> {
    let code = Arc::new(code);
    Arc::new(move |actor, shared| {
        let code = code.clone();
        Box::pin(async move { code(actor, &shared).await })
    })
}

impl<S: 'static> Protocol<S> {
    /// No roles yet. `share` is called once a run, and every client is given what it makes.
    pub fn sharing(share: impl Fn() -> S + Send + Sync + 'static) -> Self {
        Self { share: Box::new(share), setup: None, roles: Vec::new(), code: Vec::new() }
    }

    /// Adds a role whose code must return. If it does not, the run fails `progress`.
    ///
    /// # Panics
    ///
    /// If `counts` is empty, or the name is empty, taken or "server".
    #[track_caller]
    pub fn role(
        mut self,
        name: &'static str,
        counts: RangeInclusive<usize>,
        code: impl AsyncFn(Actor, &S) -> Fallible + Send + Sync + 'static,
    ) -> Self {
        if let Err(problem) = self.check_role(name, &counts) {
            panic!("{problem}");
        }
        self.roles.push((name, counts));
        self.code.push((boxed(code), false));
        self
    }

    pub(super) fn check_role(&self, name: &str, counts: &RangeInclusive<usize>) -> Result<(), String> {
        if name.is_empty() || name == "server" || self.roles.iter().any(|(other, _)| *other == name) {
            return Err(format!("a role needs a name of its own, and {name:?} is none"));
        }
        if counts.is_empty() || *counts.end() > MAX_CLIENTS {
            return Err(format!("{name} cannot have {counts:?} clients"));
        }
        Ok(())
    }

    /// As [`Protocol::role`], for code that runs until the run ends. That is once the other roles have returned, the
    /// faults are over and all is at rest.
    #[track_caller]
    pub fn service(
        self,
        name: &'static str,
        counts: RangeInclusive<usize>,
        code: impl AsyncFn(Actor, &S) -> Fallible + Send + Sync + 'static,
    ) -> Self {
        let mut protocol = self.role(name, counts, code);
        protocol.code.last_mut().expect("it has just been added").1 = true;
        protocol
    }

    /// The first client runs `setup` before any role starts, free of faults.
    pub fn with_setup(self, setup: impl AsyncFn(Actor, &S) -> Fallible + Send + Sync + 'static) -> Self {
        Self { setup: Some(boxed(setup)), ..self }
    }
}

impl<S: 'static> Workload for Protocol<S> {
    fn cast(&self, case: &Case) -> Cast {
        let counts = case.run.roles.0.iter().map(|(_, count)| *count);
        let clients = self.code.iter().zip(counts).flat_map(|(code, count)| std::iter::repeat_n(code.clone(), count));
        let (code, are_services): (Vec<_>, Vec<_>) = clients.unzip();
        let services = (0..).map(ClientId).zip(are_services).filter_map(|(client, is)| is.then_some(client));
        let shared = Rc::new((self.share)());
        let setup = self.setup.clone().map(|setup| (setup, shared.clone()));
        let cast =
            Cast::new(async move |actor| code[actor.id().index()](actor, shared.clone()).await).with_services(services);
        match setup {
            Some((setup, shared)) => cast.with_setup(async move |actor| setup(actor, shared.clone()).await),
            None => cast,
        }
    }

    fn checkers(&self, demands: &Demands) -> Vec<Box<dyn Checker>> {
        super::checkers(demands)
    }

    fn promises(&self) -> Vec<Property> {
        Vec::new()
    }

    fn is_free_form(&self) -> bool {
        true
    }

    fn most_clients(&self) -> usize {
        MAX_CLIENTS
    }

    fn roles(&self) -> &[(&'static str, RangeInclusive<usize>)] {
        &self.roles
    }
}
