//! Runs the PTX files and tables beside this one.
//!
//! Each file has a kernel `test`, whose parameter points to 256 zeroed bytes. Comments say what to expect:
//!
//! ~~~text
//! // launch: BLOCKS THREADS
//! // result: WORD...         the first 32-bit words of the buffer afterwards
//! // fault: TEXT             on the line that faults; the message contains the text
//! ~~~
//!
//! What the kernel prints must equal the `.out` file of the same name, or be nothing.

mod api;
mod tables;

use std::path::{Path, PathBuf};
use std::process::Command;

use gantry_softgpu::{Error, Gpu, Options, Shape};

const HEADER: &str = ".version 6.4\n.target sm_70\n.address_size 64\n";
const EVERY_MODE: [Option<u64>; 5] = [None, Some(1), Some(2), Some(3), Some(4)];

#[test]
fn handwritten_kernels_compute_their_results() {
    check_directory("runs", &EVERY_MODE);
}

#[test]
fn kernels_from_nvcc_compute_their_results() {
    check_directory("nvcc", &EVERY_MODE);
}

#[test]
fn each_broken_rule_is_a_fault() {
    check_directory("faults", &EVERY_MODE);
}

#[test]
fn strict_mode_finds_races() {
    check_directory("races", &EVERY_MODE[1..]);
}

#[test]
fn ptxas_accepts_the_handwritten_files() {
    let Some(ptxas) = Ptxas::find() else { return };
    for (path, text) in ["runs", "faults", "races"].into_iter().flat_map(cases) {
        assert_eq!(ptxas.assemble(&text), Ok(()), "{}", path.display());
    }
}

fn check_directory(directory: &str, seeds: &[Option<u64>]) {
    for (path, text) in cases(directory) {
        for &seed in seeds {
            check_case(&path, &text, seed);
        }
    }
}

fn check_case(path: &Path, text: &str, seed: Option<u64>) {
    let context = format!("{} with seed {seed:?}", path.display());
    let [blocks, threads] = numbers(text, "// launch:")[..] else { panic!("{context}: no launch") };
    let gpu = Gpu::new(Options { seed, ..Options::default() });
    let faults: Vec<_> =
        (1..).zip(text.lines()).filter_map(|(n, line)| Some((n, line.split_once("// fault: ")?.1))).collect();
    match run(&gpu, text, Shape::linear(blocks, threads)) {
        Ok(words) => {
            let expected = numbers(text, "// result:");
            assert!(faults.is_empty(), "{context}: no fault");
            assert_eq!(words[..expected.len()], expected, "{context}");
        }
        Err(Error::Fault(fault)) => {
            let is_expected = |&(line, words)| fault.site.ptx_line == line && fault.to_string().contains::<&str>(words);
            assert!(faults.iter().any(is_expected), "{context}: {fault}");
        }
        Err(error) => panic!("{context}: {error}"),
    }
    let expected = std::fs::read_to_string(path.with_extension("out")).unwrap_or_default();
    assert_eq!(String::from_utf8_lossy(&gpu.take_output()), expected, "{context}");
}

/// Launches the kernel `test`, and returns the words of its buffer.
fn run(gpu: &Gpu, text: &str, shape: Shape) -> Result<Vec<u32>, Error> {
    let mut bytes = [0; 256];
    let buffer = gpu.allocate(256)?;
    gpu.write(buffer, &bytes)?;
    gpu.launch(&gpu.load(text)?.kernel("test")?, shape, &[&buffer.to_le_bytes()])?;
    gpu.read(buffer, &mut bytes)?;
    Ok(bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect())
}

fn numbers(text: &str, label: &str) -> Vec<u32> {
    let words = text.lines().filter_map(|line| line.strip_prefix(label)).flat_map(str::split_whitespace);
    words.map(|word| word.parse().unwrap()).collect()
}

/// The files of `directory` that say how to launch them.
fn cases(directory: &str) -> Vec<(PathBuf, String)> {
    let entries = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests").join(directory).read_dir().unwrap();
    let paths = entries.map(|entry| entry.unwrap().path()).filter(|path| path.extension().is_some_and(|e| e == "ptx"));
    let mut cases: Vec<_> = paths.map(|path| (path.clone(), std::fs::read_to_string(path).unwrap())).collect();
    cases.retain(|(_, text)| text.contains("// launch:"));
    cases.sort();
    assert!(!cases.is_empty());
    cases
}

/// NVIDIA's assembler, the second opinion on what is valid PTX.
struct Ptxas(std::ffi::OsString);

impl Ptxas {
    fn find() -> Option<Self> {
        let program = std::env::var_os("PTXAS").unwrap_or("ptxas".into());
        if Command::new(&program).arg("--version").output().is_ok() {
            return Some(Self(program));
        }
        assert!(std::env::var("CI").as_deref() != Ok("true"), "CI needs ptxas");
        eprintln!("skipped: ptxas was not found");
        None
    }

    fn assemble(&self, text: &str) -> Result<(), String> {
        let directory = tempfile::tempdir().unwrap();
        std::fs::write(directory.path().join("test.ptx"), text).unwrap();
        let arguments = ["-arch=sm_75", "-O0", "test.ptx"];
        let output = Command::new(&self.0).args(arguments).current_dir(&directory).output().unwrap();
        if output.status.success() { Ok(()) } else { Err(String::from_utf8_lossy(&output.stderr).into_owned()) }
    }
}
