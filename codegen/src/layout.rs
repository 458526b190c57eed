//! Decides what printing needs to know of the whole graph: names, boxes and what `Debug` hides.
//!
//! Afterwards each type can be printed by itself. No decision depends on the order of keys in the schema.

use std::collections::{BTreeMap, BTreeSet};

use cfn_schema::{Schema, Shape, ShapeId};
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use proc_macro2::Ident;

use crate::input::Input;
use crate::names::{self, Claim};

/// Arrays and maps nested deeper than this get a name, which keeps every written type short.
const MAX_ANONYMOUS_NESTING: usize = 12;

/// The names that no type of a schema can have, because generated code or Rust needs them.
const RESERVED: [&str; 5] = ["Identifier", "ListFilter", "ResourceModel", "Self", "TypeConfiguration"];
const RESERVED_IN_HOOKS: [&str; 2] = ["Hook", "Request"];

/// The decisions for one schema.
pub(crate) struct Layout {
    /// The shapes that are Rust types of their own.
    pub names: BTreeMap<ShapeId, Ident>,
    /// The same names, to look one up.
    declared: BTreeSet<String>,
    /// For each shape, the number of the cycle of by-value edges that it is on. One on no cycle has a
    /// number to itself.
    cycles: BTreeMap<ShapeId, usize>,
    /// Shapes that only ever hold write-only values or the type configuration, or that a shared file hides.
    secret: BTreeSet<ShapeId>,
}

impl Layout {
    pub fn new(input: Input) -> Self {
        let schema = input.schema();
        let names = type_names(input);
        let declared = names.values().map(Ident::to_string).collect();
        let secret = match input {
            Input::Resource(_) | Input::Hook(..) | Input::Target(_) => secret_shapes(schema),
            Input::Definitions(_) => hidden_shapes(schema),
        };
        Self { names, declared, cycles: by_value_cycles(schema), secret }
    }

    /// Whether one of the schema's types has this name.
    pub fn declares(&self, name: &str) -> bool {
        self.declared.contains(name)
    }

    /// The name of a type that goes with `owner`, such as its builder. It gives way to one of the schema's.
    pub fn companion(&self, owner: &Ident, suffix: &str) -> Ident {
        let name = format!("{owner}{suffix}");
        // No type of a schema ends in an underscore.
        names::ident(&if self.declares(&name) { name + "_" } else { name })
    }

    /// Whether `owner` holds `held` by value on a cycle. Every such edge is boxed, because to choose just
    /// one would make the types depend on the order of traversal.
    pub fn needs_box(&self, owner: ShapeId, held: ShapeId) -> bool {
        self.cycles[&owner] == self.cycles[&held]
    }

    /// Whether all of a shape's content is secret, wherever it is used.
    pub fn is_secret(&self, id: ShapeId) -> bool {
        self.secret.contains(&id)
    }
}

/// Numbers the cycles that would give a type an infinite size.
fn by_value_cycles(schema: &Schema) -> BTreeMap<ShapeId, usize> {
    // A `Vec` or a `BTreeMap`, such as that of an object's other properties, keeps its content on the heap.
    let held_by_value = |shape: &Shape| match shape {
        Shape::Array(_) | Shape::Map(_) => Vec::new(),
        Shape::Object(object) => object.fields.iter().map(|field| field.shape).collect(),
        other => other.children(),
    };
    let mut cycles = BTreeMap::new();
    for (number, members) in components(schema, held_by_value).into_iter().enumerate() {
        for id in members {
            cycles.insert(id, number);
        }
    }
    cycles
}

/// The shapes that are used, but only behind a write-only property or in the type configuration.
fn secret_shapes(schema: &Schema) -> BTreeSet<ShapeId> {
    let public_children = |shape: &Shape| {
        let public_fields = shape.fields().iter().filter(|field| !field.secret);
        public_fields.map(|field| field.shape).chain(shape.parts()).collect()
    };
    let public = reachable(schema, [schema.model].into_iter().chain(schema.list_filter), public_children);
    let used = reachable(schema, [schema.model].into_iter().chain(schema.configuration), Shape::children);
    &used - &public
}

/// The shapes within what a shared file hides. That file cannot know if a schema has another use for them.
fn hidden_shapes(schema: &Schema) -> BTreeSet<ShapeId> {
    let hidden_fields = schema.shapes().flat_map(|(_, shape)| shape.fields()).filter(|field| field.secret);
    reachable(schema, hidden_fields.map(|field| field.shape), Shape::children)
}

/// Whether Rust can express the shape only as a struct or an enum, which must have a name.
fn is_nominal(shape: &Shape) -> bool {
    matches!(shape, Shape::Object(_) | Shape::Choice(_) | Shape::Enum(_) | Shape::Kinds(_))
}

/// The shapes that get a name: the nominal ones, and arrays and maps that would be too long to write out.
fn named_shapes(schema: &Schema) -> BTreeSet<ShapeId> {
    let mut named = BTreeSet::new();
    // For each shape that stays anonymous, how many levels its written type has.
    let mut nesting = BTreeMap::new();
    let written_out_parts = |shape: &Shape| if is_nominal(shape) { Vec::new() } else { shape.parts() };
    for members in components(schema, written_out_parts) {
        for &id in &members {
            let shape = &schema[id];
            if is_nominal(shape) {
                named.insert(id);
                continue;
            }
            let parts = shape.parts();
            let depth = 1 + parts.iter().filter_map(|part| nesting.get(part)).max().unwrap_or(&0);
            // An array of itself has no finite spelling at all.
            let holds_itself = members.len() > 1 || parts.contains(&id);
            let is_collection = matches!(shape, Shape::Array(_) | Shape::Map(_));
            if is_collection && (holds_itself || depth > MAX_ANONYMOUS_NESTING) {
                named.insert(id);
            } else {
                nesting.insert(id, depth);
            }
        }
    }
    named
}

/// The roots have fixed names. The other types compete for theirs.
fn type_names(input: Input) -> BTreeMap<ShapeId, Ident> {
    let schema = input.schema();
    let mut type_names = BTreeMap::new();
    if !matches!(input, Input::Definitions(_)) {
        type_names.insert(schema.model, names::ident("ResourceModel"));
    }
    if let Some(id) = schema.configuration {
        type_names.insert(id, names::ident("TypeConfiguration"));
    }
    if let Some(id) = schema.list_filter {
        type_names.insert(id, names::ident("ListFilter"));
    }

    let mut claimants = Vec::new();
    let mut claims = Vec::new();
    for id in named_shapes(schema) {
        if !type_names.contains_key(&id)
            && let Some(origin) = input.origin(id)
        {
            claimants.push(id);
            claims.push(Claim::for_type(&origin.words, &origin.pointer));
        }
    }
    let mut reserved = RESERVED.to_vec();
    if let Input::Hook(..) = input {
        reserved.extend(RESERVED_IN_HOOKS);
    }
    type_names.extend(claimants.into_iter().zip(names::allocate(&claims, &reserved)));
    type_names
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
    let shapes_of = |nodes: Vec<NodeIndex>| nodes.into_iter().map(|node| graph[node]).collect();
    kosaraju_scc(&graph).into_iter().map(shapes_of).collect()
}

/// The `roots`, and every shape that `edges` lead to from them.
pub(crate) fn reachable(
    schema: &Schema,
    roots: impl IntoIterator<Item = ShapeId>,
    edges: impl Fn(&Shape) -> Vec<ShapeId>,
) -> BTreeSet<ShapeId> {
    let mut pending = Vec::from_iter(roots);
    let mut seen = BTreeSet::new();
    while let Some(id) = pending.pop() {
        if seen.insert(id) {
            pending.extend(edges(&schema[id]));
        }
    }
    seen
}
