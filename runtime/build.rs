//! Tells the `build.rs` of each crate that depends on this one whether the feature `dev` is on.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if cfg!(feature = "dev") {
        println!("cargo::metadata=dev=1");
    }
}
