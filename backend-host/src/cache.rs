//! Keeps each function's machine code, so that compiling a module again skips the functions that have not changed.
//!
//! The key is the function as Cranelift gets it, so equal keys give equal code. Two things change whenever text is
//! added above a function, and neither is in the key. Lines are in a table beside the function. Names such as
//! `count.7` are replaced by their position in a list.

use std::hash::{Hash, Hasher};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use cranelift_codegen::ir::function::FunctionStencil;
use cranelift_codegen::ir::{self as clif, ExternalName, GlobalValueData, SourceLoc};
use cranelift_codegen::{CompiledCode, Context};
use rustc_hash::FxHashMap;

type Entries = FxHashMap<Arc<Key>, Arc<CompiledCode>>;

/// Serves one compilation of a program, for one target.
#[derive(Default)]
pub struct Cache {
    earlier: Entries,
    used: Mutex<Used>,
}

#[derive(Default)]
struct Used {
    entries: Entries,
    missed: Vec<String>,
}

#[derive(PartialEq)]
struct Key {
    /// The C function that it comes from, then what it refers to, all without what passes have added to the names.
    stems: Vec<String>,
    first_location: SourceLoc,
    stencil: FunctionStencil,
}

// Cranelift holds floating-point constants as bits, so a stencil always equals itself.
impl Eq for Key {}

impl Hash for Key {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (&self.stems, self.stencil.dfg.num_insts()).hash(state);
    }
}

impl Cache {
    /// The cache for the next compilation. It holds only what this one has used.
    pub fn successor(&self) -> Cache {
        Cache { earlier: self.used().entries.clone(), used: Mutex::default() }
    }

    /// The C functions of which some part has been compiled anew, in alphabetical order.
    pub fn missed(&self) -> Vec<String> {
        let mut names = self.used().missed.clone();
        names.sort_unstable();
        names.dedup();
        names
    }

    /// The code for the function in `context`, and the names that the numbers in its relocations stand for.
    pub(crate) fn get_or_compile<E>(
        &self,
        name: &str,
        context: &mut Context,
        compile: impl FnOnce(&mut Context) -> Result<CompiledCode, E>,
    ) -> Result<(Arc<CompiledCode>, Vec<String>), E> {
        let names = number_names(&mut context.func);
        let stems = [name].into_iter().chain(names.iter().map(String::as_str)).map(|it| stem(it).to_owned()).collect();
        let key =
            Key { stems, first_location: context.func.params.base_srcloc(), stencil: context.func.stencil.clone() };
        let (key, code) = match self.earlier.get_key_value(&key) {
            Some((key, code)) => (key.clone(), code.clone()),
            None => {
                self.used().missed.push(stem(name).to_owned());
                (Arc::new(key), Arc::new(compile(context)?))
            }
        };
        self.used().entries.insert(key, code.clone());
        Ok((code, names))
    }

    fn used(&self) -> MutexGuard<'_, Used> {
        self.used.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn stem(name: &str) -> &str {
    name.split_once('.').map_or(name, |(stem, _)| stem)
}

/// Replaces each name in the function by its index in the result.
fn number_names(function: &mut clif::Function) -> Vec<String> {
    let stencil = &mut function.stencil;
    let data = stencil.global_values.values_mut().filter_map(|value| match value {
        GlobalValueData::Symbol { name, .. } => Some(name),
        _ => None,
    });
    let mut names = Vec::new();
    for name in stencil.dfg.ext_funcs.values_mut().map(|callee| &mut callee.name).chain(data) {
        if let ExternalName::TestCase(text) = name {
            names.push(String::from_utf8_lossy(text.raw()).into_owned());
            *name = ExternalName::testcase((names.len() - 1).to_string());
        }
    }
    names
}
