//! The same documents give the same bytes on any machine, with any number of threads.
//!
//! The program makes the pack, in `tests/golden`:
//! `scenebake bake assets --components components.rs --name golden --no-cache -o golden.pack`.

use std::path::Path;

use scenebake::Limits;
use scenebake_compiler::Config;
use scenebake_core::format::PackFile;
use scenebake_core::inspect;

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

/// The releases made those of the same documents.
#[test]
fn the_golden_packs_of_versions_1_and_2_have_the_same_objects_and_guids() {
    let [first, second, new] = [
        include_bytes!("../../fixtures/v1-golden.pack").as_slice(),
        include_bytes!("../../fixtures/v2-golden.pack"),
        include_bytes!("../../golden/golden.pack"),
    ]
    .map(|bytes| PackFile::open(bytes, Limits::default()).unwrap());
    let described = |pack: &PackFile| {
        let mut lines = Vec::new();
        for index in 0..pack.listings().len() as u32 {
            for object in inspect::entry(pack, pack.reference(index)).unwrap().objects {
                let own = (
                    object.guid,
                    object.name,
                    object.key,
                    object.tag,
                    object.layer,
                    object.transform,
                );
                let flags = [object.active, object.part, object.persistent];
                let links = (object.parent, object.instantiator, object.instantiating);
                lines.push(format!(
                    "{own:?} {flags:?} {links:?} {:?}",
                    object.components
                ));
            }
        }
        lines
    };

    assert!(described(&new).len() > 50);
    assert_eq!(described(&first), described(&new));
    assert_eq!(described(&second), described(&new));
}
