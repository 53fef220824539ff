//! Runs commands in a folder of their own.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use libtest_mimic::Trial;
use tempfile::TempDir;

/// A command that hangs is ended after this long, so that the other tests can still report.
const MOST_SECONDS: u32 = 300;

pub(crate) struct Sandbox(TempDir);

pub(crate) struct Outcome {
    /// `None` if a signal ended it.
    pub status: Option<i32>,
    pub out: String,
    pub err: String,
}

impl Sandbox {
    pub(crate) fn with(files: &[(&str, &str)]) -> Sandbox {
        let sandbox = Sandbox(tempfile::tempdir().unwrap());
        for (name, text) in files {
            fs::create_dir_all(sandbox.path(name).parent().unwrap()).unwrap();
            fs::write(sandbox.path(name), text).unwrap();
        }
        sandbox
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// A command from words that spaces part. The first may be `gantry`.
    pub(crate) fn command(&self, line: &str) -> Command {
        let mut words = line.split_whitespace();
        let mut command = match words.next().unwrap() {
            "gantry" => self.program(env!("CARGO_BIN_EXE_gantry")),
            local if local.starts_with("./") => self.program(self.path(local)),
            other => self.program(other),
        };
        command.args(words);
        command
    }

    /// The settings of whoever runs the tests do not reach it.
    pub(crate) fn program(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.0).stdin(Stdio::null());
        for (name, _) in std::env::vars_os() {
            if name.to_str().is_some_and(|name| name.starts_with("OMP_") || name.starts_with("GANTRY_")) {
                command.env_remove(name);
            }
        }
        let set_alarm = || {
            // SAFETY: it only sets a timer.
            unsafe { libc::alarm(MOST_SECONDS) };
            Ok(())
        };
        // SAFETY: `alarm` may be called between `fork` and `exec`.
        unsafe { command.pre_exec(set_alarm) };
        command
    }

    pub(crate) fn run(&self, line: &str) -> Outcome {
        Outcome::of(&mut self.command(line))
    }
}

impl Outcome {
    pub(crate) fn of(command: &mut Command) -> Outcome {
        let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Outcome { status: output.status.code(), out: text(&output.stdout), err: text(&output.stderr) }
    }

    #[track_caller]
    pub(crate) fn exits(self, status: i32) -> Outcome {
        assert_eq!(self.status, Some(status), "\n{}{}", self.out, self.err);
        self
    }

    /// Checks that standard error contains `text`.
    #[track_caller]
    pub(crate) fn says(self, text: &str) -> Outcome {
        assert!(self.err.contains(text), "expected `{text}` in:\n{}", self.err);
        self
    }
}

/// A test that fails by panicking.
pub(crate) fn trial(name: impl Into<String>, test: impl FnOnce() + Send + 'static) -> Trial {
    Trial::test(name, || {
        test();
        Ok(())
    })
}

/// A test for each function, named after it and its module.
macro_rules! named {
    ($($test:ident),* $(,)?) => {{
        let module = module_path!().trim_start_matches("driver::");
        vec![$($crate::sandbox::trial(format!("{module}::{}", stringify!($test)), $test)),*]
    }};
}
pub(crate) use named;

/// The tests, marked as skipped if one of the tools is absent.
pub(crate) fn needing(tools: &[&str], trials: Vec<Trial>) -> Vec<Trial> {
    let skipped = tools.iter().any(lacks);
    trials.into_iter().map(|trial| trial.with_ignored_flag(skipped)).collect()
}

/// Whether the tests that need a tool are to be skipped. In CI they run, and fail, without it.
pub(crate) fn lacks(tool: impl AsRef<OsStr>) -> bool {
    let absent = Command::new(&tool).arg("--version").output().is_err() && std::env::var_os("CI").is_none();
    if absent {
        eprintln!("skipping the tests that need {}", tool.as_ref().display());
    }
    absent
}
