//! What may stand at each place of a document, going by the language and the game's types.

use scenebake_compiler::import::DocumentKind;
use scenebake_compiler::model::document::{Role, misplaced_fields};
use scenebake_compiler::model::fragment::{Fragment, Parameter};
use scenebake_compiler::passes::check::form;
use scenebake_compiler::session::Session;
use scenebake_compiler::syntax::Kind;
use scenebake_compiler::syntax::fields::{FIELDS, PREFAB_AMEND, SCENE_AMEND, VALUE_AMEND};
use scenebake_compiler::types::{Form, Part, Types, literal};
use scenebake_core::TypeIndex;
use scenebake_core::rules::Search;
use scenebake_core::schema::reflected::Shorthand;
use scenebake_core::schema::{Body, Definition, Fields, NameRule, Style, Type};

use super::sketch::{Sketch, Slot};

#[derive(Clone, Default)]
pub enum Expect {
    #[default]
    Anything,
    Document,
    /// A whole file of data, or a row of its table.
    Data,
    /// A whole `NAME.levels.ron`.
    Levels,
    /// A whole `NAME.amend.ron`.
    Amend,
    /// The name of what that patches.
    Amended,
    /// A file of LDtk's or Tiled's.
    LevelFile,
    /// A value of any type, with the name of that.
    Named,
    /// One of `resources`.
    Resource,
    Object,
    /// An object in a list, or a `Repeat`.
    Objects,
    Override,
    Component,
    /// A component's name in quotes.
    ComponentName,
    List(Box<Expect>),
    Map(Box<Expect>),
    Params,
    Args,
    Prefab,
    Mixin,
    Layer,
    /// The name of data of any type.
    Base,
    Key,
    Constant,
    Parameter,
    Rotation,
    Attach,
    /// A member of the prefab that is placed around here. `None` is an `Id`.
    Member(Option<Search>),
    /// The text of a reference that fills an object of this type.
    Reference(Option<Search>, TypeIndex, NameRule),
    Value(TypeIndex, NameRule),
}

impl Expect {
    fn list(self) -> Self {
        Self::List(self.into())
    }

    fn value(ty: TypeIndex) -> Self {
        Self::Value(ty, NameRule::default())
    }
}

/// A name that may stand before a colon.
#[derive(Clone, Default)]
pub struct Choice {
    pub name: String,
    pub expect: Expect,
    /// For the field of a Rust type.
    pub part: Option<Part>,
    pub is_required: bool,
}

/// What a bracket takes.
#[derive(Default)]
pub struct Interior {
    pub fields: Vec<Choice>,
    pub has_quoted_keys: bool,
    /// What the first items are, if they have no keys.
    pub positions: Vec<Expect>,
    /// What any other item is.
    pub rest: Expect,
    /// What a map's key is.
    pub key: Expect,
}

impl Interior {
    fn of_fields<'n>(fields: impl IntoIterator<Item = (&'n str, Expect)>) -> Self {
        let choice = |(name, expect): (&str, Expect)| Choice {
            name: name.to_owned(),
            expect,
            ..Choice::default()
        };
        Self {
            fields: fields.into_iter().map(choice).collect(),
            ..Self::default()
        }
    }

    fn of_items(rest: Expect) -> Self {
        Self {
            rest,
            ..Self::default()
        }
    }

    pub fn choice(&self, name: &str) -> Option<&Choice> {
        self.fields.iter().find(|choice| choice.name == name)
    }

    pub fn expect(&self, sketch: &Sketch<'_>, slot: Slot) -> Expect {
        let expect = match slot.key {
            Some(key) => self
                .choice(&sketch.key_name(key))
                .map(|choice| &choice.expect),
            None if slot.is_key || sketch.bracket(slot.bracket) == Some(b'{') => Some(&self.key),
            None => self.positions.get(slot.position),
        };
        expect.unwrap_or(&self.rest).clone()
    }
}

/// The statements around a place.
#[derive(Clone, Copy, Default)]
pub struct Around {
    /// The innermost object, patch or `With`.
    pub statement: Option<usize>,
    /// The innermost of those with a `prefab`.
    pub instantiator: Option<usize>,
    pub component: Option<TypeIndex>,
}

/// Follows a document from bracket to bracket.
pub struct Guide<'g> {
    pub session: &'g Session,
    pub sketch: &'g Sketch<'g>,
    /// The document as the last bake has flattened it.
    pub fragment: Option<&'g Fragment<'g>>,
    /// What the whole file is.
    pub whole: Expect,
}

/// How many wrappers around a value are looked through. A type may hold itself.
pub const MOST_WRAPPERS: u32 = 16;

impl<'g> Guide<'g> {
    /// What the statement around a place puts there. A scene, or a prefab with mixins, is known once it has been baked so.
    pub fn placed(&self, around: Around) -> Option<&'g Fragment<'g>> {
        let (sketch, statement) = (self.sketch, around.instantiator?);
        if let Some(of) = sketch.field(statement, "of") {
            let baked = self
                .fragment
                .and_then(|own| own.amended.earlier.or(own.placements.first().copied()));
            let named = || {
                self.session
                    .compiled(self.session.catalog().listing.named(&sketch.string(of)?)?)
            };
            return baked
                .map(|it| it.prefab)
                .or_else(|| Some(&named()?.0.flattened().fragment).filter(|it| !it.is_scene));
        }
        let mixins = sketch
            .field(statement, "mixins")
            .into_iter()
            .flat_map(|list| &sketch.pieces[list].items);
        let mut named = Vec::new();
        for piece in sketch
            .field(statement, "prefab")
            .into_iter()
            .chain(mixins.filter_map(|item| item.value))
        {
            named.push(
                self.session
                    .catalog()
                    .listing
                    .named(&sketch.string(piece)?)?,
            );
        }
        let is_it = |placed: &&Fragment<'_>| match &placed.parts[..] {
            [] => named == [placed.document],
            parts => parts.iter().map(|part| &part.prefab.document).eq(&named),
        };
        let baked = self
            .fragment
            .into_iter()
            .flat_map(|own| &own.placements)
            .map(|placement| placement.prefab)
            .find(is_it);
        baked.or_else(|| {
            Some(
                &self
                    .session
                    .compiled(*named.first()?)?
                    .0
                    .flattened()
                    .fragment,
            )
            .filter(|alone| !alone.is_scene)
        })
    }

    /// Those of the instance that `args` are for.
    pub fn parameters(&self, around: Around) -> Option<&'g [Parameter<'g>]> {
        let prefab = self.placed(around)?;
        let Some(at) = self.sketch.field(around.statement?, "at") else {
            return Some(&prefab.parameters);
        };
        let row = super::targets::member(self, prefab, at)?;
        let instance = prefab
            .instances
            .iter()
            .find(|instance| instance.row == row)?;
        Some(prefab.parameters_of(instance))
    }

    pub fn component(&self, name: &str) -> Option<TypeIndex> {
        usual_component(self.session.types(), name)
    }

    /// The type with a name, where a component or any other named value is wanted.
    pub fn named_type(&self, expect: &Expect, name: &str) -> Option<TypeIndex> {
        match expect {
            Expect::Component | Expect::ComponentName => self.component(name),
            _ => self
                .session
                .types()
                .value_types(name)
                .first()?
                .ty
                .clone()
                .ok(),
        }
    }

    /// What the bracket `piece` takes, where `expect` is wanted.
    pub fn interior(&self, expect: &Expect, piece: usize, around: &mut Around) -> Interior {
        let name = self.sketch.name(piece);
        match expect {
            Expect::Document => header(name),
            Expect::Levels => levels(),
            Expect::Amend => self.amend(piece, around),
            Expect::Data if name == "Table" && !self.session.types().own_words().table => {
                Interior::of_fields([("rows", Expect::Map(Expect::Data.into()))])
            }
            Expect::Data if name == "Data" && !self.session.types().own_words().data => {
                Interior::of_fields([
                    ("value", Expect::Named),
                    ("base", Expect::Base),
                    ("id", Expect::Anything),
                ])
            }
            Expect::Objects if name == "Repeat" => repeat(),
            Expect::Object | Expect::Objects | Expect::Override => self.statement(piece, around),
            Expect::List(item) => Interior::of_items((**item).clone()),
            Expect::Map(value) => Interior::of_items((**value).clone()),
            Expect::Params => parameters(
                self.fragment.map(|fragment| &fragment.parameters[..]),
                false,
            ),
            Expect::Args => parameters(self.parameters(*around), true),
            Expect::Member(_) => {
                Interior::of_items(form(name).map_or(Expect::Anything, Expect::Member))
            }
            Expect::Attach => Interior::of_items(Expect::Member(Some(Search::Path))),
            _ if name == "Param" => Interior::of_items(Expect::Parameter),
            _ if name == "Const" => Interior::of_items(Expect::Constant),
            Expect::Component | Expect::Data | Expect::Named | Expect::Resource => {
                let named = self.named_type(expect, name);
                around.component = named;
                named
                    .map(|ty| self.value(ty, NameRule::default(), piece, around, MOST_WRAPPERS))
                    .unwrap_or_default()
            }
            Expect::Value(ty, rule) => self.value(*ty, *rule, piece, around, MOST_WRAPPERS),
            _ => Interior::default(),
        }
    }

    /// Its fields depend on what it patches.
    fn amend(&self, piece: usize, around: &mut Around) -> Interior {
        (around.statement, around.instantiator) = (Some(piece), Some(piece));
        let catalog = self.session.catalog();
        let name = self
            .sketch
            .field(piece, "of")
            .and_then(|of| self.sketch.string(of));
        let names: &[&str] = match name
            .and_then(|name| catalog.listing.named(&name))
            .map(|it| catalog[it].kind)
        {
            Some(DocumentKind::Scene) => &SCENE_AMEND,
            Some(DocumentKind::Prefab) => &PREFAB_AMEND,
            _ => &VALUE_AMEND,
        };
        let of_scene = header("Scene");
        Interior::of_fields(names.iter().map(|&name| {
            match name {
                "of" => (name, Expect::Amended),
                "value" => (name, Expect::Named),
                _ => (
                    name,
                    of_scene
                        .choice(name)
                        .map_or_else(|| object_field(name), |it| it.expect.clone()),
                ),
            }
        }))
    }

    fn statement(&self, piece: usize, around: &mut Around) -> Interior {
        let places = self
            .sketch
            .field(piece, "prefab")
            .or(self.sketch.field(piece, "mixins"))
            .is_some();
        around.statement = Some(piece);
        around.component = None;
        if places {
            around.instantiator = Some(piece);
        }
        let role = match self.sketch.name(piece) {
            "Patch" => Role::Patch,
            "Remove" => Role::Remove,
            "Replace" => Role::Replace,
            _ => Role::Object,
        };
        let allowed = FIELDS
            .iter()
            .enumerate()
            .filter(|&(field, _)| misplaced_fields(role, places) >> field & 1 == 0);
        Interior::of_fields(allowed.map(|(_, &name)| (name, object_field(name))))
    }

    fn value(
        &self,
        ty: TypeIndex,
        rule: NameRule,
        piece: usize,
        around: &mut Around,
        budget: u32,
    ) -> Interior {
        let types = self.session.types();
        let name = self.sketch.name(piece);
        let value = |ty| Expect::Value(ty, rule);
        let reference = |object| {
            Interior::of_items(
                form(name).map_or(Expect::Anything, |it| Expect::Reference(it, object, rule)),
            )
        };
        match &types.schema[ty] {
            _ if budget == 0 => Interior::default(),
            Type::Option(inner) if name == "Some" => Interior::of_items(value(*inner)),
            Type::Option(inner) => self.value(*inner, rule, piece, around, budget - 1),
            Type::Object(_) => reference(ty),
            Type::Any => reference(literal::OBJECT),
            Type::List(item) if form(name).is_some() => reference(*item),
            _ if name == "Merge"
                && let Some(edits) = edits_of(&types.schema[ty], ty, rule) =>
            {
                edits
            }
            Type::List(item) | Type::Array(item, _) => Interior::of_items(value(*item)),
            Type::Tuple(items) => Interior {
                positions: items.iter().copied().map(value).collect(),
                ..Interior::default()
            },
            Type::Map(key, item) => Interior {
                key: value(*key),
                ..Interior::of_items(value(*item))
            },
            Type::Prefab if name == "With" => {
                (around.statement, around.instantiator) = (Some(piece), Some(piece));
                Interior::of_fields([("prefab", Expect::Prefab), ("args", Expect::Args)])
            }
            Type::Named(_) if let Some(shorthand) = types.shorthand(ty, name, Kind::Struct) => {
                match shorthand.takes[..] {
                    [source] if shorthand.name.is_empty() => {
                        self.value(source, rule, piece, around, budget - 1)
                    }
                    [] => self.after_constant(ty, shorthand, rule),
                    ref takes => Interior {
                        positions: takes.iter().copied().map(value).collect(),
                        ..Interior::default()
                    },
                }
            }
            Type::Named(definition) => match self.wrapped(ty, definition, piece) {
                Some(inner) => self.value(inner, rule, piece, around, budget - 1),
                None => self.named(ty, definition, rule, name),
            },
            _ => Interior::default(),
        }
    }

    /// The fields that may follow the name of a constant or of a constructor.
    fn after_constant(&self, ty: TypeIndex, shorthand: &Shorthand, rule: NameRule) -> Interior {
        let schema = &self.session.types().schema;
        let mut fields = schema
            .named_fields(ty)
            .into_iter()
            .flat_map(|fields| &fields.list);
        let ty = fields
            .find(|field| field.names.name == shorthand.name)
            .map_or(ty, |source| source.ty);
        let Type::Named(definition) = &schema[ty] else {
            return Interior::default();
        };
        let mut interior = self.named(
            ty,
            definition,
            rule,
            shorthand.text.split('(').next().unwrap_or_default(),
        );
        for choice in &mut interior.fields {
            choice.is_required &= shorthand.is_constructor();
        }
        interior
    }

    /// The type inside, if a bracket leaves a type's own wrapper out.
    fn wrapped(&self, ty: TypeIndex, definition: &Definition, piece: usize) -> Option<TypeIndex> {
        let types = self.session.types();
        let name = self.sketch.name(piece);
        if let Some(Form::Handle { inline, .. }) = types.form(ty) {
            let mut inline = inline.iter().copied();
            return inline
                .clone()
                .find(|&it| types.answers_to(it, name))
                .or(inline.next());
        }
        let Body::Struct(fields) = &definition.body else {
            return None;
        };
        let is_own = definition.names.answers_to(name) || self.component(name) == Some(ty);
        let only = if types.form(ty) == Some(&Form::Set) {
            fields.list.first()
        } else {
            fields.newtype()
        };
        only.filter(|_| !is_own).map(|field| field.ty)
    }

    fn named(
        &self,
        ty: TypeIndex,
        definition: &Definition,
        rule: NameRule,
        name: &str,
    ) -> Interior {
        let variants = match &definition.body {
            Body::Struct(fields) => {
                let mut interior = self.fields(Part::new(ty, "", ""), fields, rule);
                // A shorthand may stand inside the type's name.
                if definition.names.answers_to(name)
                    && !self.session.types().shorthands(ty).is_empty()
                {
                    (interior.positions, interior.rest) = (Vec::new(), Expect::Value(ty, rule));
                }
                return interior;
            }
            Body::Enum(variants) => variants,
        };
        let mut interior = Interior::default();
        for variant in variants
            .iter()
            .filter(|it| name == "Merge" || it.names.answers_to(name))
        {
            let own = self.fields(
                Part::new(ty, &variant.names.name, ""),
                &variant.fields,
                rule,
            );
            if name != "Merge" {
                return own;
            }
            interior.fields.extend(own.fields);
        }
        if name != "Merge" {
            interior.rest = Expect::Value(ty, rule);
        }
        interior
    }

    pub fn fields(&self, owner: Part, fields: &Fields, rule: NameRule) -> Interior {
        let types = self.session.types();
        let has_default = types
            .traits(owner.ty)
            .is_some_and(|traits| traits.default.is_some());
        let mut interior = Interior::default();
        for field in &fields.list {
            let rule = rule | field.rule;
            let expect = Expect::Value(field.ty, rule);
            if fields.style != Style::Named {
                interior.positions.push(expect);
                continue;
            }
            interior.fields.push(Choice {
                name: field.names.name.clone(),
                expect,
                part: Some(Part::new(owner.ty, &owner.variant, &field.names.name)),
                is_required: !has_default && !types.schema.may_omit(field),
            });
        }
        // A newtype variant, or a reflected newtype, may state its struct's fields directly.
        if let Some(only) = fields.newtype()
            && (!owner.variant.is_empty() || types.traits(owner.ty).is_some())
            && types
                .form(only.ty)
                .is_none_or(|form| !matches!(form, Form::Handle { .. }))
            && let Type::Named(inner) = &types.schema[only.ty]
            && let Body::Struct(
                inner @ Fields {
                    style: Style::Named,
                    ..
                },
            ) = &inner.body
        {
            interior.fields = self.fields(Part::new(only.ty, "", ""), inner, rule).fields;
        }
        interior
    }

    /// What is known of the innermost of the places around a byte.
    pub fn place(&self, at: usize) -> Place {
        let slots = self.sketch.slots(at);
        let mut place = Place {
            slot: slots[0],
            interior: Interior::of_items(self.whole.clone()),
            expect: Expect::Anything,
            around: Around::default(),
            fields: Vec::new(),
        };
        for slot in slots {
            if slot.bracket > 0 {
                let statement = place.around.statement;
                place.interior = self.interior(&place.expect, slot.bracket, &mut place.around);
                if statement != place.around.statement || matches!(place.expect, Expect::Component)
                {
                    place.fields.clear();
                }
            }
            place.slot = slot;
            place.expect = place.interior.expect(self.sketch, slot);
            let key = if slot.is_key { slot.piece } else { slot.key };
            place
                .fields
                .extend(key.map(|key| self.sketch.key_name(key)));
        }
        place
    }
}

pub struct Place {
    pub slot: Slot,
    /// That of the bracket around it.
    pub interior: Interior,
    pub expect: Expect,
    pub around: Around,
    /// The keys that lead here from the component, or else from the statement.
    pub fields: Vec<String>,
}

/// The type of the component with a name. Of a generic one, that is its usual instantiation.
pub fn usual_component(types: &Types, name: &str) -> Option<TypeIndex> {
    let mut named = types
        .named(name)
        .filter_map(|it| it.ty.as_ref().ok().copied());
    let usual = named
        .clone()
        .find(|&ty| types.name(ty).ends_with("<StandardMaterial>"));
    usual.or(named.next())
}

fn header(name: &str) -> Interior {
    if name == "Scene" {
        let layers = ("layers", Expect::Layer.list());
        let keys = ("extern_keys", Expect::Key.list());
        return Interior::of_fields([
            ("objects", Expect::Objects.list()),
            ("resources", Expect::Resource.list()),
            layers,
            keys,
            ("id", Expect::Anything),
        ]);
    }
    let properties = ("properties", Expect::Map(Expect::Anything.into()));
    Interior::of_fields([
        ("root", Expect::Object),
        ("params", Expect::Params),
        properties,
        ("mixin", Expect::value(literal::BOOL)),
        ("id", Expect::Anything),
    ])
}

fn levels() -> Interior {
    Interior::of_fields([
        ("files", Expect::LevelFile.list()),
        ("prefabs", Expect::Map(Expect::Prefab.into())),
        ("cells", Expect::Map(Expect::Prefab.into())),
        ("ignore", Expect::Anything.list()),
        ("pixels_per_unit", Expect::Anything),
        ("id", Expect::Anything),
    ])
}

fn repeat() -> Interior {
    let vector = Expect::value(literal::VEC3);
    Interior::of_fields([
        ("count", Expect::Anything),
        ("step", vector.clone()),
        ("of", Expect::Object.list()),
        ("seed", Expect::Anything),
        ("jitter", vector),
        ("id", Expect::value(literal::STRING)),
    ])
}

fn parameters(list: Option<&[Parameter<'_>]>, are_given: bool) -> Interior {
    let mut interior = Interior {
        has_quoted_keys: true,
        ..Interior::default()
    };
    for parameter in list.unwrap_or_default() {
        interior.fields.push(Choice {
            name: parameter.name.to_owned(),
            expect: Expect::Value(parameter.ty, parameter.rule),
            part: None,
            is_required: are_given && parameter.default.is_none(),
        });
    }
    interior
}

fn object_field(name: &str) -> Expect {
    match name {
        "id" | "name" | "key" | "tag" => Expect::value(literal::STRING),
        "layer" => Expect::value(literal::I32),
        "active" | "persistent" | "part" => Expect::value(literal::BOOL),
        "position" | "scale" => Expect::value(literal::VEC3),
        "rotation" => Expect::Rotation,
        "components" | "add_components" => Expect::Component.list(),
        "remove_components" => Expect::ComponentName.list(),
        "children" => Expect::Objects.list(),
        "mixins" => Expect::Mixin.list(),
        "overrides" => Expect::Override.list(),
        "prefab" => Expect::Prefab,
        "args" => Expect::Args,
        "attach" => Expect::Attach,
        "at" | "before" => Expect::Member(Some(Search::Path)),
        "with" => Expect::Object,
        _ => Expect::Anything,
    }
}

/// What a `Merge` may state for a collection.
fn edits_of(collection: &Type, ty: TypeIndex, rule: NameRule) -> Option<Interior> {
    let value = |ty| Expect::Value(ty, rule);
    let at = |item: Expect| ("at", Expect::Map(item.into()));
    Some(match collection {
        Type::List(item) => Interior::of_fields([
            ("prepend", value(ty)),
            ("append", value(ty)),
            ("remove", Expect::Anything),
            ("without", value(ty)),
            ("matching", value(*item).list().list()),
            at(value(*item)),
        ]),
        Type::Array(item, length) => {
            let axes = ["x", "y", "z", "w"].into_iter().take(*length as usize);
            Interior::of_fields(
                axes.map(|axis| (axis, value(*item)))
                    .chain([at(value(*item))]),
            )
        }
        Type::Map(key, _) => {
            Interior::of_fields([("at", value(ty)), ("remove", value(*key).list())])
        }
        _ => return None,
    })
}
