//! Compiles some of the library's functions, with gantry's own frontend.

use std::path::Path;

use gantry_frontend::diagnostic::Diagnostics;
use gantry_frontend::options::{MacroOption, Options};
use gantry_frontend::source::{MemoryFiles, SourceMap};
use gantry_ir::{Linkage, Module};

use super::catalog::{LibraryFunction, Precision};
use crate::context::Context;
use crate::device::library;
use crate::lower::lower;
use crate::optimize::{inline, promote, scalarize, simplify};

macro_rules! embed {
    ($($name:literal),* $(,)?) => { &[$(($name, include_str!(concat!("../../../library/", $name)))),*] };
}

const SOURCES: &[(&str, &str)] = embed![
    "allocator.c",
    "constants_double.h",
    "constants_float.h",
    "device.c",
    "error_function.c",
    "exact.c",
    "exponential.c",
    "gamma.c",
    "hyperbolic.c",
    "inverse_trigonometric.c",
    "logarithm.c",
    "pair.h",
    "power.c",
    "real.h",
    "string.c",
    "synchronization.c",
    "task.c",
    "trigonometric.c",
];

/// A module of these functions and what they use. It refers to nothing else but routines that later passes replace.
pub(super) fn compile(functions: &[LibraryFunction], precision: Precision, context: &mut Context) -> Module {
    let mut module = translate(&main_file(functions), precision);
    // The library's helpers vanish here, so that the inliner sees each function at its real size.
    for pass in [library::run, promote::run, inline::run, scalarize::run, promote::run, simplify::run] {
        pass(&mut module, context);
    }
    module.globals.retain(|global| module.symbols[global.symbol].linkage == Linkage::Internal);
    module
}

/// The library's functions are all static, so only those that the one external variable reaches are lowered.
fn main_file(functions: &[LibraryFunction]) -> String {
    let includes: Vec<_> = functions.iter().map(|function| format!("#include \"{}\"", function.file)).collect();
    let names: Vec<_> = functions.iter().map(|function| function.stem).collect();
    format!("{}\nvoid *needed[] = {{{}}};\n", includes.join("\n"), names.join(", "))
}

fn translate(text: &str, precision: Precision) -> Module {
    let (path, mut files) = (Path::new("main.c"), MemoryFiles::default());
    files.insert(path, text);
    SOURCES.iter().for_each(|&(name, source)| files.insert(name, source));
    let macros = Vec::from_iter((precision == Precision::Single).then(|| MacroOption::Define("SINGLE".to_owned())));
    let options = Options { macros, no_standard_includes: true, ..Options::default() };

    let (mut sources, mut diagnostics) = (SourceMap::default(), Diagnostics::new(Default::default()));
    let unit = gantry_frontend::analyze(path, &options, &files, &mut sources, &mut diagnostics).unit;
    let lowered = unit.ok_or_else(|| diagnostics.finish(&sources)).and_then(|unit| lower(&unit, &sources));
    lowered.expect("the device library is valid C")
}

#[cfg(test)]
mod tests {
    use gantry_ir::{OpKind, Type};

    use super::*;
    use crate::context::{Options, Side};

    /// Also shows that each file includes all that it needs.
    fn compile_alone(function: LibraryFunction) -> Module {
        let options = Options::default();
        compile(&[function], function.precision, &mut Context::new(&options, Side::Device))
    }

    #[test]
    fn each_function_has_its_listed_signature_and_needs_no_stack() {
        for listed in [Precision::Double, Precision::Single].into_iter().flat_map(LibraryFunction::all) {
            let (module, name) = (compile_alone(listed), listed.stem);
            for function in &module.functions {
                if module.symbols[function.symbol].name == name {
                    assert_eq!(function.signature, listed.signature(), "{name}");
                }
                function.body.walk(&mut |op| {
                    assert!(!matches!(op.kind, OpKind::Variable { .. }), "{name} keeps a variable in memory");
                    let has_double = op.results.iter().any(|&result| function.values.ty(result) == Type::F64);
                    assert!(listed.precision == Precision::Double || !has_double, "{name}f computes in double");
                });
            }
        }
    }
}
