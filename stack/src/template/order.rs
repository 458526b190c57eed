//! Dependency order, for resources and for conditions.

use std::collections::BTreeSet;

use petgraph::algo::kosaraju_scc;
use petgraph::graphmap::DiGraphMap;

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
