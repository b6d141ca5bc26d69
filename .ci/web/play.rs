// Appended to the README's game, for `play.mjs`.

static SAVE: std::sync::Mutex<Vec<u8>> = std::sync::Mutex::new(Vec::new());

/// Makes room for a save of some length, or keeps the one that is there, and returns its address.
#[unsafe(no_mangle)]
pub extern "C" fn save_at(length: usize) -> *mut u8 {
    let mut save = SAVE.lock().unwrap();
    save.resize(length, 0);
    save.as_mut_ptr()
}

/// Loads the save if there is one, spawns a turret and saves. Returns the new save's length.
#[unsafe(no_mangle)]
pub extern "C" fn play(seed: u64) -> usize {
    scenebake::seed_guids(seed);
    let mut world = World::new();
    world.add_pack(&assets::pack().unwrap()).unwrap();
    let mut bytes = SAVE.lock().unwrap();
    if !bytes.is_empty() {
        let save = scenebake::Save::from_bytes(bytes.clone()).unwrap();
        assert!(world.load(&save).unwrap().losses.is_empty());
    }
    world.spawn(assets::TURRET).unwrap();
    let turrets = world.iter::<Aim>().map(|(turret, _)| world.guid(turret));
    let guids: std::collections::HashSet<_> = turrets.collect();
    assert_eq!(guids.len(), world.iter::<Aim>().count());

    let save = world.save().unwrap();
    assert!(save.write("game.save").is_err());
    *bytes = save.as_bytes().to_vec();
    main().unwrap();
    bytes.len()
}
