//! Tells the `build.rs` of each crate that depends on this one whether the features `dev` and `mods` are on.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if cfg!(feature = "dev") {
        println!("cargo::metadata=dev=1");
    }
    if cfg!(feature = "mods") {
        println!("cargo::metadata=mods=1");
    }
}
