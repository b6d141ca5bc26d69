//! Village: objects that are written out, none an instance, with many types in many combinations.

use std::path::Path;

use fastrand::Rng;
use scenebake::SceneComponent;
use scenebake_compiler::Config;
use tempfile::TempDir;

macro_rules! kinds {
    ($($name:ident)*) => {
        $(
            #[derive(SceneComponent, bevy_ecs::component::Component)]
            pub struct $name {
                amount: f32,
                count: u32,
            }
        )*
        const KINDS: &[&str] = &[$(stringify!($name)),*];
    };
}

// With `Link`, there are forty.
kinds!(
    K0 K1 K2 K3 K4 K5 K6 K7 K8 K9 K10 K11 K12 K13 K14 K15 K16 K17 K18 K19 K20 K21 K22 K23 K24 K25 K26 K27 K28 K29
    K30 K31 K32 K33 K34 K35 K36 K37 K38
);

/// Each comes with and without a `Link`.
const COMBINATIONS: u64 = 150;

pub struct Village {
    pub folder: TempDir,
    /// How many objects have a [`K0`].
    pub of_first_kind: usize,
}

/// A macro makes its types, so they come from a schema file.
pub fn config(assets: &Path) -> Config {
    Config::new(assets).schema(assets.join(".schema"))
}

/// One object in ten is at the top, and one in five has a reference.
pub fn write(objects: usize) -> Village {
    let mut random = Rng::with_seed(3);
    let mut of_first_kind = 0;
    let mut text = String::from("Scene(objects: [\n");
    for number in 0..objects {
        let [x, z] = [(); 2].map(|()| random.u32(..200_000) as f32 / 100.0);
        text += &format!("Object(name: \"n{number}\", position: ({x:?}, 0, {z:?}), components: [");
        let mut combination = Rng::with_seed(random.u64(..COMBINATIONS));
        let count = combination.usize(1..=4);
        for &kind in combination.choose_multiple(KINDS, count) {
            text += &format!(
                "{kind}(amount: {:?}, count: {}), ",
                random.f32(),
                random.u16(..1000)
            );
            of_first_kind += usize::from(kind == KINDS[0]);
        }
        if number % 5 == 0 {
            text += &format!("Link(to: Name(\"n{}\"))", random.usize(..objects));
        }
        text += match number % 10 {
            0 => "], children: [\n",
            9 => "])]),\n",
            _ => "]),\n",
        };
    }
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("village.scene.ron"), text + "])").unwrap();
    std::fs::write(folder.path().join(".schema"), scenebake::schema_text()).unwrap();
    Village {
        folder,
        of_first_kind,
    }
}
