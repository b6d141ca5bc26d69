//! Writes each target's first inputs to `corpus`.

use scenebake_tests::untrusted::{binary, container};

fn main() -> std::io::Result<()> {
    let samples = binary::samples();
    let forms = |file: &[u8]| vec![container::unsealed(file), [&file[..8], &file[28..]].concat()];
    let targets = [("pack", forms(&samples.pack_file)), ("save", forms(&samples.save)), ("wire", samples.wire.clone())];
    for (target, seeds) in targets {
        let folder = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("corpus").join(target);
        std::fs::create_dir_all(&folder)?;
        for (number, seed) in seeds.iter().enumerate() {
            std::fs::write(folder.join(format!("seed-{number}")), seed)?;
        }
    }
    Ok(())
}
