//! `find` and `refs`.

use clap::Args;
use scenebake_analysis::{
    Answer, Identity, Mention, Question, Resolution, Session, find, mentions,
};
use scenebake_compiler::Error;
use scenebake_core::schema::NameRule;
use serde_json::json;

use super::{Common, show};

#[derive(Args)]
pub struct Find {
    /// The asset name of a prefab or a scene
    entry: String,
    /// A path, or `Id(…)`, `Name(…)`, `First(…)`, `Nearest(…)`, `All(…)` or `Every(…)`; quotes
    /// inside are optional
    text: String,
    /// The holder: the object whose component would have the reference [default: none, so from the
    /// top]
    #[arg(long, value_name = "OBJECT")]
    from: Option<String>,
    /// Search as an `ObjectRef<COMPONENT>` field does
    #[arg(long, value_name = "COMPONENT")]
    having: Option<String>,
    /// Search as a `#[bake(skip_owner)]` field does
    #[arg(long, requires = "from")]
    skip_owner: bool,
    /// Search as a `#[bake(inside_only)]` field does
    #[arg(long, requires = "from")]
    inside_only: bool,
    /// Search as a `#[bake(nearest)]` field does
    #[arg(long, requires = "from")]
    nearest: bool,
    #[command(flatten)]
    pub common: Common,
}

impl Find {
    pub fn run(&self, session: &mut Session) -> Result<bool, Error> {
        let question = Question {
            text: &self.text,
            from: self.from.as_deref(),
            having: self.having.as_deref(),
            rule: NameRule {
                skip_owner: self.skip_owner,
                inside_only: self.inside_only,
                nearest: self.nearest,
            },
        };
        let (answer, diagnostics) = find(session, &self.entry, &question)?;
        let is_shown = show(self.common.json, &answer, || answer_lines(&answer));
        self.common.mention_errors(&diagnostics);
        Ok(is_shown && !matches!(answer.outcome, Resolution::Missing | Resolution::Ambiguous))
    }
}

fn answer_lines(answer: &Answer) -> Vec<String> {
    let outcome = json!(answer.outcome);
    let outcome = outcome.as_str().expect("an outcome is one word");
    let mut lines = Vec::new();
    for object in &answer.matches {
        lines.push(format!("{outcome}: {}", identify(object)));
    }
    if answer.matches.is_empty() {
        lines.push(format!("{outcome}: no object"));
    }
    for step in &answer.steps {
        lines.push(format!("  - {step}"));
    }
    if let Some(hint) = &answer.hint {
        lines.push(format!("help: {hint}"));
    }
    lines
}

#[derive(Args)]
pub struct Refs {
    /// The asset name of a prefab or a scene
    entry: String,
    /// One of its objects; without one, what places, lists or names the entry itself
    object: Option<String>,
    #[command(flatten)]
    pub common: Common,
}

impl Refs {
    pub fn run(&self, session: &mut Session) -> Result<bool, Error> {
        let (mentions, diagnostics) = mentions(session, &self.entry, self.object.as_deref())?;
        let result = json!({"mentions": mentions});
        let is_shown = show(self.common.json, &result, || mention_lines(&mentions));
        self.common.mention_errors(&diagnostics);
        Ok(is_shown)
    }
}

fn mention_lines(mentions: &[Mention]) -> Vec<String> {
    if mentions.is_empty() {
        return vec!["Nothing refers to it.".to_owned()];
    }
    mentions.iter().map(mention_line).collect()
}

fn mention_line(mention: &Mention) -> String {
    let Mention {
        kind,
        entry,
        holder,
        text,
        location,
    } = mention;
    let mut line = format!("{location}: {kind} {text} in {entry}");
    if let Some(holder) = holder {
        line += &format!(", from {}", identify(holder));
    }
    line
}

fn identify(object: &Identity) -> String {
    format!("{} @{}", object.path, object.index)
}
