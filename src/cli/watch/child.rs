//! One run of the program, in a process group of its own, so that whatever it starts can be stopped with it.
//!
//! Only the group in the foreground may read a terminal, so the child gets ours while it runs, as from a shell.

use std::ffi::{CStr, OsString, c_int};
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::time::{Duration, Instant};
use std::{fmt, io, mem, thread};

/// How long a program gets to end by itself, once it has been asked to.
const GRACE: Duration = Duration::from_millis(500);

/// Dropping it stops the group. Until then the process is not reaped, so no other can get its number.
pub(super) struct Child {
    process: std::process::Child,
    has_terminal: bool,
}

#[derive(Clone, Copy)]
pub(super) enum Ending {
    Status(c_int),
    Signal(c_int),
}

impl Child {
    pub(super) fn start(words: &[OsString]) -> io::Result<Child> {
        // SAFETY: these only ask.
        let has_terminal = unsafe { libc::tcgetpgrp(libc::STDIN_FILENO) == libc::getpgrp() };
        let prepare = move || {
            // SAFETY: these calls only change the state of the new process. It must not outlive us if we are killed.
            unsafe {
                libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
                if has_terminal {
                    give_terminal(libc::getpgrp());
                }
            }
            Ok(())
        };
        // This name lasts even if gantry is installed anew meanwhile.
        let mut command = Command::new("/proc/self/exe");
        command.arg0("gantry").arg("run").args(words).process_group(0);
        // SAFETY: `prepare` makes only calls that are allowed between `fork` and `exec`.
        Ok(Child { process: unsafe { command.pre_exec(prepare) }.spawn()?, has_terminal })
    }

    pub(super) fn had_terminal(&self) -> bool {
        self.has_terminal
    }

    /// Does not wait.
    pub(super) fn ending(&mut self) -> Option<Ending> {
        if self.has_terminal && self.change(libc::WSTOPPED).is_some() {
            self.suspend_too();
        }
        let ending = self.change(libc::WEXITED | libc::WNOWAIT)?;
        self.take_terminal();
        Some(ending)
    }

    fn change(&self, options: c_int) -> Option<Ending> {
        // SAFETY: `info` is writable, and stays zero if nothing has happened.
        unsafe {
            let mut info: libc::siginfo_t = mem::zeroed();
            libc::waitid(libc::P_PID, self.process.id(), &mut info, options | libc::WNOHANG);
            let ending = if info.si_code == libc::CLD_EXITED { Ending::Status } else { Ending::Signal };
            (info.si_pid() != 0).then(|| ending(info.si_status()))
        }
    }

    /// Control-Z went only to the program, and the shell waits for us.
    fn suspend_too(&mut self) {
        self.take_terminal();
        // SAFETY: this only stops our own job, until the shell lets it go on.
        self.has_terminal = unsafe {
            libc::kill(0, libc::SIGTSTP);
            libc::tcgetpgrp(libc::STDIN_FILENO) == libc::getpgrp()
        };
        if self.has_terminal {
            give_terminal(self.group());
        }
        self.signal(libc::SIGCONT);
    }

    fn take_terminal(&self) {
        // SAFETY: these only ask.
        let (holder, own) = unsafe { (libc::tcgetpgrp(libc::STDIN_FILENO), libc::getpgrp()) };
        if holder == self.group() {
            give_terminal(own);
        }
    }

    fn group(&self) -> libc::pid_t {
        self.process.id().cast_signed()
    }

    fn signal(&self, signal: c_int) {
        // SAFETY: the group is the child's.
        unsafe { libc::killpg(self.group(), signal) };
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        self.signal(libc::SIGTERM);
        let end = Instant::now() + GRACE;
        while self.change(libc::WEXITED | libc::WNOWAIT).is_none() && Instant::now() < end {
            thread::sleep(Duration::from_millis(1));
        }
        self.signal(libc::SIGKILL);
        // The program may have left its group.
        _ = self.process.kill();
        self.take_terminal();
        _ = self.process.wait();
    }
}

fn give_terminal(group: libc::pid_t) {
    // SAFETY: a process in the background is stopped for this unless it ignores the signal, which is put back after.
    unsafe {
        let before = libc::signal(libc::SIGTTOU, libc::SIG_IGN);
        libc::tcsetpgrp(libc::STDIN_FILENO, group);
        libc::signal(libc::SIGTTOU, before);
    }
}

impl fmt::Display for Ending {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Ending::Status(status) => write!(formatter, "exited with status {status}"),
            Ending::Signal(signal) => {
                // SAFETY: the C library gives a string for any number, and no other thread asks.
                let name = unsafe { CStr::from_ptr(libc::strsignal(signal)) };
                write!(formatter, "ended by signal {signal} ({})", name.to_string_lossy())
            }
        }
    }
}
