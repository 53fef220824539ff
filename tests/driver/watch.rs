//! `gantry watch`, driven by saving files and reading what it prints.

use std::fs;
use std::io::{self, BufRead, BufReader, Lines, PipeReader};
use std::os::unix::process::ExitStatusExt;
use std::process::Child;

use libtest_mimic::Trial;

use crate::sandbox::{Sandbox, named};

pub(crate) fn trials() -> Vec<Trial> {
    named![runs_again_after_each_save, stops_the_program_and_its_children, refuses_what_it_cannot_follow]
}

struct Watching {
    process: Child,
    /// Both streams, in order.
    lines: Lines<BufReader<PipeReader>>,
}

impl Watching {
    fn start(sandbox: &Sandbox, line: &str) -> Watching {
        let (reader, writer) = io::pipe().unwrap();
        let process = sandbox.command(line).stdout(writer.try_clone().unwrap()).stderr(writer).spawn().unwrap();
        Watching { process, lines: BufReader::new(reader).lines() }
    }

    #[track_caller]
    fn until(&mut self, text: &str) {
        assert!(self.lines.any(|line| line.unwrap().contains(text)), "it never said `{text}`");
    }

    /// The pipe ends only when every process that was given it has.
    fn interrupt(mut self) {
        // SAFETY: the process is ours, and has not been reaped.
        unsafe { libc::kill(self.process.id().cast_signed(), libc::SIGTERM) };
        assert!(!self.lines.any(|line| line.unwrap().contains("outlived")));
        assert_eq!(self.process.wait().unwrap().signal(), Some(libc::SIGTERM));
    }
}

impl Drop for Watching {
    fn drop(&mut self) {
        _ = self.process.kill();
    }
}

fn runs_again_after_each_save() {
    let main = r#"#include <stdio.h>
        #include "value.h"
        int main(int argc, char **argv) { printf("%s %d\n", argv[1], VALUE + EXTRA); return VALUE; }"#;
    let sandbox = Sandbox::with(&[("main.c", main)]);
    let mut watching = Watching::start(&sandbox, "gantry watch -DEXTRA=10 -Iinclude main.c -- got");
    watching.until("value.h");
    watching.until("exited with status 1; waiting");

    fs::create_dir(sandbox.path("include")).unwrap();
    fs::write(sandbox.path("include/value.h"), "#define VALUE 2").unwrap();
    watching.until("got 12");
    watching.until("exited with status 2");

    fs::write(sandbox.path("draft"), "#define VALUE 3").unwrap();
    fs::rename(sandbox.path("draft"), sandbox.path("include/value.h")).unwrap();
    watching.until("value.h` has changed; running again");
    watching.until("got 13");

    fs::write(sandbox.path("main.c"), "int main(void) { return *(volatile int *)0; }").unwrap();
    watching.until("ended by signal 11");
    watching.interrupt();
}

fn stops_the_program_and_its_children() {
    let program = |name: &str| {
        format!(
            r#"#include <signal.h>
            #include <stdio.h>
            #include <unistd.h>
            int main(void) {{
                signal(SIGTERM, SIG_IGN);
                if (fork() == 0) {{ puts("{name}"); fflush(stdout); }}
                sleep(300);
                puts("outlived");
            }}"#
        )
    };
    let sandbox = Sandbox::with(&[("main.c", &program("first"))]);
    let mut watching = Watching::start(&sandbox, "gantry watch main.c");
    watching.until("first");
    fs::write(sandbox.path("main.c"), program("second")).unwrap();
    watching.until("stopped the program");
    watching.until("second");
    watching.interrupt();
}

fn refuses_what_it_cannot_follow() {
    let sandbox = Sandbox::with(&[]);
    sandbox.run("gantry watch absent.c").exits(1).says("cannot read `absent.c`");
    sandbox.run("gantry watch -").exits(2).says("standard input");
}
