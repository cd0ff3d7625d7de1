use super::TtlNodeRecipe;
use crate::recipes::TtlNode;
use crate::{Catalogue, Client, Connect, Fallible, Scenario};
use std::time::Duration;

pub(crate) fn catalogue<C: Connect>() -> Catalogue {
    let scenario = Scenario::ttl_node(async |zk, path| Ok(Owner { zk: C::connect(zk).await?, path, node: None }));
    Catalogue::new().with(
        "ttl-node/touched",
        "A node that outlasts sessions, and runs out once its owner stops",
        scenario,
    )
}

struct Owner<C: Client> {
    zk: C,
    path: String,
    node: Option<TtlNode<C>>,
}

impl<C: Client> TtlNodeRecipe for Owner<C> {
    async fn start(&mut self, data: &[u8], ttl: Duration) -> Fallible {
        self.node = Some(TtlNode::start(&self.zk, &self.path, data, ttl).await?);
        Ok(())
    }

    async fn set_data(&mut self, data: &[u8]) -> Fallible {
        Ok(self.node.as_ref().ok_or("it has not started")?.set_data(data).await?)
    }
}
