//! A client of the language server.

use std::io::BufReader;
use std::process::{Child, ChildStdout, Stdio};

use lsp_server::{Message, Notification, Request};
use serde_json::{Value, json};

use crate::common::Project;

pub struct Client {
    pub project: Project,
    server: Child,
    output: BufReader<ChildStdout>,
    /// That of the last text that was sent.
    version: i32,
}

/// The position of the end of a text.
pub fn position_after(text: &str) -> Value {
    let last = text.rsplit('\n').next().unwrap();
    json!({"line": text.matches('\n').count(), "character": last.encode_utf16().count()})
}

fn offset(text: &str, position: &Value) -> usize {
    let mut starts = text.char_indices().map(|(at, _)| at).chain([text.len()]);
    starts
        .find(|&at| position_after(&text[..at]) == *position)
        .unwrap()
}

pub fn covered<'t>(text: &'t str, range: &Value) -> &'t str {
    &text[offset(text, &range["start"])..offset(text, &range["end"])]
}

pub fn applied(text: &str, edits: &Value) -> String {
    let mut new = text.to_owned();
    for edit in edits.as_array().unwrap().iter().rev() {
        let range = offset(text, &edit["range"]["start"])..offset(text, &edit["range"]["end"]);
        new.replace_range(range, edit["newText"].as_str().unwrap());
    }
    new
}

impl Client {
    /// A server that is not initialised yet.
    pub fn start(project: Project, arguments: &str) -> Self {
        let mut command = project.command(arguments);
        let piped = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::inherit());
        let mut server = piped.spawn().unwrap();
        let output = BufReader::new(server.stdout.take().unwrap());
        Self {
            project,
            server,
            output,
            version: 0,
        }
    }

    /// A client that can do what VS Code can.
    pub fn of(project: Project) -> Self {
        let capabilities = json!({
            "workspace": {"workspaceEdit": {"documentChanges": true, "resourceOperations": ["rename"]}},
            "textDocument": {"documentSymbol": {"hierarchicalDocumentSymbolSupport": true}},
        });
        let mut client = Self::start(project, "lsp");
        client.request("initialize", json!({"capabilities": capabilities}));
        client
    }

    pub fn uri(&self, file: &str) -> String {
        format!(
            "file://{}",
            self.project
                .path(file)
                .canonicalize()
                .unwrap_or(self.project.path(file))
                .display()
        )
    }

    fn send(&mut self, message: Message) {
        message.write(self.server.stdin.as_mut().unwrap()).unwrap();
    }

    fn receive(&mut self) -> Value {
        json!(
            Message::read(&mut self.output)
                .unwrap()
                .expect("the server has ended")
        )
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.send(Notification::new(method.to_owned(), params).into());
    }

    /// The whole response.
    pub fn request(&mut self, method: &str, params: Value) -> Value {
        self.send(Request::new(1.into(), method.to_owned(), params).into());
        loop {
            let message = self.receive();
            if message["id"] == 1 {
                return message;
            }
        }
    }

    pub fn open(&mut self, file: &str, text: &str) {
        self.open_uri(&self.uri(file), text);
    }

    pub fn open_uri(&mut self, uri: &str, text: &str) {
        self.version += 1;
        let document = json!({"uri": uri, "text": text, "version": self.version});
        self.notify("textDocument/didOpen", json!({"textDocument": document}));
    }

    pub fn change(&mut self, file: &str, change: Value) {
        self.version += 1;
        let document = json!({"uri": self.uri(file), "version": self.version});
        self.notify(
            "textDocument/didChange",
            json!({"textDocument": document, "contentChanges": [change]}),
        );
    }

    /// Waits for the next notification of a kind, and returns its parameters.
    pub fn notice(&mut self, method: &str) -> Value {
        loop {
            let mut message = self.receive();
            if message["method"] == method {
                return message["params"].take();
            }
        }
    }

    /// Waits until a file has so many diagnostics.
    pub fn diagnostics(&mut self, file: &str, count: usize) -> Value {
        self.diagnostics_of_uri(&self.uri(file), count)
    }

    pub fn diagnostics_of_uri(&mut self, uri: &str, count: usize) -> Value {
        loop {
            let params = self.notice("textDocument/publishDiagnostics");
            if params["uri"] == uri && params["diagnostics"].as_array().unwrap().len() == count {
                return params["diagnostics"].clone();
            }
        }
    }

    /// Asks at a position of an open file.
    pub fn ask_at(&mut self, method: &str, file: &str, position: &Value) -> Value {
        let params = json!({
            "textDocument": {"uri": self.uri(file)},
            "position": position,
            "range": {"start": position, "end": position},
            "newName": "new",
        });
        self.request(&format!("textDocument/{method}"), params)
    }

    /// Gives an open file a text, and asks at its `|`.
    pub fn ask(&mut self, method: &str, file: &str, text: &str) -> Value {
        let (before, after) = text.split_once('|').unwrap();
        self.change(file, json!({"text": format!("{before}{after}")}));
        let mut response = self.ask_at(method, file, &position_after(before));
        assert_eq!(response["error"], Value::Null, "{text}");
        response["result"].take()
    }

    pub fn leave(mut self) {
        self.request("shutdown", Value::Null);
        self.notify("exit", Value::Null);
        std::io::copy(&mut self.output, &mut std::io::sink()).unwrap();
        assert!(self.server.wait().unwrap().success());
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        let _ = self.server.kill();
        let _ = self.server.wait();
    }
}
