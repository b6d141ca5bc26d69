//! `deserialize`.
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    scenebake_tests::untrusted::binary::wire(&mut scenebake::World::new(), input);
});
