//! The same for a glTF document.
#![no_main]

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    scenebake_tests::untrusted::source::gltf(file);
});
