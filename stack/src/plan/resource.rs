//! Checks one resource of a template, and predicts what happens to it.

use cfn_local::ResourceType;
use cfn_schema::child_pointer;
use serde_json::Value;

use super::planner::{Level, Planner};
use super::prediction::{Asked, Prediction};
use super::shapes::{PolicyAction, Replacement};
use super::template_diff::Versions;
use crate::state::{Backing, Instance, Phase, Resource};
use crate::template::{Declaration, Exposed, Filled, Flaw, Turn};
use crate::types::{Backer, conformance, custom, models};

impl<'p> Planner<'p> {
    /// Plans one resource, and returns what is known of it after the deployment.
    pub fn resource(&mut self, level: &mut Level<'p>, turn: &Turn) -> Option<Exposed> {
        let id = &turn.id;
        let template = level.scope.template().clone();
        let declared = &template.resources[id];
        let stack_path = self.stack_path(&level.path);
        let held = level.existing.and_then(|stack| stack.resources.get(id));

        let backer = self.checked_backer(level, id, declared, held)?;
        self.draft.has_call |= matches!(backer, Backer::Handler(_) | Backer::Custom);
        if !turn.is_certain {
            self.cannot_predict(&format!("{stack_path}/{id}"), "condition");
            return None;
        }
        let old = held.and_then(Resource::to_go_on_from);
        let is_mocked = backer.backing() == Backing::Mock;
        // The number of the pass only orders deletions, so a plan can give 0.
        let placement = if is_mocked {
            level.scope.placement_of_mock(turn, 0, &mut self.evaluator())
        } else {
            level.scope.placement(turn, 0, &mut self.evaluator())
        };

        let mut prediction = Prediction::new(stack_path, id, &declared.type_name, old);
        prediction.change.mocked = is_mocked;
        if let Some(old) = old {
            prediction.compare_policies(&old.placement, &placement);
        }
        // A nested stack adds its own changes and versions from here on.
        let first_inner_change = self.draft.changes.len();
        let first_inner_versions = self.draft.versions.len();
        let exposed = if let Backer::Mock { values, may_invent } = backer {
            if let Some(old) = old {
                prediction.compare("/Mock", old.properties.clone(), values.clone());
            }
            Some(Exposed::mock(format!("{}{id}", level.path), values, may_invent))
        } else {
            let properties = level.scope.properties(declared, backer.schema(), &mut self.evaluator());
            let tags = level.tags.clone();
            let asked = Asked { properties, tags: &tags, placement };
            match backer {
                Backer::Handler(kind) => {
                    prediction.obstacle_to_import =
                        obstacle_to_import(declared).map(|flaw| template.locate(flaw));
                    Some(self.handled(kind, declared, old, &asked, &mut prediction))
                }
                Backer::Custom => Some(self.custom(declared, old, &asked, &mut prediction)),
                _ => self.nested_stack(level, id, old, &asked.properties, &mut prediction),
            }
        };

        let differs_inside = self.draft.changes.len() > first_inner_change
            || self.draft.versions[first_inner_versions..].iter().any(Versions::differ);
        let is_ready = old.is_some_and(|old| old.phase == Phase::Ready);
        if !is_ready || differs_inside || prediction.has_details() {
            self.draft.changes.insert(first_inner_change, prediction);
        }
        exposed
    }

    fn handled(
        &mut self,
        kind: &ResourceType,
        declared: &Declaration,
        old: Option<&Instance>,
        asked: &Asked,
        prediction: &mut Prediction,
    ) -> Exposed {
        self.draft.secrets.add_write_only(kind.schema(), &asked.properties.with_holes_as(&Value::Null));
        let inventor = &self.evaluations.outside.inventor;
        self.evaluations.flaws.extend(conformance::flaws(
            self.types,
            kind,
            declared,
            &asked.properties,
            inventor,
        ));

        let exposed = prediction.compare_handled(kind, old, asked);
        let change = &prediction.change;
        let makes_way = kind.provider().deletes_before_replacing()
            && change.policy_action != Some(PolicyAction::ReplaceAndRetain);
        if let Some(old) = old.filter(|_| change.replacement == Some(Replacement::True) && !makes_way)
            && let Some(name) =
                models::shared_name(kind.schema(), &old.properties, &Filled::new(&asked.properties).value)
        {
            let flaw = Flaw::new(&declared.pointer, models::refusal_to_replace(&name));
            self.evaluations.flaws.push(flaw.into_warning());
        }
        exposed
    }

    fn custom(
        &mut self,
        declared: &Declaration,
        old: Option<&Instance>,
        asked: &Asked,
        prediction: &mut Prediction,
    ) -> Exposed {
        let namesakes = self.types.namesakes(&declared.type_name);
        for kind in &namesakes {
            self.draft.secrets.add_write_only(kind.schema(), &asked.properties.with_holes_as(&Value::Null));
        }
        self.evaluations.flaws.extend(custom::flaws(declared, &asked.properties, old));
        prediction.compare_custom(&namesakes, old, asked)
    }

    /// What stands behind a resource. It is a flaw if nothing does, or something other than before.
    fn checked_backer(
        &mut self,
        level: &Level<'p>,
        id: &str,
        declared: &Declaration,
        held: Option<&Resource>,
    ) -> Option<Backer<'p>> {
        let type_name = &declared.type_name;
        let old = held.and_then(|held| held.current.as_ref().or(held.replaced.as_ref()));
        let message = match (level.backers.get(id), old) {
            // The parser has reported that the type is missing.
            (None, _) if type_name.is_empty() => return None,
            (None, _) => self.types.why_unbacked(type_name, id),
            (Some(_), Some(old)) if old.type_name != *type_name => format!(
                "Update of resource type is not permitted. The new template modifies \
                 resource type of the following resources: [{id}]"
            ),
            (Some(backer), Some(old)) if old.backing != backer.backing() => {
                let advice = match old.backing {
                    Backing::Mock => "repeat its --mock",
                    _ => "leave out its --mock and give its handler",
                };
                format!(
                    "{id} cannot change between a mock and a real resource; {advice}, or give it \
                     another logical id"
                )
            }
            (Some(backer), _) => return Some(backer),
        };
        self.flaw(&child_pointer(&declared.pointer, "Type"), message);
        None
    }
}

/// What the service would refuse in importing this resource.
pub(crate) fn obstacle_to_import(declared: &Declaration) -> Option<Flaw> {
    let message = "CloudFormation imports only a resource that has a DeletionPolicy in its template";
    (!declared.has_deletion_policy).then(|| Flaw::new(&declared.pointer, message).into_warning())
}
