//! Gives each subschema an id, and likewise each set of subschemas that apply to one position.
//!
//! Either is called a term. A view holds the terms of its children and not their views, which is what lets
//! a recursive schema end. Asking twice for one subschema, or for one set at one place, gives one id.

use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

use serde_json::Value;

use super::bundle::{Bundle, Root};
use super::subschemas::COMBINATORS;
use crate::{PropertyPath, child_pointer};

/// An index in [`Terms`].
pub(super) type TermId = usize;

/// How many of a combination's members a value must fit.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Fit {
    All,
    Any,
}

/// Several terms that apply to one position, such as a property that two branches of a union declare.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Combination {
    pub fit: Fit,
    pub members: Rc<[TermId]>,
}

/// A subschema of the document, or a combination.
struct Term<'b> {
    /// The subschema; for a combination, the one whose combinator gave rise to it.
    pointer: Rc<str>,
    /// For a combination, the term and the word under which it applies. Unions can multiply into very
    /// many terms, so each links to its parent instead of repeating the whole way.
    parent: Option<(TermId, Box<str>)>,
    description: Option<&'b str>,
    combination: Option<Combination>,
}

/// All the terms of one bundle that have been asked for so far.
pub(super) struct Terms<'b> {
    bundle: &'b Bundle,
    terms: Vec<Term<'b>>,
    by_pointer: HashMap<String, TermId>,
    by_combination: HashMap<(Rc<str>, Combination), TermId>,
}

impl<'b> Terms<'b> {
    pub fn new(bundle: &'b Bundle) -> Self {
        Self { bundle, terms: Vec::new(), by_pointer: HashMap::new(), by_combination: HashMap::new() }
    }

    /// The term for the subschema at `pointer`.
    pub fn at(&mut self, pointer: String) -> TermId {
        if let Some(known) = self.by_pointer.get(&pointer) {
            return *known;
        }
        let schema = self.bundle.document.pointer(&pointer).unwrap_or(&Value::Null);
        let description =
            self.bundle.reference_chain(schema).find_map(|schema| schema["description"].as_str());
        let id = self.terms.len();
        self.terms.push(Term {
            pointer: pointer.as_str().into(),
            parent: None,
            description,
            combination: None,
        });
        self.by_pointer.insert(pointer, id);
        id
    }

    /// The term for the subschema under `keyword`, if there is an object there.
    pub fn child(&mut self, id: TermId, keyword: &str) -> Option<TermId> {
        if !self.schema(id)[keyword].is_object() {
            return None;
        }
        Some(self.at(child_pointer(self.pointer(id), keyword)))
    }

    /// The terms for the subschemas in the array or object under `keyword`, by index or by sorted key.
    pub fn keyed_children(&mut self, id: TermId, keyword: &str) -> Vec<(String, TermId)> {
        let keys: Vec<String> = match &self.schema(id)[keyword] {
            Value::Array(list) => (0..list.len()).map(|index| index.to_string()).collect(),
            // Another crate in the build may have made serde_json keep the order of the file.
            Value::Object(map) => BTreeSet::from_iter(map.keys()).into_iter().cloned().collect(),
            _ => Vec::new(),
        };
        let parent = child_pointer(self.pointer(id), keyword);
        let mut children = Vec::new();
        for key in keys {
            let child = self.at(child_pointer(&parent, &key));
            children.push((key, child));
        }
        children
    }

    /// Like [`keyed_children`](Self::keyed_children), without the keys.
    pub fn children(&mut self, id: TermId, keyword: &str) -> Vec<TermId> {
        self.keyed_children(id, keyword).into_iter().map(|(_, child)| child).collect()
    }

    /// One term for several that apply under `word` of `parent`; `None` if there are none.
    pub fn combine(&mut self, fit: Fit, terms: Vec<TermId>, parent: TermId, word: &str) -> Option<TermId> {
        // Members are flattened and deduplicated, so that a recursive schema has finitely many combinations.
        let mut members = Vec::new();
        for term in terms {
            match self.combination(term) {
                Some(inner) if inner.fit == fit => members.extend_from_slice(&inner.members),
                _ => members.push(term),
            }
        }
        let mut seen = BTreeSet::new();
        members.retain(|member| seen.insert(*member));
        if members.len() < 2 {
            return members.pop();
        }

        let pointer = self.terms[parent].pointer.clone();
        let combination = Combination { fit, members: members.into() };
        let key = (pointer.clone(), combination.clone());
        if let Some(known) = self.by_combination.get(&key) {
            return Some(*known);
        }
        let description = self.common_description(&combination.members);
        let parent = Some((parent, word.into()));
        let id = self.terms.len();
        self.terms.push(Term { pointer, parent, description, combination: Some(combination) });
        self.by_combination.insert(key, id);
        Some(id)
    }

    /// The description on which all the members that have one agree. What one says may not hold for another.
    fn common_description(&self, members: &[TermId]) -> Option<&'b str> {
        let mut descriptions = members.iter().filter_map(|member| self.terms[*member].description);
        let first = descriptions.next()?;
        descriptions.all(|other| other == first).then_some(first)
    }

    /// Where a term is written; for a combination, the subschema whose combinator gave rise to it.
    pub fn pointer(&self, id: TermId) -> &str {
        &self.terms[id].pointer
    }

    /// The subschema at a term's [`pointer`](Self::pointer).
    pub fn schema(&self, id: TermId) -> &'b Value {
        self.bundle.document.pointer(self.pointer(id)).unwrap_or(&Value::Null)
    }

    /// The members of a term, unless it is a single subschema.
    pub fn combination(&self, id: TermId) -> Option<&Combination> {
        self.terms[id].combination.as_ref()
    }

    pub fn is_root(&self, id: TermId) -> bool {
        self.bundle.roots.iter().any(|root| root.pointer == self.pointer(id))
    }

    /// The description written at a term or, failing that, at what it refers to.
    pub fn description(&self, id: TermId) -> Option<String> {
        self.terms[id].description.map(str::to_owned)
    }

    /// The definition and property names on the way to a term, from which a type is named.
    pub fn words(&self, id: TermId) -> Vec<String> {
        let mut term = &self.terms[id];
        let mut innermost_first = Vec::new();
        while let Some((parent, word)) = &term.parent {
            innermost_first.push(word.to_string());
            term = &self.terms[*parent];
        }
        let mut words = words_of_pointer(&term.pointer, self.bundle.roots);
        // Each of very many shapes keeps this vector, so it gets no spare capacity.
        words.reserve_exact(innermost_first.len());
        words.extend(innermost_first.into_iter().rev());
        words
    }
}

/// `/definitions/Rule/oneOf/1/properties/Ports/items` gives `Rule`, `Ports`, `Item`.
fn words_of_pointer(pointer: &str, roots: &[Root]) -> Vec<String> {
    let path = PropertyPath::new(pointer);
    let mut segments = path.segments().iter();
    let mut words = Vec::new();
    while let Some(segment) = segments.next() {
        let word = match segment.as_str() {
            "definitions" | "properties" => segments.next().map(String::as_str),
            // The next segment is a pattern, which makes no name.
            "patternProperties" => segments.next().map(|_| "Value"),
            "additionalProperties" => Some("Value"),
            "items" | "additionalItems" => Some("Item"),
            "" | "$defs" => None,
            other if COMBINATORS.contains(&other) || other.parse::<usize>().is_ok() => None,
            other => word_of_key(other, roots),
        };
        words.extend(word.map(str::to_owned));
    }
    words
}

/// The word for a key that is no keyword. The keys on the way to a root give only that root's one word.
fn word_of_key<'k>(key: &'k str, roots: &[Root]) -> Option<&'k str> {
    for root in roots {
        let Some((parents, last)) = root.pointer.rsplit_once('/') else { continue };
        if key == last {
            return root.word;
        }
        if parents.split('/').any(|parent| parent == key) {
            return None;
        }
    }
    Some(key)
}
