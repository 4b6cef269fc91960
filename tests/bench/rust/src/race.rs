//! Times contenders in turns, so that a change in the machine's speed falls on all of them.

use std::collections::BTreeMap;
use std::hint::black_box;
use std::time::Instant;

/// A name, and a lap that returns its seconds for each operation.
pub type Contender<'a> = (String, Box<dyn FnMut() -> f64 + 'a>);

pub fn contender<'a>(name: &str, lap: impl FnMut() -> f64 + 'a) -> Contender<'a> {
    (name.to_owned(), Box::new(lap))
}

/// Prints one line of JSON: each contender's time in each round, after one round of warm-up.
pub fn race(name: &str, rounds: usize, mut contenders: Vec<Contender<'_>>) {
    let mut seconds = BTreeMap::<_, Vec<_>>::new();
    for round in 0..=rounds {
        for (contender, lap) in &mut contenders {
            let time = lap();
            seconds.entry(contender.clone()).or_default().extend((round > 0).then_some(time));
        }
    }
    println!("{}", serde_json::json!({"race": name, "seconds": seconds}));
}

/// `count`, or fewer in a trial that sets `BENCH_SHRINK`.
pub fn shrunk(count: usize) -> usize {
    count.div_ceil(std::env::var("BENCH_SHRINK").map_or(1, |by| by.parse().unwrap()))
}

/// The seconds that `work` takes for each item.
pub fn time_each<T, R>(
    items: impl ExactSizeIterator<Item = T>,
    mut work: impl FnMut(T) -> R,
) -> f64 {
    let (count, start) = (items.len(), Instant::now());
    items.for_each(|item| drop(black_box(work(item))));
    start.elapsed().as_secs_f64() / count as f64
}
