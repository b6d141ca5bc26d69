//! Levels from LDtk and Tiled.

use scenebake::glam::{IVec2, Vec2, Vec3};
use scenebake::level::{LevelGrid, LevelMap, LevelShape, LevelTiles};
use scenebake::{ObjectHandle, World};
use scenebake_tests::components::{Faction, Health, Light, Maybe};
use scenebake_tests::levels::project;
use scenebake_tests::untrusted::{LDTK_SAMPLE, TILED_SAMPLE, source};
use scenebake_tests::{Project, at, outline, world_of};

fn loaded(project: &Project, scene: &str) -> World {
    assert_eq!(project.diagnostics(), []);
    let mut world = world_of(&project.pack());
    world.load_scene(scene).unwrap();
    world
}

fn place(world: &World, object: ObjectHandle) -> Vec3 {
    world.world_transform(object).unwrap().position
}

fn walls(world: &World, layer: &str) -> Vec<(Vec2, LevelShape)> {
    let describe = |wall| {
        (
            world.transform(wall).unwrap().position.truncate(),
            world.get::<LevelShape>(wall).unwrap().clone(),
        )
    };
    world
        .children(at(world, layer))
        .into_iter()
        .map(describe)
        .collect()
}

fn wall(x: f32, y: f32, width: f32, height: f32) -> (Vec2, LevelShape) {
    (
        Vec2::new(x, y),
        LevelShape::Rectangle(Vec2::new(width, height)),
    )
}

#[test]
fn a_map_has_its_tiles_objects_and_merged_walls() {
    let world = loaded(&project(), "all/yard");
    assert_eq!(
        outline(&world),
        "yard(back(ground(rock rock)) things(bat pond rat & co))"
    );

    let tiles = world.get::<LevelTiles>(at(&world, "ground")).unwrap();
    let turned = tiles
        .tiles()
        .find(|tile| tile.cell == IVec2::new(3, 1))
        .unwrap();
    assert_eq!(
        (tiles.tint, tiles.tiles().count()),
        ([0.0, 1.0, 0.0, 0.5], 7)
    );
    assert_eq!(
        (turned.centre, turned.look.frames[0].source),
        (Vec2::new(56.0, -24.0), [1, 19, 16, 16])
    );
    // A flip along the diagonal keeps the top left corner, and takes the top right one to the bottom left.
    assert_eq!(
        turned.look.corners()[..2],
        [Vec2::new(-8.0, 8.0), Vec2::new(-8.0, -8.0)]
    );
    assert_eq!(
        walls(&world, "ground"),
        [wall(16.0, -32.0, 32.0, 32.0), wall(48.0, -14.0, 32.0, 4.0)]
    );
    assert_eq!(place(&world, at(&world, "ground")), Vec3::X * 100.0);

    let (rat, pond) = (at(&world, "rat & co"), at(&world, "pond"));
    assert_eq!(place(&world, rat).truncate(), Vec2::new(40.0, -64.0));
    assert!((world.transform(rat).unwrap().rotation * Vec3::X).abs_diff_eq(Vec3::NEG_Y, 1e-6));
    assert!((1.0..place(&world, rat).z).contains(&place(&world, pond).z));
    assert_eq!(
        (
            world.get::<Health>(rat).unwrap().hp,
            world.get::<Light>(rat).unwrap().color.r
        ),
        (7, 0.5)
    );
    assert_eq!(
        (world.get::<Maybe>(rat).unwrap().0, world.get(rat)),
        (Some(pond), Some(&Faction::Guild("smiths".to_owned())))
    );
    assert_eq!(
        world.get(pond),
        Some(&LevelShape::Polygon(
            [(-10.0, 5.0), (10.0, 5.0), (-10.0, -5.0)]
                .map(Vec2::from)
                .to_vec()
        ))
    );
}

#[test]
fn a_level_of_ldtk_has_its_place_its_grid_and_its_fields() {
    let world = loaded(&project(), "all/hall");
    let (mob, layer) = (at(&world, "Mob"), at(&world, "Walls"));
    assert_eq!(place(&world, mob), Vec3::new(209.0, -42.0, 1.0));
    assert_eq!(
        world.guid(mob).unwrap().to_string(),
        "00000000-0000-4000-8000-000000000005"
    );
    assert_eq!(
        (world.get::<Health>(mob).unwrap().hp, world.get(mob)),
        (3, Some(&LevelShape::Polyline(vec![Vec2::new(-4.0, 6.0)])))
    );
    assert_eq!(walls(&world, "Walls"), [wall(8.0, -12.0, 16.0, 8.0)]);

    let (grid, tiles) = (
        world.get::<LevelGrid>(layer).unwrap(),
        world.get::<LevelTiles>(layer).unwrap(),
    );
    assert_eq!(
        [-7.0, -9.0, -17.0].map(|y| grid.name_at(Vec2::new(1.0, y))),
        [None, Some("rock"), None]
    );
    let top = tiles.get(IVec2::ONE).unwrap();
    assert_eq!(
        (tiles.tiles().count(), top.offset, top.flip_x, top.alpha),
        (2, Vec2::X * 2.0, true, 0.5)
    );

    let maps = world.data::<LevelMap>();
    let [hall, vault, yard] = &maps[maps.find("all").unwrap()].levels[..] else {
        panic!("three levels")
    };
    assert_eq!(
        (hall.min, hall.max, &hall.neighbours[..]),
        (
            Vec2::new(200.0, -48.0),
            Vec2::new(216.0, -32.0),
            &[vault.scene][..]
        )
    );
    assert_eq!(
        (yard.min.y, yard.background),
        (-48.0, Some([1.0, 0.0, 0.0, 1.0]))
    );
}

#[test]
fn every_encoding_and_way_of_saving_gives_the_same_pack() {
    let (project, csv) = (
        project(),
        TILED_SAMPLE.find("<data").unwrap()..TILED_SAMPLE.find("</data>").unwrap(),
    );
    let plain = project.config().bake().unwrap().pack;
    let gids = TILED_SAMPLE[csv.clone()]
        .split_once('>')
        .unwrap()
        .1
        .split(',');
    let mut texts = vec![
        format!("\u{feff}{}", TILED_SAMPLE.replace('\n', "\r\n")),
        TILED_SAMPLE.replace(r#" type="rock""#, r#" class="rock""#),
    ];
    for data in [
        format!("<data>{}", gids.map(|gid| format!(r#"<tile gid="{}"/>"#, gid.trim())).collect::<Vec<_>>().concat()),
        r#"<data encoding="base64"> AAAAAAAAAAACAABAAgAAQAEAAAABAAAAAAAAAAMAACABAAAAAQAAAAAAAAAAAAAA "#.to_owned(),
        r#"<data encoding="base64" compression="zlib">eJxjYIAAJgYGBxBmBLIZoWLMDAwKyHwQAAAU/ACs"#.to_owned(),
        r#"<data encoding="base64" compression="gzip">H4sIAAAAAAACA2NggAAmBgYHEGYEshmhYswMDArIfBAAALcSBkAwAAAA"#.to_owned(),
        r#"<data encoding="base64" compression="zstd">KLUv/SAwgQEAAAAAAAAAAAACAABAAgAAQAEAAAABAAAAAAAAAAMAACABAAAAAQAAAAAAAAAAAAAA"#.to_owned(),
    ] {
        texts.push(TILED_SAMPLE.replace(&TILED_SAMPLE[csv.clone()], &data));
    }
    project.write(
        "maps/castle.ldtk",
        &format!("\u{feff}{}", LDTK_SAMPLE.replace('\n', "\r\n")),
    );
    for text in texts {
        project.write("maps/yard.tmx", &text);
        assert!(project.config().bake().unwrap().pack == plain, "{text}");
    }
}

#[test]
fn a_json_map_has_templates_class_defaults_and_a_place_from_a_pattern() {
    let project = project();
    for (name, text) in [
        (
            "all.levels.ron",
            r#"Levels(files: ["à b/c.world"], pixels_per_unit: 2)"#,
        ),
        (
            "à b/c.world",
            r#"{"patterns": [{"regexp": "é(\\d+)_(\\d+).tmj", "multiplierX": 100, "multiplierY": 10}]}"#,
        ),
        (
            "game.tiled-project",
            r#"{"propertyTypes": [{"type": "class", "name": "mob", "members": [{"name": "max_hp", "type": "int", "value": 4}]}]}"#,
        ),
        (
            "à b/big.tx",
            r#"<template><object name="big" type="mob" width="8" height="4"><properties><property name="max_hp" type="int" value="5"/></properties></object></template>"#,
        ),
        (
            "à b/é2_3.tmj",
            r#"{"orientation": "orthogonal", "tilewidth": 8, "tileheight": 8, "layers": [{"type": "objectgroup", "name": "l", "objects": [
            {"id": 1, "name": "small", "class": "mob"}, {"id": 2, "template": "big.tx", "x": 4},
            {"id": 3, "template": "big.tx", "name": "huge", "properties": {"max_hp": 6}, "propertytypes": {"max_hp": "int"}}]}]}"#,
        ),
    ] {
        project.write(name, text);
    }
    let world = loaded(&project, "all/é2_3");
    assert_eq!(
        ["small", "big", "huge"].map(|name| world.get::<Health>(at(&world, name)).unwrap().hp),
        [4, 5, 6]
    );
    assert_eq!(
        place(&world, at(&world, "big")).truncate(),
        Vec2::new(104.0, -16.0)
    );
}

#[test]
fn changed_tiles_and_cells_are_saved_alone_and_outlive_an_edit() {
    let project = project();
    let wide = |first: u8| {
        let gids =
            Vec::from_iter((0..20_000).map(|cell| if cell == 0 { first } else { 3 }.to_string()))
                .join(",");
        let layer = format!(
            r#"<layer id="9" name="wide" width="200" height="100"><data encoding="csv">{gids}</data></layer></map>"#
        );
        project.write("maps/yard.tmx", &TILED_SAMPLE.replace("</map>", &layer));
        project.pack()
    };
    let (old, new) = (wide(3), wide(4));
    let mut world = world_of(&old);
    world.load_scene("all/yard").unwrap();
    world.load_scene("all/hall").unwrap();
    let tiles = world.get_mut::<LevelTiles>(at(&world, "wide")).unwrap();
    tiles.set(IVec2::new(-1, 0), tiles.get(IVec2::ZERO).cloned());
    tiles.set(IVec2::X, None);
    world
        .get_mut::<LevelGrid>(at(&world, "Walls"))
        .unwrap()
        .set(IVec2::ZERO, 5);
    let save = world.save_changes().unwrap();
    assert!(save.as_bytes().len() < 2000, "{}", save.as_bytes().len());

    let mut later = world_of(&new);
    assert!(
        later.load(&save).unwrap().is_empty()
            && world.reload(&old, &new).unwrap().report.is_empty()
    );
    for world in [world, later] {
        let tiles = world.get::<LevelTiles>(at(&world, "wide")).unwrap();
        assert_eq!(
            [-1, 0, 1, 2].map(|x| tiles.get(IVec2::new(x, 0)).map(|look| look.id)),
            [Some(2), Some(3), None, Some(2)]
        );
        assert_eq!(
            world
                .get::<LevelGrid>(at(&world, "Walls"))
                .unwrap()
                .get(IVec2::ZERO),
            5
        );
    }
}

#[test]
fn a_new_object_in_a_layer_leaves_the_others_where_the_game_has_them() {
    let project = project();
    let with = |objects: &str| {
        let layer = format!(
            r#"<objectgroup id="9" name="cast"><object id="90" name="hero" y="50"/>{objects}</objectgroup></map>"#
        );
        project.write("maps/yard.tmx", &TILED_SAMPLE.replace("</map>", &layer));
        project.pack()
    };
    let (old, new) = (with(""), with(r#"<object id="91" name="tree" y="10"/>"#));
    let mut world = world_of(&old);
    world.load_scene("all/yard").unwrap();
    let hero = at(&world, "hero");
    let mut walked = world.transform(hero).unwrap();
    walked.position.x = 77.0;
    world.set_transform(hero, walked).unwrap();

    assert!(world.reload(&old, &new).unwrap().report.is_empty());
    assert_eq!(
        world.transform(hero).unwrap().position,
        Vec3::new(77.0, -50.0, 0.5)
    );
}

#[test]
fn a_kept_bake_follows_the_editors_files() {
    let project = project();
    let mut session = scenebake_compiler::session::Session::new(project.config());
    let mut packs = vec![session.bake().unwrap().pack];
    for (file, text) in [
        (
            "maps/yard.tmx",
            TILED_SAMPLE.replace(r#"x="32""#, r#"x="333""#),
        ),
        ("maps/moat.tmx", TILED_SAMPLE.to_owned()),
    ] {
        project.write(file, &text);
        let pack = session.bake().unwrap().pack;
        assert!(
            !packs.contains(&pack) && pack == project.config().bake().unwrap().pack,
            "{file}"
        );
        packs.push(pack);
    }
}

/// Each has a file, a text in it, what takes the place of that, and the words of the diagnostic.
const MISTAKES: [(&str, &str, &str, &str); 16] = [
    (
        "maps/yard.tmx",
        r#"type="int" value="7""#,
        r#"value="many""#,
        "error[SB0104]…yard.tmx…yard › things › rat & co (1)…max_hp",
    ),
    (
        "maps/yard.tmx",
        r#"name="foe""#,
        r#"name="fo""#,
        "warning[SB0703]…bat (3)…did you mean `foe`",
    ),
    (
        "maps/yard.tmx",
        r#"name="pond""#,
        r#"name="pond" type="Lake""#,
        "warning[SB0703]…`Lake` places nothing…pond (2)",
    ),
    (
        "maps/yard.tmx",
        r#"type="object" value="2""#,
        r#"type="object" value="8""#,
        "error[SB0704]…`Foe` refers to an object that is gone…rat & co",
    ),
    (
        "maps/yard.tmx",
        "@hall/Mob",
        "@hall/Mop",
        "error[SB0704]…0 objects there",
    ),
    (
        "maps/yard.tmx",
        "1,1,0,0",
        "1,1,0",
        "error[SB0704]…11 tiles for 12 cells…back › ground",
    ),
    (
        "maps/yard.tmx",
        "1,1,0,0",
        "1,1,0,9",
        "error[SB0704]…has no tile 8",
    ),
    (
        "maps/yard.tmx",
        r#"width="4" height="3" tint"#,
        r#"width="400000" height="300000" tint"#,
        "error[SB0704]…`objects` limit",
    ),
    (
        "maps/yard.tmx",
        "tiles.png",
        "../../tiles.png",
        "error[SB0704]…outside the asset root",
    ),
    (
        "maps/yard.tmx",
        "</group>",
        "",
        "error[SB0704]…not as Tiled writes it…line",
    ),
    (
        "maps/castle.ldtk",
        "tiles.png",
        "Tiles.png",
        "error[SB0704]…no file `maps/Tiles.png`…hall › Walls",
    ),
    (
        "maps/castle.ldtk",
        "tiles.png",
        "tiles.aseprite",
        "warning[SB0703]…Aseprite",
    ),
    (
        "maps/castle.ldtk",
        "1.5.3",
        "0.9.3",
        "error[SB0704]…LDtk 0.9.3",
    ),
    (
        "all.levels.ron",
        "maps/*",
        "maps/yrad.tmx",
        "error…all.levels.ron:1…did you mean `maps/yard.tmx`",
    ),
    (
        "all.levels.ron",
        r#""wall""#,
        r#""wal""#,
        "error[SB0301]…did you mean `wall`",
    ),
    (
        "all.levels.ron",
        "cells",
        "cels",
        "error[SB0101]…did you mean `cells`",
    ),
];

#[test]
fn each_mistake_names_its_file_and_its_place() {
    for (file, old, new, words) in MISTAKES {
        let project = project();
        project.write(
            file,
            &std::fs::read_to_string(project.root().join(file))
                .unwrap()
                .replace(old, new),
        );
        let shown: Vec<_> = project
            .diagnostics()
            .iter()
            .map(ToString::to_string)
            .collect();
        assert!(
            shown
                .iter()
                .any(|shown| words.split('…').all(|words| shown.contains(words))),
            "{words} in {shown:#?}"
        );
    }
}

#[test]
fn a_damaged_file_gives_errors_or_a_pack_that_loads() {
    let mut random = fastrand::Rng::with_seed(1);
    for (extension, sample) in [("tmx", TILED_SAMPLE), ("ldtk", LDTK_SAMPLE)] {
        assert!(source::level(extension, sample.as_bytes()));
        let digits: Vec<_> = sample
            .match_indices(|letter: char| letter.is_ascii_digit())
            .map(|(at, _)| at)
            .collect();
        for _ in 0..150 {
            let (mut text, at) = (sample.to_owned(), *random.choice(&digits).unwrap());
            text.replace_range(
                at..=at,
                random
                    .choice([
                        "0",
                        "-1",
                        "4294967295",
                        "2147483647",
                        "1e38",
                        "-3e38",
                        "",
                        "0.5",
                    ])
                    .unwrap(),
            );
            source::level(extension, text.as_bytes());
        }
    }
}

#[test]
fn the_manuals_levels_bake() {
    let (project, page) = (
        Project::new(&[
            ("maps/yard.tmx", TILED_SAMPLE),
            ("maps/castle.ldtk", LDTK_SAMPLE),
            ("maps/tiles.png", ""),
        ]),
        include_str!("../../../docs/levels.md"),
    );
    for block in page.split("```ron\n// assets/").skip(1) {
        let (name, text) = block.split_once("```").unwrap().0.split_once('\n').unwrap();
        project.write(name, text);
    }
    assert!(project.pack().find("world/yard").is_some());
}

/// An LDtk project with one type of entity, and these entities of it.
fn ldtk_project(definition: &str, entities: &str) -> Project {
    let text = format!(
        r#"{{"jsonVersion": "1.5.3", "defs": {{"entities": [{{"uid": 1, "identifier": "Mob", {definition}}}],
            "tilesets": [{{"uid": 2, "relPath": "tiles.png", "tileGridSize": 8}}]}},
        "levels": [{{"identifier": "hall", "iid": "h", "layerInstances": [{{"__identifier": "things", "__type": "Entities", "entityInstances": [{entities}]}}]}}]}}"#
    );
    Project::new(&[("hall.ldtk", &text), ("tiles.png", "")])
}

#[test]
fn entity_definitions_are_checked_before_any_entity_uses_them() {
    let fields = r#""fieldDefs": [{"identifier": "MaxHp"}, {"identifier": "sped"}, {"identifier": "Light__intensity"}]"#;
    let project = ldtk_project(fields, "");
    project.write(
        "all.levels.ron",
        r#"Levels(files: ["hall.ldtk"], prefabs: {"Mob": "mob"})"#,
    );
    project.write(
        "mob",
        r#"Prefab(params: {"max_hp": Required, "speed": Required, "size": Required}, root: ())"#,
    );
    let found = project.diagnostics();
    assert_eq!(
        Vec::from_iter(found.iter().map(|it| it.message.as_str())),
        [
            "`mob` needs the argument `speed`, which no field gives",
            "the field `sped` reaches no parameter of `mob`"
        ]
    );
    assert!(
        found[1].to_string().contains("entity definitions › Mob")
            && found[1].hints[0].contains("`speed`")
    );
}

#[test]
fn a_sprite_fits_its_entity_as_ldtk_draws_it() {
    // A tile of 16 by 8 on an entity of 20 by 20, whose pivot is at the bottom left.
    let entity = r#"{"__identifier": "Mob", "iid": "m", "defUid": 1, "__pivot": [0, 1], "px": [0, 20], "width": 20, "height": 20,
        "__tile": {"tilesetUid": 2, "x": 0, "y": 0, "w": 16, "h": 8}}"#;
    // Each with its number of pieces, and the centre, the size and the source of the last.
    for (mode, count, centre, size, source) in [
        ("Stretch", 1, [0.0, 0.0], [20.0, 20.0], [0, 0, 16, 8]),
        ("FitInside", 1, [0.0, -5.0], [20.0, 10.0], [0, 0, 16, 8]),
        ("Cover", 1, [0.0, 0.0], [20.0, 20.0], [0, 0, 8, 8]),
        (
            "FullSizeCropped",
            1,
            [-2.0, -6.0],
            [16.0, 8.0],
            [0, 0, 16, 8],
        ),
        (
            "FullSizeUncropped",
            1,
            [-2.0, -6.0],
            [16.0, 8.0],
            [0, 0, 16, 8],
        ),
        ("Repeat", 6, [8.0, -8.0], [4.0, 4.0], [0, 0, 4, 4]),
        ("NineSlice", 24, [6.0, -6.0], [4.0, 4.0], [2, 2, 4, 4]),
    ] {
        let project = ldtk_project(
            &format!(r#""tileRenderMode": "{mode}", "nineSliceBorders": [2, 2, 2, 2]"#),
            entity,
        );
        project.write(
            "all.levels.ron",
            r#"Levels(files: ["hall.ldtk"], ignore: ["Mob"])"#,
        );
        let world = loaded(&project, "all/hall");
        let tiles: Vec<_> = world
            .get::<LevelTiles>(at(&world, "Mob"))
            .unwrap()
            .tiles()
            .collect();
        let last = tiles[tiles.len() - 1];
        let found = (
            tiles.len(),
            last.centre.to_array(),
            last.look.size.to_array(),
            last.look.frames[0].source,
        );
        assert_eq!(found, (count, centre, size, source), "{mode}");
    }
}

#[test]
fn a_staggered_map_shifts_every_other_row_or_column() {
    // The centres of the cells of a map of two by two, by rows.
    for (axis, index, centres) in [
        ("y", "odd", [(16, 8), (48, 8), (32, 16), (64, 16)]),
        ("y", "even", [(32, 8), (64, 8), (16, 16), (48, 16)]),
        ("x", "odd", [(16, 8), (32, 16), (16, 24), (32, 32)]),
        ("x", "even", [(16, 16), (32, 8), (16, 32), (32, 24)]),
    ] {
        let map = format!(
            r#"<map orientation="staggered" staggeraxis="{axis}" staggerindex="{index}" width="2" height="2" tilewidth="32" tileheight="16">
            <tileset firstgid="1" name="set" tilewidth="32" tileheight="16"><image source="set.png" width="32" height="16"/></tileset>
            <layer id="1" name="ground" width="2" height="2"><data encoding="csv">1,1,1,1</data></layer></map>"#
        );
        let project = Project::new(&[
            ("all.levels.ron", r#"Levels(files: ["m.tmx"])"#),
            ("m.tmx", &map),
            ("set.png", ""),
        ]);
        let world = loaded(&project, "all/m");
        let tiles = world.get::<LevelTiles>(at(&world, "ground")).unwrap();
        for tile in tiles.tiles() {
            let (x, y) = centres[(2 * tile.cell.y + tile.cell.x) as usize];
            assert_eq!(tile.centre, IVec2::new(x, -y).as_vec2(), "{axis} {index}");
            assert_eq!(tiles.lattice.cell_at(tile.centre + 2.0), tile.cell);
        }
        // What is further down covers what is further up.
        assert!(
            tiles.tiles().count() == 4 && tiles.tiles().is_sorted_by_key(|tile| -tile.centre.y),
            "{axis} {index}"
        );
    }
}
