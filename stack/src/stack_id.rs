//! Reads the parts of a stack's id, which is an ARN: `arn:aws:cloudformation:REGION:ACCOUNT:stack/NAME/UUID`.
//!
//! Nothing here fails on other text, so a caller may pass what a user typed.

/// Where a stack lives. It stays there for good.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Home<'id> {
    pub region: &'id str,
    pub account: &'id str,
}

/// The name in a stack's id. A plain name is returned as it is.
pub(crate) fn name_of(stack_id: &str) -> &str {
    stack_id.split('/').nth(1).unwrap_or(stack_id)
}

/// The region and the account in a stack's id.
pub(crate) fn home_of(stack_id: &str) -> Home<'_> {
    let mut fields = stack_id.split(':').skip(3);
    let region = fields.next().unwrap_or_default();
    let account = fields.next().unwrap_or_default();
    Home { region, account }
}
