//! Misuse of the derives is a compile error on the guilty token. `TRYBUILD=overwrite` rewrites the
//! expectations.

#[test]
fn misuse() {
    trybuild::TestCases::new().compile_fail("tests/ui/*.rs");
}
