//! A small LSP client that drives a server over its standard input and output.

use std::collections::VecDeque;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdin, Command, ExitStatus, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use serde_json::{Value, json};

/// Only turns a hang into a failure.
const TIMEOUT: Duration = Duration::from_secs(60);

#[derive(Debug)]
pub(crate) struct Client {
    pub process: Child,
    input: Option<ChildStdin>,
    output: Receiver<Value>,
    /// Messages that came while another was awaited.
    pub inbox: VecDeque<Value>,
    last_id: u64,
}

impl Client {
    /// Starts the server and initializes it. Gives its capabilities too.
    pub(crate) fn start(mut command: Command, initialize: Value) -> (Self, Value) {
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut stdout = BufReader::new(process.stdout.take().unwrap());
        let (sender, output) = channel();
        std::thread::spawn(move || {
            std::iter::from_fn(|| read_message(&mut stdout)).try_for_each(|it| sender.send(it))
        });
        let input = process.stdin.take();
        let mut client = Self { process, input, output, inbox: VecDeque::new(), last_id: 0 };
        let capabilities = client.request("initialize", initialize)["capabilities"].take();
        client.notify("initialized", json!({}));
        (client, capabilities)
    }

    fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        message.as_object_mut().unwrap().retain(|key, value| key != "params" || !value.is_null());
        let body = message.to_string();
        self.write(&framed(&body));
    }

    pub(crate) fn write(&mut self, text: &str) {
        self.input.as_mut().unwrap().write_all(text.as_bytes()).unwrap();
    }

    pub(crate) fn notify(&mut self, method: &str, params: Value) {
        self.send(json!({"method": method, "params": params}));
    }

    /// Sends a request, and gives its id.
    pub(crate) fn begin(&mut self, method: &str, params: Value) -> u64 {
        self.last_id += 1;
        self.send(json!({"id": self.last_id, "method": method, "params": params}));
        self.last_id
    }

    /// The whole response, with its `result` or `error`.
    pub(crate) fn response(&mut self, id: u64) -> Value {
        self.receive(|message| message["id"] == id && message["method"].is_null())
    }

    /// The result of a request that must succeed.
    pub(crate) fn request(&mut self, method: &str, params: Value) -> Value {
        let id = self.begin(method, params);
        let mut response = self.response(id);
        assert!(response["error"].is_null(), "{method}: {response}");
        response["result"].take()
    }

    /// The first message from the server that is wanted.
    pub(crate) fn receive(&mut self, is_wanted: impl Fn(&Value) -> bool) -> Value {
        if let Some(index) = self.inbox.iter().position(&is_wanted) {
            return self.inbox.remove(index).unwrap();
        }
        loop {
            let message = self.output.recv_timeout(TIMEOUT);
            let message = message.unwrap_or_else(|error| panic!("{error}; got {:?}", self.inbox));
            if is_wanted(&message) {
                return message;
            }
            self.inbox.push_back(message);
        }
    }

    /// The parameters of the next notification of this method.
    pub(crate) fn notification(&mut self, method: &str) -> Value {
        self.receive(|message| message["method"] == method)["params"].take()
    }

    /// Waits for a request of the server's, replies, and gives its parameters.
    pub(crate) fn serve(&mut self, method: &str, reply: impl FnOnce(&Value) -> Value) -> Value {
        let mut request = self.receive(|message| message["method"] == method);
        self.reply(&request, reply(&request["params"]));
        request["params"].take()
    }

    pub(crate) fn reply(&mut self, request: &Value, result: Value) {
        self.send(json!({"id": request["id"], "result": result}));
    }

    pub(crate) fn close_input(&mut self) {
        self.input = None;
    }

    /// Waits for the server to end by itself.
    pub(crate) fn exit_status(&mut self) -> ExitStatus {
        while self.output.recv_timeout(TIMEOUT).is_ok() {}
        self.process.wait().unwrap()
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}

pub(crate) fn framed(body: &str) -> String {
    format!("Content-Length: {}\r\n\r\n{body}", body.len())
}

pub(crate) fn read_message(output: &mut impl BufRead) -> Option<Value> {
    let headers = output.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty());
    let length = headers.filter_map(|line| line.strip_prefix("Content-Length: ")?.parse().ok());
    let mut body = vec![0; length.last()?];
    output.read_exact(&mut body).ok()?;
    serde_json::from_slice(&body).ok()
}
