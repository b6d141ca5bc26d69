//! What can be written at the cursor.

use std::collections::BTreeSet;
use std::ops::Range;

use scenebake_compiler::diagnostics::DocumentId;
use scenebake_compiler::import::DocumentKind::{self, Data, Mixin, Model, Prefab, Scene};
use scenebake_compiler::import::{FileName, ModelFile};
use scenebake_compiler::types::{Form, Part, literal};
use scenebake_core::TypeIndex;
use scenebake_core::index::Row;
use scenebake_core::rules::Search;
use scenebake_core::schema::{Body, Fields, NameRule, Style, Type};

use super::expect::{Expect, Guide, MOST_WRAPPERS, Place};
use super::snippets::{self, escaped};
use super::targets::Seeker;
use super::{Open, describe};
use crate::{quoted, ron_file};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sort {
    Component,
    Field,
    Variant,
    File,
    Object,
    Word,
}

pub struct Completion {
    pub label: String,
    pub sort: Sort,
    /// What replaces `range`, with tab stops as editors write them.
    pub snippet: String,
    pub range: Range<usize>,
    pub detail: String,
    pub docs: String,
}

struct Completer<'c> {
    open: &'c Open<'c>,
    guide: &'c Guide<'c>,
    place: Place,
    /// The word or the content of the string at the cursor.
    range: Range<usize>,
    /// That content up to the cursor, if it is a string.
    typed: Option<&'c str>,
    /// Whether a bracket or a colon follows already.
    is_followed: bool,
    found: Vec<Completion>,
}

pub(super) fn complete(open: &Open<'_>, guide: &Guide<'_>, at: usize) -> Vec<Completion> {
    let sketch = guide.sketch;
    let place = guide.place(at);
    let mut completer = Completer {
        open,
        guide,
        range: at..at,
        typed: None,
        is_followed: place.slot.is_key,
        found: Vec::new(),
        place,
    };
    if let Some(piece) = completer.place.slot.piece {
        let name = sketch.pieces[piece].name.clone();
        match sketch.content(piece) {
            Some(content) if content.start <= at && at <= content.end => {
                completer.typed = Some(&sketch.text[content.start..at]);
                completer.range = content;
            }
            None if name.start <= at && at <= name.end && !name.is_empty() => {
                completer.range = name;
            }
            _ => return Vec::new(),
        }
        completer.is_followed |= sketch.pieces[piece].opener.is_some();
    }
    if sketch.is_in_comment(at) {
        return Vec::new();
    }
    if completer.place.slot.key.is_none() {
        completer.fields();
    }
    completer.expected(&completer.place.expect.clone());
    completer.found
}

impl Completer<'_> {
    fn push(&mut self, sort: Sort, label: &str, snippet: String) -> &mut Completion {
        self.found.push_mut(Completion {
            label: label.to_owned(),
            sort,
            snippet,
            range: self.range.clone(),
            detail: String::new(),
            docs: String::new(),
        })
    }

    /// Offers a name, with what must follow it.
    fn word(&mut self, sort: Sort, name: &str, rest: &str) -> Option<&mut Completion> {
        let rest = if self.is_followed { "" } else { rest };
        self.typed
            .is_none()
            .then(|| self.push(sort, name, format!("{name}{rest}")))
    }

    fn words(&mut self, words: &[(&str, &str)]) {
        for (name, rest) in words {
            self.word(Sort::Word, name, rest);
        }
    }

    /// Offers the content of a string, or from its byte `from` on.
    fn text(&mut self, sort: Sort, text: &str, from: usize) -> &mut Completion {
        let whole = quoted(text);
        if self.typed.is_none() {
            return self.push(sort, &whole, escaped(&whole));
        }
        let completion = self.push(sort, text, escaped(&whole[1..whole.len() - 1]));
        completion.range.start += from;
        completion
    }

    fn fields(&mut self) {
        let sketch = self.guide.sketch;
        let types = self.guide.session.types();
        let (describer, file) = (self.open.describer, &self.guide.whole);
        let keys = sketch.pieces[self.place.slot.bracket]
            .items
            .iter()
            .filter_map(|item| item.key);
        let others = keys.filter(|&key| Some(key) != self.place.slot.piece);
        let mut taken: BTreeSet<_> = others.map(|key| sketch.key_name(key)).collect();
        for choice in std::mem::take(&mut self.place.interior.fields) {
            if !taken.insert(choice.name.clone()) {
                continue;
            }
            let rest = format!(": {}", snippets::blank(types, &choice.expect, 1));
            let is_alone = self.typed.is_none() && !self.is_followed;
            let completion = if self.place.interior.has_quoted_keys {
                let completion = self.text(Sort::Field, &choice.name, 0);
                completion.snippet += if is_alone { &rest } else { "" };
                Some(completion)
            } else {
                self.word(Sort::Field, &choice.name, &rest)
            };
            let Some(completion) = completion else {
                continue;
            };
            let described = choice.part.map(|part| describer.describe(&part));
            if let Expect::Value(ty, _) = choice.expect {
                completion.detail = types.schema.spell(ty);
            }
            completion.docs = match described {
                Some(description) => description.map(|it| it.docs).unwrap_or_default(),
                None => describe::own_field(file, &choice.name).to_owned(),
            };
        }
    }

    fn constants(&mut self) {
        for constant in self.guide.session.catalog().constants.iter() {
            let text = constant.value().map_or("", |value| value.text());
            self.text(Sort::File, &constant.name, 0).detail = text.chars().take(60).collect();
        }
    }

    fn expected(&mut self, expect: &Expect) {
        match expect {
            Expect::Document | Expect::Levels | Expect::Amend => self.start_of_file(expect),
            Expect::Amended => {
                self.documents(false, &|kind, _| {
                    matches!(kind, Prefab | Mixin | Scene | Data)
                });
                self.constants();
            }
            Expect::LevelFile => self.level_files(),
            Expect::Object => self.words(&[("Object", "($1)")]),
            Expect::Objects => self.words(&[
                ("Object", "($1)"),
                ("Repeat", "(count: $1, step: ($2, $3, $4), of: [$5])"),
            ]),
            Expect::Data => {
                self.words(&[
                    ("Data", "(base: \"$1\", value: $2)"),
                    ("Table", "(rows: {$1})"),
                ]);
                self.named_types(expect);
            }
            Expect::Override => self.words(&[
                ("Patch", "(at: \"$1\")"),
                ("Remove", "(at: \"$1\")"),
                ("Replace", "(at: \"$1\", with: Object($2))"),
            ]),
            Expect::Component | Expect::ComponentName | Expect::Named | Expect::Resource => {
                self.named_types(expect);
            }
            Expect::Prefab => {
                self.documents(false, &|kind, _| matches!(kind, Prefab | Model | Scene));
            }
            Expect::Mixin => {
                self.documents(false, &|kind, _| matches!(kind, Prefab | Model | Mixin));
            }
            Expect::Layer => self.documents(false, &|kind, _| kind == Scene),
            Expect::Base => self.documents(false, &|kind, _| kind == Data),
            Expect::Key => self.keys(),
            Expect::Constant => self.constants(),
            Expect::Parameter => self.parameters(),
            Expect::Rotation => self.words(&[
                ("Euler", "($1, $2, $3)"),
                ("LookAt", "($1, $2, $3)"),
                ("Quat", "($1, $2, $3, $4)"),
            ]),
            Expect::Attach => self.words(&[
                ("Children", ""),
                ("Detached", ""),
                ("CarriedBy", "(\"$1\")"),
            ]),
            Expect::Member(search) => self.members(*search),
            Expect::Reference(search, ty, rule) => self.references(*search, *ty, *rule),
            Expect::Value(ty, rule) => {
                self.values(*ty, *rule, MOST_WRAPPERS);
                self.stand_ins(*ty);
            }
            Expect::Anything | Expect::List(_) | Expect::Map(_) | Expect::Params | Expect::Args => {
            }
        }
    }

    fn start_of_file(&mut self, whole: &Expect) {
        self.words(&[match whole {
            Expect::Levels => ("Levels", "(files: [\"$1\"])"),
            Expect::Amend => ("Amend", "(of: \"$1\")"),
            _ if self.open.is_scene => ("Scene", "(objects: [$1])"),
            _ => ("Prefab", "(root: Object($1))"),
        }]);
    }

    fn keys(&mut self) {
        for key in self.open.all_keys() {
            self.text(Sort::Object, &key, 0);
        }
    }

    fn parameters(&mut self) {
        let preview = self.open.preview();
        let compiled = preview
            .as_ref()
            .and_then(|preview| preview.compiled.as_ref());
        for parameter in compiled
            .iter()
            .flat_map(|it| &it.flattened().fragment.parameters)
        {
            self.text(Sort::Field, parameter.name, 0);
        }
    }

    fn named_types(&mut self, expect: &Expect) {
        let types = self.guide.session.types();
        let is_stated = !matches!(expect, Expect::ComponentName);
        let values = if matches!(expect, Expect::Component | Expect::ComponentName) {
            &[][..]
        } else {
            &types.values
        };
        // A patch may leave out the fields that it inherits.
        let around = self.place.around;
        let is_patch = around.statement.is_some_and(|it| {
            Some(it) == around.instantiator || self.guide.sketch.name(it) == "Patch"
        });
        let names: BTreeSet<_> = types
            .components
            .iter()
            .chain(values)
            .filter(|it| it.refusal.is_none())
            .map(|it| &it.name)
            .collect();
        for name in names {
            let may_stand = |&ty: &TypeIndex| {
                !matches!(expect, Expect::Resource)
                    || types.traits(ty).is_none_or(|traits| traits.is_resource)
            };
            let Some(ty) = self.guide.named_type(expect, name).filter(may_stand) else {
                continue;
            };
            let Type::Named(definition) = &types.schema[ty] else {
                continue;
            };
            let rest = match &definition.body {
                Body::Struct(fields) if !is_patch || fields.list.is_empty() => {
                    self.after_name(Part::new(ty, "", ""), fields)
                }
                _ => "($1)".to_owned(),
            };
            let completion = if is_stated {
                self.word(Sort::Component, name, &rest)
            } else {
                Some(self.text(Sort::Component, name, 0))
            };
            if let Some(completion) = completion {
                completion.detail = definition
                    .names
                    .reflected_path()
                    .unwrap_or_default()
                    .to_owned();
                completion.docs = types
                    .descriptions
                    .get(&Part::new(ty, "", ""))
                    .map(|it| it.docs.clone())
                    .unwrap_or_default();
            }
        }
    }

    /// The brackets of a struct or a variant, with the fields that it needs.
    fn after_name(&self, owner: Part, fields: &Fields) -> String {
        if fields.list.is_empty() {
            return String::new();
        }
        let types = self.guide.session.types();
        let interior = self.guide.fields(owner, fields, NameRule::default());
        let mut items = Vec::new();
        for choice in interior
            .fields
            .iter()
            .filter(|it| it.is_required && fields.style == Style::Named)
        {
            items.push(format!(
                "{}: {}",
                choice.name,
                snippets::blank(types, &choice.expect, items.len() + 1)
            ));
        }
        for expect in &interior.positions {
            items.push(snippets::blank(types, expect, items.len() + 1));
        }
        format!(
            "({})",
            if items.is_empty() {
                "$1".to_owned()
            } else {
                items.join(", ")
            }
        )
    }

    /// Those that `fits` accepts, by their kinds and the types of data.
    fn documents(&mut self, with_own: bool, fits: &dyn Fn(DocumentKind, &str) -> bool) {
        let catalog = self.guide.session.catalog();
        let documents = DocumentId::all(catalog.listing.documents.len())
            .filter(|&it| self.guide.session.sources()[it].former_name.is_none())
            .filter(|&it| fits(catalog.kind(it), catalog.data_type(it)));
        let mut names: BTreeSet<_> = documents.map(|it| catalog[it].name.as_str()).collect();
        if fits(Model, "") {
            names.extend(
                catalog
                    .listing
                    .files
                    .iter()
                    .filter_map(|file| Some(FileName::of_model(file)?.asset)),
            );
        }
        if !with_own {
            names.remove(self.open.name);
        }
        for name in names {
            self.text(Sort::File, name, 0);
        }
    }

    fn level_files(&mut self) {
        for file in &self.guide.session.catalog().listing.files {
            let extension = file.rsplit('.').next().unwrap_or_default();
            if ["ldtk", "tmx", "tmj", "json", "world"].contains(&extension) {
                self.text(Sort::File, file, 0);
            }
        }
    }

    fn files(&mut self) {
        let session = self.guide.session;
        if let Some((file, _)) = self.typed.and_then(|typed| typed.rsplit_once('#'))
            && let Some(known) = session.catalog().listing.file(file)
        {
            let path = session.sources().roots.path_of(known);
            let labels = std::fs::read(&path)
                .ok()
                .and_then(|bytes| Some(ModelFile::read(&path, &bytes).ok()?.labels()));
            for label in labels.unwrap_or_default() {
                self.text(Sort::File, &label, file.len() + 1);
            }
            return;
        }
        for file in &session.catalog().listing.files {
            if ron_file(file).is_none() {
                self.text(Sort::File, file, 0);
            }
        }
    }

    fn values(&mut self, ty: TypeIndex, rule: NameRule, budget: u32) {
        let types = self.guide.session.types();
        if budget > 0 {
            self.shorthands(ty, rule, budget);
        }
        match &types.schema[ty] {
            _ if budget == 0 => {}
            Type::Bool => self.words(&[("true", ""), ("false", "")]),
            Type::Option(inner) => {
                self.words(&[("None", "")]);
                self.values(*inner, rule, budget - 1);
            }
            Type::Object(_) => {
                self.references(Some(Search::Path), ty, rule);
                self.words(&["Id", "Name", "First", "Nearest"].map(|form| (form, "(\"$1\")")));
            }
            Type::List(item) if matches!(types.schema[*item], Type::Object(_)) => {
                self.words(&["All", "Every"].map(|form| (form, "(\"$1\")")));
            }
            Type::Prefab => {
                self.documents(true, &|kind, _| matches!(kind, Prefab | Model | Scene));
                self.words(&[("With", "(prefab: \"$1\", args: {$2})")]);
            }
            Type::Data(wanted) => self.documents(true, &|kind, written| {
                kind == Data
                    && types
                        .value_types(written)
                        .iter()
                        .any(|it| it.name == *wanted)
            }),
            Type::Asset => self.files(),
            Type::Quat => self.expected(&Expect::Rotation),
            Type::Named(definition) => {
                self.named_values(ty, &definition.body, &definition.names.name, rule, budget);
            }
            _ => {}
        }
    }

    fn named_values(
        &mut self,
        ty: TypeIndex,
        body: &Body,
        name: &str,
        rule: NameRule,
        budget: u32,
    ) {
        let types = self.guide.session.types();
        match (types.form(ty), body) {
            (Some(Form::Observer), _) => {
                for observer in &types.observers {
                    if let Some(completion) = self.word(Sort::Variant, &observer.name, "") {
                        completion.docs.clone_from(&observer.description.docs);
                    }
                }
            }
            (Some(Form::Handle { inline, .. }), _) => {
                self.files();
                for &asset in inline {
                    self.values(asset, rule, budget - 1);
                }
            }
            (Some(Form::Timer), _) => self.words(&[("Once", "($1)"), ("Repeating", "($1)")]),
            (None | Some(Form::Color), Body::Enum(variants)) => {
                for variant in variants {
                    let part = Part::new(ty, &variant.names.name, "");
                    let docs = self.open.describer.describe(&part).map(|it| it.docs);
                    let rest = self.after_name(part, &variant.fields);
                    if let Some(completion) = self.word(Sort::Variant, &variant.names.name, &rest) {
                        completion.docs = docs.unwrap_or_default();
                    }
                }
            }
            (None, Body::Struct(fields)) => match fields.newtype() {
                Some(only) => self.values(only.ty, rule, budget - 1),
                None => {
                    let rest = self.after_name(Part::new(ty, "", ""), fields);
                    let name = name.split('<').next().unwrap_or_default();
                    self.word(Sort::Component, name, &rest);
                }
            },
            _ => {}
        }
    }

    fn shorthands(&mut self, ty: TypeIndex, rule: NameRule, budget: u32) {
        for shorthand in self.guide.session.types().shorthands(ty) {
            let is_offered = self.found.iter().any(|found| found.label == shorthand.name);
            let rest = if shorthand.takes.is_empty() && !shorthand.is_constructor() {
                ""
            } else {
                "($1)"
            };
            match shorthand.takes[..] {
                [source] if shorthand.name.is_empty() => {
                    self.values(source, rule, budget.saturating_sub(4));
                }
                _ if shorthand.name.is_empty() || is_offered => {}
                _ => {
                    if let Some(completion) = self.word(Sort::Variant, &shorthand.name, rest) {
                        completion.detail.clone_from(&shorthand.text);
                    }
                }
            }
        }
    }

    /// The words that stand for a value of any type.
    fn stand_ins(&mut self, ty: TypeIndex) {
        let around = self.place.around;
        let is_data = matches!(self.guide.whole, Expect::Data);
        if !self.open.is_scene && !is_data {
            self.words(&[if around.statement.is_none() {
                ("Required", "")
            } else {
                ("Param", "(\"$1\")")
            }]);
        }
        if self
            .guide
            .session
            .catalog()
            .constants
            .iter()
            .next()
            .is_some()
        {
            self.words(&[("Const", "(\"$1\")")]);
        }
        let schema = &self.guide.session.types().schema;
        let has_parts = matches!(
            schema[schema.without_options(ty).0],
            Type::Named(_) | Type::List(_) | Type::Map(..) | Type::Array(..) | Type::Tuple(_)
        );
        if (around.instantiator.is_some() || is_data) && has_parts {
            self.words(&[("Merge", "($1)")]);
        }
    }

    fn members(&mut self, search: Option<Search>) {
        if let Some(prefab) = self.guide.placed(self.place.around) {
            self.pieces(
                Seeker::of_member(self.guide.session.types(), prefab, search),
                false,
            );
        } else {
            // `attach` on a prefab's own root.
            self.references(search, literal::OBJECT, NameRule::default());
        }
        if self.place.slot.key.is_some() {
            self.words(&["Id", "Name"].map(|form| (form, "(\"$1\")")));
        }
    }

    fn references(&mut self, search: Option<Search>, ty: TypeIndex, rule: NameRule) {
        let types = self.guide.session.types();
        let preview = self.open.preview();
        let Some(compiled) = preview
            .as_ref()
            .and_then(|preview| preview.compiled.as_ref())
        else {
            return;
        };
        let fragment = &compiled.flattened().fragment;
        let holder = match self.place.around.statement {
            Some(statement) => self
                .open
                .row_at(fragment, self.guide.sketch.pieces[statement].range.start),
            None => fragment.rows().next(),
        };
        let component = match &types.schema[ty] {
            Type::Object(component) => component.as_deref(),
            _ => None,
        };
        let Some(holder) = holder else { return };
        let seeker = Seeker {
            types,
            fragment,
            holder,
            search,
            rule,
            component,
        };
        self.pieces(seeker, true);

        // A prefab's keys may be those of any scene, and a scene's those that it lists.
        if search == Some(Search::Path) && !self.typed.is_some_and(|typed| typed.contains('/')) {
            let listed = compiled
                .ingredients()
                .parsed
                .document()
                .properties_or_keys();
            let listed: Vec<_> = listed
                .iter()
                .flat_map(|list| list.items())
                .filter_map(|key| key.string())
                .collect();
            for key in self.open.all_keys() {
                let is_known = !self.open.is_scene || listed.iter().any(|it| *it == key);
                if is_known && !fragment.keys.contains_key(key.as_str()) {
                    "bound later"
                        .clone_into(&mut self.text(Sort::Object, &format!("G:{key}"), 0).detail);
                }
            }
        }
    }

    fn pieces(&mut self, seeker: Seeker<'_>, goes_up: bool) {
        let typed = self.typed.unwrap_or_default();
        let has_pieces = matches!(seeker.search, None | Some(Search::Path));
        let from = typed
            .rfind('/')
            .filter(|_| has_pieces)
            .map_or(0, |slash| slash + 1);
        let cursor = self.range.start + typed.len();
        let later = self.guide.sketch.text[cursor..self.range.end]
            .find('/')
            .filter(|_| has_pieces && self.typed.is_some());
        for (piece, row) in seeker.pieces(&typed[..from], &typed[from..], goes_up) {
            if row == Row::FIRST && !goes_up {
                continue;
            }
            let completion = self.text(Sort::Object, &piece, from);
            completion.detail = seeker.fragment.path_of(row);
            if let Some(length) = later {
                completion.range.end = cursor + length + usize::from(piece.ends_with('/'));
            }
        }
    }
}
