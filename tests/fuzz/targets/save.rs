//! The save reader, and all that is done with what it accepts.
#![no_main]

use scenebake_tests::untrusted::{binary, container};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    for kind in [b"SCNBSAVE\x01\0\0\0", b"SCNBSAVE\x02\0\0\0"] {
        let file = container::resealed(kind, input);
        if binary::save(&mut scenebake::World::new(), &file) {
            binary::in_engines(&file);
        }
    }
});
