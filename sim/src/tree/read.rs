//! Answers reads from the local replica.

use super::{Identity, Node, Tree};
use zksim_models::{Error, Permissions, Read, Response, Result, SessionId};

impl Tree {
    pub fn read(&self, read: Read, path: &str, session: SessionId, who: &Identity) -> Result<Response> {
        let node = self.get(path).ok_or(Error::NoNode);
        let readable = |wanted| node.and_then(|node| who.require(wanted, &node.acls).map(|()| node));
        let read_only = || readable(Permissions::READ);
        Ok(match read {
            Read::Exists if node.is_err() && path.contains('\0') => return Err(Error::BadArguments),
            Read::Exists if node.is_err() => Response::Missing,
            Read::Exists => Response::Stat(read_only()?.stat()),
            Read::GetData => read_only().map(|node| Response::Data(node.data.clone(), node.stat()))?,
            Read::GetChildren => Response::Children(child_names(read_only()?)),
            Read::GetChildren2 => read_only().map(|node| Response::Children2(child_names(node), node.stat()))?,
            Read::GetAcl => {
                let node = readable(Permissions::READ | Permissions::ADMIN)?;
                Response::Acls(who.view(&node.acls), node.stat())
            }
            Read::GetEphemerals => {
                Response::Paths(self.ephemerals_of(session).filter(|own| own.starts_with(path)).cloned().collect())
            }
            Read::GetAllChildrenNumber => Response::Count(self.descendants(read_only()?)),
        })
    }

    fn descendants(&self, node: &Node) -> usize {
        let (mut count, mut unvisited) = (0, vec![node]);
        while let Some(node) = unvisited.pop() {
            count += node.children.len();
            unvisited.extend(node.children.iter().map(|(_, path)| &self.nodes[path]));
        }
        count
    }
}

fn child_names(node: &Node) -> Vec<String> {
    let Some((_, first)) = node.children.first() else { return Vec::new() };
    let name_start = first.len() - first.name().len();
    node.children.iter().map(|(_, path)| path[name_start..].to_owned()).collect()
}
