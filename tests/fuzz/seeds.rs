//! Writes each target's first inputs to `corpus`.

use std::path::Path;

use scenebake_tests::untrusted::{
    GLTF_SAMPLE, LDTK_SAMPLE, SAMPLE, TILED_SAMPLE, binary, container, files,
};

const CASES: [&str; 4] = [
    include_str!("../cases/overrides.ron"),
    include_str!("../cases/values.ron"),
    include_str!("../cases/instances.ron"),
    include_str!("../cases/references.ron"),
];

fn main() -> std::io::Result<()> {
    let samples = binary::samples();
    write_seeds("pack", &both_forms(&samples.pack_file))?;
    let first_format = include_bytes!("../fixtures/v1.save");
    let saves = [
        &samples.save[..],
        &samples.changes,
        &samples.scene_changes,
        first_format,
    ];
    write_seeds("save", &saves.map(both_forms).concat())?;
    write_seeds("wire", &samples.wire)?;

    let mut projects: Vec<_> = CASES.iter().flat_map(|cases| cases.split("\n\n")).collect();
    projects.push(SAMPLE);
    write_seeds("bake", &projects)?;

    let all_files = projects.into_iter().flat_map(files);
    let texts: Vec<_> = all_files.map(|(_, text)| text).collect();
    write_seeds("parser", &texts)?;

    write_seeds("ldtk", &[LDTK_SAMPLE])?;
    write_seeds("tiled", &[TILED_SAMPLE])?;
    let exported = include_bytes!("../blender/bad/mistakes.scene.glb");
    write_seeds("gltf", &[GLTF_SAMPLE.as_bytes(), exported])
}

/// A file in each form that [`container::resealed`] takes: its plain blocks, and its magic with the
/// compressed ones.
fn both_forms(file: &[u8]) -> [Vec<u8>; 2] {
    let compressed = [&file[..8], &file[container::HEADER_SIZE..]].concat();
    [container::unsealed(file), compressed]
}

fn write_seeds(target: &str, seeds: &[impl AsRef<[u8]>]) -> std::io::Result<()> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("corpus")
        .join(target);
    std::fs::create_dir_all(&folder)?;
    for (number, seed) in seeds.iter().enumerate() {
        std::fs::write(folder.join(format!("seed-{number}")), seed)?;
    }
    Ok(())
}
