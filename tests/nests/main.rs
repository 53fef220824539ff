//! Generates loop nests under directives, and compares each with the same nest run sequentially.
//!
//! `GANTRY_TEST_NESTS` sets how many nests to try, and `GANTRY_TEST_SEED` the seed of the first program.

mod directives;
mod header;
mod program;

use std::process::Command;

const NESTS_PER_PROGRAM: u64 = 25;

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |text| text.parse().expect("the setting is a number"))
}

#[test]
fn directives_keep_the_iterations_and_the_final_counters() {
    let first = setting("GANTRY_TEST_SEED", 1);
    let programs = setting("GANTRY_TEST_NESTS", 300).div_ceil(NESTS_PER_PROGRAM);
    let mut failures = Vec::new();
    for seed in first..first + programs {
        let mut rng = fastrand::Rng::with_seed(seed);
        let path = format!("{}/nests-{seed}.c", env!("CARGO_TARGET_TMPDIR"));
        std::fs::write(&path, program::generate(&mut rng, NESTS_PER_PROGRAM)).unwrap();
        let level = ["-O0", "-O2"][seed as usize % 2];
        let flags = if rng.u8(..4) == 0 { "-freproducible-reductions" } else { "-w" };
        let device = ["sim", "sim", "host"][seed as usize % 3];
        let threads = ["1", "2", "3", "7"][rng.usize(..4)];
        let schedule = ["static", "static,3", "dynamic,2", "guided", "auto"][rng.usize(..5)];
        let output = Command::new(env!("CARGO_BIN_EXE_gantry"))
            .args(["run", flags, level, "--device", device, &path])
            .envs([("OMP_NUM_THREADS", threads), ("OMP_SCHEDULE", schedule)])
            .output()
            .unwrap();
        let stdout = String::from_utf8_lossy(&output.stdout);
        if output.status.success() && stdout == format!("{NESTS_PER_PROGRAM} nests agree\n") {
            std::fs::remove_file(&path).unwrap();
        } else {
            let stderr = String::from_utf8_lossy(&output.stderr);
            failures.push(format!(
                "OMP_NUM_THREADS={threads} OMP_SCHEDULE={schedule} gantry run {flags} {level} --device {device} {path}\n\
                 {}\n{stdout}{stderr}",
                output.status
            ));
        }
    }
    assert!(failures.is_empty(), "{} of {programs} programs differ:\n{}", failures.len(), failures.join("\n"));
}
