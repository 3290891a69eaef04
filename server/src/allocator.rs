//! The allocator, and when it gives up speed for memory.

/// Each edit builds and frees a whole IR, on different threads. Tree-sitter allocates here too.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// From now on, freed memory goes back to the system at once, and pages are small. That saves a
/// quarter of the memory, which only a huge shader makes worth the slower reading.
pub(crate) fn be_thrifty() {
    mimalloc::option_set(mimalloc::sys::mi_option_purge_delay, 0);
    mimalloc::collect(true);
    #[cfg(target_os = "linux")]
    if let Err(error) = rustix::thread::disable_transparent_huge_pages(true) {
        tracing::debug!(%error, "huge pages stay on");
    }
}
