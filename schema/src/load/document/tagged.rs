//! Finds the merged unions whose branches are told apart by a `const` or an `enum`.
//!
//! It runs on the finished graph and makes no shape, so it changes no type and no name.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use super::fold::Views;
use super::view::{ObjectView, View, kind};
use crate::{BranchField, Field, Shape, ShapeId, TaggedUnion};

/// The most properties that the branches of one union may have between them, counted once for each value of the tag.
const MAX_BRANCH_FIELDS: usize = 10_000;

/// One branch, with the views of its properties.
struct Branch {
    properties: BTreeMap<String, View>,
    required: BTreeSet<String>,
}

impl Branch {
    /// The texts that it admits under `key`, if it lists them.
    fn listed(&self, key: &str) -> Option<&BTreeSet<String>> {
        Some(&self.properties.get(key)?.listed.as_ref()?.values)
    }

    fn names(&self, key: &str) -> bool {
        self.properties.contains_key(key) || self.required.contains(key)
    }
}

/// The union from which the object with these `fields` was merged, if it has a tag.
pub(super) fn find(
    views: &mut Views,
    shapes: &[Shape],
    object: &ObjectView,
    fields: &[Field],
) -> Option<TaggedUnion> {
    let branches = branches(views, object)?;
    let texts = fields.iter().filter(|field| matches!(shapes[field.shape.0], Shape::Enum(_) | Shape::String));
    let candidates = texts.filter_map(|field| Some((field, groups_by(&field.name, &branches)?)));
    // A required tag comes first, since every value has it. Then the one that tells most branches apart.
    let (tag, groups) = candidates.min_by_key(|(field, groups)| (!field.required, Reverse(groups.len())))?;

    let mut union = TaggedUnion { tag: tag.name.clone(), branches: BTreeMap::new() };
    let mut size = 0;
    for (values, group) in groups {
        let others = fields.iter().filter(|field| field.name != tag.name);
        let branch_fields: Vec<_> = others.filter_map(|field| in_group(shapes, field, &group)).collect();
        size += values.len() * branch_fields.len();
        if size > MAX_BRANCH_FIELDS {
            return None;
        }
        for value in values {
            union.branches.insert(value.clone(), branch_fields.clone());
        }
    }
    Some(union)
}

fn branches(views: &mut Views, object: &ObjectView) -> Option<Vec<Branch>> {
    let mut objects = object.branches.clone();
    // Branches that only constrain the properties beside them have left no trace in the view.
    for keyword in ["oneOf", "anyOf"] {
        if objects.is_empty() {
            objects = written_branches(views, object, keyword)?;
        }
    }
    let mut branches = Vec::new();
    for object in objects {
        let mut properties = BTreeMap::new();
        for (name, term) in &object.properties {
            properties.insert(name.clone(), views.view(*term).ok()?);
        }
        branches.push(Branch { properties, required: object.required.clone() });
    }
    Some(branches)
}

/// The objects under a combinator of the subschema in which `object` is written.
fn written_branches(views: &mut Views, object: &ObjectView, keyword: &str) -> Option<Vec<Rc<ObjectView>>> {
    let mut objects = Vec::new();
    // A combination is written nowhere, and would give the combinator of the subschema around it.
    if views.terms.combination(object.origin).is_some() {
        return Some(objects);
    }
    for term in views.terms.children(object.origin, keyword) {
        objects.push(views.view(term).ok()?.object.unwrap_or_default());
    }
    Some(objects)
}

/// The branches by the texts that they list under `key`. `None` unless each text leads to one group of several.
fn groups_by<'b>(
    key: &str,
    branches: &'b [Branch],
) -> Option<BTreeMap<&'b BTreeSet<String>, Vec<&'b Branch>>> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for branch in branches {
        groups.entry(branch.listed(key)?).or_default().push(branch);
    }
    let mut seen = BTreeSet::new();
    let is_disjoint = groups.keys().copied().flatten().all(|value| seen.insert(value));
    (is_disjoint && groups.len() > 1).then_some(groups)
}

/// A field as these branches have it, which all share their tag. `None` if none of them names it.
fn in_group(shapes: &[Shape], field: &Field, group: &[&Branch]) -> Option<BranchField> {
    let name = &field.name;
    if !group.iter().any(|branch| branch.names(name)) {
        return None;
    }
    // One branch that does not state the type may admit any.
    let stated_kinds = |branch: &Branch| branch.properties.get(name).filter(|view| !view.is_inferred)?.kinds;
    let kinds = group.iter().try_fold(0, |kinds, branch| Some(kinds | stated_kinds(branch)?));
    Some(BranchField {
        name: name.clone(),
        always: field.always || group.iter().all(|branch| branch.required.contains(name)),
        member: kinds.and_then(|kinds| only_member(shapes, field.shape, kinds)),
    })
}

/// The member of a union of kinds that has these `kinds`, if only one has any of them.
fn only_member(shapes: &[Shape], union: ShapeId, kinds: u8) -> Option<ShapeId> {
    let Shape::Kinds(members) = &shapes[union.0] else { return None };
    let kinds_of = |member: &ShapeId| match shapes[member.0] {
        Shape::Array(_) => kind::ARRAY,
        Shape::Boolean => kind::BOOLEAN,
        Shape::Integer | Shape::Number => kind::NUMBER,
        Shape::String | Shape::Enum(_) => kind::STRING,
        _ => kind::OBJECT,
    };
    let admitted: Vec<_> = members.iter().filter(|member| kinds_of(member) & kinds != 0).collect();
    match admitted[..] {
        [only] => Some(*only),
        _ => None,
    }
}
