//! Declaration specifiers: the base type and the storage class that a declaration starts with (C17 6.7.1 to 6.7.5).

use smallvec::SmallVec;

use super::Checker;
use super::attribute::Attributes;
use super::scope::Entity;
use crate::ast::FunctionFlags;
use crate::diagnostic::kinds::language::*;
use crate::options::Edition;
use crate::span::Span;
use crate::syntax::{Identifier, Specifiers, TypeSpecifier};
use crate::token::Keyword::{self, *};
use crate::types::{FloatKind, IntegerKind, Qualifiers, TypeId, TypeKind};

/// What the specifiers say, for each declarator to build on.
pub(crate) struct Base {
    pub ty: TypeId,
    /// Where the typedef name among them was defined.
    pub typedef: Option<Span>,
    /// `typedef`, `extern`, `static`, `auto` or `register`.
    pub storage: Option<Keyword>,
    pub thread_local: bool,
    /// With `__auto_type`, the initialiser gives the type, and `ty` only carries the qualifiers.
    pub is_inferred: bool,
    /// No type was written, so it is `int`.
    pub is_implicit: bool,
    pub attributes: Attributes,
}

impl Checker<'_> {
    pub(super) fn declare_builtin_typedefs(&mut self) {
        for (name, kind) in [("__int128_t", IntegerKind::Int128), ("__uint128_t", IntegerKind::UnsignedInt128)] {
            let name = Identifier { name: self.unit.names.intern(name), span: Span::NONE };
            self.scopes.ordinary.declare(name, Entity::Typedef(TypeId::integer(kind)));
        }
    }

    pub(super) fn specifiers(&mut self, specifiers: &Specifiers) -> Base {
        let (mut storage, mut qualifiers, mut attributes) = (None, Qualifiers::empty(), Attributes::default());
        let mut words = SmallVec::<[Keyword; 4]>::new();
        for &keyword in &specifiers.keywords {
            match keyword {
                Typedef | Extern | Static | Auto | Register => {
                    if let Some(other) = storage.replace(keyword) {
                        let message =
                            format!("`{}` cannot be combined with `{}`", keyword.spelling(), other.spelling());
                        self.complain(INVALID_SPECIFIERS, specifiers.span, message);
                    }
                }
                Inline => attributes.flags |= FunctionFlags::INLINE,
                Noreturn => attributes.flags |= FunctionFlags::NORETURN,
                Const | Volatile | Restrict | Atomic => qualifiers.extend(Qualifiers::from_keyword(keyword)),
                ThreadLocal | Extension => {}
                _ => words.push(keyword),
            }
        }
        self.read_attributes(&specifiers.attributes, &mut attributes);
        for operand in &specifiers.alignments {
            attributes.alignment =
                attributes.alignment.max(self.alignment(operand).filter(|&alignment| alignment != 0));
        }
        let ty = match &specifiers.ty {
            Some(specifier) if words.is_empty() => Some(self.type_specifier(specifier)),
            Some(_) => None,
            None => self.basic_type(&words),
        };
        let ty = ty.unwrap_or_else(|| {
            let words = words.iter().map(|word| word.spelling()).collect::<Vec<_>>().join(" ");
            let fault = if specifiers.ty.is_some() { "follows another type" } else { "is not a type" };
            self.complain(INVALID_SPECIFIERS, specifiers.span, format!("`{words}` {fault}"));
            TypeId::ERROR
        });
        let typedef = match specifiers.ty.as_deref() {
            Some(TypeSpecifier::TypedefName(name)) => self.scopes.ordinary.find(name.name).map(|it| it.name.span),
            _ => None,
        };
        Base {
            typedef,
            ty: self.unit.types.qualified(ty, qualifiers),
            storage,
            thread_local: specifiers.keywords.contains(&ThreadLocal),
            is_inferred: words[..] == [AutoType],
            is_implicit: words.is_empty() && specifiers.ty.is_none(),
            attributes,
        }
    }

    /// The type that a bag of keywords names, in whatever order.
    fn basic_type(&mut self, words: &[Keyword]) -> Option<TypeId> {
        let count = |keyword| words.iter().filter(|&&word| word == keyword).count();
        let (signs, is_complex) = (count(Signed) + count(Unsigned), count(Complex) > 0);
        let mut nouns = words.iter().filter(|word| !matches!(word, Signed | Unsigned | Short | Long | Complex));
        let noun = nouns.next().copied();
        if nouns.next().is_some() || signs > 1 {
            return None;
        }
        let integer = |kind: IntegerKind| TypeId::integer(if count(Unsigned) > 0 { kind.to_unsigned() } else { kind });
        let real = match (noun, count(Short), count(Long), signs) {
            (None, 0, 0, 0) if is_complex => TypeId::DOUBLE,
            (Some(Char), 0, 0, 0) => TypeId::CHAR,
            (Some(Char), 0, 0, _) => integer(IntegerKind::SignedChar),
            (None | Some(Int), 1, 0, _) => integer(IntegerKind::Short),
            (None | Some(Int), 0, 0, _) | (Some(AutoType), 0, 0, 0) => integer(IntegerKind::Int),
            (None | Some(Int), 0, 1, _) => integer(IntegerKind::Long),
            (None | Some(Int), 0, 2, _) => integer(IntegerKind::LongLong),
            (Some(Int128), 0, 0, _) => integer(IntegerKind::Int128),
            (Some(Float | Float32), 0, 0, 0) => TypeId::FLOAT,
            (Some(Double | Float64 | Float32x), 0, 0, 0) => TypeId::DOUBLE,
            (Some(Double), 0, 1, 0) | (Some(Float64x), 0, 0, 0) => TypeId::float(FloatKind::LongDouble),
            (Some(Float128), 0, 0, 0) => TypeId::float(FloatKind::Float128),
            (Some(Void), 0, 0, 0) if !is_complex => TypeId::VOID,
            (Some(Bool), 0, 0, 0) if !is_complex => TypeId::BOOL,
            (Some(BuiltinVaList), 0, 0, 0) if !is_complex => self.va_list_type(),
            _ => return None,
        };
        Some(if is_complex { self.unit.types.plain(TypeKind::Complex(real)) } else { real })
    }

    fn type_specifier(&mut self, specifier: &TypeSpecifier) -> TypeId {
        match specifier {
            TypeSpecifier::TypedefName(name) => self.typedef_name(*name),
            TypeSpecifier::Record { is_union, tagged } => self.record(*is_union, tagged),
            TypeSpecifier::Enum(tagged) => self.enumeration(tagged),
            TypeSpecifier::TypeofType(name) => self.type_name(name),
            TypeSpecifier::TypeofExpr(expr) => {
                let operand = self.unevaluated(expr);
                let ty = self.type_of(operand);
                if self.unit.types.extent_variables(ty).next().is_some() {
                    // The operand is evaluated then, as if it were an extent: it may be what sets the real ones.
                    let (value, zero) = (self.value_of(operand), self.integer(0, TypeId::SIZE, expr.span));
                    let evaluation = self.sequence(vec![value], zero);
                    self.add_extent(evaluation);
                }
                ty
            }
            TypeSpecifier::Atomic(name) => {
                let ty = self.type_name(name);
                self.unit.types.qualified(ty, Qualifiers::ATOMIC)
            }
        }
    }

    fn typedef_name(&mut self, name: Identifier) -> TypeId {
        if let Some(Entity::Typedef(ty)) = self.scopes.ordinary.find(name.name).map(|binding| binding.meaning) {
            return ty;
        }
        if self.doubtful_names.insert(name.name) {
            let error = UNKNOWN_TYPE.at(name.span, format!("unknown type `{}`", self.text(name.name)));
            let error = match self.scopes.tags.find(name.name) {
                Some(tag) => error.help(format!("write `{}`", self.spell(tag.meaning))),
                None => self.suggest_in_scope(error, name.name, |entity| matches!(entity, Entity::Typedef(_))),
            };
            self.report(self.suggest_header(error, name.name));
        }
        TypeId::ERROR
    }

    pub(super) fn warn_of_implicit_int(&mut self, name: Identifier) {
        if self.options.standard.edition > Edition::C89 {
            let message = format!("the type of `{}` defaults to `int`", self.text(name.name));
            self.complain(IMPLICIT_INT, name.span, message);
        }
    }
}
