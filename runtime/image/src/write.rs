//! Writes linked symbols as one PTX module.
//!
//! A module for loading holds only code. The runtime has put its variables in device memory, and their addresses
//! stand in the text as numbers. So modules share variables, and one can be linked anew without losing any.
//! A module for reading defines its variables itself.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use rustc_hash::FxHashSet;

use crate::{Definition, Function, Hole, Id, Linkage, Linker, Prototype, Usage, names, variables};

const FIND_FUNCTION: &str = "gantry$$find_function";

impl Linker<'_> {
    /// A module that stands alone: every kernel, or if there is none, all that the units export.
    /// What no unit defines is declared `.extern`.
    pub fn whole_module(&self) -> String {
        let mut roots: Vec<_> = self.kernels().collect();
        if roots.is_empty() {
            let is_export = |&id: &Id| {
                let symbol = self.symbol(id);
                let is_defined = matches!(symbol.definition, Definition::Function(_) | Definition::Variable(_));
                is_defined && symbol.linkage != Linkage::Internal && self.resolve(id) == id
            };
            roots.extend(self.ids().filter(is_export));
        }
        self.module(&self.follow(roots).0, &BTreeMap::new())
    }

    /// The symbols must be all that some kernels reach. The kernels of one unit keep their names.
    pub fn module(&self, symbols: &BTreeSet<Id>, addresses: &BTreeMap<Id, u64>) -> String {
        let mut writer =
            Writer { linker: self, symbols, addresses, names: BTreeMap::new(), first_files: BTreeMap::new() };
        writer.choose_names();
        let functions: Vec<_> = symbols.iter().filter_map(|&id| Some((id, self.function(id)?))).collect();
        // 6.4 and sm_70 are the oldest that have scoped atomics and independent lanes. `alloca` came later.
        let version = if functions.iter().any(|(_, function)| function.grows_stack) { "7.3" } else { "6.4" };
        let mut text = format!(".version {version}\n.target sm_70\n.address_size 64\n");
        section(&mut text, writer.files());
        section(&mut text, writer.declarations());
        section(&mut text, variables::definitions(&writer));
        if functions.iter().any(|(_, function)| !function.pointer_calls.is_empty()) {
            section(&mut text, [writer.find_function(&functions)]);
        }
        for (id, function) in functions {
            text.push('\n');
            writer.fill(&mut text, id.unit, function);
        }
        text
    }
}

fn section(text: &mut String, lines: impl IntoIterator<Item = String>) {
    for (index, line) in lines.into_iter().enumerate() {
        if index == 0 {
            text.push('\n');
        }
        *text += &line;
        text.push('\n');
    }
}

pub(crate) struct Writer<'a> {
    pub linker: &'a Linker<'a>,
    pub symbols: &'a BTreeSet<Id>,
    pub addresses: &'a BTreeMap<Id, u64>,
    names: BTreeMap<Id, String>,
    /// The module's number for the first file of each unit.
    first_files: BTreeMap<usize, usize>,
}

impl Writer<'_> {
    /// The driver knows its own functions and the kernels by name, so those choose first. A name that is taken
    /// gets the number of its unit.
    fn choose_names(&mut self) {
        let rank = |id: &Id| match &self.linker.symbol(*id).definition {
            Definition::Supplied | Definition::Elsewhere => 0,
            Definition::Function(function) if function.is_kernel => 1,
            _ => 2,
        };
        let (mut ids, mut taken) = (Vec::from_iter(self.symbols.iter().copied()), FxHashSet::default());
        ids.sort_by_key(rank);
        for id in ids {
            let name = names::symbol(&self.linker.symbol(id).name);
            let keeps_name = taken.insert(name.clone()) || rank(&id) == 0;
            self.names.insert(id, if keeps_name { name } else { format!("{name}$_{}", id.unit) });
        }
    }

    /// A symbol that is not in the module is a function without code, and is never called.
    pub(crate) fn name(&self, id: Id) -> &str {
        self.names.get(&id).map_or("0", String::as_str)
    }

    pub(crate) fn function_address(&self, id: Id) -> String {
        match self.linker.host_address(id) {
            0 => self.name(id).to_owned(),
            address => format!("{address:#x}"),
        }
    }

    fn files(&mut self) -> Vec<String> {
        let mut lines = Vec::new();
        for unit in BTreeSet::from_iter(self.symbols.iter().map(|id| id.unit)) {
            self.first_files.insert(unit, lines.len() + 1);
            for path in &self.linker.units[unit].image.files {
                lines.push(format!(".file {} \"{}\"", lines.len() + 1, names::path(path)));
            }
        }
        lines
    }

    /// PTX wants every function declared before its first use.
    fn declarations(&self) -> Vec<String> {
        let declare = |id: Id, Prototype { result, parameters }: &Prototype| {
            format!(".func {result}{}{parameters};", self.name(id))
        };
        let (mut lines, mut declared) = (Vec::new(), FxHashSet::default());
        for &id in self.symbols {
            lines.extend(self.linker.function(id).filter(|it| !it.is_kernel).map(|it| declare(id, &it.prototype)));
            for (reference, callee) in self.linker.references(id) {
                if let Usage::Call(prototype) = &reference.usage
                    && self.linker.function(callee).is_none()
                    && declared.insert(self.name(callee))
                {
                    lines.push(format!(".extern {}", declare(callee, prototype)));
                }
            }
        }
        lines
    }

    /// Compares a pointer with the host's address of each function. Any other pointer is the device's own.
    fn find_function(&self, functions: &[(Id, &Function)]) -> String {
        let mut text = format!(
            ".func (.param .b64 $result) {FIND_FUNCTION}(.param .b64 $pointer)\n{{\n\t.reg .pred %found;\n\
             \t.reg .b64 %pointer, %code;\n\n\tld.param.b64 %pointer, [$pointer];\n\tmov.b64 %code, %pointer;\n"
        );
        for &(id, _) in functions.iter().filter(|&&(id, _)| self.linker.host_address(id) != 0) {
            let (address, name) = (self.function_address(id), self.name(id));
            text += &format!("\tsetp.eq.b64 %found, %pointer, {address};\n\t@%found mov.u64 %code, {name};\n");
        }
        text + "\tst.param.b64 [$result], %code;\n\tret;\n}"
    }

    fn fill(&self, text: &mut String, unit: usize, function: &Function) {
        let resolve = |symbol| self.linker.resolve(Id { unit, symbol });
        for (index, piece) in function.text.split('`').enumerate() {
            let hole = (index % 2 == 1).then(|| Hole::parse(piece).expect("decoding checks the holes"));
            let written = match hole {
                None => text.write_str(piece),
                Some(Hole::Symbol(symbol)) => match self.addresses.get(&resolve(symbol)) {
                    Some(address) => write!(text, "{address:#x}"),
                    None => text.write_str(self.name(resolve(symbol))),
                },
                Some(Hole::FunctionAddress(symbol)) => text.write_str(&self.function_address(resolve(symbol))),
                Some(Hole::FindFunction) => text.write_str(FIND_FUNCTION),
                Some(Hole::File(file)) => write!(text, "{}", self.first_files[&unit] + file as usize),
            };
            written.expect("a string takes any text");
        }
    }
}
