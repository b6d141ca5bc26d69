//! The document parser, against the `ron` crate.
#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    scenebake_tests::untrusted::source::parse(text);
});
