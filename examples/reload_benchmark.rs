//! Times the way from changed source to callable code, and then the code itself. `benches/run reload` runs this, and
//! `benches/reload/tcc.c` does the same with libtcc.

use std::time::Instant;

use gantry::{Engine, Error, Source};

const KERNEL: &str = include_str!("../benches/reload/kernel.c");
const ROUNDS: usize = 101;

fn median_milliseconds(rounds: usize, mut work: impl FnMut(usize) -> Result<(), Error>) -> Result<f64, Error> {
    let mut times = Vec::new();
    for round in 0..rounds {
        let start = Instant::now();
        work(round)?;
        times.push(start.elapsed());
    }
    times.sort();
    Ok(times[rounds / 2].as_secs_f64() * 1e3)
}

fn main() -> Result<(), Error> {
    let edited = |round| Source::text("kernel.c", KERNEL.replace("1000 /* edited */", &format!("{round}")));
    for level in [0, 2] {
        // One thread, because libtcc ignores directives.
        let engine = Engine::builder().optimization_level(level).threads(1).build();
        // SAFETY: the kernel touches only its own variables.
        unsafe {
            let load = median_milliseconds(ROUNDS, |round| engine.load([edited(round)]).map(drop))?;
            let module = engine.load_text("kernel.c", KERNEL)?;
            let version = module.function::<fn() -> i32>("version")?;
            let reload = median_milliseconds(ROUNDS, |round| {
                module.update([edited(round)])?;
                assert_eq!(version.call()?, round as i32);
                Ok(())
            })?;
            let (simulate, mut checksum) = (module.function::<fn(i32) -> f64>("simulate")?, 0.0);
            let run = median_milliseconds(5, |_| simulate.call(100).map(|sum| checksum = sum))?;
            println!("{:24}{load:10.2}{reload:10.2}{run:10.2}{checksum:14.1}", format!("gantry -O{level}"));
        }
    }
    Ok(())
}
