//! gantry compiles C with OpenMP directives, for host threads and for NVIDIA GPUs.
//!
//! [`Compiler::compile`] is the whole pipeline. Nothing in this library prints or exits:
//! what there is to tell the user is collected in a [`Report`].
#![forbid(unsafe_code)]

mod device;
mod quote;
mod report;

use std::ops::ControlFlow;
use std::path::Path;

pub use gantry_backend_host as backend_host;
pub use gantry_frontend as frontend;
pub use gantry_image as image;
pub use gantry_ir as ir;
pub use gantry_midend as midend;
pub use gantry_runtime as runtime;
pub use report::Report;

use backend_host::{Destination, Processor, Target, Unit};
use frontend::source::Files;

#[derive(Clone, Debug)]
pub struct Options {
    pub frontend: frontend::options::Options,
    pub optimize: bool,
    pub reproducible_reductions: bool,
    /// These two take effect only with `optimize`.
    pub optimize_nests: bool,
    pub auto_parallel: bool,
    /// Loops and calls poll for interrupts. Only [`runtime::Runtime::symbol_for_recovery`] can link such code.
    pub interruptible: bool,
    pub processor: Processor,
    pub destination: Destination,
    pub gpu: GpuUse,
}

/// Whether target regions will run on a GPU, which decides what is said of one that cannot.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GpuUse {
    /// Nothing is said.
    Never,
    /// It gets a warning, and runs only on host threads.
    Possible,
    /// It is an error.
    Certain,
}

/// Compiles any number of files with the same options.
pub struct Compiler {
    options: Options,
    target: Target,
}

/// The program as it is after one step of the pipeline.
#[derive(Clone, Copy)]
pub enum Stage<'a> {
    Checked(&'a frontend::ast::Unit),
    /// The IR that was made from the checked tree.
    Lowered(&'a ir::Module),
    Pass {
        name: &'static str,
        side: midend::Side,
        module: &'a ir::Module,
    },
    /// The device module, as the backend gets it. A unit without device code has none.
    Device(&'a ir::Module),
    /// Its code as PTX, not yet linked. [`image::Linker::whole_module`] makes a module of it.
    Image(&'a image::Image),
    /// The host module, as the backend gets it.
    Host(&'a ir::Module),
}

/// Is shown each stage, and may end the compilation there.
pub type Observer<'a> = &'a mut dyn FnMut(Stage) -> ControlFlow<()>;

impl Compiler {
    /// Fails if the processor is unknown.
    pub fn new(options: Options) -> Result<Compiler, backend_host::Error> {
        let target = Target::new(&options.processor, options.destination)?;
        Ok(Compiler { options, target })
    }

    /// Compiles one C file to machine code. Gives nothing if it has errors, or if the observer has seen enough.
    pub fn compile(&self, path: &Path, files: &dyn Files, report: &mut Report, observer: Observer) -> Option<Unit> {
        let checked = report.analyze(path, &self.options.frontend, files)?;
        observer(Stage::Checked(&checked)).continue_value()?;

        let module = midend::lower(&checked, &report.sources).map_err(|errors| report.extend(errors)).ok()?;
        drop(checked);
        observer(Stage::Lowered(&module)).continue_value()?;

        let mut flow = ControlFlow::Continue(());
        let lowered = midend::run_pipeline(module, &self.midend_options(), &mut |pass, side, module| {
            if flow.is_continue() {
                flow = observer(Stage::Pass { name: pass.name, side, module });
            }
        });
        flow.continue_value()?;
        let mut lowered = report.absorb(lowered, self.options.gpu)?;

        if let Some(device) = &lowered.device {
            observer(Stage::Device(device)).continue_value()?;
        }
        if let Some(image) = device::image(&mut lowered) {
            observer(Stage::Image(&image)).continue_value()?;
            report.device_image = Some(image);
        }
        observer(Stage::Host(&lowered.host)).continue_value()?;
        backend_host::compile(lowered.host, &self.target).map_err(|error| report.backend_error(&error)).ok()
    }

    pub fn options(&self) -> &Options {
        &self.options
    }

    pub fn target(&self) -> &Target {
        &self.target
    }

    pub fn midend_options(&self) -> midend::Options {
        midend::Options {
            optimize: self.options.optimize,
            vector_bytes: self.target.vector_bytes(),
            reproducible_reductions: self.options.reproducible_reductions,
            optimize_nests: self.options.optimize_nests,
            auto_parallel: self.options.auto_parallel,
            interruptible: self.options.interruptible,
        }
    }
}
