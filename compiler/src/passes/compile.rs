//! Flattens and binds one document, and keeps the result together with all that it points into.

use std::sync::Arc;

use bumpalo::Bump;
use self_cell::MutBorrow;

use super::bind::{Extent, Unresolved, bind};
use super::check::Checker;
use super::compose::Composites;
use super::context::Context;
use super::emit::{Emitted, emit};
use super::flatten::{PIECE, REPEATED_PIECE, flatten};
use super::parse::Parsed;
use super::schedule::Needs;
use crate::diagnostics::{Code, DocumentId, Problem, Problems};
use crate::input::budget::Budget;
use crate::input::config::{Config, Engine};
use crate::model::catalog::Catalog;
use crate::model::document::Document;
use crate::model::fragment::Fragment;
use crate::model::lookups::Lookups;
use crate::types::Types;

/// What a document is flattened as.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reading {
    /// What it is.
    Own,
    /// It is a scene, and becomes a prefab for those that place it. It may have errors as a scene.
    Placed { has_errors: bool },
}

/// All that a document is compiled from.
#[derive(Clone)]
pub struct Ingredients {
    pub config: Arc<Config>,
    pub types: Arc<Types>,
    pub catalog: Arc<Catalog>,
    pub id: DocumentId,
    pub parsed: Arc<Parsed>,
    /// The prefabs that it places, in order of id, but for those that could not be flattened.
    pub prefabs: Vec<Arc<Compiled>>,
    pub budget: Arc<Budget>,
    pub needs: Needs,
    pub reading: Reading,
}

struct Owner {
    ingredients: Ingredients,
    /// What its objects with mixins place.
    composites: Composites,
    /// These hold the values, which all instances of the document share. Each piece has its own.
    arenas: MutBorrow<Vec<Bump>>,
}

/// A flattened and bound document.
pub struct Flattened<'a> {
    pub fragment: Fragment<'a>,
    pub problems: Problems,
    pub lookups: Lookups<'a>,
    pub layers: Vec<DocumentId>,
    pub unresolved: Vec<Unresolved<'a>>,
    context: &'a Context<'a>,
}

self_cell::self_cell!(
    struct FlattenedCell {
        owner: Owner,
        #[covariant]
        dependent: Flattened,
    }
);

/// A [`Flattened`] document that can outlive a bake.
pub struct Compiled(FlattenedCell);

impl Compiled {
    /// `size` is about how many objects there will be. `None` if the budget runs out.
    pub fn new(ingredients: Ingredients, size: usize) -> Option<Self> {
        let source = ingredients.parsed.source();
        let text = if source.shares_text() {
            0
        } else {
            source.text.text.len()
        };
        let own = if text > 0 {
            text + source.tree().size() + ingredients.parsed.document().size()
        } else {
            0
        };
        if !ingredients.budget.spend(own) {
            return None;
        }
        let pieces = text / PIECE
            + if ingredients.needs.has_repeats {
                size / REPEATED_PIECE
            } else {
                0
            };
        let arenas = MutBorrow::new((0..pieces + 2).map(|_| Bump::new()).collect());
        let cell = FlattenedCell::try_new(
            Owner {
                composites: Composites::of(&ingredients)?,
                ingredients,
                arenas,
            },
            |owner| compile(owner, owner.arenas.borrow_mut(), size).ok_or(()),
        );
        cell.ok().map(Self)
    }

    /// A scene, flattened again as a prefab whose members are its objects.
    pub fn as_prefab(self: &Arc<Self>, size: usize) -> Option<Arc<Self>> {
        // One that is amended has a root already.
        if !self.flattened().fragment.is_scene {
            return Some(self.clone());
        }
        let reading = Reading::Placed {
            has_errors: self.flattened().fragment.is_faulty,
        };
        Self::new(
            Ingredients {
                reading,
                ..self.ingredients().clone()
            },
            size + 1,
        )
        .map(Arc::new)
    }

    pub fn ingredients(&self) -> &Ingredients {
        &self.0.borrow_owner().ingredients
    }

    pub fn flattened(&self) -> &Flattened<'_> {
        self.0.borrow_dependent()
    }

    /// The entry, unless the document or a prefab in it has an error.
    pub fn emit(&self, budget: &Budget, problems: &mut Problems) -> Option<Emitted> {
        let flattened = self.flattened();
        if flattened.fragment.is_faulty {
            return None;
        }
        if flattened.context.source.former_name.is_some() {
            return Some(Emitted::default());
        }
        let Fragment {
            document, identity, ..
        } = flattened.fragment;
        if flattened.context.document.is_mixin {
            // It may be incomplete, and what mixes it in has all of it.
            return emit(
                flattened.context,
                &Fragment {
                    document,
                    identity,
                    is_scene: true,
                    ..Fragment::default()
                },
                budget,
                problems,
            );
        }
        emit(flattened.context, &flattened.fragment, budget, problems)
    }
}

fn compile<'a>(
    Owner {
        ingredients,
        composites,
        ..
    }: &'a Owner,
    arenas: &'a mut [Bump],
    size: usize,
) -> Option<Flattened<'a>> {
    let (arena, arenas) = arenas.split_first_mut()?;
    let arena = &*arena;
    let prefabs = ingredients
        .prefabs
        .iter()
        .map(|prefab| &prefab.flattened().fragment);
    let source = ingredients.parsed.source();
    let has_scene_header = ingredients.reading == Reading::Own && source.kind.is_scene();
    let context = &*arena.alloc(Context {
        config: &ingredients.config,
        budget: &ingredients.budget,
        types: &ingredients.types,
        catalog: &ingredients.catalog,
        id: ingredients.id,
        source,
        document: ingredients.parsed.document(),
        needs: &ingredients.needs,
        prefabs: arena.alloc_slice_fill_iter(prefabs),
        composites,
        is_scene: has_scene_header && source.amends.is_none() && source.former_name.is_none(),
        has_scene_header,
    });
    let mut check = Checker::new(context, arena, ingredients.parsed.problems.clone());

    let mut fragment = flatten(&mut check, arenas, size)?;
    fragment.index_nodes(&context.source.text);
    let unresolved = bind_in_the_end(&mut fragment, &mut check);
    if context.config.engine == Some(Engine::Bevy)
        && !fragment.is_faulty
        && context.source.data.is_none()
        && !check.problems.has_errors()
    {
        super::bevy::inspect(&mut fragment, &mut check);
    }
    if check.problems.has_errors() || !fragment.opaque.is_empty() {
        fragment.is_faulty = true;
    }
    if ingredients.reading == (Reading::Placed { has_errors: false }) {
        fragment.obstacles = obstacles_to_placing(context.document, &fragment, &check.problems);
    }
    for parameter in &mut fragment.parameters {
        parameter.is_from_faulty.get_or_insert(fragment.is_faulty);
    }
    Some(Flattened {
        layers: if fragment.is_scene {
            fragment.layers.clone()
        } else {
            Vec::new()
        },
        context: check.context,
        fragment,
        problems: check.problems,
        lookups: check.lookups,
        unresolved,
    })
}

/// Binds a document's references, or if an `Amend` is still to come only those to ids.
fn bind_in_the_end<'a>(
    fragment: &mut Fragment<'a>,
    check: &mut Checker<'a>,
) -> Vec<Unresolved<'a>> {
    let context = check.context;
    if context.source.former_name.is_some() {
        return bind(fragment, check, Extent::Ids);
    }
    if context.has_scene_header && !context.is_scene {
        // Without its base it has an error, and may have no object to put that on.
        if !fragment.is_variant || !fragment.opaque.is_empty() {
            fragment.is_faulty = true;
            return Vec::new();
        }
        fragment.drop_root(check.arena);
        check.context = check.arena.alloc(Context {
            is_scene: true,
            ..*context
        });
    }
    bind(fragment, check, Extent::All)
}

/// What a scene without errors has that a prefab cannot. `as_prefab` are its problems as one.
fn obstacles_to_placing<'a>(
    scene: &'a Document<'a>,
    fragment: &Fragment<'a>,
    as_prefab: &Problems,
) -> Vec<Problem> {
    let mut problems = as_prefab.clone();
    for (field, list) in [
        ("layers", scene.params_or_layers()),
        ("resources", scene.resources()),
    ] {
        if let Some(list) = list.filter(|list| list.items().next().is_some()) {
            problems
                .add(
                    Code::Unplaceable,
                    list.span(),
                    format!("a scene with `{field}` cannot be placed"),
                )
                .hint("move them to the scene that places it");
        }
    }
    // An `Amend` has inherited these.
    let is_persistent = || fragment.rows().any(|row| fragment.header(row).persistent);
    if fragment.is_variant
        && (!fragment.layers.is_empty() || !fragment.resources.is_empty() || is_persistent())
    {
        let message = "a scene with layers, resources or persistent objects cannot be placed";
        problems.add(Code::Unplaceable, scene.root().node().head(), message);
    }
    problems.list.retain(|problem| !problem.code.is_warning());
    problems.list
}
