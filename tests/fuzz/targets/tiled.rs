//! The same for a file of Tiled's.
#![no_main]

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    let extension = if file.starts_with(b"{") { "tmj" } else { "tmx" };
    scenebake_tests::untrusted::source::level(extension, file);
});
