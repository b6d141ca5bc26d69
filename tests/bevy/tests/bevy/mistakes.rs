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
        (r#"Sprite("sounds/pickup.ogg")"#, "is a sound"),
        (r#"AudioPlayer("textures/wood.png")"#, "is an image"),
        (
            r#"Sprite(image: Image(path: "sounds/pickup.ogg"))"#,
            "is a sound",
        ),
        (
            "Sprite(texture_atlas: (layout: Grid(cell: (8, 8), columns: 3, rows: 2), index: 6))",
            "has 6 pictures",
        ),
        (
            "ImageNode(texture_atlas: (layout: TextureAtlasLayout(size: (8, 8), textures: [])))",
            "has 0 pictures",
        ),
        ("ClearColor(WHITE)", "is a resource"),
        ("Gravity((0, 1, 0))", "is a resource"),
        ("Observers([cuont])", "did you mean `count`"),
        ("Anchor(BOTOM_CENTER)", "did you mean `BOTTOM_CENTER`"),
        ("Node(padding: Al(8))", "did you mean `All`"),
        ("Node(padding: Axes(8))", "`Axes(Val, Val)`"),
        ("Node(padding: All(true))", "`Val` has no variant"),
        ("PlaybackSettings(LOOP(sped: 2))", "did you mean `speed`"),
        ("RenderLayers([-1])", "a layer is a number"),
        ("Hovered(true)", "by itself"),
        ("Projection(Perspective(aspect_ratio: 2))", "by itself"),
        ("Materials({})", "no node of a model"),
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

#[test]
fn what_bevy_would_ignore_is_an_error_at_its_object() {
    let sheet = r#"Prefab(params: {"frame": 0}, root: (components: [
        Sprite(texture_atlas: (layout: Grid(cell: (8, 8), columns: 2, rows: 1), index: Param("frame"))),
    ]))"#;
    let sitter = r#"Prefab(params: {"on": Required}, root: (components: [SitsOn(Param("on"))]))"#;
    for (objects, words) in [
        (
            "(position: (5, 0), components: [Text])",
            "the transform of a UI node",
        ),
        (
            "(children: [(components: [Node])])",
            "give the parent a `Node`",
        ),
        (r#"(prefab: "sheet", args: {"frame": 2})"#, "no index 2"),
        (
            r#"(name: "seat"), (components: [SitsOn(Name("seat"))]), (prefab: "sitter", args: {"on": Name("seat")})"#,
            "one to one",
        ),
        (
            r#"(name: "horse"), (components: [Rides(Name("horse"))]), (components: [Rides(Name("horse"))])"#,
            "one to one",
        ),
        (
            r#"(components: [SkinnedMesh(joints: ["G:outside"])])"#,
            "joint is outside",
        ),
        (
            r#"(prefab: "models/knight.glb#armor")"#,
            "outside what is placed",
        ),
        (
            r#"(prefab: "models/lever.glb#handel")"#,
            "did you mean `handle`",
        ),
        (r#"(prefab: "models/lever.glb#Scene4")"#, "1 scenes"),
        (
            r#"(prefab: "models/lever.glb#knob", components: [Materials({"8d8aa0": StandardMaterial})])"#,
            "no material `8d8aa0`",
        ),
    ] {
        let scene = format!(r#"Scene(extern_keys: ["outside"], objects: [{objects}])"#);
        let error = try_bake(&[("main", &scene), ("sheet", sheet), ("sitter", sitter)])
            .expect_err(objects)
            .to_string();
        assert!(
            error.contains(words) && error.contains("main.scene.ron:1:"),
            "{error}"
        );
    }
}
