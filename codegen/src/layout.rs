//! Decides what printing needs to know of the whole graph: names, boxes and what `Debug` hides.

use std::collections::{BTreeMap, BTreeSet};

use cfn_schema::{Provider, Schema, Shape, ShapeId};
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use proc_macro2::Ident;

use crate::names::{self, Claim};

/// Arrays and maps nested deeper than this get a name, which keeps every written type short.
const MAX_ANONYMOUS_NESTING: usize = 12;

pub(crate) struct Layout {
    /// The shapes that are Rust types of their own.
    pub names: BTreeMap<ShapeId, Ident>,
    /// For each shape, the cycle of by-value edges that it is on.
    cycle: BTreeMap<ShapeId, usize>,
    /// Shapes that only ever hold write-only values or the type configuration.
    pub secret: BTreeSet<ShapeId>,
}

impl Layout {
    pub fn new(provider: &Provider) -> Self {
        let schema = provider.schema();
        let by_value = components(schema, |shape| match shape {
            Shape::Array(_) | Shape::Map(_) => Vec::new(),
            Shape::Object(object) => object.fields.iter().map(|field| field.shape).collect(),
            other => other.children(),
        });
        let cycle =
            (0..).zip(by_value).flat_map(|(index, members)| members.into_iter().map(move |id| (id, index)));

        let public = reachable(schema, [schema.model].into_iter().chain(schema.list_filter), |shape| {
            shape
                .fields()
                .iter()
                .filter(|field| !field.secret)
                .map(|field| field.shape)
                .chain(shape.parts())
                .collect()
        });
        let used = reachable(schema, [schema.model].into_iter().chain(schema.configuration), Shape::children);
        Self { names: type_names(provider), cycle: cycle.collect(), secret: &used - &public }
    }

    /// Whether `owner` holds `held` by value on a cycle. Boxing every such edge needs no traversal order.
    pub fn needs_box(&self, owner: ShapeId, held: ShapeId) -> bool {
        self.cycle[&owner] == self.cycle[&held]
    }
}

fn is_nominal(shape: &Shape) -> bool {
    matches!(shape, Shape::Object(_) | Shape::Choice(_) | Shape::Enum(_) | Shape::Kinds(_))
}

fn type_names(provider: &Provider) -> BTreeMap<ShapeId, Ident> {
    let schema = provider.schema();
    let mut named: BTreeSet<_> =
        schema.shapes().filter(|(_, shape)| is_nominal(shape)).map(|(id, _)| id).collect();
    // An array of itself has no finite spelling either.
    let mut nesting = BTreeMap::new();
    for members in components(schema, |shape| if is_nominal(shape) { Vec::new() } else { shape.parts() }) {
        for &id in members.iter().filter(|id| !is_nominal(&schema[**id])) {
            let parts = schema[id].parts();
            let depth = 1 + parts.iter().filter_map(|part| nesting.get(part)).max().unwrap_or(&0);
            let is_endless = members.len() > 1 || parts.contains(&id) || depth > MAX_ANONYMOUS_NESTING;
            if is_endless && matches!(schema[id], Shape::Array(_) | Shape::Map(_)) {
                named.insert(id);
            } else {
                nesting.insert(id, depth);
            }
        }
    }

    let roots = [
        (Some(schema.model), "ResourceModel"),
        (schema.configuration, "TypeConfiguration"),
        (schema.list_filter, "ListFilter"),
    ];
    let fixed: BTreeMap<_, _> =
        roots.iter().filter_map(|(id, name)| Some(((*id)?, names::ident(name)))).collect();
    let origins = named
        .into_iter()
        .filter(|id| !fixed.contains_key(id))
        .filter_map(|id| Some((id, provider.origin(id)?)));
    let (ids, claims): (Vec<_>, Vec<_>) =
        origins.map(|(id, origin)| (id, Claim::for_type(&origin.words, &origin.pointer))).unzip();
    let reserved = ["Identifier", "ListFilter", "ResourceModel", "Self", "TypeConfiguration"];
    ids.into_iter().zip(names::allocate(&claims, &reserved)).chain(fixed).collect()
}

/// The strongly connected components, each after those that it leads to.
fn components(schema: &Schema, edges: impl Fn(&Shape) -> Vec<ShapeId>) -> Vec<Vec<ShapeId>> {
    let mut graph = DiGraph::<ShapeId, ()>::new();
    for (id, _) in schema.shapes() {
        graph.add_node(id);
    }
    for (id, shape) in schema.shapes() {
        for to in edges(shape) {
            graph.add_edge(NodeIndex::new(id.index()), NodeIndex::new(to.index()), ());
        }
    }
    kosaraju_scc(&graph)
        .into_iter()
        .map(|nodes| nodes.into_iter().map(|node| graph[node]).collect())
        .collect()
}

fn reachable(
    schema: &Schema,
    roots: impl Iterator<Item = ShapeId>,
    edges: impl Fn(&Shape) -> Vec<ShapeId>,
) -> BTreeSet<ShapeId> {
    let (mut pending, mut seen) = (Vec::from_iter(roots), BTreeSet::new());
    while let Some(id) = pending.pop() {
        if seen.insert(id) {
            pending.extend(edges(&schema[id]));
        }
    }
    seen
}
