//! A loopback server that records its requests, and answers as well or as badly as it is told.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex, OnceLock};
use std::thread;

#[derive(Clone)]
pub struct Request {
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
}

impl Request {
    pub fn header(&self, name: &str) -> &str {
        self.headers.iter().find(|(known, _)| known == name).map_or("", |(_, value)| value)
    }
}

pub struct Sink {
    pub port: u16,
    pub url: String,
    connections: Arc<AtomicUsize>,
    requests: Arc<Mutex<Vec<Request>>>,
}

impl Sink {
    pub fn new(answer: impl Fn(&mut TcpStream) -> io::Result<()> + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let port = listener.local_addr().unwrap().port();
        let url = format!("http://127.0.0.1:{port}/hooks");
        let sink = Self { port, url, connections: Arc::default(), requests: Arc::default() };
        let (connections, requests) = (Arc::clone(&sink.connections), Arc::clone(&sink.requests));
        let serve = Arc::new(move |stream| -> io::Result<()> {
            let mut stream = BufReader::new(stream);
            loop {
                let request = read(&mut stream)?;
                requests.lock().unwrap().push(request);
                answer(stream.get_mut())?;
            }
        });
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                connections.fetch_add(1, SeqCst);
                let serve = Arc::clone(&serve);
                thread::spawn(move || serve(stream));
            }
        });
        sink
    }

    pub fn answering(status: u16) -> Self {
        Self::new(move |stream| respond(stream, status))
    }

    /// Answers nothing until the gate is dropped, and then 200.
    pub fn gated() -> (Self, Gate) {
        let gate = Gate(Arc::default());
        let opened = Arc::clone(&gate.0);
        let sink = Self::new(move |stream| {
            opened.wait();
            respond(stream, 200)
        });
        (sink, gate)
    }

    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }

    pub fn count(&self) -> usize {
        self.requests.lock().unwrap().len()
    }

    pub fn connections(&self) -> usize {
        self.connections.load(SeqCst)
    }
}

pub struct Gate(Arc<OnceLock<()>>);

impl Drop for Gate {
    fn drop(&mut self) {
        self.0.get_or_init(|| ());
    }
}

pub fn respond(stream: &mut TcpStream, status: u16) -> io::Result<()> {
    stream.write_all(format!("HTTP/1.1 {status} Any\r\nContent-Length: 2\r\n\r\nok").as_bytes())
}

fn read(stream: &mut BufReader<TcpStream>) -> io::Result<Request> {
    let mut lines = stream.by_ref().lines();
    lines.next().ok_or(io::ErrorKind::UnexpectedEof)??;
    let pair = |line: io::Result<String>| {
        line.ok()?.split_once(": ").map(|(name, value)| (name.to_owned(), value.to_owned()))
    };
    let mut request = Request { headers: lines.map_while(pair).collect(), body: Vec::new() };
    request.body.resize(request.header("Content-Length").parse().map_err(io::Error::other)?, 0);
    stream.read_exact(&mut request.body)?;
    Ok(request)
}
