//! Debian's unmodified shadowsocks-libev, which keeps used salts in libbloom, runs on this library.
//! `make test-shadowsocks` unpacks it into `SHADOWSOCKS`. All traffic stays on 127.0.0.1.

mod common;

use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::path::PathBuf;
use std::process::{Child, Command};
use std::time::Duration;
use std::{env, fs, thread};

use common::c::BUILD;

const PATIENCE: Duration = Duration::from_secs(10);

struct Daemon {
    child: Child,
    log: tempfile::NamedTempFile,
}

impl Daemon {
    fn start(name: &str, options: &str) -> Self {
        let root = PathBuf::from(env::var_os("SHADOWSOCKS").expect("SHADOWSOCKS names the unpacked packages"));
        let (libraries, log) = (root.join("usr/lib/x86_64-linux-gnu"), tempfile::NamedTempFile::new().unwrap());
        let child = Command::new(libraries.join("ld-linux-x86-64.so.2"))
            .arg("--library-path")
            .arg(env::join_paths([&*BUILD, &libraries]).unwrap())
            .arg(root.join("usr/bin").join(name))
            .args(format!("-s 127.0.0.1 -k test-only -m chacha20-ietf-poly1305 {options}").split(' '))
            .stdout(log.as_file().try_clone().unwrap())
            .stderr(log.as_file().try_clone().unwrap())
            .spawn()
            .unwrap();
        let daemon = Self { child, log };
        daemon.wait_for("listening at");
        let maps = fs::read_to_string(format!("/proc/{}/maps", daemon.child.id())).unwrap();
        assert!(maps.contains(BUILD.join("libbloom.so.2.0").to_str().unwrap()));
        // It logs just before it binds.
        thread::sleep(Duration::from_millis(500));
        daemon
    }

    fn wait_for(&self, text: &str) {
        let log = || fs::read_to_string(&self.log).unwrap();
        let appeared = (0..100).any(|_| {
            thread::sleep(PATIENCE / 100);
            log().contains(text)
        });
        assert!(appeared, "no {text:?} in: {}", log());
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

fn listen() -> (TcpListener, u16) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    (listener, port)
}

fn connect(port: u16) -> TcpStream {
    let stream = TcpStream::connect(("127.0.0.1", port)).unwrap();
    stream.set_read_timeout(Some(PATIENCE)).unwrap();
    stream
}

/// Passes one connection on to `port`, and returns what the client sent.
fn record(listener: &TcpListener, port: u16) -> Vec<u8> {
    let (client, server) = (listener.accept().unwrap().0, connect(port));
    let (mut recorded, mut buffer) = (Vec::new(), [0; 4096]);
    thread::scope(|scope| {
        scope.spawn(|| io::copy(&mut &server, &mut &client));
        while let Ok(count @ 1..) = (&client).read(&mut buffer) {
            recorded.extend(&buffer[..count]);
            (&server).write_all(&buffer[..count]).unwrap();
        }
        _ = server.shutdown(Shutdown::Both);
    });
    recorded
}

#[test]
#[ignore = "needs shadowsocks-libev"]
fn traffic_passes_and_a_replay_is_refused() {
    let [(echo, echo_port), (recorder, recorder_port)] = [(); 2].map(|()| listen());
    let [server_port, tunnel_port] = [listen(), listen()].map(|(_, port)| port);
    let server = Daemon::start("ss-server", &format!("-p {server_port}"));
    let _tunnel = Daemon::start(
        "ss-tunnel",
        &format!("-p {recorder_port} -b 127.0.0.1 -l {tunnel_port} -L 127.0.0.1:{echo_port}"),
    );

    let (to_echo, to_record) = (echo.try_clone().unwrap(), recorder);
    let echoes = thread::spawn(move || {
        to_echo.incoming().take(3).flatten().for_each(|stream| _ = io::copy(&mut &stream, &mut &stream))
    });
    let recordings = thread::spawn(move || [(); 3].map(|()| record(&to_record, server_port)));
    for message in [b"one", b"two", b"six"] {
        let (mut client, mut answer) = (connect(tunnel_port), [0; 3]);
        client.write_all(message).unwrap();
        client.read_exact(&mut answer).unwrap();
        assert_eq!(&answer, message);
    }
    echoes.join().unwrap();

    let mut replay = connect(server_port);
    replay.write_all(&recordings.join().unwrap()[0]).unwrap();
    server.wait_for("repeat salt detected");
    echo.set_nonblocking(true).unwrap();
    assert_eq!(echo.accept().unwrap_err().kind(), io::ErrorKind::WouldBlock);
}
