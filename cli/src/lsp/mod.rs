//! `lsp`: the language server's loop over stdio.

mod abilities;
mod packages;
mod places;
mod published;
mod renaming;
mod requests;
mod symbols;
mod texts;
mod uris;
mod workspace;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use lsp_server::{Connection, ErrorCode, Message, Notification, Request, Response};
use scenebake_analysis::{display, ron_file};
use scenebake_compiler::input::files::identity;
use scenebake_compiler::watch::{Changes, Plan};
use serde::Deserialize;
use serde_json::{Value as Json, json};

use crate::options::Project;
use abilities::Abilities;
use packages::Flags;
use places::Lines;
use published::Published;
use texts::OpenFile;
use uris::path_of;
use workspace::Workspace;

/// How long the keys must rest before the whole project is baked.
const PAUSE: Duration = Duration::from_millis(150);

struct Server<'s> {
    connection: Connection,
    workspace: Workspace<'s>,
    published: Published,
    /// `None` until the client has said what it can do.
    client: Option<Abilities>,
    is_shut_down: bool,
    /// The files that were edited since their diagnostics were last sent.
    edited: Vec<PathBuf>,
    /// When the next whole bake is due.
    due: Option<Instant>,
    /// Not every client tells of changes on disk, and none of those outside its folder.
    changes: Option<Changes>,
    /// What `changes` was made for.
    watched: BTreeSet<PathBuf>,
    is_watch_outdated: bool,
}

/// Serves until the client leaves. Returns whether it did so in order.
pub fn run(assets: Option<&Path>, project: &Project) -> bool {
    let (connection, threads) = Connection::stdio();
    let mut server = Server {
        connection,
        workspace: Workspace::new(Flags { assets, project }),
        published: Published::default(),
        client: None,
        is_shut_down: false,
        edited: Vec::new(),
        due: None,
        changes: None,
        watched: BTreeSet::new(),
        is_watch_outdated: false,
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

    fn publish(&self, notices: Vec<lsp::PublishDiagnosticsParams>) {
        for notice in notices {
            let method = "textDocument/publishDiagnostics".to_owned();
            self.send(Notification::new(method, notice));
        }
    }

    fn respond(&mut self, Request { id, method, params }: Request) {
        let answer = match (method.as_str(), self.client) {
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
        self.client = Some(Abilities::of(&params["capabilities"]));
        let folders = params["workspaceFolders"].as_array().into_iter().flatten();
        for uri in folders.map(|it| &it["uri"]).chain([&params["rootUri"]]) {
            if let Some(folder) = uri.as_str().and_then(path_of) {
                self.workspace.add_root(&folder);
            }
        }
        // Paths on the command line are relative to where it was given.
        if let Some(root) = params["rootUri"].as_str().and_then(path_of)
            && !self.workspace.flags.have_paths()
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
        let path = path_of(uri);
        let file = path.as_deref().map(identity);
        let open = |text| OpenFile {
            uri: uri.to_owned(),
            text,
            version: i32::deserialize(&document["version"]).ok(),
        };
        match (method, file) {
            _ if self.client.is_none() => return,
            ("textDocument/didOpen", Some(file)) => {
                let text = document["text"].as_str().unwrap_or_default();
                let folders = &mut self.workspace.texts.folders;
                folders.learn(&path.unwrap_or_default());
                return self.open(&file, open(text.to_owned()));
            }
            ("textDocument/didChange", Some(file))
                if let Some(old) = self.workspace.texts.open.get(&file) =>
            {
                let text = changed(old.text.clone(), &params["contentChanges"]);
                self.workspace.edit(&file, Some(open(text)));
                self.edited.retain(|other| *other != file);
                self.edited.push(file);
            }
            ("textDocument/didClose", Some(file)) => self.workspace.edit(&file, None),
            ("textDocument/didSave", _) => self.workspace.touch(),
            ("workspace/didChangeWatchedFiles", _) => self.notice_change_on_disk(),
            _ => return,
        }
        self.due = Some(Instant::now() + PAUSE);
    }

    /// An editor may open hundreds of files at once, so this bakes only for one that no bake has seen.
    fn open(&mut self, file: &Path, open: OpenFile) {
        self.workspace.edit(file, Some(open));
        let editor = self.workspace.editor(file);
        if !editor.is_some_and(|editor| editor.has_seen(file)) {
            self.adopt(file);
            // Completion needs a new file to be known.
            self.bake();
        } else if self.workspace.is_stale() {
            self.due = Some(Instant::now() + PAUSE);
        } else if self.due.is_none() {
            let notices = self.published.repeat(&self.workspace.texts, file);
            self.publish(notices);
        }
    }

    /// Finds the project of a file. For a document that has none, it tells the user why nothing works.
    fn adopt(&mut self, file: &Path) {
        let name = display(file);
        if name.ends_with(".ron") && !self.workspace.adopt(file) && ron_file(&name).is_some() {
            let message = format!(
                "scenebake cannot check {name}, as it is under the asset root of no Cargo package \
                 nearby. Start the server with `--manifest-path`, or with `--assets` and `--components`."
            );
            let warning = json!({"type": lsp::MessageType::Warning, "message": message});
            self.send(Notification::new("window/showMessage".to_owned(), warning));
        }
    }

    fn notice_change_on_disk(&mut self) {
        self.workspace.touch();
        // A folder that was removed and made again has the same path, but has lost its watch.
        self.is_watch_outdated = true;
    }

    /// Does what can wait for a moment without messages.
    fn catch_up(&mut self) {
        for file in std::mem::take(&mut self.edited) {
            let editor = self.workspace.editor(&file);
            if let Some(list) = editor.and_then(|editor| editor.diagnostics_of(&file)) {
                let notices = self.published.replace(&self.workspace.texts, &file, &list);
                self.publish(notices);
            }
        }
        if self.changes.as_ref().is_some_and(Changes::has_come) {
            self.notice_change_on_disk();
            self.due = Some(Instant::now() + PAUSE);
        }
        if self.due.is_some_and(|due| due <= Instant::now()) {
            self.bake();
        }
    }

    fn bake(&mut self) {
        self.due = None;
        // What a bake reads is known only afterwards. An edit of a file that was not watched yet
        // would be missed, so each new watch is followed by another bake.
        self.renew_watch();
        let mut diagnostics = self.workspace.diagnostics();
        if self.renew_watch() {
            diagnostics = self.workspace.diagnostics();
        }
        let texts = &self.workspace.texts;
        let notices = self.published.replace_all(texts, diagnostics);
        self.publish(notices);
    }

    /// Watches what the projects depend on. Returns whether that took a new watch.
    fn renew_watch(&mut self) -> bool {
        let mut inputs = BTreeSet::from_iter(self.workspace.inputs());
        // A bake does not list a file that has gone, but Git may be about to bring it back.
        let gone = self.watched.difference(&inputs).filter(|it| !it.exists());
        inputs.extend(Vec::from_iter(gone.cloned()));
        if inputs == self.watched && !self.is_watch_outdated {
            return false;
        }
        self.is_watch_outdated = false;
        let paths: Vec<_> = inputs.iter().map(PathBuf::as_path).collect();
        // Without a watcher, what the client tells has to do.
        self.changes = Changes::watch(Plan::new(&paths, &[])).ok();
        self.watched = inputs;
        self.workspace.touch();
        true
    }
}

fn changed(mut text: String, changes: &Json) -> String {
    for change in changes.as_array().into_iter().flatten() {
        let range = match lsp::Range::deserialize(&change["range"]) {
            Ok(range) => Lines::new(text.clone()).offsets(range),
            Err(_) => 0..text.len(),
        };
        text.replace_range(range, change["text"].as_str().unwrap_or_default());
    }
    text
}
