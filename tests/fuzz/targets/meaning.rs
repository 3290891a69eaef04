#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| nir_lsp_fuzz::meaning(&String::from_utf8_lossy(bytes)));
