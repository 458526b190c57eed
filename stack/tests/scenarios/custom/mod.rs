//! Custom resources. Their answers come over loopback, so the clock is not paused here.

mod checks;
mod failures;
mod kills;
mod lab;
mod lifecycle;
mod secrets;
