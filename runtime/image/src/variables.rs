//! Defines a module's variables in shared memory, and those in global memory that have no address yet.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use crate::write::Writer;
use crate::{Definition, Id, Pointer, Usage, Variable};

/// The lines that define them. An initialiser may name only what stands before it, so each variable
/// follows those that it names. One that closes a circle is declared ahead, which needs it to be visible.
pub(crate) fn definitions(writer: &Writer) -> Vec<String> {
    let (mut lines, mut waiting, mut declared) = (Vec::new(), BTreeMap::new(), FxHashSet::default());
    for &id in writer.symbols.iter().filter(|id| !writer.addresses.contains_key(id)) {
        match &writer.linker.symbol(id).definition {
            &Definition::Shared { size, align } => {
                lines.push(format!("{};", head("shared", writer.name(id), size, align)))
            }
            Definition::Variable(variable) => _ = waiting.insert(id, variable),
            _ => {}
        }
    }
    for (reference, id) in writer.symbols.iter().flat_map(|&id| writer.linker.references(id)) {
        let is_missing = writer.linker.symbol(id).definition == Definition::Elsewhere;
        if reference.usage == Usage::Data && is_missing && declared.insert(writer.name(id)) {
            lines.push(format!(".extern .global .b8 {}[];", writer.name(id)));
        }
    }
    let (mut stack, mut open) = (Vec::new(), BTreeMap::new());
    while let Some((root, variable)) = waiting.pop_first() {
        stack.push((root, variable, writer.linker.references(root)));
        open.insert(root, variable);
        while let Some((id, variable, references)) = stack.last_mut() {
            let Some((_, named)) = references.next() else {
                let linkage = if declared.contains(writer.name(*id)) { ".visible " } else { "" };
                let spell = if variable.pointers.is_empty() { bytes } else { table };
                lines.push(format!("{linkage}{}", spell(writer, *id, variable)));
                open.remove(id);
                stack.pop();
                continue;
            };
            if let Some(variable) = waiting.remove(&named) {
                stack.push((named, variable, writer.linker.references(named)));
                open.insert(named, variable);
            } else if let Some(variable) = open.get(&named).filter(|_| declared.insert(writer.name(named))) {
                lines.push(format!(".extern {};", table_head(writer.name(named), variable)));
            }
        }
    }
    lines
}

/// An atomic on a byte works on the whole word around it.
fn head(space: &str, name: &str, size: u64, align: u32) -> String {
    format!(".{space} .align {} .b8 {name}[{}]", align.max(4), size.max(1).div_ceil(4).saturating_mul(4))
}

fn bytes(writer: &Writer, id: Id, variable: &Variable) -> String {
    let head = head("global", writer.name(id), variable.size, variable.align);
    match variable.bytes.iter().rposition(|&byte| byte != 0) {
        Some(last) => {
            format!("{head} = {{{}}};", Vec::from_iter(variable.bytes[..=last].iter().map(u8::to_string)).join(", "))
        }
        None => format!("{head};"),
    }
}

/// Only an array of 64-bit words can hold an address.
fn table_head(name: &str, variable: &Variable) -> String {
    format!(".global .align {} .u64 {name}[{}]", variable.align.max(8), variable.size.div_ceil(8))
}

/// The compiler keeps unaligned pointers out of the reach of kernels.
fn table(writer: &Writer, id: Id, variable: &Variable) -> String {
    let mut bytes = variable.bytes.clone();
    let end = variable.pointers.iter().map(|pointer| pointer.offset as usize + 8).fold(bytes.len(), usize::max);
    bytes.resize(end.next_multiple_of(8), 0);
    let mut words: Vec<_> =
        bytes.as_chunks().0.iter().map(|&word| format!("{:#x}", u64::from_le_bytes(word))).collect();
    for (Pointer { offset, addend, .. }, (reference, target)) in
        variable.pointers.iter().zip(writer.linker.references(id))
    {
        words[*offset as usize / 8] = match (&reference.usage, addend) {
            (Usage::FunctionAddress, _) => writer.function_address(target),
            (_, 0) => format!("generic({})", writer.name(target)),
            _ => format!("generic({})+{addend}", writer.name(target)),
        };
    }
    format!("{} = {{{}}};", table_head(writer.name(id), variable), words.join(", "))
}
