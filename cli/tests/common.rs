//! A project in a temporary folder, and the program run in it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;

pub const MANIFEST: &str = "[package]\nname = \"game\"\n";

const COMPONENTS: &str = "
    #[derive(SceneComponent)]
    struct Aim { at: ObjectHandle, spare: Option<u8>, mode: Mode, next: Option<PrefabRef> }
    #[derive(SceneValue)]
    enum Mode { Single, Burst { count: f32 } }";

const GUN: &str = r#"Prefab(
    params: {"mode": Required, "at": "G:camera"},
    root: Object(
        components: [Aim(at: Param("at"), mode: Param("mode"))],
        children: [Object(name: "tip")],
    ),
)"#;

pub struct Project {
    folder: tempfile::TempDir,
}

/// What a run of the program gave.
#[derive(Debug)]
pub struct Run {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Project {
    pub fn empty() -> Self {
        Self {
            folder: tempfile::tempdir().unwrap(),
        }
    }

    /// A package with the prefab `gun`, and this scene as `a,b`.
    pub fn with_scene(scene: &str) -> Self {
        let project = Self::empty();
        project.write("Cargo.toml", MANIFEST);
        project.write("src/main.rs", COMPONENTS);
        project.write("assets/gun.prefab.ron", GUN);
        project.write("assets/a,b.scene.ron", scene);
        project
    }

    pub fn path(&self, file: impl AsRef<Path>) -> PathBuf {
        self.folder.path().join(file)
    }

    pub fn write(&self, file: impl AsRef<Path>, bytes: impl AsRef<[u8]>) {
        let path = self.path(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }

    pub fn read(&self, file: &str) -> String {
        fs::read_to_string(self.path(file)).unwrap()
    }

    pub fn edit(&self, file: &str, old: &str, new: &str) {
        let text = self.read(file);
        assert!(text.contains(old), "{old}");
        self.write(file, text.replace(old, new));
    }

    /// Spaces part the arguments. Inside one, `+` is a space.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_scenebake"));
        command
            .current_dir(&self.folder)
            .args(arguments.split(' ').map(|word| word.replace('+', " ")))
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        command
    }

    pub fn run(&self, arguments: &str) -> Run {
        Run::of(&mut self.command(arguments))
    }

    pub fn json(&self, arguments: &str) -> Value {
        self.run(&format!("{arguments} --json")).json()
    }

    pub fn dump(&self, arguments: &str) -> Value {
        self.run(&format!("dump {arguments}")).json()
    }
}

impl Run {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        Self {
            status: output.status.code().unwrap(),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).expect(&self.stderr)
    }
}
