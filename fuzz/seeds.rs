//! Writes each target's first inputs to `corpus`.

use scenebake_tests::untrusted::{GLTF_SAMPLE, SAMPLE, binary, container, files};

fn main() -> std::io::Result<()> {
    let samples = binary::samples();
    let forms = |file: &[u8]| {
        vec![
            container::unsealed(file),
            [&file[..8], &file[28..]].concat(),
        ]
    };
    let cases = [
        include_str!("../tests/cases/values.ron"),
        include_str!("../tests/cases/instances.ron"),
        include_str!("../tests/cases/references.ron"),
    ];
    let projects: Vec<_> = cases
        .iter()
        .flat_map(|it| it.split("\n\n"))
        .chain([SAMPLE])
        .collect();
    let targets = [
        ("pack", forms(&samples.pack_file)),
        ("save", forms(&samples.save)),
        ("wire", samples.wire.clone()),
        (
            "parser",
            projects
                .iter()
                .flat_map(|it| files(it))
                .map(|(_, text)| text.into())
                .collect(),
        ),
        ("bake", projects.iter().map(|&it| it.into()).collect()),
        (
            "gltf",
            vec![
                GLTF_SAMPLE.into(),
                include_bytes!("../tests/blender/bad/mistakes.scene.glb").into(),
            ],
        ),
    ];
    for (target, seeds) in targets {
        let folder = std::path::Path::new(env!("CARGO_MANIFEST_DIR"))
            .join("corpus")
            .join(target);
        std::fs::create_dir_all(&folder)?;
        for (number, seed) in seeds.iter().enumerate() {
            std::fs::write(folder.join(format!("seed-{number}")), seed)?;
        }
    }
    Ok(())
}
