//! GNU attributes. Each is obeyed, known to be only a hint, or refused; an unknown one gets a warning, as in gcc.

use super::Checker;
use super::format::Format;
use crate::ast::{FunctionFlags, Visibility};
use crate::diagnostic::kinds::language::*;
use crate::span::Span;
use crate::syntax::{Attribute, ExprKind, Identifier};
use crate::types::{FloatKind, IntegerKind, TypeId, TypeKind};

/// What `aligned` means without an argument.
const LARGEST_ALIGNMENT: u64 = 16;
/// The most that an object file can ask for.
const ALIGNMENT_LIMIT: i128 = 1 << 28;

/// What the attributes of one declaration say.
#[derive(Clone, Default)]
pub(crate) struct Attributes {
    pub alignment: Option<u64>,
    pub packed: bool,
    pub transparent_union: bool,
    pub mode: Option<(String, Span)>,
    pub vector_size: Option<(u32, Span)>,
    pub flags: FunctionFlags,
    pub gnu_inline: bool,
    pub weak: bool,
    pub used: bool,
    pub unused: bool,
    pub deprecated: bool,
    pub visibility: Option<Visibility>,
    pub alias: Option<(String, Span)>,
    pub section: Option<(String, Span)>,
    pub constructor: Option<u16>,
    pub destructor: Option<u16>,
    pub format: Option<Format>,
    pub cleanup: Option<Identifier>,
    /// An attribute that would change the meaning of the declaration, and that we do not implement.
    pub refusal: Option<Box<crate::diagnostic::Diagnostic>>,
}

#[rustfmt::skip]
const OBEYED: &[&str] = &[
    "alias", "aligned", "always_inline", "cleanup", "constructor", "deprecated", "destructor", "format", "gnu_inline",
    "may_alias", "mode", "noinline", "noipa", "noreturn", "packed", "returns_twice", "section", "transparent_union", "unused",
    "used", "visibility", "weak",
];

/// These affect only optimisation or warnings, or ask for what is so anyway. In order, for searching.
#[rustfmt::skip]
const HINTS: &[&str] = &[
    "access", "alloc_align", "alloc_size", "artificial", "assume_aligned", "cdecl", "cold", "const", "designated_init",
    "error", "externally_visible", "fallthrough", "fastcall", "flatten", "format_arg", "gcc_struct", "hot", "leaf",
    "malloc", "no_icf", "no_instrument_function", "no_profile_instrument_function", "no_reorder",
    "no_sanitize", "no_sanitize_address", "no_sanitize_thread", "no_sanitize_undefined", "no_split_stack",
    "no_stack_protector", "noclone", "nocommon", "nonnull", "nonstring", "noplt", "nothrow", "optimize", "pure",
    "regparm", "retain", "returns_nonnull", "sentinel", "simd", "stdcall", "sysv_abi", "target", "target_clones",
    "tls_model", "warn_unused_result", "warning",
];

#[rustfmt::skip]
const REFUSED: &[&str] = &[
    "common", "copy", "ext_vector_type", "ifunc", "interrupt", "ms_abi", "ms_struct", "naked",
    "scalar_storage_order", "symver", "weakref",
];

/// `__name__` is another spelling of `name`.
fn plain(name: &str) -> &str {
    name.strip_prefix("__").and_then(|name| name.strip_suffix("__")).unwrap_or(name)
}

/// Answers `__has_attribute`.
pub(crate) fn is_known_attribute(name: &str) -> bool {
    OBEYED.contains(&plain(name)) || HINTS.contains(&plain(name))
}

impl Checker<'_> {
    pub(super) fn read_attributes(&mut self, list: &[Attribute], into: &mut Attributes) {
        for attribute in list {
            let text = self.unit.names.text(attribute.name.name);
            if HINTS.binary_search(&plain(&text)).is_ok() {
                continue;
            }
            let name = plain(&text).to_owned();
            let errors = self.diagnostics.error_count();
            if self.read_attribute(&name, attribute, into).is_none() && self.diagnostics.error_count() == errors {
                self.complain(
                    INVALID_ATTRIBUTE,
                    attribute.name.span,
                    format!("attribute `{name}` has invalid arguments"),
                );
            }
        }
    }

    fn read_attribute(&mut self, name: &str, attribute: &Attribute, into: &mut Attributes) -> Option<()> {
        let (span, first) = (attribute.name.span, attribute.arguments.first());
        match name {
            "aligned" => {
                let alignment = first.map_or(Some(LARGEST_ALIGNMENT), |value| self.alignment(value))?;
                into.alignment = into.alignment.max(Some(alignment).filter(|&alignment| alignment != 0));
            }
            "may_alias" => self.unit.types_may_alias = true,
            "packed" => into.packed = true,
            "transparent_union" => into.transparent_union = true,
            "mode" => into.mode = Some((self.word_argument(attribute)?, span)),
            "vector_size" => {
                let size = u32::try_from(self.integer_constant(first?, "a vector's size")?).ok();
                into.vector_size = Some((size.filter(|size| size.is_power_of_two())?, span));
            }
            "always_inline" => into.flags |= FunctionFlags::ALWAYS_INLINE,
            "noinline" | "noipa" => into.flags |= FunctionFlags::NOINLINE,
            "noreturn" => into.flags |= FunctionFlags::NORETURN,
            "returns_twice" => into.flags |= FunctionFlags::RETURNS_TWICE,
            "cleanup" => {
                let ExprKind::Identifier(function) = first?.kind else { return None };
                into.cleanup = Some(Identifier { name: function, span: first?.span });
            }
            "gnu_inline" => into.gnu_inline = true,
            "weak" => into.weak = true,
            "used" => into.used = true,
            "unused" => into.unused = true,
            "deprecated" => into.deprecated = true,
            "alias" => into.alias = Some((self.string_operand(first?)?, span)),
            "visibility" => into.visibility = Some(Visibility::from_name(&self.string_operand(first?)?)?),
            "section" => {
                let is_plain = |byte: u8| byte.is_ascii_graphic() && !b"\"\\".contains(&byte);
                let name = self.string_operand(first?).filter(|name| !name.is_empty() && name.bytes().all(is_plain))?;
                into.section = Some((name, span));
            }
            "constructor" | "destructor" => {
                let priority =
                    first.map_or(Some(u16::MAX.into()), |value| self.integer_constant(value, "a priority"))?;
                let slot = if name == "constructor" { &mut into.constructor } else { &mut into.destructor };
                *slot = Some(priority.try_into().ok()?);
            }
            "format" => {
                let style = self.word_argument(attribute)?;
                let mut position = |index: usize| {
                    usize::try_from(self.integer_constant(attribute.arguments.get(index)?, "an argument's position")?)
                        .ok()
                };
                into.format = Format::from_attribute(&style, position(1)?, position(2)?);
            }
            _ if REFUSED.contains(&name) => {
                into.refusal = Some(Box::new(UNSUPPORTED.at(span, format!("attribute `{name}` is not supported"))));
            }
            _ => self.complain(UNKNOWN_ATTRIBUTE, span, format!("unknown attribute `{name}` is ignored")),
        }
        Some(())
    }

    fn word_argument(&self, attribute: &Attribute) -> Option<String> {
        let ExprKind::Identifier(word) = attribute.arguments.first()?.kind else { return None };
        Some(plain(&self.unit.names.text(word)).to_owned())
    }

    /// The operand of `aligned` or `_Alignas`. Zero has no effect.
    pub(super) fn alignment(&mut self, expr: &crate::syntax::Expr) -> Option<u64> {
        let value = self.integer_constant(expr, "an alignment")?;
        if !(0..=ALIGNMENT_LIMIT).contains(&value) || value.count_ones() > 1 {
            let message = format!("the alignment {value} is not a power of two up to {ALIGNMENT_LIMIT}");
            self.complain(INVALID_ATTRIBUTE, expr.span, message);
            return None;
        }
        Some(value as u64)
    }

    /// Refuses at once, for a declaration that has no symbol whose emission could decide.
    pub(super) fn refuse_attribute(&mut self, attributes: &Attributes) {
        if let Some(refusal) = &attributes.refusal {
            self.refuse_if_emitted((**refusal).clone());
        }
        if let Some((_, span)) = attributes.section {
            self.complain(INVALID_ATTRIBUTE, span, "attribute `section` needs a variable that is static or global");
        }
    }

    /// Applies `mode` and `vector_size`, which replace the type that the specifiers name.
    pub(super) fn apply_type_attributes(&mut self, mut ty: TypeId, attributes: &Attributes) -> TypeId {
        let qualifiers = self.unit.types[ty].qualifiers;
        if let Some((mode, span)) = &attributes.mode {
            ty = self.type_with_mode(ty, mode).unwrap_or_else(|| {
                self.complain(UNSUPPORTED, *span, format!("mode `{mode}` is not supported for `{}`", self.spell(ty)));
                TypeId::ERROR
            });
        }
        if let Some((size, span)) = attributes.vector_size {
            let element = self.unit.types.unqualified(ty);
            let fits = self.unit.types.size_of(element).is_some_and(|bytes| bytes <= size.into());
            if fits && self.unit.types.is_real(element) {
                ty = self.unit.types.plain(TypeKind::Vector { element, size });
            } else {
                self.complain(
                    INVALID_ATTRIBUTE,
                    span,
                    format!("there is no vector of {size} bytes of `{}`", self.spell(ty)),
                );
            }
        }
        self.unit.types.qualified(ty, qualifiers)
    }

    fn type_with_mode(&mut self, ty: TypeId, mode: &str) -> Option<TypeId> {
        if let Some(old) = self.unit.types.as_integer(ty) {
            let kind = match mode {
                "QI" | "byte" => IntegerKind::SignedChar,
                "HI" => IntegerKind::Short,
                "SI" => IntegerKind::Int,
                "DI" | "word" | "pointer" | "unwind_word" => IntegerKind::Long,
                "TI" => IntegerKind::Int128,
                _ => return None,
            };
            return Some(TypeId::integer(if old.is_signed() { kind } else { kind.to_unsigned() }));
        }
        let real = TypeId::float(match mode {
            "SF" | "SC" => FloatKind::Float,
            "DF" | "DC" => FloatKind::Double,
            "XF" | "XC" => FloatKind::LongDouble,
            "TF" | "TC" => FloatKind::Float128,
            _ => return None,
        });
        match self.kind_of(ty) {
            TypeKind::Float(_) if mode.ends_with('F') => Some(real),
            TypeKind::Complex(_) if mode.ends_with('C') => Some(self.unit.types.plain(TypeKind::Complex(real))),
            _ => None,
        }
    }
}
