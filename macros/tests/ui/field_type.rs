use scenebake::prelude::*;

#[derive(SceneComponent)]
struct Timer {
    socket: std::net::TcpStream,
}

fn main() {}
