//! Finds, explains and ends the plugin processes that Terraform leaves behind.
//!
//! Data flows one way: OS facts, a verdict with evidence, events, views.

pub mod findings;
pub mod process;
pub mod words;
