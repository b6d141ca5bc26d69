//! The same documents give the same bytes on any machine, with any number of threads.
//!
//! The program of release 0.1.0 made the pack, in `tests/golden`:
//! `scenebake bake assets --components components.rs --name golden --no-cache -o golden.pack`.

use std::path::Path;

use scenebake_compiler::Config;

#[test]
fn the_golden_documents_bake_to_the_committed_pack() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("golden");
    let golden = std::fs::read(folder.join("golden.pack")).unwrap();
    for jobs in [1, 3] {
        let config = Config::new(folder.join("assets"))
            .components(folder.join("components.rs"))
            .name("golden")
            .jobs(jobs);
        let baked = config.bake().unwrap();
        assert!(baked.pack == golden, "other bytes with {jobs} threads");
    }
}
