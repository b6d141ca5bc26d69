//! Finds what Bevy would ignore or misread without a word, in a flattened and bound document.

use foldhash::HashMap;
use scenebake_core::index::Row;
use scenebake_core::{Transform, TypeIndex};

use super::check::{Checker, Filled, Stated};
use crate::diagnostics::{Code, Problems, Span};
use crate::model::fragment::{Attach, Fragment};
use crate::model::header::Header;
use crate::model::lookups::Label;
use crate::model::value::{Fill, Target};
use crate::types::Types;

/// The fields that Bevy sets in every frame: the component, the way to the field, and what to do instead.
const OVERWRITTEN: [(&str, &[&str], &str); 6] = [
    ("Camera", &["computed"], "leave it out"),
    (
        "Projection",
        &["0", "aspect_ratio"],
        "it follows the viewport, so give the `Camera` one",
    ),
    ("Hovered", &["0"], "write `Hovered` alone"),
    ("DirectlyHovered", &["0"], "write `DirectlyHovered` alone"),
    ("RelativeCursorPosition", &["cursor_over"], "leave it out"),
    ("RelativeCursorPosition", &["normalized"], "leave it out"),
];

/// The components that have an atlas.
const WITH_ATLAS: [&str; 2] = ["Sprite", "ImageNode"];

/// What one side of a relationship points at.
#[derive(PartialEq, Eq, Hash)]
enum Seat<'a> {
    Row(Row),
    Key(&'a str),
}

struct Inspector<'s, 'a> {
    check: &'s Checker<'a>,
    tree: &'s Fragment<'a>,
    types: &'a Types,
    problems: Problems,
    materials: Vec<Label<'a>>,
    /// The first object that each one-to-one relationship has for a target.
    seated: HashMap<(TypeIndex, Seat<'a>), Row>,
}

/// Notes in the fragment whether it has any object that a document around it must look at again.
pub fn inspect<'a>(tree: &mut Fragment<'a>, check: &mut Checker<'a>) {
    let types = check.context.types;
    let inspected = types.inspected.get_or_init(|| {
        let all = (0..types.schema.types.len() as u32).map(TypeIndex);
        all.map(|ty| {
            types.is_exclusive(ty)
                || types
                    .traits(ty)
                    .is_some_and(|traits| traits.is_ui || has_check(types, ty))
        })
        .collect()
    });
    let matters = |header: &Header<'_>| {
        header
            .components
            .iter()
            .any(|it| inspected[it.ty.0 as usize])
    };
    let rows = tree.rows_with(|prefab| prefab.is_inspected, matters);
    tree.is_inspected = !rows.is_empty();
    let mut inspector = Inspector {
        check,
        tree,
        types,
        problems: Problems::default(),
        materials: Vec::new(),
        seated: HashMap::default(),
    };
    for row in rows {
        inspector.object(row);
    }
    let Inspector {
        problems,
        materials,
        ..
    } = inspector;
    check.problems.list.extend(problems.list);
    check.lookups.labels.extend(materials);
}

impl<'s, 'a> Inspector<'s, 'a> {
    fn object(&mut self, row: Row) {
        let object = self.tree.object(row);
        let is_stated_here = object.header.span.file == self.tree.document;
        if is_stated_here && self.is_ui(object.header) {
            self.ui_node(row);
        }
        let mut fills = self.tree.component_fills(object);
        for component in object.header.components {
            let fills = component.value.take_fills(&mut fills);
            // Only an argument can have changed what a prefab has looked at.
            if !(self.types.is_exclusive(component.ty) || has_check(self.types, component.ty))
                || (!is_stated_here && fills.is_empty())
            {
                continue;
            }
            let filled = Filled::inherited(component.value, fills);
            if let Some(value) = Stated::new(self.check, self.tree, component.ty, filled) {
                self.component(row, &value);
            }
        }
    }

    fn component(&mut self, row: Row, value: &Stated<'s, 'a>) {
        if self.types.is_exclusive(value.ty) {
            return self.one_to_one(row, value);
        }
        let name = self.types.name(value.ty);
        if WITH_ATLAS.contains(&name) {
            self.atlas(row, value);
        } else if name == "SkinnedMesh" && self.tree.is_scene {
            self.joints(row, value);
        } else if name == "Materials" {
            self.materials(row, value);
        }
        // An importer writes what Bevy's own loader would.
        let is_authored = value.span().file == self.tree.document && !self.check.is_imported();
        for (_, way, hint) in OVERWRITTEN
            .iter()
            .filter(|(component, ..)| is_authored && *component == name)
        {
            let field = way
                .iter()
                .try_fold(value.clone(), |outer, name| outer.field(name));
            // What a `Merge` has made holds the prefab's fields too.
            let is_merged = |span: Span| {
                self.check
                    .context
                    .source
                    .text
                    .text
                    .get(span.start as usize..span.end as usize)
                    .is_none_or(|text| text.contains("Merge"))
            };
            if let Some(field) = field
                .filter(|field| field.span().file == self.tree.document && !is_merged(field.span()))
            {
                self.report(
                    row,
                    field.span(),
                    format!("Bevy sets `{name}.{}` by itself", way.join(".")),
                    hint,
                );
            }
        }
    }

    fn report(&mut self, row: Row, span: Span, message: String, hint: &str) {
        if self.problems.is_first(Code::Ignored, span) {
            let problem = self.problems.add(Code::Ignored, span, message).hint(hint);
            self.tree.trace(problem, row, span.file);
        }
    }

    fn is_ui(&self, header: &Header<'_>) -> bool {
        header
            .components
            .iter()
            .any(|it| self.types.traits(it.ty).is_some_and(|traits| traits.is_ui))
    }

    fn ui_node(&mut self, row: Row) {
        let header = self.tree.header(row);
        if header.transform() != Transform::IDENTITY {
            let hint = "place it with `left` and `top` in its `Node`, or move, turn and scale it with a `UiTransform`";
            self.report(
                row,
                header.span,
                "Bevy ignores the transform of a UI node".to_owned(),
                hint,
            );
        }
        let Some(parent) = self.tree.object(row).parent else {
            return;
        };
        // The game's own component may bring a `Node` along, and `attach` may take the child elsewhere.
        let components = self.tree.header(parent).components;
        let may_be_ui = components
            .iter()
            .any(|it| self.types.traits(it.ty).is_none_or(|traits| traits.is_ui));
        let may_move = || {
            self.tree
                .instances
                .iter()
                .any(|it| it.row == parent && it.attach != Attach::Children)
        };
        if !may_be_ui
            && !header.has(self.types, Some("FixedNode"))
            && !self.tree.is_prefab_root(parent)
            && !may_move()
        {
            let message = "Bevy does not show a UI node whose parent is not a UI node".to_owned();
            self.report(
                row,
                header.span,
                message,
                "give the parent a `Node`, or make this a top-level object",
            );
        }
    }

    fn atlas(&mut self, row: Row, owner: &Stated<'s, 'a>) -> Option<()> {
        let atlas = owner.field("texture_atlas")?;
        let layout = atlas.field("layout")?.field("1")?;
        let count = match layout.field("textures") {
            Some(rectangles) => rectangles.number()?,
            None => layout
                .field("columns")?
                .number()?
                .saturating_mul(layout.field("rows")?.number()?),
        };
        let index = atlas.field("index");
        let number = index.as_ref().map_or(Some(0), Stated::number)?;
        if number >= count {
            let message = format!("the atlas has {count} pictures, and so no index {number}");
            self.report(
                row,
                index.unwrap_or(atlas).span(),
                message,
                "indices start at 0",
            );
        }
        Some(())
    }

    fn joints(&mut self, row: Row, skin: &Stated<'s, 'a>) {
        for fill in skin.references() {
            if let Fill::Reference {
                reference,
                target: Target::Open,
                ..
            } = fill
            {
                let message =
                    "this joint is outside the scene, and Bevy draws no skin that lacks a joint"
                        .to_owned();
                self.report(
                    row,
                    reference.span,
                    message,
                    "put the skeleton into the same scene as its mesh",
                );
            }
        }
    }

    fn one_to_one(&mut self, row: Row, relationship: &Stated<'s, 'a>) {
        let [
            Fill::Reference {
                reference, target, ..
            },
        ] = relationship.references()[..]
        else {
            return;
        };
        let seat = match target {
            Target::Row(target) => Seat::Row(target),
            Target::Open if reference.text.starts_with("G:") => Seat::Key(reference.text),
            _ => return,
        };
        let first = *self.seated.entry((relationship.ty, seat)).or_insert(row);
        if first != row {
            let name = self.types.name(relationship.ty);
            let message = format!(
                "`{}` has this target too, and `{name}` is one to one",
                self.tree.path_of(first)
            );
            self.report(
                row,
                reference.span,
                message,
                "Bevy would take the component from the first of the two",
            );
        }
    }

    /// The names are looked for once the document is baked, as labels are.
    fn materials(&mut self, row: Row, materials: &Stated<'s, 'a>) -> Option<()> {
        let components = self.tree.header(row).components;
        let Some(link) = components
            .iter()
            .find(|it| self.types.name(it.ty) == "GltfModelNode")
        else {
            let hint = "state it where a model is placed, or in a `Patch` of one of its nodes";
            self.report(
                row,
                materials.span(),
                "this object is no node of a model".to_owned(),
                hint,
            );
            return None;
        };
        let missing = vec![Fill::Missing; link.value.holes as usize];
        let link = Stated::new(
            self.check,
            self.tree,
            link.ty,
            Filled::inherited(link.value, &missing),
        )?;
        let mut node = vec![link.field("scene")?.number()?];
        node.extend(link.field("route")?.numbers()?);
        for (label, span) in materials.field("0")?.keys()? {
            self.materials.push(Label {
                span,
                file: link.field("file")?.text()?,
                label,
                material_at: node.clone(),
            });
        }
        Some(())
    }
}

/// Whether a type is a component of Bevy's or of the adapter's that has a check of its own here.
fn has_check(types: &Types, ty: TypeIndex) -> bool {
    let name = types.name(ty);
    let is_checked = WITH_ATLAS.contains(&name)
        || ["SkinnedMesh", "Materials"].contains(&name)
        || OVERWRITTEN.iter().any(|(component, ..)| *component == name);
    is_checked
        && types
            .schema
            .reflected_path(ty)
            .is_some_and(|path| path.starts_with("bevy_") || path.starts_with("scenebake_bevy::"))
}
