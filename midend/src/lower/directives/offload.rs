//! Lowers `target` and the data directives.
//!
//! A target region must not see a host address. So within it each mapped variable is bound to a parameter of the
//! body, and each scalar is passed by value and stored in a new variable.

use gantry_abi::{DEFAULT_DEVICE, INITIAL_DEVICE, MapFlags, NO_QUEUE};
use gantry_frontend::ast::{ExprKind, StmtId, StmtKind, VariableId};
use gantry_frontend::directives::{self, Base, ConstructKind, Offload, Sharing, UseDevice};
use gantry_ir::{Construct, DataAction, Directive, Map, OpKind, Standalone, Type, Value};

use crate::lower::expression::Operand;
use crate::lower::function::FunctionLowering;

/// What a variable is on the device.
#[derive(Clone, Copy)]
enum Binding {
    /// The object at this address.
    Address(Value),
    /// A new variable with this value.
    Value(Operand),
}

/// The variables of a device construct, in order. The first binding of each counts.
type Bindings = Vec<(VariableId, Binding)>;

impl FunctionLowering<'_, '_> {
    pub(super) fn target(&mut self, offload: &Offload, construct: &directives::Construct) {
        let (device, mut maps) = self.offload(offload);
        let mut views: Vec<_> = offload.maps.iter().map(|map| self.view_of(map.item.base)).collect();
        let mut bindings = self.mapped_variables(offload, &views);
        let (first, plain): (Vec<_>, Vec<_>) =
            construct.privates.iter().partition(|private| matches!(private.sharing, Sharing::Copy { first: true, .. }));
        for private in first {
            let place = self.variable_place(private.variable);
            if self.is_aggregate(place.ty) {
                let size = self.size(place.ty);
                maps.push(self.unnamed_map(private.variable, place.address, size, MapFlags::PRIVATE | MapFlags::TO));
                let view = self.view_of(Base::Variable(private.variable));
                views.push(view);
                bindings.push((private.variable, Binding::Address(view)));
            } else {
                bindings.push((private.variable, Binding::Value(self.plain_load(place))));
            }
        }
        let privates = self.privates(plain);
        self.evaluate_launch_clauses(construct.body);

        self.open_region();
        self.on_device(bindings, |this| this.isolated(|this| this.statements(construct.body.as_slice())));
        let body = self.close_region(&views, &[]);
        let construct = Construct::Target { device, queue: self.b.i32(NO_QUEUE), maps, unified: false };
        self.b.effect(OpKind::Directive(Box::new(Directive { construct, privates, body })));
    }

    /// The host must know the shape of a launch, so it evaluates the clauses of a `teams` that is all of the
    /// region, and those of a `parallel` that is part of the same directive.
    fn evaluate_launch_clauses(&mut self, mut body: Option<StmtId>) {
        let mut levels = Vec::new();
        let mut is_same_directive = true;
        while let Some(statement) = body {
            body = match &self.unit[statement].kind {
                StmtKind::Block(block) if block.variables.is_empty() && block.statements.len() == 1 => {
                    Some(block.statements[0])
                }
                &StmtKind::Construct(id) => {
                    let inner = &self.unit[id];
                    is_same_directive &= inner.continues;
                    match inner.kind {
                        ConstructKind::Teams { .. } => levels.push(self.parallel(&inner.kind)),
                        ConstructKind::Parallel { .. } if is_same_directive => levels.push(self.parallel(&inner.kind)),
                        _ => break,
                    }
                    inner.body
                }
                _ => None,
            };
        }
        self.evaluated_on_host.extend(levels.into_iter().rev());
    }

    pub(super) fn target_data(&mut self, offload: &Offload, use_device: &[UseDevice], body: Option<StmtId>) {
        let (device, maps) = self.offload(offload);
        self.data(DataAction::Enter, device, maps.clone());
        let bindings = use_device.iter().map(|&item| self.look_up(device, item)).collect();
        self.on_device(bindings, |this| this.inline_block(body));
        self.data(DataAction::Exit, device, maps);
    }

    pub(super) fn data_directive(&mut self, action: DataAction, offload: &Offload) {
        let (device, maps) = self.offload(offload);
        self.data(action, device, maps);
    }

    /// Gives the device's view of each map's base, on entry.
    fn data(&mut self, action: DataAction, device: Value, maps: Vec<Map>) -> Vec<Value> {
        let count = if action == DataAction::Enter { maps.len() } else { 0 };
        let views: Vec<_> = (0..count).map(|_| self.b.values.fresh(Type::PTR)).collect();
        if !maps.is_empty() {
            let queue = self.b.i32(NO_QUEUE);
            self.b.define(OpKind::Standalone(Box::new(Standalone::Data { action, device, queue, maps })), &views);
        }
        views
    }

    /// An empty section maps nothing and only finds the device's address.
    fn look_up(&mut self, device: Value, item: UseDevice) -> (VariableId, Binding) {
        let (UseDevice::Pointer(variable) | UseDevice::Address(variable)) = item;
        let place = self.variable_place(variable);
        let is_pointer = matches!(item, UseDevice::Pointer(_));
        let address = if is_pointer { self.plain_load(place).scalar() } else { place.address };
        let zero = self.b.i64(0);
        let map = self.unnamed_map(variable, address, zero, MapFlags::empty());
        let view = self.data(DataAction::Enter, device, vec![map])[0];
        (variable, if is_pointer { Binding::Value(Operand::Scalar(view)) } else { Binding::Address(view) })
    }

    fn offload(&mut self, offload: &Offload) -> (Value, Vec<Map>) {
        let (device, host) = (self.int_or(offload.device, DEFAULT_DEVICE), self.b.i32(INITIAL_DEVICE));
        let device = self.unless_false(offload.condition, device, host);
        (device, offload.maps.iter().map(|map| self.map(map)).collect())
    }

    fn map(&mut self, map: &directives::Map) -> Map {
        let null = self.b.constant(Type::PTR, 0);
        let (base, pointer) = match map.item.base {
            Base::Variable(variable) => (self.variable_address(variable), null),
            Base::Pointer(pointer) => {
                let place = self.place(pointer);
                (self.plain_load(place).scalar(), if map.implicit { null } else { place.address })
            }
        };
        let (begin, count) = (self.address(map.item.first), self.count(map.item));
        let problem = format!("the section in `{}` is not contiguous, and gantry moves only those that are", map.text);
        self.refuse_gaps(map.item, count, &problem);
        let each = self.size(self.unit[map.item.first].ty);
        let flags = [
            (map.to, MapFlags::TO),
            (map.from, MapFlags::FROM),
            (map.always, MapFlags::ALWAYS),
            (map.delete, MapFlags::DELETE),
            (map.present, MapFlags::PRESENT),
            (map.implicit, MapFlags::IMPLICIT),
            (map.constant, MapFlags::CONSTANT),
        ];
        let flags: MapFlags = flags.into_iter().filter_map(|(set, flag)| set.then_some(flag)).collect();
        Map {
            base,
            begin,
            size: self.b.mul(count, each),
            pointer,
            strides: Vec::new(),
            flags: flags.bits(),
            text: map.text.clone(),
        }
    }

    /// A map that no `map` clause asks for.
    fn unnamed_map(&mut self, variable: VariableId, address: Value, size: Value, flags: MapFlags) -> Map {
        let (pointer, text) = (self.b.constant(Type::PTR, 0), self.variable_name(variable).into_owned());
        Map { base: address, begin: address, size, pointer, strides: Vec::new(), flags: flags.bits(), text }
    }

    /// The variable that a base is, or that holds it.
    fn base_variable(&self, base: Base) -> Option<VariableId> {
        match base {
            Base::Variable(variable) => Some(variable),
            Base::Pointer(pointer) => match self.unit[pointer].kind {
                ExprKind::Variable(variable) => Some(variable),
                _ => None,
            },
        }
    }

    fn view_of(&mut self, base: Base) -> Value {
        let name = self.base_variable(base).map(|variable| self.variable_name(variable));
        self.b.values.named(Type::PTR, name.as_deref().unwrap_or("attached"))
    }

    /// A pointer that is mapped itself is attached, so its own map goes before those that it is the base of.
    fn mapped_variables(&self, offload: &Offload, views: &[Value]) -> Bindings {
        let binding = |(map, &view): (&directives::Map, &Value)| match map.item.base {
            Base::Variable(variable) => Some((variable, Binding::Address(view))),
            pointer => Some((self.base_variable(pointer)?, Binding::Value(Operand::Scalar(view)))),
        };
        let mut bindings: Bindings = offload.maps.iter().zip(views).filter_map(binding).collect();
        bindings.sort_by_key(|(_, binding)| matches!(binding, Binding::Value(_)));
        bindings
    }

    fn on_device(&mut self, bindings: Bindings, lower: impl FnOnce(&mut Self)) {
        let mut addresses: Vec<(VariableId, Value)> = Vec::new();
        for (variable, binding) in bindings {
            if addresses.iter().any(|&(bound, _)| bound == variable) {
                continue;
            }
            let address = match binding {
                Binding::Address(address) => address,
                Binding::Value(value) => {
                    let (name, ty) = (self.variable_name(variable), self.unit[variable].ty);
                    let address = self.storage(&name, self.types.size_of(ty).unwrap_or(0), self.alignment(ty));
                    self.initialize_place(self.place_at(address, ty), value);
                    address
                }
            };
            addresses.push((variable, address));
        }
        self.with_bindings(addresses, lower);
    }
}
