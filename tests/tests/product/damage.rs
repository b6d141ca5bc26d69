//! Damaged packs and saves give an error or a consistent world. This reads the container as the manual describes it.

use scenebake::internal::inspect;
use scenebake::{Error, Pack, Save, World};
use scenebake_tests::{assets, world_of};

fn varint(bytes: &mut &[u8]) -> usize {
    let length = bytes.iter().position(|byte| byte & 0x80 == 0).unwrap() + 1;
    bytes.split_off(..length).unwrap().iter().rev().fold(0, |number, byte| number << 7 | usize::from(byte & 0x7f))
}

/// A file's blocks, decompressed.
pub fn blocks(file: &[u8]) -> Vec<Vec<u8>> {
    let mut rest = &file[28..];
    let next = || {
        let (size, stored) = (!rest.is_empty()).then(|| (varint(&mut rest), varint(&mut rest)))?;
        Some(lz4_flex::block::decompress(rest.split_off(..stored).unwrap(), size).unwrap())
    };
    std::iter::from_fn(next).collect()
}

/// The inverse of [`blocks`], with a right checksum.
pub fn seal(magic: &[u8], blocks: &[Vec<u8>]) -> Vec<u8> {
    let body: Vec<u8> = blocks.iter().flat_map(|block| scenebake::internal::format::compress(block)).collect();
    let checked = [&(body.len() as u64 + 28).to_le_bytes(), &body[..]].concat();
    [magic, &1u32.to_le_bytes(), &twox_hash::XxHash3_64::oneshot(&checked).to_le_bytes(), &checked].concat()
}

fn samples() -> (Pack, [Vec<u8>; 2]) {
    let project = scenebake_tests::Project::new(&[
        (
            "car",
            r#"Prefab(params: {"to": Name("a"), "n": 1}, root: Object(attach: CarriedBy("b"), components: [Maybe(Param("to")), Many(All("b"))], children: [Object(id: "b", name: "b")]))"#,
        ),
        (
            "main",
            r#"Scene(objects: [Object(name: "a", key: "k", components: [Aim(muzzle: "", bullet: "car")]), Object(prefab: "car")])"#,
        ),
    ]);
    (
        project.pack(),
        [project.config().bake().unwrap().pack, world_of(&project.pack()).save().unwrap().as_bytes().to_vec()],
    )
}

/// Returns whether the bytes were accepted.
fn exercise(bytes: Vec<u8>, intact: &Pack) -> bool {
    let mut world = World::new();
    if let Ok(pack) = Pack::from_bytes(bytes.clone()) {
        let _ = world.add_pack(&pack);
        pack.entries()
            .filter_map(|name| pack.find(name))
            .for_each(|entry| _ = (inspect::entry(&pack, entry), world.spawn(entry)));
    } else if let Ok(save) = Save::from_bytes(bytes) {
        world = world_of(intact);
        let _ = (inspect::save(&save), world.apply_save(&save), world.load(&save));
    } else {
        return false;
    }
    assert_eq!(world.objects().len(), world.len());
    for object in world.objects() {
        assert!(world.children(object).iter().all(|&child| world.parent(child) == Some(object)));
        let _ = (
            world.named("b").from(object).find(),
            world.instantiating(object).map(|it| (it.properties(), it.members(), it.group().properties())),
        );
    }
    let _ = world.save();
    world.roots().into_iter().for_each(|root| world.despawn(root).unwrap());
    world.is_empty()
}

#[test]
fn every_cut_and_every_changed_byte_is_refused_by_the_checksum() {
    let (pack, files) = samples();
    for file in files {
        assert!(exercise(file.clone(), &pack));
        for place in 0..file.len() {
            let mut changed = file.clone();
            changed[place] ^= 0x10;
            assert!(!exercise(file[..place].to_vec(), &pack) && !exercise(changed, &pack), "{place}");
        }
    }
}

#[test]
fn with_the_checksum_repaired_the_result_is_an_error_or_a_consistent_world() {
    let ((pack, files), mut accepted) = (samples(), 0);
    for file in files {
        let intact = blocks(&file);
        for (block, place) in
            intact.iter().enumerate().flat_map(|(block, bytes)| (0..bytes.len()).map(move |place| (block, place)))
        {
            let byte = intact[block][place];
            for wrong in [Some(0), Some(byte.wrapping_add(1)), Some(byte.wrapping_sub(1)), Some(0x7f), Some(0xff), None]
            {
                let mut blocks = intact.clone();
                match wrong {
                    Some(wrong) => blocks[block][place] = wrong,
                    None => blocks[block].truncate(place),
                }
                accepted += usize::from(exercise(seal(&file[..8], &blocks), &pack));
            }
        }
    }
    assert!(accepted > 1000, "{accepted}");
}

#[test]
fn a_newer_format_is_refused_with_advice() {
    let mut save = world_of(&assets::pack().unwrap()).save().unwrap().as_bytes().to_vec();
    save[8] = 2;
    let error = Save::from_bytes(save).unwrap_err();
    assert!(
        matches!(error, Error::NewerFormat { found: 2, supported: 1, .. })
            && error.to_string().contains("update scenebake")
    );
}
