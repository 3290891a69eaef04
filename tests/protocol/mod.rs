//! Drives the built server as editors do.

mod abilities;
mod actions;
mod client;
mod editor;
mod lifecycle;
mod logs;
mod navigation;
mod previews;
mod reading;
mod second_step;
mod settings;
mod soak;
mod transport;
