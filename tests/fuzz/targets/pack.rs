//! The pack reader, and all that is done with what it accepts.
#![no_main]

use scenebake_tests::untrusted::{binary, container};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let file = container::resealed(b"SCNBPACK\x01\0\0\0", input);
    if binary::pack(&mut scenebake::World::new(), &file) {
        binary::in_engines(&file);
    }
});
