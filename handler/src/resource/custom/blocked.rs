//! What CloudFormation is told if the thread that serves its request is blocked.

use super::answer::reason_of;
use super::course::Course;
use super::lifecycle::Lifecycle;
use super::reply::Reply;
use crate::runtime::Invocation;

/// Has the request given up, as far as it has come on its `course`, if `part` is blocked past its cut-off.
pub(super) fn plan_answer(lifecycle: Lifecycle, course: &Course, part: &Invocation) {
    let request = lifecycle.request.clone();
    let routes = lifecycle.routes.clone();
    let invocation = lifecycle.invocation.clone();
    let mut course = course.clone();
    part.if_blocked(|failure| async move {
        let lifecycle = Lifecycle { request: &request, routes: &routes, invocation: &invocation };
        // The steps of the blocked call may have named the resource.
        if let Some(model) = &failure.attachment {
            lifecycle.note_made(&mut course, model, true);
        }
        let answer = lifecycle.give_up(&course, reason_of(&failure));
        Reply::new(&request, &routes, &invocation).send(answer).await
    });
}
