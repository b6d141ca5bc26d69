//! Mistakes with the types of this package. Those with Bevy's alone are in `tests/cases/bevy.ron`.

use crate::support::try_bake;

#[test]
fn each_is_a_build_error_that_says_what_to_do() {
    for (component, words) in [
        (
            r#"Mesh3d("models/triangle.gltf#Mesh0/Primitive1")"#,
            "did you mean `Mesh0/Primitive0`",
        ),
        (
            r#"Mesh3d("models/triangle.gltf#Mesh0")"#,
            "such as `#Mesh0/Primitive0`",
        ),
        (
            r#"WorldAssetRoot("models/triangle.gltf")"#,
            "such as `#Scene0`",
        ),
        ("RigidBody(Dinamic)", "did you mean `Dynamic`"),
        ("LikedBy([])", "the relationship's other side"),
        ("Likes", "lacks the field"),
        (r#"Spawner(prefab: "main", lamp: "")"#, "has no `Blink`"),
        ("Blink(period: 1)", "`Once(seconds)`"),
        ("Blink(facing: (0, 0, 0))", "cannot be zero"),
    ] {
        let scene = format!("Scene(objects: [(components: [{component}])])");
        let error = try_bake(&[("main", &scene)])
            .expect_err(component)
            .to_string();
        assert!(
            error.contains(words) && error.contains("main.scene.ron:1:"),
            "{error}"
        );
    }
}
