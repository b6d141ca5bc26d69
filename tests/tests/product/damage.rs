//! Damaged packs, saves and wire bytes give an error or a consistent world.

use scenebake::{Error, Pack, Save, World};
use scenebake_tests::untrusted::binary::{self, samples};
use scenebake_tests::untrusted::container::{HEADER_SIZE, blocks, kind_of, seal, with_header};
use scenebake_tests::untrusted::tight_limits;
use scenebake_tests::{Project, assets, world_of};

/// Returns whether the bytes were accepted.
fn exercise(file: &[u8]) -> bool {
    binary::pack(&mut World::new(), file) | binary::save(&mut World::new(), file)
}

/// Each cut, and five wrong values for each byte.
fn damaged(bytes: &[u8]) -> impl Iterator<Item = Vec<u8>> {
    (0..bytes.len()).flat_map(|place| damaged_at(bytes, place))
}

fn damaged_at(bytes: &[u8], place: usize) -> Vec<Vec<u8>> {
    let right = bytes[place];
    let mut copies = Vec::new();
    for wrong in [0, right.wrapping_add(1), right.wrapping_sub(1), 0x7f, 0xff] {
        if wrong != right {
            let mut copy = bytes.to_vec();
            copy[place] = wrong;
            copies.push(copy);
        }
    }
    copies.push(bytes[..place].to_vec());
    copies
}

#[test]
fn every_cut_and_every_changed_byte_is_refused_by_the_checksum() {
    for file in [&samples().pack_file, &samples().save] {
        assert!(exercise(file));
        assert_eq!(damaged(file).position(|file| exercise(&file)), None);
    }
}

#[test]
fn damage_to_compressed_blocks_under_a_right_checksum() {
    for file in [&samples().pack_file, &samples().save] {
        let accepted = damaged(&file[HEADER_SIZE..])
            .step_by(5)
            .filter(|body| exercise(&with_header(kind_of(file), body)));
        assert!(accepted.count() > 20);
    }
}

/// Damage inside a block goes to `World`, and some of it to each engine. By default that is about
/// one for each byte; `SCENEBAKE_ALL_DAMAGE=1` takes minutes to try them all.
fn damage_blocks(file: &[u8]) {
    let is_all = std::env::var_os("SCENEBAKE_ALL_DAMAGE").is_some();
    let stride = if is_all { 1 } else { 5 };
    let intact = blocks(file);
    let mut accepted = 0;
    for (block, bytes) in intact.iter().enumerate() {
        for (number, bytes) in damaged(bytes).step_by(stride).enumerate() {
            let file = seal(
                kind_of(file),
                &[&intact[..block], &[bytes], &intact[block + 1..]].concat(),
            );
            accepted += usize::from(exercise(&file));
            if number % 7 == 0 {
                binary::in_engines(&file);
            }
        }
    }
    assert!(accepted > 1000 / stride, "{accepted}");
}

#[test]
fn damage_inside_the_blocks_of_a_pack() {
    damage_blocks(&samples().pack_file);
}

#[test]
fn damage_inside_the_batches_of_a_pack() {
    let unit = r#"Prefab(params: {"foe": "."}, root: (components: [To(Param("foe"))], children: [(components: [Health(hp: 1)])]))"#;
    let units = r#"(prefab: "unit"),"#.repeat(64);
    let scene = format!(
        r#"Scene(objects: [(id: "a", children: [{units} (prefab: "unit", args: {{"foe": Id("a")}})])])"#
    );
    let file = Project::new(&[("unit", unit), ("main", &scene)])
        .config()
        .bake()
        .unwrap()
        .pack;
    let intact = blocks(&file);

    // The batches are at the end of the scene's block.
    let (mut spawned, mut refused) = (0, 0);
    for place in intact[1].len() - 50..intact[1].len() {
        for bytes in damaged_at(&intact[1], place) {
            let file = seal(
                kind_of(&file),
                &[intact[0].clone(), bytes, intact[2].clone()],
            );
            let pack = Pack::with_limits(file.clone(), tight_limits()).unwrap();
            let mut world = World::new();
            world.add_pack(&pack).unwrap();
            if world.spawn("main").is_ok() {
                spawned += 1;
                assert!(exercise(&file));
                binary::in_engines(&file);
            } else {
                refused += 1;
                assert!(world.is_empty());
            }
        }
    }
    assert!(spawned > 0 && refused > 100, "{spawned} and {refused}");
}

#[test]
fn damage_inside_the_blocks_of_a_save() {
    damage_blocks(&samples().save);
}

#[test]
fn damage_inside_the_blocks_of_a_save_of_changes() {
    damage_blocks(&samples().changes);
}

#[test]
fn damaged_wire_bytes() {
    for bytes in &samples().wire {
        assert!(binary::wire(&mut World::new(), bytes));
        assert!(
            damaged(bytes)
                .filter(|bytes| binary::wire(&mut World::new(), bytes))
                .count()
                > 10
        );
    }
}

#[test]
fn a_newer_format_is_refused_with_advice() {
    let mut save = world_of(&assets::pack().unwrap())
        .save()
        .unwrap()
        .as_bytes()
        .to_vec();
    save[8] = 4;
    let error = Save::from_bytes(save).unwrap_err();
    assert!(matches!(
        error,
        Error::NewerFormat {
            found: 4,
            supported: 3,
            ..
        }
    ));
    assert!(error.to_string().contains("update scenebake"));
}
