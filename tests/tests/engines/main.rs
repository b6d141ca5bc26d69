//! One conformance suite for all three worlds, and what is each engine's own.

mod bevy_world;
mod conformance;
mod drops;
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
                let mut world = bevy_ecs::world::World::new();
                crate::$module::$test(&mut scenebake_bevy::WorldScenes::scenes_mut(&mut world));
            }

            #[test]
            fn hecs() {
                let mut world = hecs::World::new();
                crate::$module::$test(&mut scenebake_hecs::Scenes::default().on(&mut world));
            }
        }
    )*};
}

on_every_world!(
    conformance::spawns_what_the_dump_shows,
    conformance::layers_and_late_references_are_as_the_dump_shows,
    conformance::late_references_of_a_lone_prefab_are_as_the_dump_shows,
    conformance::arguments_lookups_and_instances,
    conformance::scenes_layers_and_persistence,
    conformance::layers_bind_late_references_to_each_other,
    conformance::saves_and_clones,
    conformance::a_panic_in_a_default_or_a_conversion_leaves_a_usable_world,
    drops::a_failed_spawn_drops_each_decoded_value_once,
    reload::only_what_changed_is_touched,
    reload::spawned_and_saved_instances_follow_their_prefab,
    reload::a_clone_of_a_spawned_prefab_follows_it,
    reload::a_refused_reload_changes_nothing,
);
