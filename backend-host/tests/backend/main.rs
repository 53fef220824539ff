//! Compiles IR and runs the result.

mod linking;
mod operators;
mod programs;

use gantry_backend_host::{Destination, Error, Libraries, Processor, Program, Target, compile};
use gantry_ir::Module;

fn parse(text: &str) -> Module {
    let module = gantry_ir::parse(text).unwrap_or_else(|error| panic!("{error}"));
    gantry_ir::verify(&module).unwrap_or_else(|error| panic!("{error}"));
    module
}

/// Each processor, with a name for messages.
fn targets(destination: Destination) -> Vec<(String, Target)> {
    let target = |processor| (format!("{processor:?}"), Target::new(&processor, destination).unwrap());
    [Processor::Baseline, Processor::Native].map(target).into()
}

fn link(modules: &[Module], target: &Target) -> Result<Program, Error> {
    let units = modules.iter().map(|module| compile(module.clone(), target)).collect::<Result<Vec<_>, _>>()?;
    Program::link(&units, &|_| None, Libraries::default())
}

/// Runs the constructors and `main`.
fn run(program: &Program) -> i32 {
    for constructor in program.constructors() {
        // SAFETY: a constructor takes and returns nothing.
        unsafe { std::mem::transmute::<*const u8, extern "C" fn()>(constructor)() };
    }
    // SAFETY: every test's `main` has this type.
    unsafe { std::mem::transmute::<*const u8, extern "C" fn() -> i32>(program.symbol("main").unwrap())() }
}
