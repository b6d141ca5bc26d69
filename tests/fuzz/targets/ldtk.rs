//! The same for a file of LDtk's.
#![no_main]

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    let extension = "ldtk";
    scenebake_tests::untrusted::source::level(extension, file);
});
