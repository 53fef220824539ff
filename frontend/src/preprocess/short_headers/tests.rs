//! Compares the short headers with the system's, and checks which of the two a unit gets.
//! `BLESS=1` adds what this system declares to the list of names.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::path::Path;

use super::SYSTEM_NAMES;
use crate::ast::Unit;
use crate::diagnostic::{Diagnostics, Format, render};
use crate::name::Names;
use crate::options::{Options, Standard};
use crate::preprocess::headers::{OWN_HEADERS, SHORT_HEADERS};
use crate::preprocess::{Preprocessor, TextStyle, preprocess_to_text};
use crate::source::{MemoryFiles, SourceMap};
use crate::syntax::{StatementKind, TypeSpecifier};
use crate::token::{Keyword, Token};

#[test]
fn each_header_declares_what_the_systems_does_or_the_name_is_listed() {
    let (mut lacking, mut ours) = (BTreeSet::new(), BTreeSet::new());
    for header in public_headers() {
        let text = format!("#include <{header}>\n");
        let (short, system) = (Contents::of(&text, false), Contents::of(&text, true));
        let extra = short.names().into_iter().filter(|name| !name.to_lowercase().starts_with("__gantry"));
        assert_eq!(&extra.collect::<BTreeSet<_>>() - &system.names(), BTreeSet::new(), "only in our {header}");
        let hidden = short.names().into_iter().filter(|name| system.is_macro(name) != short.is_macro(name));
        assert_eq!(hidden.filter(|name| system.is_macro(name)).collect::<Vec<_>>(), [""; 0], "no macro in {header}");
        lacking.extend(&system.names() - &short.names());
    }
    // A name that our own text mentions is never looked up, so each header must have it wherever the system's does.
    let everything: String = OWN_HEADERS.iter().map(|(name, _)| *name).chain(public_headers()).map(include).collect();
    ours.extend(Contents::of(&everything, false).mentioned);
    assert_eq!(&lacking & &ours, BTreeSet::new(), "mentioned by one of our headers, and missing from another");

    let listed: BTreeSet<_> = str::from_utf8(SYSTEM_NAMES).unwrap().lines().map(str::to_owned).collect();
    let wanted: String = (&(&listed | &lacking) - &ours).into_iter().map(|name| name + "\n").collect();
    if std::env::var_os("BLESS").is_some() {
        return std::fs::write(concat!(env!("CARGO_MANIFEST_DIR"), "/include/short/system-names.txt"), wanted).unwrap();
    }
    assert!(wanted.as_bytes() == SYSTEM_NAMES, "the list is out of date, and lacks {:?}", &lacking - &listed);
    assert!(listed.iter().all(|name| super::needs_system_headers(name.as_bytes())));
}

#[test]
fn every_value_type_layout_and_prototype_is_the_systems() {
    let mut text: String = public_headers().map(include).collect();
    let contents = Contents::of(&text, false);
    let predefined = Contents::of("", false);
    for (name, arguments) in contents.macros.difference(&predefined.macros) {
        if !name.starts_with("__") && !["_SIZE_T", "_WCHAR_T", "assert", "static_assert"].contains(&name.as_str()) {
            let is_expression = !name.ends_with("_H_") && name != "_VA_LIST_DEFINED";
            let argument = if name.ends_with("_C") { "1" } else { "x" };
            let call = arguments.map(|count| format!("({})", vec![argument; count].join(", "))).unwrap_or_default();
            // No function may compute with a `long double`.
            let operator = if name == "HUGE_VALL" { "sizeof" } else { "(void)" };
            text.extend(is_expression.then(|| format!("void use_{name}(double x) {{ {operator}({name}{call}); }}\n")));
        }
    }
    text.extend(contents.types.iter().map(|name| format!("{name} a_{};\n", name.replace(' ', "_"))));
    text.extend(contents.objects.iter().map(|name| format!("__typeof__({name}) *to_{name} = &{name};\n")));

    let [short, system] = [false, true].map(|system_headers| {
        let outcome = analyze(&text, &Options { system_headers, ..Options::default() }, MemoryFiles::over_disk());
        assert_eq!((outcome.messages.as_str(), outcome.files_read > 1), ("", system_headers));
        describe(&outcome.unit.unwrap(), &contents.objects)
    });
    let differences = short.iter().filter(|entry| !system.contains(*entry));
    let differences: Vec<_> = differences.chain(system.difference(&short)).map(String::as_str).collect();
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

#[test]
fn a_unit_gets_the_systems_headers_only_if_it_could_tell() {
    for (text, needs_system) in [
        (
            "#include <stdio.h>\n#include <math.h>\n#include <omp.h>\nint f(int y1) { return puts(\"flockfile\"); }",
            false,
        ),
        ("#include <stdio.h>\n#if __has_include(<pthread.h>)\nFILE *f;\n#endif", false),
        ("int flockfile;", false),
        ("#include <stdio.h>\n#include <pthread.h>", true),
        ("#define _GNU_SOURCE\n#include <math.h>\nvoid f(double *x) { sincos(1, x, x); }", true),
        ("#include <stdio.h>\nvoid f(void) { flockfile(stdout); }", true),
        ("#define LOCK flockfile\n#include <stdio.h>\nvoid f(void) { LOCK(stdout); }", true),
        ("#include <stdio.h>\n#define JOIN(a, b) a##b\nvoid f(void) { JOIN(flock, file)(stdout); }", true),
        ("#include <stdio.h>\nint f(void) { return stdout->_flags; }", true),
        ("#include <limits.h>\n#ifndef __GLIBC__\n#error\n#include <missing.h>\n#endif", true),
    ] {
        let outcome = analyze(text, &Options::default(), MemoryFiles::over_disk());
        assert_eq!((outcome.messages.as_str(), outcome.files_read > 1), ("", needs_system), "{text}");
    }
}

#[test]
fn starting_again_repeats_no_message() {
    let text = "#warning once\n#include <stdio.h>\n#include <pthread.h>";
    assert_eq!(analyze(text, &Options::default(), MemoryFiles::over_disk()).messages.lines().count(), 1);
}

#[test]
fn a_directory_of_the_user_comes_first() {
    let mut files = MemoryFiles::over_disk();
    files.insert("mine/stdio.h", "#include_next <stdio.h>\ntypedef FILE Mine;");
    let options = Options { include_directories: vec!["mine".into()], ..Options::default() };
    let outcome = analyze("#include <stdio.h>\nMine *file;", &options, files);
    assert_eq!((outcome.messages.as_str(), outcome.files_read), ("", 2));
}

#[test]
fn they_serve_a_machine_that_has_no_headers() {
    let text = public_headers().map(include).collect::<String>() + "int flockfile = sizeof(FILE);";
    for standard in ["gnu17", "c99", "c89"] {
        let options = Options { standard: Standard::from_flag(standard).unwrap(), ..Options::default() };
        assert_eq!(analyze(&text, &options, MemoryFiles::default()).messages, "");
    }
}

fn public_headers() -> impl Iterator<Item = &'static str> {
    SHORT_HEADERS.iter().map(|&(name, _)| name).filter(|name| !name.starts_with("__"))
}

fn include(header: &str) -> String {
    format!("#include <{header}>\n")
}

struct Outcome {
    unit: Option<Unit>,
    messages: String,
    files_read: usize,
}

fn analyze(text: &str, options: &Options, mut files: MemoryFiles) -> Outcome {
    files.insert("main.c", text);
    let (mut sources, mut diagnostics) = (SourceMap::default(), Diagnostics::default());
    let analysis = crate::analyze(Path::new("main.c"), options, &files, &mut sources, &mut diagnostics);
    let messages = render(&diagnostics.finish(&sources), &sources, Format::Short);
    Outcome { unit: analysis.unit, messages, files_read: analysis.included.len() }
}

/// The tree of each definition, the layout of its type, and the flags of the chosen functions.
fn describe(unit: &Unit, functions: &BTreeSet<String>) -> BTreeSet<String> {
    // Temporaries are printed with their numbers, which depend on how much was declared before.
    let tree = unit.to_string();
    let pieces =
        tree.split("variable variable").map(|piece| piece.trim_start_matches(|next: char| next.is_ascii_digit()));
    let mut text = pieces.collect::<Vec<_>>().join("temporary");
    for variable in unit.variables.values().filter(|variable| variable.global().is_some_and(|it| it.data.is_some())) {
        let crate::types::TypeKind::Record(record) = unit.types.kind(variable.ty) else { continue };
        for field in unit.types[record].fields.iter().map(|&field| &unit.types[field]) {
            let [whole, part] = [variable.name, field.name].map(|name| unit.names.text(name.unwrap()));
            if !part.starts_with('_') {
                writeln!(text, "{whole}.{part}: {} at {}", unit.types.spell(field.ty, &unit.names), field.offset)
                    .unwrap();
            }
        }
    }
    for function in unit.functions.values().filter(|function| functions.contains(&*unit.names.text(function.name))) {
        writeln!(text, "{}: {:?}", function.symbol.name, function.flags).unwrap();
    }
    text.replace("\n ", "\t").lines().map(str::to_owned).collect()
}

/// What a piece of text declares at file scope.
#[derive(Default)]
struct Contents {
    /// Each macro, and how many arguments it takes.
    macros: BTreeSet<(String, Option<usize>)>,
    /// Typedef names, and tags with their keyword.
    types: BTreeSet<String>,
    /// Functions and variables.
    objects: BTreeSet<String>,
    /// Enumerators, and the private members of structs.
    others: BTreeSet<String>,
    mentioned: BTreeSet<String>,
}

impl Contents {
    fn of(text: &str, system_headers: bool) -> Contents {
        let (path, options) = (Path::new("main.c"), Options { system_headers, ..Options::default() });
        let mut files = if system_headers { MemoryFiles::over_disk() } else { MemoryFiles::default() };
        files.insert(path, text);
        let (mut names, mut sources, mut diagnostics) = (Names::new(), SourceMap::default(), Diagnostics::default());
        let mut contents = Contents::default();

        let macros = preprocess_to_text(path, &options, &files, TextStyle::Definitions, &mut sources, &mut diagnostics);
        for head in str::from_utf8(&macros.text).unwrap().lines().filter_map(|line| line.split(' ').nth(1)) {
            let (name, parameters) = head.split_once('(').unzip();
            contents.macros.insert((name.unwrap_or(head).to_owned(), parameters.map(|list| list.split(',').count())));
        }
        let tokens =
            Preprocessor::run(path, &options, &files, &mut names, &mut sources, &mut diagnostics, |it| it.tokens());
        contents.add_declarations(&tokens.0, &names);
        contents.mentioned = names.spellings_from(0).map(|name| String::from_utf8_lossy(name).into_owned()).collect();

        let unit = analyze(text, &options, files).unit.unwrap();
        let text = |name| unit.names.text(name).into_owned();
        contents.types.extend(unit.types.records.values().filter_map(|record| {
            let tag = text(record.tag?);
            (!tag.starts_with("__va")).then(|| format!("{} {tag}", if record.is_union { "union" } else { "struct" }))
        }));
        contents.others.extend(unit.types.enums.values().filter_map(|it| it.tag).map(text));
        let members = unit.types.fields.values().filter_map(|field| field.name).map(text);
        contents.others.extend(members.filter(|name| name.starts_with('_') && !name.starts_with("__")));
        contents
    }

    fn add_declarations(&mut self, tokens: &[Token], names: &Names) {
        let text = |name: crate::syntax::Identifier| names.text(name.name).into_owned();
        let mut statements = Vec::new();
        crate::parse::parse(tokens, names, |statement| statements.push(statement));
        for statement in statements {
            match statement.kind {
                StatementKind::Function(function) => self.objects.extend(function.declarator.name.map(text)),
                StatementKind::Declaration(declaration) => {
                    if let Some(TypeSpecifier::Enum(tagged)) = declaration.specifiers.ty.as_deref() {
                        self.others.extend(tagged.body.iter().flatten().map(|enumerator| text(enumerator.name)));
                    }
                    let is_typedef = declaration.specifiers.keywords.contains(&Keyword::Typedef);
                    let declared = declaration.declarators.iter().filter_map(|(declarator, _)| declarator.name);
                    if is_typedef { &mut self.types } else { &mut self.objects }.extend(declared.map(text));
                }
                _ => {}
            }
        }
    }

    fn names(&self) -> BTreeSet<String> {
        let all = self.macros.iter().map(|(name, _)| name).chain(&self.types).chain(&self.objects).chain(&self.others);
        all.map(|name| name.rsplit(' ').next().unwrap().to_owned()).collect()
    }

    fn is_macro(&self, name: &str) -> bool {
        self.macros.iter().any(|(known, _)| known == name)
    }
}
