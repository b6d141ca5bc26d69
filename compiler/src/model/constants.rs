//! The values that `Const` names. A fault of one is reported only where it is used, as any file
//! may be an asset.

use std::sync::Arc;

use crate::diagnostics::{Code, Diagnostic, DocumentId};
use crate::import::source::Source;
use crate::import::sources::Sources;
use crate::model::graph::depth_first;
use crate::syntax::{Node, Syntax};

type ReadSyntax<'a> = Option<Syntax<'a>>;

self_cell::self_cell!(
    struct SyntaxCell {
        owner: Arc<Source>,
        #[covariant]
        dependent: ReadSyntax,
    }
);

/// The value of one `NAME.value.ron`.
pub struct Constant {
    /// It is numbered after the documents.
    pub id: DocumentId,
    cell: SyntaxCell,
    /// Why it cannot be used.
    pub faults: Vec<Diagnostic>,
    /// How many bytes it would take with the constants in it written out.
    pub size: u64,
}

/// All constants, in order of name.
#[derive(Default)]
pub struct Constants(Vec<Constant>);

impl Constant {
    pub fn source(&self) -> &Source {
        self.cell.borrow_owner()
    }

    /// `None` if it could not be read.
    pub fn syntax(&self) -> Option<&Syntax<'_>> {
        self.cell.borrow_dependent().as_ref()
    }

    fn new(sources: &Sources, id: DocumentId, source: &Arc<Source>) -> Self {
        let cell = SyntaxCell::new(source.clone(), |source| source.syntax(id));
        let problems = source.tree().problems_in(id);
        let mut faults = sources.faults_of_constant(source).to_vec();
        faults.extend(
            problems
                .list
                .into_iter()
                .map(|problem| sources.diagnose(problem)),
        );
        Self {
            id,
            cell,
            faults,
            size: source.text.text.len() as u64,
        }
    }
}

impl Constants {
    pub fn of(sources: &Sources) -> Self {
        let first = sources.documents.len();
        let mut constants = Self::default();
        for (place, source) in sources.constants.iter().enumerate() {
            constants.0.push(Constant::new(
                sources,
                DocumentId::at(first + place),
                source,
            ));
        }

        let ids = constants.0.iter().map(|constant| constant.id);
        let used_by = |id| constants.uses_in(id).map(|(_, used)| used.id).collect();
        let walk = depth_first(first + constants.0.len(), ids, used_by);
        for id in walk.order {
            let sizes = constants.uses_in(id).map(|(_, used)| used.size);
            let own = constants.0[id.place() - first].size;
            constants.0[id.place() - first].size = sizes.fold(own, u64::saturating_add);
        }
        for cycle in walk.cycles {
            let last = cycle[cycle.len() - 1];
            let (node, _) = constants
                .uses_in(last)
                .find(|(_, used)| used.id == cycle[0])
                .expect("it leads there");
            let message = format!("the constant `{}` is made of itself", sources[last].name);
            let fault = Diagnostic::new(Code::Cycle, message).at(Some(sources.locate(node.span())));
            constants.0[last.place() - first].faults.push(fault);
        }
        constants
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
        self.0.len() == sources.constants.len()
            && self
                .0
                .first()
                .is_none_or(|first| first.id.place() == sources.documents.len())
            && self.0.iter().zip(&sources.constants).all(is_same)
    }

    pub fn iter(&self) -> impl Iterator<Item = &Constant> {
        self.0.iter()
    }

    pub fn named(&self, name: &str) -> Option<&Constant> {
        let name = crate::input::unicode::composed(name);
        let found = self
            .0
            .binary_search_by(|constant| constant.source().name.as_str().cmp(&name));
        Some(&self.0[found.ok()?])
    }

    /// `None` for a document.
    pub fn get(&self, id: DocumentId) -> Option<&Constant> {
        self.0
            .get(id.place().checked_sub(self.0.first()?.id.place())?)
    }

    /// A look ahead: the value that a `Const` leads to, or else the node itself.
    pub fn end_of<'a>(&'a self, mut node: Node<'a>) -> Node<'a> {
        // Each cycle has a constant with a fault.
        while let Some(constant) = self.named_by(node)
            && constant.faults.is_empty()
            && let Some(syntax) = constant.syntax()
        {
            node = syntax.node(0);
        }
        node
    }

    fn named_by(&self, node: Node<'_>) -> Option<&Constant> {
        self.named(&node.argument_of("Const")?.string()?)
    }

    /// Each `Const` in a constant's text, with what it names.
    pub fn uses_in(&self, id: DocumentId) -> impl Iterator<Item = (Node<'_>, &Constant)> {
        let nodes = self
            .get(id)
            .and_then(Constant::syntax)
            .into_iter()
            .flat_map(Syntax::nodes);
        nodes.filter_map(|node| Some((node, self.named_by(node)?)))
    }
}
