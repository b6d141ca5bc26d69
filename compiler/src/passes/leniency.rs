//! Leaves out the loose values of an imported document that do not fit, each with a warning.

use super::compile::Outcome;
use crate::diagnostics::{Code, Problem, Span};
use crate::syntax::plain::LOOSE;

/// The loose values that errors lie in, each with the warning that takes its error's place.
pub fn misfits(outcome: &Outcome<'_>, loose: &[Span]) -> Vec<(Span, Problem)> {
    let mut found = Vec::new();
    for problem in outcome
        .problems
        .list
        .iter()
        .filter(|problem| !problem.code.is_warning())
    {
        let started = loose.partition_point(|span| {
            (span.file, span.start) <= (problem.span.file, problem.span.start)
        });
        if let Some(&span) = loose[..started]
            .last()
            .filter(|span| span.contains(problem.span))
        {
            let warning = Problem {
                code: Code::Unread,
                message: format!("this is left out: {}", problem.message),
                ..problem.clone()
            };
            found.push((span, warning));
        }
    }
    found
}

/// Those of a document, in order.
pub fn loose_values<'a>(nodes: impl Iterator<Item = crate::syntax::Node<'a>>) -> Vec<Span> {
    nodes
        .filter(|node| node.name() == LOOSE)
        .map(|node| node.span())
        .collect()
}
