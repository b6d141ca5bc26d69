//! Writes the table of typed spawns that a programmer would write for village's combinations.

#[path = "src/combinations.rs"]
mod combinations;

fn main() {
    let mut table = String::new();
    for number in 0..combinations::COMBINATIONS {
        let kinds = combinations::combination(number).into_iter();
        let bundle: String = kinds.map(|kind| format!("Kind<{kind}>,")).collect();
        table += &format!("Spawner::of::<({bundle})>(),\n");
    }
    let folder = std::path::PathBuf::from(std::env::var_os("OUT_DIR").unwrap());
    std::fs::write(folder.join("spawners.rs"), format!("[{table}]")).unwrap();
}
