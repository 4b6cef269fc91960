//! The Rust side of `make bench`. `tests/bench/run.py` starts it and turns its times into ratios.

mod backlog;
mod events;
mod race;
mod relay;
mod sender;
mod sink;
mod stores;

const SECRET: &str = "whsec_only_for_tests";

fn main() {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["stores", body, store] => stores::against_bare(body, store),
        ["redis", body, url] => stores::against_round_trips(body, url),
        ["growth", body, small, large] => stores::as_they_grow(body, small, large),
        ["backlog", body, small, large] => backlog::long_against_short(body, small, large),
        ["obstacles", body, ordinary, one_note, dead, backing_off, held] => {
            backlog::behind_obstacles(body, [ordinary, one_note, dead, backing_off, held]);
        }
        ["sender", body, store] => sender::against_client(body, store),
        ["hanging", body, quiet, crowded] => sender::beside_hanging(body, [quiet, crowded]),
        ["relay", body, store, command] => relay::against_bare(body, store, command),
        _ => panic!("run this through `make bench`"),
    }
}
