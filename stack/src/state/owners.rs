//! Which stack a physical resource belongs to.

use std::collections::HashMap;
use std::path::PathBuf;

use cfn_schema::Schema;

use super::{Instance, Journal, Mutation, Store, Tree, home_of};
use crate::Error;

/// The other journals of a store, each read again only when it has grown.
#[derive(Default)]
pub(crate) struct Owners {
    trees: HashMap<PathBuf, (u64, Tree)>,
}

impl Owners {
    /// The stack and logical id that hold a resource, leaving out the instance with the key `asker`.
    pub fn find(
        &mut self,
        store: &Store,
        own: &Journal,
        schema: &Schema,
        physical_id: &str,
        asker: &str,
    ) -> Result<Option<(String, String)>, Error> {
        for path in store.files(|_| true)?.into_iter().filter(|path| *path != own.path) {
            let length = path.metadata().map_err(|error| Error::state(&path, error))?.len();
            if self.trees.get(&path).is_none_or(|(known, _)| *known != length) {
                let tree = Journal::read(&path)?.tree;
                self.trees.insert(path, (length, tree));
            }
        }
        let is_creating_it = |instance: &Instance| {
            instance.is_in_the_middle_of(Mutation::Create)
                && instance.type_name == schema.type_name
                && schema.physical_id(&instance.properties).as_deref() == Some(physical_id)
        };
        let others = self.trees.values().map(|(_, tree)| tree);
        let nearby = others.filter(|tree| home_of(&tree.root) == home_of(&own.tree.root));
        let found = nearby.chain([&own.tree]).flat_map(Tree::instances).find(|(_, _, instance)| {
            instance.key != asker && (instance.is(&schema.type_name, physical_id) || is_creating_it(instance))
        });
        Ok(found.map(|(stack, id, _)| (stack.id.clone(), id.clone())))
    }
}
