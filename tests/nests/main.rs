//! Generates loop nests under directives, and compares each with the same nest run sequentially.
//!
//! `GANTRY_TEST_NESTS` sets how many nests to try, and `GANTRY_TEST_SEED` the seed of the first program.

mod directives;
mod header;
mod levels;
mod program;

use std::io::Write;
use std::process::Command;

const NESTS_PER_PROGRAM: u64 = 25;
const QUICK_PROGRAMS: u64 = 12;

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |text| text.parse().expect("the setting is a number"))
}

/// Writes a program with some number of nests.
type Generator = fn(&mut fastrand::Rng, u64) -> String;

/// Gives the program's path, and the flags to compile it with.
fn write_program(name: &str, generate: Generator, seed: u64, rng: &mut fastrand::Rng) -> (String, [&'static str; 2]) {
    let path = format!("{}/{name}-{seed}.c", env!("CARGO_TARGET_TMPDIR"));
    std::fs::write(&path, generate(rng, NESTS_PER_PROGRAM)).unwrap();
    (path, [["-O0", "-O2"][seed as usize % 2], if rng.u8(..4) == 0 { "-freproducible-reductions" } else { "-w" }])
}

#[test]
fn directives_keep_the_iterations_and_the_final_counters() {
    compare("nests", program::generate, QUICK_PROGRAMS, false);
}

#[test]
fn gangs_workers_and_lanes_agree_with_one_thread() {
    compare("levels", levels::generate, QUICK_PROGRAMS / 3, true);
}

/// `is_strict` has the software GPU look for races.
fn compare(name: &str, generate: Generator, quick_programs: u64, is_strict: bool) {
    let first = setting("GANTRY_TEST_SEED", 1);
    let programs = setting("GANTRY_TEST_NESTS", quick_programs * NESTS_PER_PROGRAM).div_ceil(NESTS_PER_PROGRAM);
    let mut failures = Vec::new();
    for seed in first..first + programs {
        let mut rng = fastrand::Rng::with_seed(seed);
        let (path, [level, flags]) = write_program(name, generate, seed, &mut rng);
        let device = ["sim", "sim", "host"][seed as usize % 3];
        let threads = ["1", "2", "3", "7"][rng.usize(..4)];
        let schedule = ["static", "static,3", "dynamic,2", "guided", "auto"][rng.usize(..5)];
        let output = Command::new(env!("CARGO_BIN_EXE_gantry"))
            .args(["run", flags, level, "--device", device, &path])
            .envs([("OMP_NUM_THREADS", threads), ("OMP_SCHEDULE", schedule)])
            .envs(is_strict.then(|| ("GANTRY_SIM_SEED", seed.to_string())))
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

#[test]
fn ptxas_accepts_the_kernels() {
    let ptxas = std::env::var_os("PTXAS").unwrap_or_else(|| "ptxas".into());
    if Command::new(&ptxas).arg("--version").output().is_err() {
        assert!(std::env::var_os("CI").is_none_or(|ci| ci != "true"), "ptxas is needed when CI=true");
        // The test harness hides what `eprintln!` writes.
        return writeln!(std::io::stderr(), "skipped: ptxas is not installed").unwrap();
    }
    for seed in 1..=QUICK_PROGRAMS {
        let generate = if seed % 6 < 2 { levels::generate } else { program::generate };
        let (path, flags) = write_program("kernels", generate, seed, &mut fastrand::Rng::with_seed(seed));
        let mut gantry = Command::new(env!("CARGO_BIN_EXE_gantry"));
        let emitted = gantry.args(["emit", "--stage", "ptx", &path]).args(flags).output().unwrap();
        assert!(emitted.status.success(), "{}", String::from_utf8_lossy(&emitted.stderr));
        let module = format!("{path}.ptx");
        std::fs::write(&module, emitted.stdout).unwrap();
        let assembled = Command::new(&ptxas).args(["-O0", "-arch=sm_80", "-o", "/dev/null", &module]).output().unwrap();
        assert!(assembled.status.success(), "{}", String::from_utf8_lossy(&assembled.stderr));
    }
}
