//! Intersection and union of views.
//!
//! A side that adds no structure leaves the other's parts untouched, origin included. That is why a
//! constraint-only combinator makes no new type.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use super::{ArrayView, Listed, ObjectView, Others, TermId, View, Views, kind};

fn merge<T>(a: Option<Rc<T>>, b: Option<Rc<T>>, both: impl FnOnce(Rc<T>, Rc<T>) -> Rc<T>) -> Option<Rc<T>> {
    match (a, b) {
        (Some(a), Some(b)) if !Rc::ptr_eq(&a, &b) => Some(both(a, b)),
        (a, b) => a.or(b),
    }
}

/// The one part that every branch has, or else their union. A branch without the part admits anything.
fn unite<T>(parts: Option<Vec<Rc<T>>>, union: impl FnOnce(&[Rc<T>]) -> T) -> Option<Rc<T>> {
    let parts = parts?;
    let first = parts.first()?;
    Some(if parts.iter().all(|part| Rc::ptr_eq(part, first)) {
        first.clone()
    } else {
        Rc::new(union(&parts))
    })
}

impl ObjectView {
    fn is_bare(&self) -> bool {
        self.properties.is_empty() && !matches!(self.others, Others::Typed(_))
    }

    pub fn is_free_form(&self) -> bool {
        self.is_bare() && self.others == Others::Open
    }
}

impl Views<'_> {
    /// What both views admit. New parts are named after `here`.
    pub(super) fn both(&mut self, a: View, b: View, here: TermId) -> View {
        let (kinds, inferred) = match (a.kinds, b.kinds) {
            (None, _) => (b.kinds, b.inferred),
            (Some(_), Some(_)) if a.inferred && !b.inferred => (b.kinds, false),
            (Some(x), Some(y)) if a.inferred == b.inferred && x & y != 0 => (Some(x & y), a.inferred),
            _ => (a.kinds, a.inferred),
        };
        View {
            origin: if a.kinds.is_none() { b.origin } else { here },
            kinds,
            inferred,
            listed: a.listed.or(b.listed),
            array: merge(a.array, b.array, |a, b| {
                let items = self.combine(true, a.items.into_iter().chain(b.items).collect(), here, "Item");
                let prefix = if a.prefix.is_empty() { b.prefix.clone() } else { a.prefix.clone() };
                Rc::new(ArrayView {
                    origin: here,
                    items,
                    prefix,
                    unordered: a.unordered || b.unordered,
                    ..*a
                })
            }),
            object: merge(a.object, b.object, |a, b| self.both_objects(a, b, here)),
            untyped: a.untyped.or(b.untyped),
        }
    }

    fn both_objects(&mut self, a: Rc<ObjectView>, b: Rc<ObjectView>, here: TermId) -> Rc<ObjectView> {
        if a.is_free_form() || (a.is_bare() && !b.is_bare()) {
            return b;
        }
        let mut merged = ObjectView { origin: here, choice: false, ..(*a).clone() };
        for (name, &term) in &b.properties {
            let term = match a.properties.get(name) {
                // What one branch says of a property does not narrow its declared type.
                Some(&declared) if b.partial.contains(name) => declared,
                Some(&declared) => self.combine(true, vec![declared, term], here, name).unwrap_or(declared),
                None => term,
            };
            merged.properties.insert(name.clone(), term);
        }
        if let (Others::Open, Others::Typed(_)) = (a.others, b.others) {
            merged.others = b.others;
        }
        if merged.properties == a.properties && merged.others == a.others {
            return a;
        }
        merged.branches = if a.branches.is_empty() { b.branches.clone() } else { a.branches.clone() };
        merged.required.extend(b.required.iter().cloned());
        Rc::new(merged)
    }

    /// What any of the branches admits; exactly one of them if `exclusive`.
    pub(super) fn either(&mut self, mut branches: Vec<View>, exclusive: bool, here: TermId) -> View {
        if branches.iter().all(|branch| branch.origin == branches[0].origin) {
            return branches.swap_remove(0);
        }
        let of_kind =
            |kind| branches.iter().filter(move |branch| branch.kinds.is_none() || branch.admits(kind));
        let kinds = branches.iter().try_fold(0, |kinds, branch| Some(kinds | branch.kinds?));
        let mut untyped = branches.iter().find_map(|branch| branch.untyped);
        if kinds.is_none() && branches.iter().any(|branch| branch.kinds.is_some()) {
            untyped = Some("one of its alternatives admits any value");
        }

        let listed =
            unite(of_kind(kind::STRING).map(|branch| branch.listed.clone()).collect(), |lists| Listed {
                origin: here,
                values: lists.iter().flat_map(|list| list.values.iter().cloned()).collect(),
            });
        let array = unite(of_kind(kind::ARRAY).map(|branch| branch.array.clone()).collect(), |arrays| {
            let items: Option<Vec<_>> = arrays.iter().map(|array| array.items).collect();
            ArrayView {
                origin: here,
                items: items.and_then(|items| self.combine(false, items, here, "Item")),
                prefix: Vec::new(),
                unordered: arrays.iter().all(|array| array.unordered),
                attribute_list: false,
            }
        });

        // A branch that only lists `required` stands for whatever object the others describe.
        let objects: Vec<_> =
            of_kind(kind::OBJECT).map(|branch| branch.object.clone().unwrap_or_default()).collect();
        let described = || branches.iter().filter_map(|branch| branch.object.as_ref());
        let object = match described().find(|object| object.is_free_form()) {
            Some(free_form) => {
                if described().any(|object| !object.is_bare()) {
                    untyped = Some("one of its alternatives admits any object");
                }
                Some(free_form.clone())
            }
            None => unite(described().next().map(|_| objects), |objects| {
                self.either_object(objects, exclusive, here)
            }),
        };
        let inferred = branches.iter().any(|branch| branch.inferred);
        View { origin: here, kinds, inferred, listed, array, object, untyped }
    }

    fn either_object(&mut self, branches: &[Rc<ObjectView>], exclusive: bool, here: TermId) -> ObjectView {
        let mut declarations = BTreeMap::<&String, Vec<TermId>>::new();
        for (name, term) in branches.iter().flat_map(|branch| &branch.properties) {
            declarations.entry(name).or_default().push(*term);
        }
        let mut merged = ObjectView { origin: here, branches: branches.into(), ..ObjectView::default() };
        for (name, mut terms) in declarations {
            if terms.len() < branches.len() || branches.iter().any(|branch| branch.partial.contains(name)) {
                merged.partial.insert(name.clone());
            }
            let maps = branches.iter().filter(|branch| !branch.properties.contains_key(name));
            terms.extend(maps.filter_map(|branch| typed_others(branch)));
            merged.properties.extend(self.combine(false, terms, here, name).map(|term| (name.clone(), term)));
        }
        let in_every_branch = |name: &&String| branches.iter().all(|branch| branch.required.contains(*name));
        merged.required =
            branches[0].required.iter().filter(in_every_branch).cloned().collect::<BTreeSet<_>>();
        if branches.iter().all(|branch| branch.others != Others::Open) {
            let values = branches.iter().filter_map(|branch| typed_others(branch)).collect();
            merged.others = self.combine(false, values, here, "Value").map_or(Others::Closed, Others::Typed);
        }

        let single_keys = branches.iter().all(|branch| branch.choice || branch.properties.len() == 1);
        let admit_empty =
            branches.iter().filter(|branch| !branch.choice && branch.required.is_empty()).count();
        // Under `oneOf`, `{}` is refused as soon as two branches admit it.
        let never_empty = admit_empty == 0 || (exclusive && admit_empty > 1);
        merged.choice =
            single_keys && never_empty && merged.others == Others::Closed && merged.properties.len() > 1;
        merged
    }
}

fn typed_others(object: &ObjectView) -> Option<TermId> {
    match object.others {
        Others::Typed(term) => Some(term),
        _ => None,
    }
}
