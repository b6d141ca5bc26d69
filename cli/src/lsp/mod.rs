//! `lsp`: the language server's loop over stdio.

mod places;
mod requests;
mod workspace;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use lsp_server::{Connection, ErrorCode, Message, Notification, Request, Response};
use scenebake_compiler::input::files::identity;
use scenebake_compiler::watch::{Changes, Plan};
use serde::Deserialize;
use serde_json::{Value as Json, json};

use crate::options::Project;
use places::{Lines, path_of};
use workspace::{OpenFile, Workspace};

/// How long the keys must rest before the whole project is baked.
const PAUSE: Duration = Duration::from_millis(150);

struct Server<'s> {
    connection: Connection,
    workspace: Workspace<'s>,
    /// What the client can do; `None` until it has said so.
    client: Option<Json>,
    is_shut_down: bool,
    /// The files that were edited since their diagnostics were last sent.
    edited: Vec<PathBuf>,
    /// When the next whole bake is due.
    due: Option<Instant>,
    /// Not every client tells of changes on disk, and none of those outside its folder.
    changes: Option<Changes>,
    watched: Vec<PathBuf>,
}

/// Serves until the client leaves. Returns whether it did so in order.
pub fn run(assets: Option<&Path>, flags: &Project) -> bool {
    let (connection, threads) = Connection::stdio();
    let mut server = Server {
        connection,
        workspace: Workspace::new(assets, flags),
        client: None,
        is_shut_down: false,
        edited: Vec::new(),
        due: None,
        changes: None,
        watched: Vec::new(),
    };
    server.serve();
    let is_shut_down = server.is_shut_down;
    drop(server);
    if let Err(cause) = threads.join() {
        crate::report::line(&format!("error: {cause}"));
        return false;
    }
    is_shut_down
}

impl Server<'_> {
    fn serve(&mut self) {
        loop {
            match self.connection.receiver.recv_timeout(PAUSE / 3) {
                Ok(Message::Request(request)) => self.respond(request),
                Ok(Message::Notification(notice)) if notice.method == "exit" => return,
                Ok(Message::Notification(notice)) => self.take(&notice.method, &notice.params),
                Err(cause) if cause.is_disconnected() => return,
                Ok(Message::Response(_)) | Err(_) => {}
            }
            if self.connection.receiver.is_empty() {
                self.catch_up();
            }
        }
    }

    fn send(&self, message: impl Into<Message>) {
        // A client that has gone ends the loop from the other side.
        let _ = self.connection.sender.send(message.into());
    }

    fn publish(&self, notice: lsp::PublishDiagnosticsParams) {
        self.send(Notification::new(
            "textDocument/publishDiagnostics".to_owned(),
            notice,
        ));
    }

    fn respond(&mut self, Request { id, method, params }: Request) {
        let answer = match (method.as_str(), &self.client) {
            ("initialize", None) => Ok(self.initialize(&params)),
            (_, None) => Err((
                ErrorCode::ServerNotInitialized,
                "`initialize` comes first".to_owned(),
            )),
            _ if self.is_shut_down => Err((
                ErrorCode::InvalidRequest,
                "the server is shut down".to_owned(),
            )),
            ("shutdown", _) => {
                self.is_shut_down = true;
                Ok(Json::Null)
            }
            (method, Some(client)) => {
                requests::answer(&mut self.workspace, client, method, &params)
            }
        };
        self.send(match answer {
            Ok(result) => Response::new_ok(id, result),
            Err((code, message)) => Response::new_err(id, code as i32, message),
        });
    }

    fn initialize(&mut self, params: &Json) -> Json {
        self.client = Some(params["capabilities"].clone());
        // Paths on the command line are relative to where it was given.
        if let Some(root) = params["rootUri"].as_str().and_then(path_of)
            && !self.workspace.has_stated_paths()
        {
            // In a folder that is gone, each file still finds the package around it.
            let _ = std::env::set_current_dir(root);
        }
        let server_info = Some(lsp::ServerInfo::new(
            "scenebake".into(),
            Some(env!("CARGO_PKG_VERSION").into()),
        ));
        json!(lsp::InitializeResult {
            capabilities: requests::capabilities(),
            server_info
        })
    }

    /// A notification that makes no sense is dropped, as it has no answer.
    fn take(&mut self, method: &str, params: &Json) {
        let document = &params["textDocument"];
        let uri = document["uri"].as_str().unwrap_or_default();
        let file = path_of(uri).map(|path| identity(&path));
        let open = |text| OpenFile {
            uri: uri.to_owned(),
            text,
            version: i32::deserialize(&document["version"]).ok(),
        };
        match (method, file) {
            _ if self.client.is_none() => return,
            ("textDocument/didOpen", Some(file)) => {
                let text = document["text"].as_str().unwrap_or_default();
                self.workspace.edit(&file, Some(open(text.to_owned())));
                // Completion needs a new file to be known.
                self.bake();
                return;
            }
            ("textDocument/didChange", Some(file))
                if let Some(old) = self.workspace.open.get(&file) =>
            {
                let text = changed(old.text.clone(), &params["contentChanges"]);
                self.workspace.edit(&file, Some(open(text)));
                self.edited.retain(|other| *other != file);
                self.edited.push(file);
            }
            ("textDocument/didClose", Some(file)) => self.workspace.edit(&file, None),
            ("textDocument/didSave" | "workspace/didChangeWatchedFiles", _) => {
                self.workspace.touch();
            }
            _ => return,
        }
        self.due = Some(Instant::now() + PAUSE);
    }

    /// Does what can wait for a moment without messages.
    fn catch_up(&mut self) {
        for file in std::mem::take(&mut self.edited) {
            let diagnostics = self
                .workspace
                .editor(&file)
                .and_then(|editor| editor.diagnostics_of(&file));
            if let Some(notice) = diagnostics.and_then(|list| self.workspace.notice(&file, &list)) {
                self.publish(notice);
            }
        }
        if self.changes.as_ref().is_some_and(Changes::has_come) {
            self.workspace.touch();
            self.due = Some(Instant::now() + PAUSE);
        }
        if self.due.is_some_and(|due| due <= Instant::now()) {
            self.bake();
        }
    }

    fn bake(&mut self) {
        self.due = None;
        for notice in self.workspace.notices() {
            self.publish(notice);
        }
        let inputs = self.workspace.inputs();
        if inputs != self.watched {
            let plan = Plan::new(
                &inputs.iter().map(PathBuf::as_path).collect::<Vec<_>>(),
                &[],
            );
            // Without a watcher, what the client tells has to do.
            self.changes = Changes::watch(plan).ok();
            self.watched = inputs;
        }
    }
}

fn changed(mut text: String, changes: &Json) -> String {
    for change in changes.as_array().into_iter().flatten() {
        let range = lsp::Range::deserialize(&change["range"])
            .map_or(0..text.len(), |range| Lines::new(&text).offsets(range));
        text.replace_range(range, change["text"].as_str().unwrap_or_default());
    }
    text
}
