//! Declarators: builds pointer, array and function types around a base type (C17 6.7.6).

use super::Checker;
use super::attribute::Attributes;
use super::build::Prelude;
use super::scope::{Binding, Entity};
use super::specifiers::Base;
use crate::ast::{ExprId, Initializer, StmtKind, VariableId};
use crate::diagnostic::kinds::language::*;
use crate::span::Span;
use crate::syntax::{self, Declarator, Derivation, Length, Parameters, TypeName};
use crate::token::Keyword;
use crate::types::{Extent, Qualifiers, Signature, Type, TypeId, TypeKind};

/// The most pointers, arrays and parameter lists in one declarator. The standard asks for 12.
const DERIVATION_LIMIT: usize = 1000;
/// Finding the size of an array visits each dimension, and typedefs could stack any number of them.
const DIMENSION_LIMIT: usize = 128;

/// What one declarator declares.
pub(super) struct Declared {
    pub ty: TypeId,
    pub attributes: Attributes,
    /// Present if the declarator itself ends in a parameter list with types.
    pub prototype: Option<Prototype>,
}

/// What a parameter list declared. A function definition brings it all back into scope for the body.
#[derive(Default)]
pub(super) struct Prototype {
    pub parameters: Vec<VariableId>,
    pub extents: Vec<(VariableId, ExprId)>,
    pub ordinary: Vec<Binding<Entity>>,
    pub tags: Vec<Binding<TypeId>>,
}

impl Checker<'_> {
    /// Leaves any variable extents in `self.extents`.
    pub(super) fn type_name(&mut self, name: &TypeName) -> TypeId {
        let base = self.specifiers(&name.specifiers);
        if let Some(storage) = base.storage {
            self.complain(
                INVALID_SPECIFIERS,
                name.span,
                format!("`{}` cannot be part of a type name", storage.spelling()),
            );
        }
        let declared = self.declarator(&base, &name.declarator);
        self.refuse_attribute(&declared.attributes);
        self.with_alignment(declared.ty, &declared.attributes)
    }

    /// A type inside an expression, and the assignments that set its extents.
    pub(super) fn type_name_with_prelude(&mut self, name: &TypeName) -> (TypeId, Prelude) {
        let mark = self.extents.len();
        let ty = self.type_name(name);
        let extents = self.extents.split_off(mark);
        let assign = |(variable, value)| {
            self.enlist(variable);
            self.assign_variable(variable, value)
        };
        (ty, extents.into_iter().map(assign).collect())
    }

    /// A type whose extents nothing will read.
    pub(crate) fn unevaluated_type(&mut self, name: &TypeName) -> TypeId {
        let mark = self.extents.len();
        let ty = self.type_name(name);
        self.extents.truncate(mark);
        ty
    }

    pub(super) fn add_extent(&mut self, value: ExprId) -> VariableId {
        let variable = self.add_variable(None, TypeId::SIZE, self.span_of(value));
        self.extents.push((variable, value));
        variable
    }

    /// Declares the extents that were read since `mark`, in the innermost block.
    pub(super) fn declare_extents(&mut self, mark: usize) {
        for (variable, value) in self.extents.split_off(mark) {
            self.enlist(variable);
            self.emit(
                StmtKind::Declare { variable, initializer: Some(Initializer::whole(value)) },
                self.span_of(value),
            );
        }
    }

    /// In a typedef or a type name, `aligned` belongs to the type, and may lower its alignment too.
    pub(super) fn with_alignment(&mut self, ty: TypeId, attributes: &Attributes) -> TypeId {
        match attributes.alignment {
            Some(bytes) if ty != TypeId::ERROR => {
                self.unit.types.intern(Type { alignment: Some(bytes as u32), ..self.unit.types[ty] })
            }
            _ => ty,
        }
    }

    pub(super) fn declarator(&mut self, base: &Base, declarator: &Declarator) -> Declared {
        let mut attributes = base.attributes.clone();
        self.read_attributes(&declarator.attributes, &mut attributes);
        if let Some(name) = declarator.name.filter(|_| base.is_implicit) {
            self.warn_of_implicit_int(name);
        }
        if declarator.derivations.len() > DERIVATION_LIMIT {
            let message = format!("the declarator has more than {DERIVATION_LIMIT} pointers, arrays and functions");
            self.complain(NESTING_TOO_DEEP, declarator.span, message);
            return Declared { ty: TypeId::ERROR, attributes, prototype: None };
        }
        self.unit.typedef_uses.extend(declarator.name.map(|name| name.span).zip(base.typedef));
        let (mut ty, mut prototype) = (self.apply_type_attributes(base.ty, &attributes), None);
        for derivation in declarator.derivations.iter().rev() {
            (ty, prototype) = match derivation {
                Derivation::Pointer(_) if ty == TypeId::ERROR => (ty, None),
                Derivation::Pointer(qualifiers) => {
                    let pointer = self.unit.types.pointer_to(ty);
                    (self.unit.types.qualified(pointer, *qualifiers), None)
                }
                Derivation::Array { length, .. } => (self.array_type(ty, length, declarator), None),
                Derivation::Function(parameters) => self.function_type(ty, parameters, declarator),
            };
        }
        Declared { ty, attributes, prototype }
    }

    /// Names a declarator in a message.
    pub(super) fn subject(&self, declarator: &Declarator) -> String {
        declarator.name.map_or("the type".to_owned(), |name| format!("`{}`", self.text(name.name)))
    }

    fn array_type(&mut self, element: TypeId, length: &Length, declarator: &Declarator) -> TypeId {
        let extent = match length {
            Length::Absent => Some(Extent::Unknown),
            Length::Star => Some(Extent::Unspecified),
            Length::Expr(length) => self.extent(length, declarator),
        };
        let Some(extent) = extent.filter(|_| element != TypeId::ERROR) else { return TypeId::ERROR };
        if !self.is_object_type(element) && !self.has_unspecified_extent(element) {
            let message =
                format!("{} is an array of `{}`, which has no size", self.subject(declarator), self.spell(element));
            self.complain(INCOMPLETE_TYPE, declarator.span, message);
            return TypeId::ERROR;
        }
        let inner = std::iter::successors(Some(element), |&ty| Some(self.unit.types.as_array(ty)?.0));
        if inner.count() > DIMENSION_LIMIT {
            let message = format!("{} goes past the limit of {DIMENSION_LIMIT} dimensions", self.subject(declarator));
            self.complain(NESTING_TOO_DEEP, declarator.span, message);
            return TypeId::ERROR;
        }
        let array = self.unit.types.array_of(element, extent);
        if self.unit.types.size_of(array).is_some_and(|size| size > i64::MAX as u64) {
            let message = format!("{} is larger than the limit of 2^63 bytes", self.subject(declarator));
            self.complain(OBJECT_TOO_LARGE, declarator.span, message);
            return TypeId::ERROR;
        }
        array
    }

    /// Whether there can be objects of the type: it is complete, and neither `void` nor a function.
    pub(crate) fn is_object_type(&self, ty: TypeId) -> bool {
        !matches!(self.kind_of(ty), TypeKind::Void | TypeKind::Function(_))
            && self.unit.types.run_time_size_of(ty).is_some()
    }

    fn has_unspecified_extent(&self, ty: TypeId) -> bool {
        self.unit.types.as_array(ty).is_some_and(|(_, extent)| extent != Extent::Unknown)
    }

    fn extent(&mut self, length: &syntax::Expr, declarator: &Declarator) -> Option<Extent> {
        // At file scope there are no variable lengths, so whatever a static initialiser could fold is accepted.
        let value = self.evaluating_statically(self.scopes.is_file_scope(), |this| this.value(length));
        let (kind, fault) = match self.integer_value(value) {
            _ if self.is_error(value) => return None,
            _ if !self.unit.types.is_integer(self.type_of(value)) => (INVALID_TYPE, "is not an integer"),
            Some(..0) => (INVALID_TYPE, "is negative"),
            Some(count) => return Some(Extent::Fixed(count as u64)),
            None if self.scopes.is_file_scope() => (NOT_CONSTANT, "must be a constant outside a function"),
            None => {
                let value = self.convert(value, TypeId::SIZE);
                return Some(Extent::Variable(self.add_extent(value)));
            }
        };
        self.complain(kind, length.span, format!("the length of {} {fault}", self.subject(declarator)));
        None
    }

    fn function_type(
        &mut self,
        result: TypeId,
        parameters: &Parameters,
        declarator: &Declarator,
    ) -> (TypeId, Option<Prototype>) {
        let mut result = self.unit.types.unqualified(result);
        if matches!(self.kind_of(result), TypeKind::Array { .. } | TypeKind::Function(_)) {
            let message = format!("{} cannot return `{}`", self.subject(declarator), self.spell(result));
            self.report(INVALID_TYPE.at(declarator.span, message).help("return a pointer"));
            result = TypeId::ERROR;
        }
        let (prototype, variadic) = match parameters {
            Parameters::Names(_) => (None, false),
            Parameters::Prototype { parameters, variadic } => (Some(self.prototype(parameters)), *variadic),
        };
        let variables = prototype.iter().flat_map(|prototype| &prototype.parameters);
        let parameters = variables.map(|&variable| self.passed_type(self.unit[variable].ty)).collect();
        let signature = Signature { result, parameters, variadic, prototyped: prototype.is_some() };
        (self.unit.types.function(signature), prototype)
    }

    /// A parameter's type as a signature lists it.
    pub(super) fn passed_type(&mut self, ty: TypeId) -> TypeId {
        let ty = self.unit.types.unqualified(ty);
        self.unit.types.without_extent_variables(ty)
    }

    fn prototype(&mut self, list: &[TypeName]) -> Prototype {
        let mark = self.extents.len();
        self.scopes.open();
        let mut parameters = Vec::with_capacity(list.len());
        for parameter in list {
            let base = self.specifiers(&parameter.specifiers);
            let is_bare = parameter.declarator.name.is_none() && parameter.declarator.derivations.is_empty();
            if !(is_bare && list.len() == 1 && self.unit.types.is_void(base.ty)) {
                parameters.push(self.parameter(&base, &parameter.declarator, parameter.span));
            }
        }
        let (ordinary, tags) = (self.scopes.ordinary.innermost().to_vec(), self.scopes.tags.innermost().to_vec());
        self.scopes.close();
        Prototype { parameters, extents: self.extents.split_off(mark), ordinary, tags }
    }

    /// Declares a parameter. An array or a function becomes a pointer.
    pub(super) fn parameter(&mut self, base: &Base, declarator: &Declarator, span: Span) -> VariableId {
        let Declared { ty: written, attributes, .. } = self.declarator(base, declarator);
        let span = declarator.name.map_or(span, |name| name.span);
        if let Some(storage) = base.storage.filter(|&storage| storage != Keyword::Register) {
            self.complain(INVALID_SPECIFIERS, span, format!("a parameter cannot be `{}`", storage.spelling()));
        }
        let ty = match (self.kind_of(written), declarator.derivations.first()) {
            (TypeKind::Array { element, .. }, outermost) => {
                let pointer = self.unit.types.pointer_to(element);
                let qualifiers = if let Some(Derivation::Array { qualifiers, .. }) = outermost {
                    *qualifiers
                } else {
                    Qualifiers::empty()
                };
                self.unit.types.qualified(pointer, qualifiers)
            }
            (TypeKind::Function(_), _) => self.unit.types.pointer_to(written),
            (TypeKind::Void, _) => {
                self.complain(INVALID_TYPE, span, "`void` must be the only parameter, and have no name");
                TypeId::ERROR
            }
            _ => written,
        };
        let variable = self.add_variable(declarator.name.map(|name| name.name), ty, span);
        let facts = &mut self.variables[variable];
        facts.is_parameter = true;
        facts.is_array_parameter = self.unit.types.as_array(written).is_some();
        facts.is_register = base.storage == Some(Keyword::Register);
        facts.may_be_unused = attributes.unused;
        declarator.name.inspect(|&name| self.declare_once(name, Entity::Variable(variable)));
        variable
    }
}
