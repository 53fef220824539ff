//! Decodes one function: its scopes, registers, frame and labels.

use rustc_hash::FxHashMap;

use super::{Linker, Symbol, instruction, layout, signature};
use crate::Space;
use crate::address::{PARAMETER_START, SHARED_SLOT, SHARED_START, barely_aligned};
use crate::error::{Result, invalid};
use crate::program::{
    Body, Code, Destination, Entry, Guard, Instruction, Layout, Operation, Position, Signature, Slot,
};
use crate::syntax::{self, Statement, StatementKind, Variable};
use crate::types::Type;

const MAX_FRAME_BYTES: u64 = 512 << 10;

pub(super) fn decode<'a>(
    linker: &mut Linker<'a>,
    index: usize,
    function: &syntax::Function<'a>,
    body: &'a [Statement<'a>],
) -> Result<()> {
    let start = linker.program.code.len() as u32;
    let mut builder = Builder::new(linker, index, function);
    let results = builder.declare_slots(&function.prototype.results)?;
    let inputs_start = builder.frame_size;
    let parameters = if function.is_kernel {
        builder.declare_kernel(function)?;
        Vec::new()
    } else {
        builder.declare_slots(&function.prototype.parameters)?
    };
    builder.inputs = inputs_start..builder.frame_size;
    for statement in body {
        builder.statement(statement)?;
    }
    builder.emit(None, builder.return_operation());
    builder.resolve_branches()?;
    let Builder { rows, frame_size, frame_alignment, .. } = builder;
    let code = Code { start, rows, frame_size, frame_alignment, parameters, results };
    linker.program.functions[index].body = Some(Body::Code(code));
    Ok(())
}

/// What a name stands for inside a function.
#[derive(Clone)]
pub(super) enum Binding<'a> {
    Register {
        row: u32,
        ty: Type,
    },
    /// A `.local` variable, or a `.param` variable that takes part in a call.
    Frame {
        space: Space,
        offset: u32,
        layout: Layout,
    },
    Symbol(Symbol),
    Label(u32),
    Prototype(Signature),
    Targets(&'a [&'a str]),
}

/// A pair of braces.
#[derive(Default)]
struct Scope<'a> {
    parent: Option<usize>,
    names: FxHashMap<&'a str, Binding<'a>>,
    /// Declarations such as `%r<9>`. A member gets its row when it is first used.
    families: FxHashMap<&'a str, (u64, Type)>,
}

/// A branch whose labels may not have been seen yet.
struct PendingBranch<'a> {
    instruction: usize,
    scope: usize,
    labels: Vec<&'a str>,
}

pub(super) struct Builder<'a, 'l> {
    pub linker: &'l mut Linker<'a>,
    pub index: usize,
    pub is_kernel: bool,
    pub position: Position,
    /// The part of the frame that holds the function's own parameters.
    pub inputs: std::ops::Range<u32>,
    /// The registers that a floating-point `mul` with no rounding mode has written.
    pub unrounded_products: std::collections::BTreeSet<String>,
    scopes: Vec<Scope<'a>>,
    scope: usize,
    rows: u32,
    frame_size: u32,
    frame_alignment: u32,
    carry: Option<Destination>,
    branches: Vec<PendingBranch<'a>>,
}

impl<'a, 'l> Builder<'a, 'l> {
    fn new(linker: &'l mut Linker<'a>, index: usize, function: &syntax::Function<'a>) -> Self {
        Self {
            linker,
            index,
            is_kernel: function.is_kernel,
            unrounded_products: Default::default(),
            position: Position { ptx_line: function.line, source: None },
            inputs: 0..0,
            scopes: vec![Scope::default()],
            scope: 0,
            rows: 0,
            frame_size: 0,
            frame_alignment: 1,
            carry: None,
            branches: Vec::new(),
        }
    }

    pub(super) fn error<T>(&self, message: impl Into<String>) -> Result<T> {
        invalid(self.position.ptx_line, message)
    }

    fn statement(&mut self, statement: &'a Statement<'a>) -> Result<()> {
        self.position.ptx_line = statement.line;
        match &statement.kind {
            StatementKind::Open => {
                self.scopes.push(Scope { parent: Some(self.scope), ..Scope::default() });
                self.scope = self.scopes.len() - 1;
            }
            StatementKind::Close => self.scope = self.scopes[self.scope].parent.expect("the parser pairs braces"),
            StatementKind::Variable(variable) => self.declare(variable)?,
            StatementKind::Label(name) => self.bind(name, Binding::Label(self.linker.program.code.len() as u32))?,
            StatementKind::Prototype(name, prototype) => self.bind(name, Binding::Prototype(signature(prototype)))?,
            StatementKind::Targets(name, targets) => self.bind(name, Binding::Targets(targets))?,
            StatementKind::Location(source) => self.position.source = Some(*source),
            StatementKind::Instruction(written) => instruction::decode(self, written)?,
        }
        Ok(())
    }

    fn declare_kernel(&mut self, function: &syntax::Function<'a>) -> Result<()> {
        let limit = if self.linker.version >= (8, 1) { 32_764 } else { 4352 };
        let (mut parameters, mut end) = (Vec::new(), 0_u64);
        for parameter in &function.prototype.parameters {
            let start = end.next_multiple_of(parameter.alignment);
            end = start.saturating_add(parameter.size());
            if parameter.space.is_none() {
                return self.error("the parameters of a kernel must be `.param` variables");
            }
            if end > limit {
                return self.error(format!("the parameters take more than {limit} bytes"));
            }
            let symbol = Symbol::Variable { space: Space::Parameter, address: PARAMETER_START + start };
            self.bind(parameter.name, Binding::Symbol(symbol))?;
            parameters.push(start as usize..end as usize);
        }
        let program = &mut self.linker.program;
        program.entry_by_name.insert(function.name.to_owned(), program.entries.len());
        let block = function.max_block.or(function.required_block);
        program.entries.push(Entry {
            function: self.index,
            parameters,
            max_threads: block.map(|extents| extents.into_iter().fold(1, u32::saturating_mul)),
            required_block: function.required_block,
            shared_bytes: 0,
        });
        Ok(())
    }

    fn declare_slots(&mut self, variables: &[Variable<'a>]) -> Result<Vec<Slot>> {
        let declare = |variable| {
            self.declare(variable)?;
            Ok(match self.lookup(variable.name)? {
                Binding::Register { row, ty } => Slot::Register(Destination { row, mask: ty.mask() }),
                Binding::Frame { offset, layout, .. } => Slot::Frame { offset, size: layout.size as u32 },
                _ => unreachable!("the parser allows only `.reg` and `.param` parameters"),
            })
        };
        variables.iter().map(declare).collect()
    }

    fn declare(&mut self, variable: &Variable<'a>) -> Result<()> {
        let Variable { name, element: ty, .. } = *variable;
        let binding = match (variable.space, variable.family) {
            (None, Some(count)) => {
                return match self.scopes[self.scope].families.insert(name, (count, ty)) {
                    Some(_) => self.error(format!("`{name}` is declared twice")),
                    None => Ok(()),
                };
            }
            (None, None) => Binding::Register { row: self.temporary(ty).row, ty },
            (Some(space @ (Space::Local | Space::Parameter)), _) => self.reserve_frame(variable, space)?,
            (Some(_), _) => {
                let key = format!("{name} in scope {} of function {}", self.scope, self.index);
                let symbol = self.linker.variable(variable, key.clone())?;
                self.linker.initialize(variable, &key)?;
                Binding::Symbol(symbol)
            }
        };
        self.bind(name, binding)
    }

    fn reserve_frame(&mut self, variable: &Variable<'a>, space: Space) -> Result<Binding<'a>> {
        let offset = match space {
            Space::Local => barely_aligned(self.frame_size.into(), variable.alignment),
            _ => u64::from(self.frame_size).next_multiple_of(variable.alignment),
        };
        let end = offset.saturating_add(variable.size());
        if end > MAX_FRAME_BYTES {
            return self.error(format!("the frame takes more than {MAX_FRAME_BYTES} bytes"));
        }
        self.frame_size = end as u32;
        self.frame_alignment = self.frame_alignment.max(2 * variable.alignment as u32);
        Ok(Binding::Frame { space, offset: offset as u32, layout: layout(variable) })
    }

    fn bind(&mut self, name: &'a str, binding: Binding<'a>) -> Result<()> {
        match self.scopes[self.scope].names.insert(name, binding) {
            Some(_) => self.error(format!("`{name}` is declared twice")),
            None => Ok(()),
        }
    }

    pub(super) fn lookup(&mut self, name: &'a str) -> Result<Binding<'a>> {
        let Some(binding) = self.find(name) else { return self.error(format!("`{name}` is not declared")) };
        let usage = &mut self.linker.usage[self.index];
        match binding {
            Binding::Symbol(Symbol::Function(callee)) => _ = usage.callees.insert(callee),
            Binding::Symbol(Symbol::Variable { space: Space::Shared, address }) => {
                usage.shared_slots.insert(((address - SHARED_START) / SHARED_SLOT) as usize);
            }
            _ => {}
        }
        Ok(binding)
    }

    fn find(&mut self, name: &'a str) -> Option<Binding<'a>> {
        let mut next = Some(self.scope);
        while let Some(scope) = next {
            if let Some(binding) = self.scopes[scope].names.get(name) {
                return Some(binding.clone());
            }
            if let Some(ty) = self.scopes[scope].family_type(name) {
                let binding = Binding::Register { row: self.temporary(ty).row, ty };
                self.scopes[scope].names.insert(name, binding.clone());
                return Some(binding);
            }
            next = self.scopes[scope].parent;
        }
        self.linker.symbols.get(name).copied().map(Binding::Symbol)
    }

    /// A new register.
    pub(super) fn temporary(&mut self, ty: Type) -> Destination {
        self.rows += 1;
        Destination { row: self.rows - 1, mask: ty.mask() }
    }

    /// The register that stands for the carry flag.
    pub(super) fn carry(&mut self) -> Destination {
        let carry = self.carry.unwrap_or_else(|| self.temporary(Type::PREDICATE));
        *self.carry.insert(carry)
    }

    pub(super) fn return_operation(&self) -> Operation {
        if self.is_kernel { Operation::Exit } else { Operation::Return }
    }

    pub(super) fn emit(&mut self, guard: Option<Guard>, operation: Operation) {
        self.linker.program.code.push(Instruction { guard, operation });
        self.linker.program.positions.push(self.position);
    }

    /// Notes that the branch emitted last goes to `labels`.
    pub(super) fn aim_branch(&mut self, labels: Vec<&'a str>) {
        let instruction = self.linker.program.code.len() - 1;
        self.branches.push(PendingBranch { instruction, scope: self.scope, labels });
    }

    fn resolve_branches(&mut self) -> Result<()> {
        for PendingBranch { instruction, scope, labels } in std::mem::take(&mut self.branches) {
            self.scope = scope;
            self.position = self.linker.program.positions[instruction];
            for name in labels {
                let Binding::Label(target) = self.lookup(name)? else {
                    return self.error(format!("`{name}` is not a label"));
                };
                if let Operation::Branch { targets, .. } = &mut self.linker.program.code[instruction].operation {
                    targets.push(target);
                }
            }
        }
        Ok(())
    }
}

impl Scope<'_> {
    /// The type of `name`, if it is a member of a family declared here.
    fn family_type(&self, name: &str) -> Option<Type> {
        let (prefix, number) = name.split_at(name.trim_end_matches(|c: char| c.is_ascii_digit()).len());
        let &(count, ty) = self.families.get(prefix)?;
        let is_canonical = number == "0" || !number.starts_with('0');
        (is_canonical && number.parse::<u64>().ok()? < count).then_some(ty)
    }
}
