//! Folds `$ref` and the combinators of a subschema into one view of what it admits.
//!
//! A view may admit more than its subschema, since the validator has the last word. Children stay
//! unevaluated as terms, which is what lets recursive schemas end.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::rc::Rc;

use serde_json::Value;

use super::bundle::{Bundle, MAX_INDIRECTIONS};
use super::{LoadError, keywords};
use crate::{PropertyPath, child_pointer};

mod merge;

/// JSON kinds, as bits.
pub(super) mod kind {
    pub const NULL: u8 = 1;
    pub const BOOLEAN: u8 = 2;
    pub const INTEGER: u8 = 4;
    pub const FRACTION: u8 = 8;
    pub const STRING: u8 = 16;
    pub const ARRAY: u8 = 32;
    pub const OBJECT: u8 = 64;
}

pub(super) type TermId = usize;

/// A subschema of the document, or several that apply to one position.
pub(super) struct Term<'b> {
    /// The subschema; for a combination, the one whose combinator gave rise to it.
    pub pointer: Rc<str>,
    /// For a combination, the term and the word under which it applies. Unions can multiply into very
    /// many terms, so each links to its parent instead of repeating the whole way.
    parent: Option<(TermId, Box<str>)>,
    description: Option<&'b str>,
    combination: Option<Combination>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Combination {
    all: bool,
    members: Rc<[TermId]>,
}

#[derive(Clone, Default)]
pub(super) struct View {
    /// The term that a union of several kinds is named after.
    pub origin: TermId,
    /// `None` if the subschema says nothing about the type.
    pub kinds: Option<u8>,
    /// The kinds were guessed from other keywords, and give way to a written `type`.
    inferred: bool,
    pub listed: Option<Rc<Listed>>,
    pub array: Option<Rc<ArrayView>>,
    pub object: Option<Rc<ObjectView>>,
    /// Why structure that the schema describes was given up.
    pub untyped: Option<&'static str>,
}

pub(super) struct Listed {
    pub origin: TermId,
    pub values: BTreeSet<String>,
}

#[derive(Clone)]
pub(super) struct ArrayView {
    pub origin: TermId,
    pub items: Option<TermId>,
    pub prefix: Vec<TermId>,
    pub unordered: bool,
    pub attribute_list: bool,
}

#[derive(Clone, Default)]
pub(super) struct ObjectView {
    pub origin: TermId,
    pub properties: BTreeMap<String, TermId>,
    /// Properties that only some branches of a union describe.
    partial: BTreeSet<String>,
    pub required: BTreeSet<String>,
    pub others: Others,
    /// Exactly one of the properties is present.
    pub choice: bool,
    /// The branches, if this is their union.
    pub branches: Vec<Rc<ObjectView>>,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Others {
    #[default]
    Open,
    Closed,
    Typed(TermId),
}

impl View {
    fn admits(&self, kind: u8) -> bool {
        self.kinds.is_some_and(|kinds| kinds & kind != 0)
    }
}

pub(super) struct Views<'b> {
    bundle: &'b Bundle,
    terms: Vec<Term<'b>>,
    written: HashMap<String, TermId>,
    combined: HashMap<(Rc<str>, Combination), TermId>,
    /// `None` while a view is being computed.
    cache: HashMap<TermId, Option<View>>,
    depth: usize,
}

impl<'b> Views<'b> {
    pub fn new(bundle: &'b Bundle) -> Self {
        Self {
            bundle,
            terms: Vec::new(),
            written: HashMap::new(),
            combined: HashMap::new(),
            cache: HashMap::new(),
            depth: 0,
        }
    }

    pub fn term(&self, id: TermId) -> &Term<'b> {
        &self.terms[id]
    }

    /// The term for the subschema at `pointer`.
    pub fn at(&mut self, pointer: String) -> TermId {
        *self.written.entry(pointer).or_insert_with_key(|pointer| {
            let schema = self.bundle.document.pointer(pointer).unwrap_or(&Value::Null);
            let description =
                self.bundle.reference_chain(schema).find_map(|schema| schema["description"].as_str());
            self.terms.push(Term {
                pointer: pointer.as_str().into(),
                parent: None,
                description,
                combination: None,
            });
            self.terms.len() - 1
        })
    }

    fn schema(&self, id: TermId) -> &'b Value {
        self.bundle.document.pointer(&self.terms[id].pointer).unwrap_or(&Value::Null)
    }

    /// The description written at a term or, failing that, at what it refers to.
    pub fn description(&self, id: TermId) -> Option<String> {
        self.terms[id].description.map(str::to_owned)
    }

    /// The definition and property names on the way to a term, from which a type is named.
    pub fn words(&self, id: TermId) -> Vec<String> {
        let mut term = &self.terms[id];
        let mut below = Vec::new();
        while let Some((parent, word)) = &term.parent {
            below.push(word.to_string());
            term = &self.terms[*parent];
        }
        let mut all = words(&term.pointer);
        all.reserve_exact(below.len());
        all.extend(below.into_iter().rev());
        all
    }

    /// One term for several that apply under `word` of `parent`.
    fn combine(&mut self, all: bool, terms: Vec<TermId>, parent: TermId, word: &str) -> Option<TermId> {
        let mut members = Vec::new();
        for term in terms {
            match &self.terms[term].combination {
                Some(inner) if inner.all == all => members.extend_from_slice(&inner.members),
                _ => members.push(term),
            }
        }
        let mut seen = BTreeSet::new();
        members.retain(|member| seen.insert(*member));
        if members.len() < 2 {
            return members.pop();
        }
        let pointer = self.terms[parent].pointer.clone();
        let combination = Combination { all, members: members.into() };
        Some(*self.combined.entry((pointer.clone(), combination.clone())).or_insert_with(|| {
            // What one branch says may not hold for the others.
            let mut said = combination.members.iter().filter_map(|member| self.terms[*member].description);
            let description = said.next().filter(|first| said.all(|other| other == *first));
            let parent = Some((parent, word.into()));
            self.terms.push(Term { pointer, parent, description, combination: Some(combination) });
            self.terms.len() - 1
        }))
    }

    pub fn view(&mut self, id: TermId) -> Result<View, LoadError> {
        if let Some(known) = self.cache.get(&id) {
            let circular =
                || View { untyped: Some("it is defined only by itself"), origin: id, ..View::default() };
            return Ok(known.clone().unwrap_or_else(circular));
        }
        if self.depth == MAX_INDIRECTIONS {
            let message =
                format!("references and combinators nest past the limit of {MAX_INDIRECTIONS} levels");
            return Err(self.bundle.error(
                &self.terms[id].pointer,
                message,
                "Refer to the last one directly",
            ));
        }
        self.cache.insert(id, None);
        self.depth += 1;
        let view = match self.terms[id].combination.clone() {
            Some(Combination { all, members }) => {
                let views = members.iter().map(|member| self.view(*member)).collect::<Result<Vec<_>, _>>()?;
                if all {
                    views.into_iter().fold(View::default(), |a, b| self.both(a, b, id))
                } else {
                    self.either(views, false, id)
                }
            }
            None => self.written_view(id)?,
        };
        self.depth -= 1;
        self.cache.insert(id, Some(view.clone()));
        Ok(view)
    }

    fn written_view(&mut self, id: TermId) -> Result<View, LoadError> {
        let schema = self.schema(id);
        // Draft 7 ignores the siblings of `$ref`. `insertionOrder` is CloudFormation's, and still counts.
        if let Some(reference) = schema["$ref"].as_str() {
            let target = self.at(reference[1..].into());
            let mut view = self.view(target)?;
            if let Some(array) =
                view.array.as_mut().filter(|array| !array.unordered && schema["insertionOrder"] == false)
            {
                *array = Rc::new(ArrayView { origin: id, unordered: true, ..(**array).clone() });
            }
            return Ok(view);
        }
        let mut view = self.own_view(id, schema);
        for keyword in ["allOf", "anyOf", "oneOf"] {
            let branches = self.children(id, keyword).into_iter().map(|(_, branch)| self.view(branch));
            let mut branches = branches.collect::<Result<Vec<_>, _>>()?;
            if keyword != "allOf" && !branches.is_empty() {
                branches = vec![self.either(branches, keyword == "oneOf", id)];
            }
            view = branches.into_iter().fold(view, |a, b| self.both(a, b, id));
        }
        Ok(view)
    }

    /// The subschemas in the array or object under `keyword`, by key.
    fn children(&mut self, id: TermId, keyword: &str) -> Vec<(String, TermId)> {
        let keys: Vec<String> = match &self.schema(id)[keyword] {
            Value::Array(list) => (0..list.len()).map(|index| index.to_string()).collect(),
            Value::Object(map) => BTreeSet::from_iter(map.keys()).into_iter().cloned().collect(),
            _ => Vec::new(),
        };
        let parent = child_pointer(&self.terms[id].pointer, keyword);
        keys.into_iter().map(|key| (key.clone(), self.at(child_pointer(&parent, key)))).collect()
    }

    fn child(&mut self, id: TermId, keyword: &str) -> Option<TermId> {
        let pointer = child_pointer(&self.terms[id].pointer, keyword);
        self.schema(id)[keyword].is_object().then(|| self.at(pointer))
    }

    /// What a subschema says by itself, without its combinators.
    fn own_view(&mut self, id: TermId, schema: &Value) -> View {
        let values =
            schema["enum"].as_array().map(Vec::as_slice).or(schema.get("const").map(std::slice::from_ref));
        let is_root = [keywords::MODEL, keywords::CONFIGURATION, keywords::LIST_FILTER]
            .contains(&&*self.terms[id].pointer);
        let written = if is_root { Some(kind::OBJECT) } else { written_kinds(&schema["type"]) };
        let written = written.or(values.map(|values| values.iter().map(kind_of).fold(0, |a, b| a | b)));
        let kinds = written.or_else(|| inferred_kinds(schema));
        let mut view = View { origin: id, kinds, inferred: written.is_none(), ..View::default() };
        let values: BTreeSet<_> =
            values.into_iter().flatten().filter_map(Value::as_str).map(str::to_owned).collect();
        if !values.is_empty() {
            view.listed = Some(Rc::new(Listed { origin: id, values }));
        }
        if view.admits(kind::ARRAY) {
            view.array = Some(Rc::new(self.own_array(id, schema)));
        }
        if view.admits(kind::OBJECT) {
            view.object = Some(Rc::new(self.own_object(id, schema)));
        }
        view
    }

    fn own_array(&mut self, id: TermId, schema: &Value) -> ArrayView {
        let (mut items, mut prefix) = (self.child(id, "items"), Vec::new());
        if schema["items"].is_array() {
            prefix = self.children(id, "items").into_iter().map(|(_, term)| term).collect();
            let rest = self.child(id, "additionalItems");
            let is_full = schema["maxItems"].as_u64().is_some_and(|most| most <= prefix.len() as u64);
            if rest.is_some() || is_full || schema["additionalItems"] == false {
                items = self.combine(false, prefix.iter().copied().chain(rest).collect(), id, "Item");
            }
        }
        let (unordered, attribute_list) =
            (schema["insertionOrder"] == false, schema["arrayType"] == "AttributeList");
        ArrayView { origin: id, items, prefix, unordered, attribute_list }
    }

    fn own_object(&mut self, id: TermId, schema: &Value) -> ObjectView {
        let properties = BTreeMap::from_iter(self.children(id, "properties"));
        let is_closed = schema["additionalProperties"] == false;
        let rest = self.child(id, "additionalProperties");
        let mut values: Vec<_> =
            self.children(id, "patternProperties").into_iter().map(|(_, term)| term).collect();
        // Beside declared properties, patterns type the other keys only if nothing else is admitted.
        if !is_closed && rest.is_none() && !properties.is_empty() {
            values.clear();
        }
        values.extend(rest);
        let others = match self.combine(false, values, id, "Value") {
            Some(values) => Others::Typed(values),
            None if is_closed => Others::Closed,
            None => Others::Open,
        };
        let required = schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str);
        ObjectView {
            origin: id,
            properties,
            required: required.map(str::to_owned).collect(),
            others,
            ..Default::default()
        }
    }
}

fn written_kinds(written: &Value) -> Option<u8> {
    Some(match written {
        Value::Array(names) => names.iter().filter_map(written_kinds).fold(0, |a, b| a | b),
        name => match name.as_str()? {
            "null" => kind::NULL,
            "boolean" => kind::BOOLEAN,
            "integer" => kind::INTEGER,
            "number" => kind::INTEGER | kind::FRACTION,
            "string" => kind::STRING,
            "array" => kind::ARRAY,
            _ => kind::OBJECT,
        },
    })
}

fn kind_of(value: &Value) -> u8 {
    match value {
        Value::Null => kind::NULL,
        Value::Bool(_) => kind::BOOLEAN,
        Value::Number(number) if number.is_i64() => kind::INTEGER,
        Value::Number(_) => kind::INTEGER | kind::FRACTION,
        Value::String(_) => kind::STRING,
        Value::Array(_) => kind::ARRAY,
        Value::Object(_) => kind::OBJECT,
    }
}

fn inferred_kinds(schema: &Value) -> Option<u8> {
    let hints: [(&[&str], u8); 4] = [
        (&["properties", "patternProperties", "additionalProperties"], kind::OBJECT),
        (&["items"], kind::ARRAY),
        (&["pattern", "minLength", "maxLength"], kind::STRING),
        (
            &["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"],
            kind::INTEGER | kind::FRACTION,
        ),
    ];
    hints
        .into_iter()
        .find(|(keywords, _)| keywords.iter().any(|k| schema.get(k).is_some()))
        .map(|(_, kinds)| kinds)
}

/// `/definitions/Rule/oneOf/1/properties/Ports/items` gives `Rule`, `Ports`, `Item`.
fn words(pointer: &str) -> Vec<String> {
    let path = PropertyPath::new(pointer);
    let mut segments = path.segments().iter();
    let mut words = Vec::new();
    while let Some(segment) = segments.next() {
        match segment.as_str() {
            "definitions" | "properties" => words.extend(segments.next().cloned()),
            "patternProperties" => words.extend(segments.next().map(|_| "Value".into())),
            "additionalProperties" => words.push("Value".into()),
            "items" | "additionalItems" => words.push("Item".into()),
            "typeConfiguration" => words.push("TypeConfiguration".into()),
            "handlerSchema" => words.push("ListFilter".into()),
            "" | "allOf" | "anyOf" | "oneOf" | "handlers" | "list" | "$defs" => {}
            other if other.parse::<usize>().is_ok() => {}
            other => words.push(other.into()),
        }
    }
    words
}
