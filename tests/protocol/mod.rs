//! Drives the built server as editors do.

mod abilities;
mod actions;
mod checkout;
mod client;
mod editor;
mod lifecycle;
mod logs;
mod logs_on_disk;
mod navigation;
mod previews;
mod reading;
mod reports;
mod rules;
mod second_step;
mod settings;
mod soak;
mod transport;
