//! Intersection and union of views.
//!
//! A side that adds no structure leaves the other's parts untouched, origin included. That is why a
//! constraint-only combinator makes no new type. A part that is new is named after the term `here`.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::terms::{Fit, TermId, Terms};
use super::view::{ArrayView, Listed, ObjectView, Others, View, kind};

/// What `first` and all the `others` admit.
pub(super) fn all(terms: &mut Terms, first: View, others: Vec<View>, here: TermId) -> View {
    others.into_iter().fold(first, |so_far, other| both(terms, so_far, other, here))
}

/// What both views admit. Where they contradict each other, the first prevails.
pub(super) fn both(terms: &mut Terms, first: View, second: View, here: TermId) -> View {
    let (kinds, is_inferred) = common_kinds(&first, &second);
    let array =
        intersect(first.array, second.array, |first, second| both_arrays(terms, &first, &second, here));
    let object =
        intersect(first.object, second.object, |first, second| both_objects(terms, first, second, here));
    View {
        origin: if first.kinds.is_none() { second.origin } else { here },
        kinds,
        is_inferred,
        listed: first.listed.or(second.listed),
        array,
        object,
        untyped: first.untyped.or(second.untyped),
    }
}

/// The kinds that both views admit, and whether those are only inferred.
fn common_kinds(first: &View, second: &View) -> (Option<u8>, bool) {
    match (first.kinds, second.kinds) {
        (None, _) => (second.kinds, second.is_inferred),
        (Some(_), Some(_)) if first.is_inferred && !second.is_inferred => (second.kinds, false),
        (Some(one), Some(other)) if first.is_inferred == second.is_inferred && one & other != 0 => {
            (Some(one & other), first.is_inferred)
        }
        _ => (first.kinds, first.is_inferred),
    }
}

/// The one part that the two sides have between them, or else the `intersection` of their two.
fn intersect<T>(
    first: Option<Rc<T>>,
    second: Option<Rc<T>>,
    intersection: impl FnOnce(Rc<T>, Rc<T>) -> Rc<T>,
) -> Option<Rc<T>> {
    match (first, second) {
        (Some(first), Some(second)) if !Rc::ptr_eq(&first, &second) => Some(intersection(first, second)),
        (first, second) => first.or(second),
    }
}

fn both_arrays(terms: &mut Terms, first: &ArrayView, second: &ArrayView, here: TermId) -> Rc<ArrayView> {
    let items = first.items.into_iter().chain(second.items).collect();
    let prefix = if first.prefix.is_empty() { &second.prefix } else { &first.prefix };
    Rc::new(ArrayView {
        origin: here,
        items: terms.combine(Fit::All, items, here, "Item"),
        prefix: prefix.clone(),
        unordered: first.unordered || second.unordered,
        attribute_list: first.attribute_list,
    })
}

fn both_objects(
    terms: &mut Terms,
    first: Rc<ObjectView>,
    second: Rc<ObjectView>,
    here: TermId,
) -> Rc<ObjectView> {
    if first.is_free_form() || (first.is_bare() && !second.is_bare()) {
        return second;
    }
    let mut merged = ObjectView { origin: here, is_choice: false, ..ObjectView::clone(&first) };
    for (name, &term) in &second.properties {
        let term = match first.properties.get(name) {
            // What one branch says of a property does not narrow its declared type.
            Some(&declared) if second.partial.contains(name) => declared,
            Some(&declared) => terms.combine(Fit::All, vec![declared, term], here, name).unwrap_or(declared),
            None => term,
        };
        merged.properties.insert(name.clone(), term);
    }
    if first.others == Others::Open && second.others.term().is_some() {
        merged.others = second.others;
    }
    let adds_nothing = merged.properties == first.properties && merged.others == first.others;
    if adds_nothing {
        return first;
    }
    if first.branches.is_empty() {
        merged.branches = second.branches.clone();
    }
    merged.required.extend(second.required.iter().cloned());
    Rc::new(merged)
}

/// What any of the branches admits; exactly one of them if `is_exclusive`. There must be at least one.
pub(super) fn either(terms: &mut Terms, mut branches: Vec<View>, is_exclusive: bool, here: TermId) -> View {
    if branches.iter().all(|branch| branch.origin == branches[0].origin) {
        return branches.swap_remove(0);
    }
    // One branch that says nothing about the type leaves the whole union without one.
    let kinds = branches.iter().try_fold(0, |kinds, branch| Some(kinds | branch.kinds?));
    let mut untyped = branches.iter().find_map(|branch| branch.untyped);
    if kinds.is_none() && branches.iter().any(|branch| branch.kinds.is_some()) {
        untyped = Some("one of its alternatives admits any value");
    }

    // Each of these is `None` as soon as one branch admits any string, or any array.
    let lists = admitting(&branches, kind::STRING).map(|branch| branch.listed.clone()).collect();
    let listed = unite(lists, |lists| either_list(lists, here));
    let arrays = admitting(&branches, kind::ARRAY).map(|branch| branch.array.clone()).collect();
    let array = unite(arrays, |arrays| either_array(terms, arrays, here));

    let described: Vec<_> = branches.iter().filter_map(|branch| branch.object.as_ref()).collect();
    let object = if described.is_empty() {
        None
    } else if let Some(free_form) = described.iter().find(|object| object.is_free_form()) {
        if described.iter().any(|object| !object.is_bare()) {
            untyped = Some("one of its alternatives admits any object");
        }
        Some(Rc::clone(free_form))
    } else {
        // A branch that only lists `required` stands for whatever object the others describe.
        let objects =
            admitting(&branches, kind::OBJECT).map(|branch| branch.object.clone().unwrap_or_default());
        unite(Some(objects.collect()), |objects| either_object(terms, objects, is_exclusive, here))
    };

    let is_inferred = branches.iter().any(|branch| branch.is_inferred);
    View { origin: here, kinds, is_inferred, listed, array, object, untyped }
}

/// The branches that admit values of this kind, if only by saying nothing about the type.
fn admitting(branches: &[View], kind: u8) -> impl Iterator<Item = &View> {
    branches.iter().filter(move |branch| branch.kinds.is_none() || branch.has_kind(kind))
}

/// The one part that every branch has, or else the `union` of their parts.
///
/// `parts` is `None` if some branch lacks the part, and so admits anything of that kind.
fn unite<T>(parts: Option<Vec<Rc<T>>>, union: impl FnOnce(&[Rc<T>]) -> T) -> Option<Rc<T>> {
    let parts = parts?;
    let first = parts.first()?;
    if parts.iter().all(|part| Rc::ptr_eq(part, first)) {
        return Some(first.clone());
    }
    Some(Rc::new(union(&parts)))
}

fn either_list(lists: &[Rc<Listed>], here: TermId) -> Listed {
    let values = lists.iter().flat_map(|list| list.values.iter().cloned()).collect();
    Listed { origin: here, values }
}

fn either_array(terms: &mut Terms, arrays: &[Rc<ArrayView>], here: TermId) -> ArrayView {
    let items: Option<Vec<_>> = arrays.iter().map(|array| array.items).collect();
    ArrayView {
        origin: here,
        items: items.and_then(|items| terms.combine(Fit::Any, items, here, "Item")),
        prefix: Vec::new(),
        unordered: arrays.iter().all(|array| array.unordered),
        attribute_list: false,
    }
}

/// One object with the properties of all the branches, which requires only what each of them does.
fn either_object(
    terms: &mut Terms,
    branches: &[Rc<ObjectView>],
    is_exclusive: bool,
    here: TermId,
) -> ObjectView {
    let mut declarations = BTreeMap::<&String, Vec<TermId>>::new();
    for (name, term) in branches.iter().flat_map(|branch| &branch.properties) {
        declarations.entry(name).or_default().push(*term);
    }
    let mut merged = ObjectView { origin: here, branches: branches.into(), ..ObjectView::default() };
    for (name, mut alternatives) in declarations {
        let is_in_every_branch = alternatives.len() == branches.len();
        if !is_in_every_branch || branches.iter().any(|branch| branch.partial.contains(name)) {
            merged.partial.insert(name.clone());
        }
        // A branch that is a map admits this key too, with the type of its values.
        let undeclaring = branches.iter().filter(|branch| !branch.properties.contains_key(name));
        alternatives.extend(undeclaring.filter_map(|branch| branch.others.term()));
        if let Some(term) = terms.combine(Fit::Any, alternatives, here, name) {
            merged.properties.insert(name.clone(), term);
        }
    }

    let is_always_required = |name: &&String| branches.iter().all(|branch| branch.required.contains(*name));
    merged.required = branches[0].required.iter().filter(is_always_required).cloned().collect();

    if branches.iter().all(|branch| branch.others != Others::Open) {
        let values = branches.iter().filter_map(|branch| branch.others.term()).collect();
        merged.others = match terms.combine(Fit::Any, values, here, "Value") {
            Some(values) => Others::Typed(values),
            None => Others::Closed,
        };
    }
    merged.is_choice =
        merged.others == Others::Closed && merged.properties.len() > 1 && has_one_key(branches, is_exclusive);
    merged
}

/// Whether an object that fits a union of these closed branches has exactly one key.
fn has_one_key(branches: &[Rc<ObjectView>], is_exclusive: bool) -> bool {
    let has_at_most_one = branches.iter().all(|branch| branch.is_choice || branch.properties.len() == 1);
    let admitting_empty =
        branches.iter().filter(|branch| !branch.is_choice && branch.required.is_empty()).count();
    // Under `oneOf`, `{}` is refused as soon as two branches admit it.
    let is_never_empty = admitting_empty == 0 || (is_exclusive && admitting_empty > 1);
    has_at_most_one && is_never_empty
}
