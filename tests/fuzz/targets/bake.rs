//! The whole bake, the tools, and loading what bakes.
#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    scenebake_tests::untrusted::source::bake(text);
});
