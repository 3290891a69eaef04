//! What the fuzz targets share.

mod checks;
mod meaning;
mod mutate;

pub use checks::{nir, pipeline, scanner, tgsi};
pub use meaning::meaning;

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    if seed.is_multiple_of(4) {
        return libfuzzer_sys::fuzzer_mutate(data, size, max_size);
    }
    let text = mutate::mutated(&String::from_utf8_lossy(&data[..size]), seed.into());
    let size = text.len().min(max_size);
    data[..size].copy_from_slice(&text.as_bytes()[..size]);
    size
});
