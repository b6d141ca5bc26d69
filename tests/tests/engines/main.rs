//! One conformance suite for all three worlds, and what is each engine's own.

mod bevy_world;
mod conformance;
mod hecs_world;
mod reload;

macro_rules! on_every_world {
    ($($module:ident::$test:ident),* $(,)?) => {$(
        mod $test {
            #[test]
            fn world() {
                crate::$module::$test(&mut scenebake::World::new());
            }

            #[test]
            fn bevy() {
                crate::$module::$test(&mut scenebake_bevy::WorldScenes::scenes_mut(&mut bevy_ecs::world::World::new()));
            }

            #[test]
            fn hecs() {
                crate::$module::$test(&mut scenebake_hecs::Scenes::default().on(&mut hecs::World::new()));
            }
        }
    )*};
}

on_every_world!(
    conformance::spawns_what_the_dump_shows,
    conformance::arguments_lookups_and_instances,
    conformance::scenes_layers_and_persistence,
    conformance::layers_bind_late_references_to_each_other,
    conformance::saves_and_clones,
    conformance::a_panic_in_a_default_or_a_conversion_leaves_a_usable_world,
    reload::only_what_changed_is_touched,
    reload::spawned_and_saved_instances_follow_their_prefab,
    reload::a_clone_of_a_spawned_prefab_follows_it,
    reload::a_refused_reload_changes_nothing,
);
