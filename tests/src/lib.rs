//! The resource types and the hook that the tests share. The Rust code in the docs is compiled from here too.

/// The service names a locker, and several of its properties need a replacement.
pub mod locker {
    cfn_handler::include_resource!("example-storage-locker");
}

/// A slot's identifier has three parts.
pub mod slot {
    cfn_handler::include_resource!("example-storage-slot");
}

pub mod shelf {
    cfn_handler::include_resource!("example-storage-shelf");
}

/// A hook on queues, buckets, templates and change sets.
pub mod guard {
    cfn_handler::include_hook!("example-queue-guard");
}

/// Shared definitions, for the tests to use from another crate.
pub mod base {
    cfn_handler::include_resource!("base");
}

#[cfg(doctest)]
mod documentation {
    #[doc = include_str!("../../README.md")]
    struct Readme;
    #[doc = include_str!("../../docs/custom-resources.md")]
    struct CustomResources;
    #[doc = include_str!("../../docs/handlers.md")]
    struct Handlers;
    #[doc = include_str!("../../docs/hooks.md")]
    struct Hooks;
    #[doc = include_str!("../../docs/logs.md")]
    struct Logs;
    #[doc = include_str!("../../docs/migrating.md")]
    struct Migrating;
    #[doc = include_str!("../../docs/models.md")]
    struct Models;
    #[doc = include_str!("../../docs/rest-services.md")]
    struct RestServices;
    #[doc = include_str!("../../docs/steps.md")]
    struct Steps;
    #[doc = include_str!("../../docs/testing.md")]
    struct Testing;
    #[doc = include_str!("../../docs/tutorial.md")]
    struct Tutorial;
}
