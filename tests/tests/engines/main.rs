//! One conformance suite for all three worlds, and what is each engine's own.

mod batches;
mod bevy_batches;
mod bevy_saves;
mod bevy_streams;
mod bevy_systems;
mod bevy_world;
mod campaigns;
mod changes;
mod conformance;
mod conversions;
mod data;
mod drops;
mod hecs_world;
mod hooks;
mod levels;
mod merges;
mod names;
mod reload;
mod remembering;
mod streams;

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
    batches::a_large_scene_is_as_stated_by_every_way,
    campaigns::a_spawn_of_a_with_follows_only_what_is_plainly_its_edit,
    campaigns::a_document_that_is_renamed_or_gains_an_id_keeps_its_saves,
    campaigns::a_new_layer_is_loaded_and_one_that_the_game_unloaded_is_not,
    campaigns::a_scene_that_was_left_may_become_a_layer,
    campaigns::a_with_follows_its_prefab_when_that_is_renamed,
    campaigns::a_required_argument_may_have_objects_for_keys,
    campaigns::an_update_reaches_a_scene_under_an_object,
    campaigns::a_conflict_costs_only_its_key_its_fields_or_its_item,
    campaigns::maps_and_sets_merge_by_key,
    campaigns::a_number_beside_a_tile_map_is_saved_without_the_map,
    campaigns::a_late_reference_is_saved_with_whatever_it_has,
    campaigns::a_level_that_comes_back_finds_what_it_had_missed,
    campaigns::saves_of_scenes_apply_in_any_order,
    campaigns::a_persistent_object_that_died_stays_dead_and_one_that_lives_stays,
    campaigns::a_load_ends_the_streams_that_were_under_way,
    campaigns::an_argument_outlives_a_reload_without_its_parameter,
    campaigns::the_live_keys_of_a_map_cross_the_wire,
    campaigns::a_reload_follows_layers_and_objects_that_move_between_them,
    conformance::spawns_what_the_dump_shows,
    conformance::layers_and_late_references_are_as_the_dump_shows,
    conformance::late_references_of_a_lone_prefab_are_as_the_dump_shows,
    conformance::arguments_lookups_and_instances,
    conformance::scenes_layers_and_persistence,
    conformance::layers_bind_late_references_to_each_other,
    conformance::saves_and_clones,
    conformance::a_panic_in_a_default_or_a_conversion_leaves_a_usable_world,
    conversions::a_rolled_default_outlives_a_load_and_a_reload,
    data::data_is_listed_and_read_through_references_and_arguments,
    data::an_entry_is_decoded_once_and_only_when_it_is_read,
    data::a_resource_refers_to_its_scenes_objects_by_every_way,
    data::a_resource_is_as_it_was_left_with_its_scene,
    data::copies_of_a_scene_are_saved_and_reloaded_each_for_itself,
    drops::a_failed_spawn_drops_each_decoded_value_once,
    changes::the_size_follows_the_changes_and_not_the_level,
    changes::what_is_left_of_an_instance_outlives_its_regrouping,
    changes::untouched_values_follow_an_update,
    changes::a_changed_object_that_an_update_removes_stays_gone_and_is_reported,
    changes::a_level_is_as_it_was_left_and_the_hero_as_he_is,
    changes::what_is_kept_out_is_neither_saved_nor_touched,
    levels::a_reference_into_another_level_waits_for_it,
    levels::levels_are_streamed_around_a_point,
    merges::a_passenger_outlives_a_boat_that_the_source_removes,
    merges::a_reload_wins_a_conflict_and_reports_the_field,
    merges::a_reload_copes_with_dead_keys_and_keeps_prefab_refs_equal,
    merges::a_scene_follows_its_file_again_after_a_bake_without_it,
    merges::a_saved_hero_follows_his_prefab_beyond_his_scene,
    merges::a_save_keeps_places_and_objects_that_the_level_regroups,
    merges::what_an_old_save_never_had_is_not_taken_for_despawned,
    merges::a_save_keeps_the_scene_that_an_object_was_moved_to,
    merges::state_that_may_have_gone_to_a_namesake_is_reported,
    merges::a_despawned_placement_that_may_be_back_is_reported,
    merges::late_references_are_bound_again_when_their_layer_is_back,
    changes::a_late_reference_that_the_game_has_cleared_stays_so,
    changes::a_scene_that_was_loaded_elsewhere_is_saved_and_reloaded_there,
    changes::state_follows_an_object_that_an_update_moves_to_a_layer,
    merges::a_rebind_leaves_what_the_game_has_made_of_a_value,
    merges::a_property_that_both_sides_have_changed_is_reported,
    names::a_holder_prefers_its_own_scene_with_its_layers,
    names::a_search_can_ignore_the_local_player,
    names::an_index_follows_spawns_renames_and_despawns,
    reload::only_what_changed_is_touched,
    reload::spawned_and_saved_instances_follow_their_prefab,
    reload::a_clone_of_a_spawned_prefab_follows_it,
    reload::a_refused_reload_changes_nothing,
    remembering::a_scene_is_as_it_was_left_until_it_is_forgotten,
    remembering::one_save_holds_a_campaign_across_an_update,
    remembering::a_shared_layer_goes_on_while_a_scene_is_away,
    remembering::a_scene_comes_back_where_the_game_wants_it,
    remembering::a_scene_is_streamed_with_its_save,
    remembering::a_reference_waits_for_its_scene_across_a_save,
    streams::a_streamed_scene_is_unseen_and_then_whole,
    streams::the_game_goes_on_between_the_steps,
    streams::a_cancelled_scene_leaves_nothing,
    streams::the_last_step_sees_the_world_as_it_is_then,
    streams::streams_appear_in_order_unless_one_is_held,
    streams::a_stream_starts_again_after_a_reload,
    streams::a_scene_change_keeps_the_old_one_until_the_last_step,
    streams::small_scenes_share_one_budget,
    streams::a_stream_fails_as_a_load_does,
);
