use super::RegistryRecipe;
use crate::families::shipped::{agreed, so_far};
use crate::recipes::{Discovery, Group, GroupEvent, GroupView, Membership, Registration, Registry, ServiceInstance};
use crate::{Catalogue, Client, Connect, Fallible, Scenario};
use futures_lite::{StreamExt, stream::BoxedLocal};
use std::collections::BTreeMap;

const SERVICE: &str = "billing";

pub(crate) fn catalogue<C: Connect>() -> Catalogue {
    Catalogue::new()
        .with(
            "group/members",
            "Who is in the cluster, with join and leave events",
            Scenario::registry(async |zk, path, name| {
                let group = Group::new(&C::connect(zk).await?, path)?;
                let view = group.watch().await?;
                Ok(Members {
                    events: view.events().boxed_local(),
                    told: BTreeMap::new(),
                    group,
                    view,
                    name,
                    membership: None,
                })
            }),
        )
        .with(
            "registry/services",
            "Instances register, update and unregister, and find each other",
            Scenario::registry(async |zk, path, id| {
                let registry = Registry::new(&C::connect(zk).await?, path)?;
                Ok(Services { discovery: registry.discover(SERVICE).await?, registry, id, registration: None })
            }),
        )
}

struct Members<C: Client> {
    group: Group<C>,
    view: GroupView,
    events: BoxedLocal<GroupEvent>,
    /// The members as the events so far have them.
    told: BTreeMap<String, Vec<u8>>,
    name: String,
    membership: Option<Membership>,
}

impl<C: Client> RegistryRecipe for Members<C> {
    const OUTLASTS_ITS_SESSION: bool = true;

    async fn register(&mut self, record: &str) -> Fallible {
        self.membership = Some(self.group.join(&self.name, record.as_bytes()).await?);
        Ok(())
    }

    async fn unregister(&mut self) -> Fallible {
        // Dropping it leaves too, and the next join then races with its cleanup.
        drop(self.membership.take());
        Ok(())
    }

    async fn records(&mut self) -> Fallible<Vec<Vec<u8>>> {
        let told = &mut self.told;
        for event in so_far(&mut self.events) {
            match event {
                GroupEvent::Joined(name, data) | GroupEvent::Updated(name, data) => told.insert(name, data),
                GroupEvent::Left(name) => told.remove(&name),
            };
        }
        Ok(agreed(agreed(self.view.members(), told.clone())?, self.group.members().await?)?.into_values().collect())
    }

    async fn look_up(&mut self) -> Fallible<Vec<Vec<u8>>> {
        Ok(self.group.members().await?.into_values().collect())
    }

    async fn update(&mut self, record: &str) -> Fallible {
        Ok(self.membership.as_ref().ok_or("it has not joined")?.update(record.as_bytes()).await?)
    }
}

struct Services<C: Client> {
    registry: Registry<C>,
    discovery: Discovery,
    id: String,
    registration: Option<Registration>,
}

impl<C: Client> RegistryRecipe for Services<C> {
    const OUTLASTS_ITS_SESSION: bool = true;

    async fn register(&mut self, record: &str) -> Fallible {
        self.registration = Some(self.registry.register(&ServiceInstance::new(SERVICE, &self.id, record, 80)).await?);
        Ok(())
    }

    async fn unregister(&mut self) -> Fallible {
        Ok(self.registration.take().ok_or("it has not registered")?.unregister().await?)
    }

    async fn records(&mut self) -> Fallible<Vec<Vec<u8>>> {
        let instances = agreed(self.discovery.instances(), self.registry.instances(SERVICE).await?)?;
        if !instances.is_empty() {
            agreed(self.registry.names().await?, vec![SERVICE.into()])?;
        }
        agreed(so_far(&mut self.discovery.changes()).count(), instances.len())?;
        Ok(self.discovery.addresses().into_iter().map(|(address, _)| address.into()).collect())
    }

    async fn look_up(&mut self) -> Fallible<Vec<Vec<u8>>> {
        Ok(self
            .registry
            .instances(SERVICE)
            .await?
            .into_iter()
            .filter_map(|instance| instance.address)
            .map(Vec::from)
            .collect())
    }

    async fn update(&mut self, record: &str) -> Fallible {
        let registration = self.registration.as_ref().ok_or("it has not registered")?;
        Ok(registration.update(&ServiceInstance::new(SERVICE, &self.id, record, 80)).await?)
    }
}
