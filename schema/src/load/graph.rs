//! Turns views into shapes, breadth first, so that no schema can exhaust the stack.

use std::collections::{BTreeSet, HashMap, VecDeque};
use std::rc::Rc;

use super::bundle::Bundle;
use super::view::{ArrayView, ObjectView, Others, TermId, View, Views, kind};
use super::{LoadError, Problem, ProblemKind, keywords};
use crate::shape::Branch;
use crate::{Array, Field, Object, Shape, ShapeId, child_pointer};

/// How deep objects and arrays may nest, through references too. The deepest known schema has 22.
const MAX_DEPTH: usize = 100;
const MAX_SHAPES: usize = 100_000;

/// Where a shape is written in the schema.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Origin {
    /// A JSON pointer into the provider's document.
    pub pointer: String,
    /// The definition and property names on the way there, with `Item` and `Value` for arrays and maps.
    pub words: Vec<String>,
    /// The schema's description.
    pub description: Option<String>,
}

pub(super) struct Graph {
    pub shapes: Vec<Shape>,
    pub origins: Vec<Option<Origin>>,
    pub model: ShapeId,
    pub configuration: Option<ShapeId>,
    pub list_filter: Option<ShapeId>,
}

pub(super) fn build(bundle: &Bundle, problems: &mut Vec<Problem>) -> Result<Graph, LoadError> {
    let mut builder = Builder {
        bundle,
        views: Views::new(bundle),
        shapes: Vec::new(),
        origins: Vec::new(),
        shared: Vec::new(),
        known: HashMap::new(),
        pending: VecDeque::new(),
        problems,
        depth: 0,
    };
    let model = builder.root(keywords::MODEL)?;
    let mut optional_root =
        |pointer| bundle.document.pointer(pointer).map(|_| builder.root(pointer)).transpose();
    let configuration = optional_root(keywords::CONFIGURATION)?;
    let list_filter = optional_root(keywords::LIST_FILTER)?;
    builder.drain()?;
    // Unused definitions get shapes too, so that starting to use one renames nothing.
    builder.depth = 0;
    for name in
        BTreeSet::from_iter(bundle.document["definitions"].as_object().into_iter().flat_map(|map| map.keys()))
    {
        let term = builder.views.at(child_pointer("/definitions", name));
        builder.shape(term)?;
    }
    builder.drain()?;
    Ok(Graph { shapes: builder.shapes, origins: builder.origins, model, configuration, list_filter })
}

/// One term can give several shapes: a union, and a member for each of its kinds.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Part {
    Enum,
    Array,
    Object,
    Kinds,
    Nullable,
}

/// A shape that has an id but no children yet.
enum Pending {
    Array(Rc<ArrayView>),
    Object(Rc<ObjectView>),
    Root(Rc<ObjectView>),
}

struct Builder<'b> {
    bundle: &'b Bundle,
    views: Views<'b>,
    shapes: Vec<Shape>,
    origins: Vec<Option<Origin>>,
    /// The few shapes that have no origin.
    shared: Vec<ShapeId>,
    known: HashMap<(TermId, Part), ShapeId>,
    pending: VecDeque<(ShapeId, Pending, usize)>,
    problems: &'b mut Vec<Problem>,
    depth: usize,
}

impl Builder<'_> {
    fn root(&mut self, pointer: &str) -> Result<ShapeId, LoadError> {
        let term = self.views.at(pointer.into());
        let object = self.views.view(term)?.object.unwrap_or_default();
        self.part(term, Part::Object, Shape::Any, Some(Pending::Root(object)))
    }

    fn shared(&mut self, shape: Shape) -> ShapeId {
        if let Some(known) = self.shared.iter().find(|known| self.shapes[known.0] == shape) {
            return *known;
        }
        let id = ShapeId(self.shapes.len());
        self.shapes.push(shape);
        self.origins.push(None);
        self.shared.push(id);
        id
    }

    fn part(
        &mut self,
        term: TermId,
        part: Part,
        shape: Shape,
        pending: Option<Pending>,
    ) -> Result<ShapeId, LoadError> {
        if let Some(known) = self.known.get(&(term, part)) {
            return Ok(*known);
        }
        let pointer = self.views.term(term).pointer.to_string();
        let words = self.views.words(term);
        if self.depth > MAX_DEPTH {
            let message = format!("objects and arrays nest deeper than the limit of {MAX_DEPTH} levels");
            return Err(self.bundle.error(&pointer, message, "Flatten the model"));
        }
        if self.shapes.len() >= MAX_SHAPES {
            let message = format!("the schema has more than the limit of {MAX_SHAPES} types");
            return Err(self.bundle.error(&pointer, message, "Make the schema smaller"));
        }
        let id = ShapeId(self.shapes.len());
        self.shapes.push(shape);
        self.origins.push(Some(Origin { pointer, words, description: self.views.description(term) }));
        self.known.insert((term, part), id);
        self.pending.extend(pending.map(|pending| (id, pending, self.depth + 1)));
        Ok(id)
    }

    fn shape(&mut self, term: TermId) -> Result<ShapeId, LoadError> {
        let view = self.views.view(term)?;
        let id = match view.kinds.filter(|kinds| *kinds != kind::NULL) {
            None => self.shared(Shape::Any),
            Some(kinds) => {
                let id = self.union(&view)?;
                match kinds & kind::NULL {
                    0 => id,
                    _ => self.part(view.origin, Part::Nullable, Shape::Nullable(id), None)?,
                }
            }
        };
        if let Some(reason) =
            view.untyped.filter(|_| matches!(self.shapes[id.0], Shape::Any | Shape::AnyObject))
        {
            let (pointer, message) =
                (&self.views.term(term).pointer, format!("this stays untyped JSON, because {reason}"));
            self.problems.push(self.bundle.problem(
                ProblemKind::Untyped,
                pointer,
                message,
                "Describe each value that it admits",
            ));
        }
        Ok(id)
    }

    /// The shape for every kind but `null`. Strings come last, as recasting expects.
    fn union(&mut self, view: &View) -> Result<ShapeId, LoadError> {
        let has = |kind| view.kinds.unwrap_or(0) & kind != 0;
        let mut members = Vec::new();
        if has(kind::ARRAY) {
            let blank = || ArrayView {
                origin: view.origin,
                items: None,
                prefix: Vec::new(),
                unordered: false,
                attribute_list: false,
            };
            let array = view.array.clone().unwrap_or_else(|| Rc::new(blank()));
            members.push((
                self.part(array.origin, Part::Array, Shape::Any, Some(Pending::Array(array)))?,
                "Array",
            ));
        }
        if has(kind::BOOLEAN) {
            members.push((self.shared(Shape::Boolean), ""));
        }
        if has(kind::INTEGER | kind::FRACTION) {
            members.push((self.shared(if has(kind::FRACTION) { Shape::Number } else { Shape::Integer }), ""));
        }
        if has(kind::OBJECT) {
            let id = match view.object.clone().filter(|object| !object.is_free_form()) {
                // Marked as an object at once, so that it is never taken for untyped while it waits.
                Some(object) => self.part(
                    object.origin,
                    Part::Object,
                    Shape::Choice(Vec::new()),
                    Some(Pending::Object(object)),
                )?,
                None => self.shared(Shape::AnyObject),
            };
            members.push((id, "Object"));
        }
        if has(kind::STRING) {
            let id = match &view.listed {
                Some(list) => self.part(
                    list.origin,
                    Part::Enum,
                    Shape::Enum(list.values.iter().cloned().collect()),
                    None,
                )?,
                None => self.shared(Shape::String),
            };
            members.push((id, "String"));
        }
        if let [(only, _)] = members[..] {
            return Ok(only);
        }
        // A member that was written in place would have the name of the union.
        let words = self.views.words(view.origin);
        for (member, word) in &members {
            if let Some(origin) = self.origins[member.0].as_mut().filter(|origin| origin.words == words) {
                origin.words.push((*word).into());
            }
        }
        self.part(
            view.origin,
            Part::Kinds,
            Shape::Kinds(members.into_iter().map(|(id, _)| id).collect()),
            None,
        )
    }

    fn drain(&mut self) -> Result<(), LoadError> {
        while let Some((id, pending, depth)) = self.pending.pop_front() {
            self.depth = depth;
            self.shapes[id.0] = match pending {
                Pending::Array(array) => Shape::Array(self.array(&array)?),
                Pending::Root(object) => {
                    let mut object = self.object(&object)?;
                    // READ and DELETE get nothing but the identifier.
                    object.fields.iter_mut().for_each(|field| field.always = false);
                    Shape::Object(object)
                }
                Pending::Object(view) => match self.object(&view)? {
                    Object { fields, .. } if view.choice => Shape::Choice(fields),
                    Object { fields, others: Some(values), .. } if fields.is_empty() => Shape::Map(values),
                    object => Shape::Object(object),
                },
            };
        }
        Ok(())
    }

    fn array(&mut self, view: &ArrayView) -> Result<Array, LoadError> {
        Ok(Array {
            items: match view.items {
                Some(items) => self.shape(items)?,
                None => self.shared(Shape::Any),
            },
            prefix: view.prefix.iter().map(|term| self.shape(*term)).collect::<Result<_, _>>()?,
            unordered: view.unordered,
            attribute_list: view.attribute_list,
        })
    }

    fn object(&mut self, view: &ObjectView) -> Result<Object, LoadError> {
        let mut fields = Vec::with_capacity(view.properties.len());
        for (name, &term) in &view.properties {
            let required = view.required.contains(name);
            let (shape, description) = (self.shape(term)?, self.views.description(term));
            fields.push(Field {
                name: name.clone(),
                shape,
                always: required,
                required,
                secret: false,
                description,
                disclosure: Default::default(),
            });
        }
        let others = match view.others {
            Others::Closed => None,
            Others::Open => Some(self.shared(Shape::Any)),
            Others::Typed(term) => Some(self.shape(term)?),
        };
        let is_ambiguous =
            |field: &Field| matches!(self.shapes[field.shape.0], Shape::Kinds(_) | Shape::Nullable(_));
        let branches = if fields.iter().any(is_ambiguous) { view.branches.as_slice() } else { &[] };
        Ok(Object {
            fields,
            others,
            branches: branches.iter().map(|branch| self.branch(branch)).collect::<Result<_, _>>()?,
        })
    }

    fn branch(&mut self, object: &ObjectView) -> Result<Branch, LoadError> {
        let keys = (object.others == Others::Closed).then(|| object.properties.keys().cloned().collect());
        let mut branch =
            Branch { required: object.required.iter().cloned().collect(), keys, ..Branch::default() };
        for (name, &term) in &object.properties {
            let view = self.views.view(term)?;
            match view.kinds.map(|kinds| kinds & !(kind::NULL | kind::FRACTION)) {
                Some(kind::BOOLEAN | kind::INTEGER) => {
                    branch.scalars.insert(name.clone(), self.union(&view)?);
                }
                Some(kind::STRING) => branch
                    .listed
                    .extend(view.listed.map(|list| (name.clone(), list.values.iter().cloned().collect()))),
                _ => {}
            }
        }
        Ok(branch)
    }
}
