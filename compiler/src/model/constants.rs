//! The values that `Const` names. A fault of one is reported only where it is used, as any file
//! may be an asset.

#[cfg(feature = "mods")]
mod amend;

use std::sync::Arc;

use foldhash::HashMap;

use crate::diagnostics::{Code, Diagnostic, DocumentId, Problems, Span};
use crate::import::data::rows_of;
use crate::import::source::Source;
use crate::import::sources::Sources;
use crate::model::graph::{Vertex, depth_first};
use crate::model::settings::Setting;
use crate::syntax::{Node, Syntax};

scenebake_core::index_type! {
    /// A constant's place among all.
    struct ConstantIndex;
}

impl Vertex for ConstantIndex {
    fn place(self) -> usize {
        ConstantIndex::place(self)
    }
}

type ReadSyntax<'a> = Option<Syntax<'a>>;

self_cell::self_cell!(
    struct SyntaxCell {
        owner: Arc<Source>,
        #[covariant]
        dependent: ReadSyntax,
    }
);

/// The value of one `NAME.value.ron`, or of one row of its table.
pub struct Constant {
    pub name: String,
    /// That of its file, which is numbered after the documents.
    pub id: DocumentId,
    cell: Arc<SyntaxCell>,
    /// The index of its value.
    node: u32,
    /// Why it cannot be used.
    pub faults: Vec<Diagnostic>,
    /// How many bytes it would take with the constants in it written out.
    pub size: u64,
    /// What the mods have set of it.
    #[cfg_attr(not(feature = "mods"), expect(dead_code))]
    settings: Vec<Setting>,
}

/// All constants.
#[derive(Default)]
pub struct Constants {
    /// The files in order of name, and then the rows.
    all: Vec<Constant>,
    files: usize,
    places: HashMap<String, usize>,
    /// Those of their `Amend`s, which count whether or not anything uses the constant.
    pub diagnostics: Vec<Diagnostic>,
}

impl Constant {
    pub fn source(&self) -> &Source {
        self.cell.borrow_owner()
    }

    /// That of its file. `None` if that could not be read.
    pub fn syntax(&self) -> Option<&Syntax<'_>> {
        self.cell.borrow_dependent().as_ref()
    }

    /// `None` if it could not be read.
    pub fn value(&self) -> Option<Node<'_>> {
        Some(self.syntax()?.node(self.node))
    }

    /// The index of its value among the nodes of its file.
    pub fn node(&self) -> u32 {
        self.node
    }

    pub fn is_row(&self) -> bool {
        self.node > 0
    }

    fn of_file(sources: &Sources, id: DocumentId, source: &Arc<Source>) -> Self {
        let problems = source.tree().problems_in(id).list.into_iter();
        let mut faults = sources.faults_of_constant(source).to_vec();
        faults.extend(problems.map(|problem| sources.diagnose(problem)));
        Self {
            name: source.name.clone(),
            id,
            cell: SyntaxCell::new(source.clone(), |source| source.syntax(id)).into(),
            node: 0,
            faults,
            size: source.text.text.len() as u64,
            settings: Vec::new(),
        }
    }

    /// Those of a file that is a table. A fault of the table is one of each.
    fn rows(&self, sources: &Sources) -> Vec<Self> {
        let Some(map) = self.value().and_then(Node::table_rows) else {
            return Vec::new();
        };
        let mut problems = Problems::default();
        let rows = rows_of(&self.name, map, &mut problems);
        let first = self
            .faults
            .first()
            .cloned()
            .or_else(|| Some(sources.diagnose(problems.list.into_iter().next()?)));
        let row = |(name, node): (String, Node<'_>)| Self {
            name,
            id: self.id,
            cell: self.cell.clone(),
            node: node.index,
            faults: Vec::from_iter(first.clone()),
            size: node.text().len() as u64,
            settings: Vec::new(),
        };
        rows.into_iter().map(row).collect()
    }
}

impl Constants {
    pub fn of(sources: &Sources) -> Self {
        let mut constants = Self {
            files: sources.constants.len(),
            ..Self::default()
        };
        let mut rows = Vec::new();
        for (place, source) in sources.constants.iter().enumerate() {
            let file = Constant::of_file(
                sources,
                DocumentId::at(sources.documents.len() + place),
                source,
            );
            rows.extend(file.rows(sources));
            constants.all.push(file);
        }
        constants.all.extend(rows);
        // A file hides a row of its name.
        constants.places = constants
            .all
            .iter()
            .enumerate()
            .rev()
            .map(|(place, it)| (it.name.clone(), place))
            .collect();
        #[cfg(feature = "mods")]
        constants.apply_amends(sources);
        constants.follow_uses(sources);
        constants
    }

    /// Works out the sizes, and finds the cycles.
    fn follow_uses(&mut self, sources: &Sources) {
        let used_by = |this: &Self, user: ConstantIndex| -> Vec<(Span, ConstantIndex)> {
            let uses = this.uses_in(&this.all[user.place()]);
            uses.map(|(node, used)| (node.span(), ConstantIndex::at(this.places[&used.name])))
                .collect()
        };
        let count = self.all.len();
        let walk = depth_first(count, ConstantIndex::all(count), |user| {
            used_by(self, user)
                .into_iter()
                .map(|(_, used)| used)
                .collect()
        });
        for user in walk.order {
            let sizes = used_by(self, user)
                .into_iter()
                .map(|(_, used)| self.all[used.place()].size);
            self.all[user.place()].size =
                sizes.fold(self.all[user.place()].size, u64::saturating_add);
        }
        for cycle in walk.cycles {
            let last = cycle[cycle.len() - 1];
            let (span, _) = used_by(self, last)
                .into_iter()
                .find(|&(_, used)| used == cycle[0])
                .expect("it leads there");
            let last = &mut self.all[last.place()];
            let message = format!("the constant `{}` is made of itself", last.name);
            last.faults
                .push(Diagnostic::new(Code::Cycle, message).at(Some(sources.locate(span))));
        }
    }

    /// Whether these were made of the same texts, and would get the same numbers.
    pub fn are_of(&self, sources: &Sources) -> bool {
        let is_same = |(constant, source): (&Constant, &Arc<Source>)| {
            let old = constant.source();
            old.name == source.name
                && old.hash == source.hash
                && old.is_readable
                && source.is_readable
        };
        self.files == sources.constants.len()
            && self
                .all
                .first()
                .is_none_or(|first| first.id.place() == sources.documents.len())
            && self.all.iter().zip(&sources.constants).all(is_same)
    }

    /// The files, and then the rows.
    pub fn iter(&self) -> impl Iterator<Item = &Constant> + Clone {
        self.all
            .iter()
            .filter(|constant| constant.source().amends.is_none())
    }

    pub fn named(&self, name: &str) -> Option<&Constant> {
        Some(&self.all[*self.places.get(&*crate::input::unicode::composed(name))?])
    }

    /// The whole value of a file. `None` for a document.
    pub fn get(&self, id: DocumentId) -> Option<&Constant> {
        self.all[..self.files].get(id.place().checked_sub(self.all.first()?.id.place())?)
    }

    /// A look ahead: the value that a `Const` leads to, or else the node itself.
    pub fn end_of<'a>(&'a self, mut node: Node<'a>) -> Node<'a> {
        // Each cycle has a constant with a fault.
        while let Some(constant) = self.named_by(node)
            && constant.faults.is_empty()
            && let Some(value) = constant.value()
        {
            node = value;
        }
        node
    }

    fn named_by(&self, node: Node<'_>) -> Option<&Constant> {
        self.named(&node.argument_of("Const")?.string()?)
    }

    /// Each `Const` in a constant's text, with what it names.
    pub fn uses_in<'a>(
        &'a self,
        user: &'a Constant,
    ) -> impl Iterator<Item = (Node<'a>, &'a Constant)> {
        let nodes = user.value().into_iter().flat_map(Node::with_all_inside);
        nodes.filter_map(|node| Some((node, self.named_by(node)?)))
    }
}
