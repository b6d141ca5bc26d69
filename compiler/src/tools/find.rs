//! What a reference means in an entry, and why. The command line selects objects in the same way.

use scenebake_core::Guid;
use scenebake_core::rules::names::{self, Origin, Selection};
use scenebake_core::rules::path::{Hit, Miss, Path};
use scenebake_core::rules::{Hierarchy, Scope, Search};
use scenebake_core::schema::NameRule;
use serde::Serialize;

use super::analysis::{Analysis, Tree};
use super::{Identity, analyse, diagnostics, unknown};
use crate::check::form;
use crate::diagnostics::Problems;
use crate::flatten::{explain, has};
use crate::{Config, Diagnostic, Error};

/// A reference, with what its field would add to it.
#[derive(Default)]
pub struct Question<'q> {
    pub text: &'q str,
    pub from: Option<&'q str>,
    /// The `T` of an `ObjectRef<T>`.
    pub having: Option<&'q str>,
    pub rule: NameRule,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    Found,
    /// A path matches several at one depth, and the first is used.
    Tied,
    Ambiguous,
    /// It is left to the document that places the prefab, or to the spawn.
    Late,
    Missing,
}

#[derive(Serialize)]
pub struct Answer {
    pub outcome: Outcome,
    pub from: Option<Identity>,
    pub matches: Vec<Identity>,
    /// Why, in order.
    pub steps: Vec<String>,
    pub hint: Option<String>,
}

/// Answers as the bake would for a component on `from`, or as the game does without a holder.
pub fn find(
    config: &Config,
    entry: &str,
    question: &Question<'_>,
) -> Result<(Answer, Vec<Diagnostic>), Error> {
    let (answer, baked) = analyse(config, |analysis| {
        let (tree, types) = (analysis.entry(entry)?, analysis.context.types);
        let from = question
            .from
            .map(|from| analysis.select(tree, from))
            .transpose()?;
        let component = |name: &str| {
            let hint = || {
                Problems::default()
                    .suggest(name, types.components.iter().map(|it| it.name.as_str()))
            };
            let known = types.named(name).next().map(|it| it.name.as_str());
            known.ok_or_else(|| unknown(format!("no component is named `{name}`"), hint()))
        };
        let having = question.having.map(component).transpose()?;
        let mut search = Finder {
            analysis,
            tree,
            from,
            having,
            rule: question.rule,
            steps: Vec::new(),
            hint: None,
        };
        let (outcome, rows) = search.answer(question.text)?;
        let matches = rows.into_iter().map(|row| tree.identity(row)).collect();
        Ok(Answer {
            outcome,
            from: from.map(|row| tree.identity(row)),
            matches,
            steps: search.steps,
            hint: search.hint,
        })
    })?;
    Ok((answer, diagnostics(&baked).to_vec()))
}

impl<'a> Analysis<'a> {
    /// The one object that a reference, a GUID or `@index` means.
    pub(super) fn select(&self, tree: &Tree<'a>, text: &str) -> Result<u32, Error> {
        let mut search = Finder {
            analysis: self,
            tree,
            from: None,
            having: None,
            rule: NameRule::default(),
            steps: Vec::new(),
            hint: None,
        };
        match search.answer(text)? {
            (Outcome::Found, rows) if rows.len() == 1 => Ok(rows[0]),
            (_, rows) if rows.is_empty() => Err(unknown(
                format!("`{text}` is no object of `{}`", tree.name),
                search.hint,
            )),
            (_, rows) => {
                let some: Vec<_> = rows.iter().take(5).map(|&row| tree.describe(row)).collect();
                let hint = format!(
                    "lengthen the path, or write its `@` number. Among them are {}",
                    some.join(", ")
                );
                Err(unknown(
                    format!("`{text}` matches several objects of `{}`", tree.name),
                    Some(hint),
                ))
            }
        }
    }
}

/// A reference as a document has it, or without the quotes that a shell eats.
fn parse(text: &str) -> (Option<Search>, String) {
    let text = text.trim();
    let explicit = text
        .strip_suffix(')')
        .and_then(|it| it.split_once('('))
        .and_then(|(name, inner)| Some((form(name)?, inner)));
    let (search, inner) = explicit.unwrap_or((Some(Search::Path), text));
    (
        search,
        ron::from_str::<String>(inner)
            .as_deref()
            .unwrap_or(inner)
            .trim()
            .to_owned(),
    )
}

struct Finder<'s, 'a> {
    analysis: &'s Analysis<'a>,
    tree: &'s Tree<'a>,
    from: Option<u32>,
    having: Option<&'s str>,
    rule: NameRule,
    steps: Vec<String>,
    hint: Option<String>,
}

type Finding = (Outcome, Vec<u32>);

impl Finder<'_, '_> {
    fn answer(&mut self, text: &str) -> Result<Finding, Error> {
        let tree = self.tree;
        let by_index = text
            .strip_prefix('@')
            .and_then(|it| it.parse().ok())
            .and_then(|place| tree.rows().nth(place));
        let by_guid =
            || Guid::parse(text).and_then(|guid| tree.guids().iter().position(|it| *it == guid));
        if let Some(row) = by_index.or_else(|| by_guid().map(|row| row as u32)) {
            return Ok(self.found(row, "that is"));
        }
        self.steps.extend(
            self.having
                .map(|name| format!("the last step sees only objects with a `{name}`")),
        );
        Ok(match parse(text) {
            (None, id) => match tree.fragment.by_id(&id) {
                Ok(row) if self.accepts(row) => {
                    self.found(row, &format!("the id `{id}` is that of"))
                }
                Ok(row) => self.missing((
                    format!("{} has the id, and lacks the component", tree.describe(row)),
                    None,
                )),
                Err(miss) => self.missing(explain::id_miss(&Problems::default(), &miss)),
            },
            (Some(Search::Path), text) => {
                let hint = Some(explain::PATH_SYNTAX.to_owned());
                self.path(
                    &text,
                    Path::parse(&text).map_err(|error| unknown(error.to_string(), hint))?,
                )
            }
            (Some(search), name) => self.name(&name, search),
        })
    }

    fn accepts(&self, row: u32) -> bool {
        has(
            self.analysis.context.types,
            self.tree.fragment.fields(row),
            self.having,
        )
    }

    fn found(&mut self, row: u32, why: &str) -> Finding {
        self.steps
            .push(format!("{why} {}", self.tree.describe(row)));
        (Outcome::Found, vec![row])
    }

    fn missing(&mut self, (why, hint): (String, Option<String>)) -> Finding {
        self.steps.push(why);
        self.hint = hint;
        (Outcome::Missing, Vec::new())
    }

    fn late(&mut self) -> Finding {
        self.steps.push(match self.tree.is_scene {
            true => "the key is in `extern_keys`, so it is bound when the scene loads".to_owned(),
            false => "the search leaves the prefab, so it is bound where that is placed or spawned"
                .to_owned(),
        });
        (Outcome::Late, Vec::new())
    }

    fn path(&mut self, text: &str, path: Path<'_>) -> Finding {
        let (tree, fragment) = (self.tree, self.tree.fragment);
        let start = self.from.map_or("above the top level".to_owned(), |row| {
            format!("at {}", tree.describe(row))
        });
        self.steps.extend(
            path.key
                .is_none()
                .then(|| format!("the search starts {start}")),
        );
        let climbs = [
            path.key.map(|key| {
                (
                    format!("the key `{key}` is that of"),
                    Path {
                        key: path.key,
                        ..Path::default()
                    },
                )
            }),
            path.ancestor.map(|name| {
                (
                    format!("the nearest `{name}` upward is"),
                    Path {
                        ups: 0,
                        names: "",
                        ..path
                    },
                )
            }),
            (path.ups > 0).then(|| (format!("{} up is", path.ups), Path { names: "", ..path })),
        ];
        for (what, so_far) in climbs.into_iter().flatten() {
            let reached = so_far.climb(fragment, self.from, &|row| {
                so_far != path || self.accepts(row)
            });
            self.steps.extend(
                reached
                    .ok()
                    .flatten()
                    .map(|row| format!("{what} {}", tree.describe(row))),
            );
        }
        let is_extern = tree
            .extern_keys()
            .any(|it| it.string().as_deref().map(str::trim) == path.key);
        match path.search(fragment, self.from, &|row| self.accepts(row)) {
            Ok(Hit { target, .. }) if path.names.is_empty() => (Outcome::Found, vec![target]),
            Ok(Hit { target, tied }) => {
                self.found(
                    target,
                    &format!("below that, the shallowest match of `{}` is", path.names),
                );
                self.steps.extend(
                    tied.map(|row| {
                        format!("{} is as shallow, and comes later", tree.describe(row))
                    }),
                );
                (
                    tied.map_or(Outcome::Found, |_| Outcome::Tied),
                    [target].into_iter().chain(tied).collect(),
                )
            }
            Err(Miss::Key | Miss::Ancestor | Miss::Up) if !tree.is_scene => self.late(),
            Err(Miss::Key) if is_extern => self.late(),
            Err(miss) => self.missing(match path.search(fragment, self.from, &|_| true) {
                Ok(hit) => (
                    format!(
                        "{} is there, and lacks the component",
                        tree.describe(hit.target)
                    ),
                    None,
                ),
                Err(_) => explain::path_miss(&Problems::default(), fragment, text, path, miss),
            }),
        }
    }

    fn name(&mut self, name: &str, search: Search) -> Finding {
        let (tree, fragment, nearest) = (self.tree, self.tree.fragment, search == Search::Nearest);
        let (accept, rule) = (
            &|row| self.accepts(row),
            NameRule {
                nearest,
                ..self.rule
            },
        );
        let origin = self.from.map_or(Origin::Part(None), Origin::Holder);
        let every = Selection {
            except: self.from.filter(|_| rule.skip_owner),
            ..Selection::every(name)
        };
        let selection = match search {
            Search::Every => Some(every).filter(|_| tree.is_scene),
            _ => names::select(fragment, name, origin, rule, &mut |it| {
                it.any(fragment, accept)
            }),
        };
        let Some(selection) = selection else {
            return match (tree.is_scene || rule.inside_only, search.is_list()) {
                (false, _) => self.late(),
                (true, true) => (
                    Outcome::Found,
                    self.missing((format!("no object answers to `{name}`"), None))
                        .1,
                ),
                (true, false) => self.missing(explain::name_miss(
                    &Problems::default(),
                    fragment,
                    name,
                    self.from,
                    rule,
                    self.having,
                )),
            };
        };
        let [rows, in_scope, all] = [
            selection,
            Selection {
                part: None,
                ..selection
            },
            every,
        ]
        .map(|it| it.all(fragment, accept));
        let near = self
            .from
            .filter(|_| nearest)
            .map(|row| fragment.position(row));
        let best = selection.best(fragment, accept, near);
        let scope = match selection.scope {
            Scope::Subtree(row) if Some(row) == self.from => "the holder's subtree".to_owned(),
            Scope::Subtree(row) => format!("the part {}", tree.describe(row)),
            Scope::Instance(row) => format!("the instance {}", tree.describe(row)),
            Scope::Everywhere => "the whole entry".to_owned(),
        };
        self.steps
            .push(format!("objects that answer to `{name}`: {}", all.len()));
        if search != Search::Every {
            self.steps.push(format!(
                "the first scope with a match is {scope}, which has {}",
                in_scope.len()
            ));
        }
        if rows.len() < in_scope.len() {
            self.steps.push(format!(
                "{} in other parts than the holder's are hidden",
                in_scope.len() - rows.len()
            ));
        }
        match best.filter(|_| rows.len() > 1 && !search.is_list()) {
            None => (Outcome::Found, rows),
            Some(_) if search == Search::Name => {
                self.hint = Some(explain::AMBIGUOUS.to_owned());
                (Outcome::Ambiguous, rows)
            }
            Some(best) => self.found(
                best,
                if near.is_some() {
                    "the nearest is"
                } else {
                    "the first in scene order is"
                },
            ),
        }
    }
}
