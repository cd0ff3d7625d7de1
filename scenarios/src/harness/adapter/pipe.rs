//! One running adapter, and the lines to and from it.

use super::{
    affinity::ThreadId,
    protocol::{Answer, Command, Hello, VERSION},
};
use std::{
    io::{self, BufRead, BufReader, BufWriter, Read, Write},
    process::{self, Child, Stdio},
    sync::{Arc, Mutex, PoisonError, mpsc},
    thread,
    time::{Duration, Instant},
};

/// Time enough for an adapter that builds itself first.
const START_TIME: Duration = Duration::from_secs(300);
/// How long an adapter has to end by itself once its input has.
const EXIT_TIME: Duration = Duration::from_secs(2);
const SOCKET_PREFIX: &str = "unix:";
const MAX_LINE_BYTES: u64 = 256 << 20;

/// An adapter's process, which can be ended while another thread waits for it.
#[derive(Clone)]
pub(super) struct Program(Arc<Mutex<Child>>);

impl Program {
    /// Waits for it to exit, kills it if it does not, and says how it ended.
    pub fn end(&self) -> String {
        let (mut child, began) = (self.0.lock().unwrap_or_else(PoisonError::into_inner), Instant::now());
        while began.elapsed() < EXIT_TIME {
            if let Ok(Some(status)) = child.try_wait() {
                return status.to_string();
            }
            thread::sleep(Duration::from_millis(2));
        }
        _ = child.kill().and_then(|()| child.wait());
        "it was killed".into()
    }
}

/// Each error is the rest of a sentence that begins with "the adapter". Its own words go straight to standard error.
pub(super) struct Pipe {
    /// Unless it was running already.
    pub program: Option<Program>,
    pub thread: Option<ThreadId>,
    input: BufWriter<Box<dyn Write + Send>>,
    output: BufReader<Box<dyn Read + Send>>,
    line: Vec<u8>,
}

impl Pipe {
    pub fn start(words: &[String]) -> Result<(Self, Hello), String> {
        let (mut pipe, process) = match words[0].strip_prefix(SOCKET_PREFIX) {
            Some(path) => Self::connect(path).map_err(|error| format!("does not listen at {path}: {error}")),
            None => Self::spawn(words).map_err(|error| format!("cannot start: {}: {error}", words[0])),
        }?;
        let ((sender, receiver), program) = (mpsc::channel(), pipe.program.clone());
        thread::spawn(move || {
            _ = sender.send(pipe.greet().map(|hello| {
                pipe.thread = hello.thread.filter(|thread| thread.is_of(process));
                (pipe, hello)
            }))
        });
        let silent = || Err(format!("has not said hello in {}", humantime::format_duration(START_TIME)));
        receiver.recv_timeout(START_TIME).unwrap_or_else(|_| silent()).inspect_err(|_| _ = program.map(|it| it.end()))
    }

    fn new(input: impl Write + Send + 'static, output: impl Read + Send + 'static) -> Self {
        let (input, output) = (BufWriter::new(Box::new(input) as _), BufReader::new(Box::new(output) as _));
        Self { program: None, thread: None, input, output, line: Vec::new() }
    }

    /// The pipe, and the number of the process at its other end.
    fn spawn(words: &[String]) -> io::Result<(Self, u32)> {
        let mut child =
            process::Command::new(&words[0]).args(&words[1..]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let (input, output) = child.stdin.take().zip(child.stdout.take()).expect("both are piped");
        let process = child.id();
        Ok((Self { program: Some(Program(Arc::new(Mutex::new(child)))), ..Self::new(input, output) }, process))
    }

    /// As [`Pipe::spawn`], for an adapter that has started this program.
    #[cfg(unix)]
    fn connect(path: &str) -> io::Result<(Self, u32)> {
        let socket = std::os::unix::net::UnixStream::connect(path)?;
        Ok((Self::new(socket.try_clone()?, socket), std::os::unix::process::parent_id()))
    }

    #[cfg(not(unix))]
    fn connect(_: &str) -> io::Result<(Self, u32)> {
        Err(io::ErrorKind::Unsupported.into())
    }

    fn greet(&mut self) -> Result<Hello, String> {
        #[derive(serde::Deserialize)]
        struct Versioned {
            zksim_adapter: u32,
        }
        loop {
            self.read_line().map_err(|death| format!("cannot start: it {death}"))?;
            match serde_json::from_slice(&self.line) {
                Ok(Versioned { zksim_adapter: VERSION }) => return self.parse(),
                Ok(Versioned { zksim_adapter }) => {
                    return Err(format!(
                        "speaks version {zksim_adapter} of the protocol, and this zksim speaks version {VERSION}"
                    ));
                }
                // A program may print before the adapter in it has taken the pipe.
                Err(_) => {
                    _ = io::stderr().write_all(zksim_reports::printable(String::from_utf8_lossy(&self.line)).as_bytes())
                }
            }
        }
    }

    fn read_line(&mut self) -> Result<(), String> {
        self.line.clear();
        match (&mut self.output).take(MAX_LINE_BYTES).read_until(b'\n', &mut self.line) {
            Ok(_) if self.line.ends_with(b"\n") => Ok(()),
            Ok(bytes) if bytes as u64 == MAX_LINE_BYTES => Err("has sent a line of over 256 MiB".into()),
            _ => Err(self.program.as_ref().map_or("has hung up".into(), |it| format!("has ended ({})", it.end()))),
        }
    }

    fn parse<T: serde::de::DeserializeOwned>(&self) -> Result<T, String> {
        serde_json::from_slice(&self.line).map_err(|error| format!("has sent what is not the protocol: {error}"))
    }

    /// Sends a command that has no answer. If the adapter has died, the next that has one shows it.
    pub fn tell(&mut self, command: &Command) {
        _ = serde_json::to_writer(&mut self.input, command).map(|()| self.input.write_all(b"\n"));
    }

    /// Sends a command and waits for its answer. `is_alive` is called now and then while a debugger holds that up.
    pub fn ask(&mut self, command: &Command, is_alive: impl Fn()) -> Result<Answer, String> {
        self.tell(command);
        _ = self.input.flush();
        loop {
            self.read_line()?;
            match self.parse()? {
                Answer { debugging: true, .. } => is_alive(),
                answer => return Ok(answer),
            }
        }
    }
}
