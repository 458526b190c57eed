//! Dependency order, for resources and for conditions.

use std::collections::{BTreeSet, HashMap};

use petgraph::algo::kosaraju_scc;
use petgraph::graphmap::DiGraphMap;
use serde::{Deserialize, Serialize};

/// The logical ids of a template as they were written, which its `Value` does not keep.
///
/// It is part of the state format. State that lacks it gives an empty one, which rearranges nothing.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct WrittenOrder(Vec<String>);

/// Moving a resource within its template is no change to the stack, so all orders are equal.
impl PartialEq for WrittenOrder {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl WrittenOrder {
    pub(super) fn new(ids: &[&str]) -> Self {
        Self(ids.iter().map(|id| (*id).to_owned()).collect())
    }

    pub(super) fn arrange(&self, ids: &mut [&String]) {
        let positions: HashMap<_, _> = self.0.iter().zip(0..).collect();
        ids.sort_by_key(|id| positions.get(id));
    }
}

/// Sorts the indices of `needs` so that each comes after those it needs, and is otherwise in place.
/// Also returns each cycle. Whatever is in or behind a cycle comes last.
pub(super) fn sort(needs: &[BTreeSet<usize>]) -> (Vec<usize>, Vec<Vec<usize>>) {
    let edges =
        needs.iter().enumerate().flat_map(|(node, needed)| needed.iter().map(move |first| (*first, node)));
    let graph = DiGraphMap::<usize, ()>::from_edges(edges);
    let mut waiting: Vec<_> = needs.iter().map(BTreeSet::len).collect();
    let mut ready: BTreeSet<_> = (0..needs.len()).filter(|node| waiting[*node] == 0).collect();
    let mut order = Vec::new();
    while let Some(node) = ready.pop_first() {
        order.push(node);
        for next in graph.neighbors(node) {
            waiting[next] -= 1;
            if waiting[next] == 0 {
                ready.insert(next);
            }
        }
    }
    order.extend((0..needs.len()).filter(|node| waiting[*node] > 0));
    let mut cycles = kosaraju_scc(&graph);
    cycles.retain(|group| group.len() > 1 || group.iter().any(|node| needs[*node].contains(node)));
    cycles.iter_mut().for_each(|cycle| cycle.sort());
    (order, cycles)
}
