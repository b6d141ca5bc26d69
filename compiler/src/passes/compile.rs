//! Flattens and binds one document, and keeps the result together with all that it points into.

use std::sync::Arc;

use bumpalo::Bump;
use self_cell::MutBorrow;

use super::bind::{Unresolved, bind};
use super::context::Context;
use super::emit::{Emitted, emit};
use super::flatten::{PIECE, flatten};

use super::parse::Parsed;
use crate::diagnostics::{DocumentId, Problems};
use crate::input::budget::Budget;
use crate::input::config::{Config, Engine};
use crate::model::catalog::Catalog;
use crate::model::fragment::Fragment;
use crate::model::lookups::Lookups;
use crate::types::Types;

/// All that a document is compiled from.
pub struct Ingredients {
    pub config: Arc<Config>,
    pub types: Arc<Types>,
    pub catalog: Arc<Catalog>,
    pub id: DocumentId,
    pub parsed: Arc<Parsed>,
    /// The prefabs that it places, in order of id, but for those that could not be flattened.
    pub prefabs: Vec<Arc<Compiled>>,
    pub budget: Arc<Budget>,
}

struct Owner {
    ingredients: Ingredients,
    /// These hold the values, which all instances of the document share. Each piece has its own.
    arenas: MutBorrow<Vec<Bump>>,
}

/// A flattened and bound document.
pub struct Outcome<'a> {
    pub fragment: Fragment<'a>,
    pub problems: Problems,
    pub lookups: Lookups<'a>,
    pub layers: Vec<DocumentId>,
    pub unresolved: Vec<Unresolved<'a>>,
    context: &'a Context<'a>,
}

self_cell::self_cell!(
    struct OutcomeCell {
        owner: Owner,
        #[covariant]
        dependent: Outcome,
    }
);

/// An [`Outcome`] that can outlive a bake.
pub struct Compiled(OutcomeCell);

impl Compiled {
    /// `size` is about how many objects there will be. `None` if the budget runs out.
    pub fn new(ingredients: Ingredients, size: usize) -> Option<Self> {
        let source = ingredients.parsed.source();
        // A `With` shares the text of its host.
        let text = if source.site.is_some() {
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
        let arenas = MutBorrow::new((0..text / PIECE + 2).map(|_| Bump::new()).collect());
        let cell = OutcomeCell::try_new(
            Owner {
                ingredients,
                arenas,
            },
            |owner| compile(&owner.ingredients, owner.arenas.borrow_mut(), size).ok_or(()),
        );
        cell.ok().map(Self)
    }

    pub fn ingredients(&self) -> &Ingredients {
        &self.0.borrow_owner().ingredients
    }

    pub fn outcome(&self) -> &Outcome<'_> {
        self.0.borrow_dependent()
    }

    /// The entry, unless the document or a prefab in it has an error.
    pub fn emit(&self, budget: &Budget, problems: &mut Problems) -> Option<Emitted> {
        let outcome = self.outcome();
        if outcome.fragment.is_faulty {
            return None;
        }
        emit(outcome.context, &outcome.fragment, budget, problems)
    }
}

fn compile<'a>(
    ingredients: &'a Ingredients,
    arenas: &'a mut [Bump],
    size: usize,
) -> Option<Outcome<'a>> {
    let (arena, arenas) = arenas.split_first_mut()?;
    let arena = &*arena;
    let prefabs = ingredients
        .prefabs
        .iter()
        .map(|prefab| &prefab.outcome().fragment);
    let context = &*arena.alloc(Context {
        config: &ingredients.config,
        budget: &ingredients.budget,
        types: &ingredients.types,
        catalog: &ingredients.catalog,
        id: ingredients.id,
        source: ingredients.parsed.source(),
        document: ingredients.parsed.document(),
        prefabs: arena.alloc_slice_fill_iter(prefabs),
    });
    let mut check = super::check::Checker::new(context, arena, ingredients.parsed.problems.clone());

    let layers = check.layers();
    let mut fragment = flatten(&mut check, arenas, size)?;
    fragment.index_nodes(&context.source.text);
    let unresolved = bind(&mut fragment, &mut check);
    if context.config.engine == Some(Engine::Bevy)
        && !fragment.is_faulty
        && !check.problems.has_errors()
    {
        super::bevy::inspect(&mut fragment, &mut check);
    }
    if check.problems.has_errors() || !fragment.opaque.is_empty() {
        fragment.is_faulty = true;
    }
    for parameter in &mut fragment.parameters {
        parameter.is_from_faulty.get_or_insert(fragment.is_faulty);
    }
    Some(Outcome {
        fragment,
        problems: check.problems,
        lookups: check.lookups,
        layers,
        unresolved,
        context,
    })
}
