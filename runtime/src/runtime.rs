//! The runtime as a value, and how a thread enters it.

use std::sync::atomic::{AtomicBool, AtomicU32};
use std::sync::{Arc, Mutex, OnceLock};

use crate::configuration::{Configuration, Verbosity};
use crate::context::Context;
use crate::link::Link;
use crate::offload::{Offload, Units};
use crate::team::{ContentionGroup, Exchange, SpareTeams, Team};

/// Everything that compiled code needs while it runs. Clones share the same threads and devices.
#[derive(Clone)]
pub struct Runtime(Arc<State>);

pub(crate) struct State {
    pub(crate) configuration: Configuration,
    /// The `nteams-var` control variable. Zero asks for the default.
    pub(crate) teams: AtomicU32,
    /// The `teams-thread-limit-var` control variable. Zero is no limit.
    pub(crate) teams_thread_limit: AtomicU32,
    /// The `affinity-format-var` control variable.
    pub(crate) affinity_format: Mutex<Vec<u8>>,
    pub(crate) offload: Offload,
    pub(crate) units: Units,
    processors: OnceLock<u32>,
}

/// The one piece of process-wide state: a thread that appears from nowhere has no other way to find a runtime.
static DEFAULT: OnceLock<Runtime> = OnceLock::new();

impl Runtime {
    /// Starts no thread and looks for no device: both wait until the program needs them.
    pub fn new(configuration: Configuration) -> Runtime {
        let state = State {
            teams: AtomicU32::new(configuration.teams),
            teams_thread_limit: AtomicU32::new(configuration.teams_thread_limit),
            affinity_format: Mutex::new(configuration.affinity_format.clone().into_bytes()),
            offload: Offload::default(),
            units: Units::default(),
            processors: OnceLock::new(),
            configuration,
        };
        match state.configuration.display_environment {
            Verbosity::Silent => {}
            verbosity => state.display_environment(verbosity == Verbosity::Verbose),
        }
        Runtime(Arc::new(state))
    }

    /// Runs `call` as an initial thread of this runtime. Compiled code must be called inside it.
    pub fn enter<R>(&self, call: impl FnOnce() -> R) -> R {
        let root = Root::new(self.clone());
        // SAFETY: the context is dropped before `root`.
        let context = unsafe { Context::of_root(&root) };
        context.run(call)
    }

    /// The address of an entry point, or of a routine under its name with [`gantry_abi::ROUTINE_PREFIX`].
    pub fn symbol(&self, name: &str) -> Option<*const u8> {
        crate::symbols::address_of(name)
    }

    /// Makes this the runtime that adopts threads which call in from outside [`Runtime::enter`]: those that
    /// the program started itself, and `atexit` handlers. Returns false if the process has one already.
    pub fn install_as_default(&self) -> bool {
        DEFAULT.set(self.clone()).is_ok()
    }

    pub(crate) fn for_adoption() -> Runtime {
        if cfg!(gantry_export) {
            let from_environment = || Runtime::new(Configuration::from_environment(Arc::new(crate::StandardError)));
            return DEFAULT.get_or_init(from_environment).clone();
        }
        DEFAULT.get().expect("compiled code runs inside `Runtime::enter` unless there is a default runtime").clone()
    }
}

impl State {
    /// The processors that the affinity mask and the CPU quota leave to this process.
    pub(crate) fn processors(&self) -> u32 {
        *self.processors.get_or_init(|| std::thread::available_parallelism().map_or(1, |count| count.get() as u32))
    }
}

/// One entry into the runtime, shared by all the teams that it goes on to start.
pub(crate) struct Root {
    /// Set by the first fatal error. Every wait checks it, so that no thread waits for one that has stopped.
    pub(crate) failed: AtomicBool,
    pub(crate) team: Box<Team>,
    pub(crate) league: Exchange,
    pub(crate) group: ContentionGroup,
    pub(crate) spare_teams: SpareTeams,
    // Last, because the teams above hand their threads back to it when they are dropped.
    runtime: Runtime,
}

impl Root {
    pub(crate) fn new(runtime: Runtime) -> Root {
        Root {
            failed: AtomicBool::new(false),
            team: Team::new(1, None),
            league: Exchange::new(1),
            group: ContentionGroup::new(runtime.0.configuration.thread_limit),
            spare_teams: SpareTeams::default(),
            runtime,
        }
    }

    pub(crate) fn owner(&self) -> Runtime {
        self.runtime.clone()
    }

    /// A link that lasts as long as this root does.
    pub(crate) fn runtime(&self) -> Link<State> {
        // SAFETY: only contexts keep the link, and each of them ends before its root.
        unsafe { Link::new(&self.runtime.0) }
    }
}
