//! Builds the device module: kernels, and one copy of each function and constant that they reach.

use gantry_ir::{
    Attribute, Copier, Function, Global, Module, Region, Relocation, Signature, Span, SymbolId, SymbolKind, Symbols,
    Values,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::survey::{Definition, Unit};
use crate::device::library::SUPPLIED;

pub(super) struct DeviceModule<'a> {
    pub module: Module,
    unit: &'a Unit<'a>,
    /// The device's symbol for each of the host's.
    copies: FxHashMap<SymbolId, SymbolId>,
    /// Host symbols whose copies are named but not yet defined.
    pending: Vec<SymbolId>,
    kernel_names: FxHashSet<String>,
}

impl<'a> DeviceModule<'a> {
    pub(super) fn new(unit: &'a Unit<'a>, files: &[String]) -> Self {
        let module = Module { files: files.to_vec(), ..Module::default() };
        let (copies, pending, kernel_names) = Default::default();
        DeviceModule { module, unit, copies, pending, kernel_names }
    }

    /// A new name, which PTX can spell as it is, so that the runtime finds the kernel under it.
    pub(super) fn kernel_name(&mut self, function: &str, span: Span, host: &Symbols) -> String {
        let function: String = function.chars().filter(|&it| it.is_ascii_alphanumeric() || it == '_').collect();
        let stem = format!("{}_target_{}", function.trim_start_matches(|it: char| it.is_ascii_digit()), span.line);
        let mut name = stem.clone();
        while host.find(&name).is_some() || !self.kernel_names.insert(name.clone()) {
            name = format!("{stem}_{}", self.kernel_names.len() + name.len());
        }
        name
    }

    /// The body's parameters become the kernel's.
    pub(super) fn add_kernel(&mut self, name: &str, body: &Region, source: &Values, span: Span, host: &Symbols) {
        let symbol = self.module.symbols.external(name, SymbolKind::Function);
        let (values, body) = self.copy_body(body, source, host);
        let signature = Signature::scalars(body.parameters.iter().map(|&parameter| values.ty(parameter)), None);
        let attributes = vec![Attribute::Kernel];
        self.module.functions.push(Function { symbol, signature, attributes, values, body, span });
        while let Some(original) = self.pending.pop() {
            self.define(original, host);
        }
    }

    fn define(&mut self, original: SymbolId, host: &Symbols) {
        let symbol = self.copies[&original];
        match self.unit.definition(original) {
            Some(Definition::Function(function)) => {
                let (values, body) = self.copy_body(&function.body, &function.values, host);
                let mut attributes = function.attributes.clone();
                attributes.retain(|attribute| !matches!(attribute, Attribute::Constructor | Attribute::Destructor));
                let (signature, span) = (function.signature.clone(), function.span);
                self.module.functions.push(Function { symbol, signature, attributes, values, body, span });
            }
            Some(Definition::Global(global)) => {
                let copy = |each: &Relocation| Relocation { symbol: self.symbol(each.symbol, host), ..*each };
                let relocations = global.relocations.iter().map(copy).collect();
                self.module.globals.push(Global { symbol, relocations, section: None, ..global.clone() });
            }
            None => unreachable!("only symbols with a definition wait for one"),
        }
    }

    fn copy_body(&mut self, body: &Region, source: &Values, host: &Symbols) -> (Values, Region) {
        let (mut values, mut copier) = (Values::default(), Copier::from_function(source));
        body.uses(&mut |&value| {
            if let Some(original) = source.as_symbol(value) {
                copier.bind(value, values.symbol(self.symbol(original, host)));
            }
        });
        let body = copier.region(&mut values, body);
        (values, body)
    }

    /// What the unit defines gets an internal copy. The rest are routines that later passes replace.
    fn symbol(&mut self, original: SymbolId, host: &Symbols) -> SymbolId {
        let original = host[original].alias_of.unwrap_or(original);
        let (name, kind, symbols) = (&host[original].name, host[original].kind, &mut self.module.symbols);
        *self.copies.entry(original).or_insert_with(|| {
            if self.unit.definition(original).is_none() {
                return symbols.external(name, kind);
            }
            self.pending.push(original);
            // The program's own `malloc` must not hide the driver's.
            symbols
                .internal(&if SUPPLIED.contains(&name.as_str()) { format!("{name}.own") } else { name.clone() }, kind)
        })
    }
}
