//! Small sources, and what the preprocessor must make of them.

use super::*;
use crate::diagnostic::{Format, render};
use crate::options::{MacroOption, Standard};
use crate::source::MemoryFiles;

struct Outcome {
    /// The spellings of the tokens, with a space between each two.
    text: String,
    tokens: Vec<Token>,
    diagnostics: Vec<Diagnostic>,
    sources: SourceMap,
    included: Vec<IncludedFile>,
}

fn run_with(options: &Options, contents: &[(&str, &[u8])]) -> Outcome {
    let mut files = MemoryFiles::default();
    contents.iter().for_each(|&(path, bytes)| files.insert(path, bytes));
    let (mut names, mut sources) = (Names::new(), SourceMap::default());
    let mut diagnostics = Diagnostics::new(options.warnings.clone());
    let Preprocessed { tokens, included, .. } =
        preprocess(Path::new(contents[0].0), options, &files, &mut names, &mut sources, &mut diagnostics);
    let text = tokens.iter().map(|token| token.kind.spelling(&names)).collect::<Vec<_>>().join(" ");
    Outcome { text, tokens, diagnostics: diagnostics.finish(&sources), sources, included }
}

fn run(source: impl AsRef<[u8]>) -> Outcome {
    run_with(&Options { openmp: true, ..Options::default() }, &[("a.c", source.as_ref())])
}

impl Outcome {
    fn short(&self) -> String {
        render(&self.diagnostics, &self.sources, Format::Short)
    }
}

#[track_caller]
fn expands(rows: &[(&str, &str)]) {
    for (source, expected) in rows {
        let outcome = run(source);
        assert_eq!((outcome.text.as_str(), outcome.short().as_str()), (*expected, ""), "for {source:?}");
    }
}

#[test]
fn lexing() {
    expands(&[
        ("a+++b<<=c...d..e->f", "a ++ + b <<= c ... d . . e -> f"),
        ("1e+5 0x1p-2f 1.2.3 .5+1", "1e+5 0x1p-2f 1.2.3 .5 + 1"),
        ("L'a' u8\"b\" U\"\\\"\" x\"c\"", "L'a' u8\"b\" U\"\\\"\" x \"c\""),
        ("in\\\nt +\\ \n= \"a\\\nb\" /\\\n* c *\\\n/ d // e\\\nf\ng\\", "int += \"ab\" d g"),
        ("%:define X <:1:> <%%>\nX", "[ 1 ] { }"),
        ("#define caf\\u00e9 1\ncafé $x", "1 $x"),
        ("__inline__ __const", "inline const"),
    ]);
}

#[test]
fn rescanning() {
    expands(&[
        ("#define a a b\n#define b a\na", "a a"),
        ("#define f(x) x f\nf(1)(2)", "1 f ( 2 )"),
        ("#define f(x) [x]\n#define g f\ng\n(1) g;", "[ 1 ] f ;"),
        ("#define f(x) x\n#define z z+1\nf(f(z))", "z + 1"),
        ("#define f(x, y) y x\n#define open f(1,\nopen (2, 3))", "( 2 , 3 ) 1"),
        ("#define e\n#define later(m) m e\n#define id(x) x\n#define k() 1\nlater(k)() id(later(k)())", "k ( ) 1"),
        ("#define f(x) x\nf(\n#ifdef f\n1\n#else\n2\n#endif\n)", "1"),
        ("#define twice(x) x x\ntwice(__COUNTER__) __COUNTER__", "0 0 1"),
    ]);
}

#[test]
fn operators() {
    expands(&[
        ("#define s(x) #x\ns( a  +\n\"b\\n\" '\"' ) s()", r#""a + \"b\\n\" '\"'" """#),
        ("#define s(x) #x\n#define t(x) s(x)\n#define e\n#define n 1\nt(a n+e b e;)", "\"a 1+ b ;\""),
        ("#define j(a, b, c) a##b##c\nj(1,2,3) j(,x,) j(,,) j(<,<,=) j(a b,,c d)", "123 x <<= a bc d"),
        ("#define n 1\n#define j(a) a##n n##a a\nj(n)", "nn nn 1"),
        ("#define w(x) L ## #x\nw(a)", "L\"a\""),
        ("#define p(f, ...) g(f, ## __VA_ARGS__)\np(1) p(1,) p(1,2,3)", "g ( 1 ) g ( 1 , ) g ( 1 , 2 , 3 )"),
        ("#define p(rest...) g(0, ## rest)\np() p(1)", "g ( 0 ) g ( 0 , 1 )"),
        ("#define e\n#define o(a, ...) a __VA_OPT__(+ (__VA_ARGS__))\no(1) o(2, e) o(3, 4)", "1 2 3 + ( 4 )"),
        ("#define o(a, ...) a ## __VA_OPT__(x y) #__VA_OPT__(a)\no(p) o(q, 1)", "p \"\" qx y \"q\""),
    ]);
}

#[test]
fn conditions() {
    let truths = [
        "1 + 2 * 3 == 7 && 7 / 2 == 3 && -7 % 2 == -1",
        "-1 < 0 && -1 > 0u && 0xFFFFFFFFFFFFFFFF > 0 && (1 ? -1 : 0u) > 0",
        "-8 >> 1 == -4 && 1 << 62 > 0 && ~0u >> 63 == 1",
        "1 || 1 / 0",
        "0 ? 1 / 0 : 0 ? 0 : 2",
        "'a' == 97 && '\\377' < 0 && '\\x41' == 'A' && '\\n' == 10 && L'é' == 0xE9",
        "defined __GANTRY__ && !defined(nothing) && !nothing && _OPENMP == 201811",
        "__has_include(<stddef.h>) && !__has_include(\"nothing.h\")",
        "__has_attribute(__packed__) && __has_builtin(__builtin_bswap32) && !__has_builtin(nothing)",
    ];
    for truth in truths {
        expands(&[(&format!("#if {truth}\nyes\n#else\nno\n#endif"), "yes")]);
    }
    expands(&[
        ("#if 0\n#if (\n#else\ndon't\n#endif\n#elif 1\na\n#elif 1 / 0\nb\n#else\nc\n#endif", "a"),
        ("#if 0\n/*\n#endif\n*/ \"/*\"\n#else\na\n#endif", "a"),
        ("#define has defined(has)\n#if has\na\n#endif", "a"),
    ]);
}

#[test]
fn pragmas_and_lines() {
    expands(&[
        ("#define N 4\n#pragma omp parallel num_threads(N)\n;", "#pragma omp parallel num_threads ( 4 ) end of line ;"),
        ("#define P(x) _Pragma(#x)\n#define id(x) x\nid(a P(omp barrier) b)", "a #pragma omp barrier end of line b"),
        ("#define id(x) x\nid(a\n#pragma omp x, y\nb)", "a #pragma omp x , y end of line b"),
        ("#pragma scop\n#pragma GCC ivdep\n#pragma\n#\na", "a"),
        ("#define X 1\n#pragma push_macro(\"X\")\n#undef X\nX\n#pragma pop_macro(\"X\")\nX", "X 1"),
        ("#define L __LINE__\nL\n#line 40 \"b.y\"\nL __FILE__", "2 40 \"b.y\""),
        ("__DATE__ __TIME__", "\"Jan  1 1970\" \"00:00:00\""),
    ]);
}

#[test]
fn faults_are_located() {
    let rows = [
        ("a @", "a.c:1:3: error: stray `@`"),
        ("\"a", "a.c:1:1: error: this string has no closing"),
        ("a\n/* b", "a.c:2:1: error: this comment has no closing"),
        ("#if 1", "a.c:1:1: error: this `#if` has no `#endif`"),
        ("#if 0\n#else\n#else\n#endif", "a.c:3:1: error: `#else` comes after `#else`"),
        ("#if 1 +\n#endif", "a.c:1:7: error: expected a value"),
        ("#if 1.5\n#endif", "a.c:1:5: error: `1.5` is not a valid integer"),
        ("#incldue <a>", "a.c:1:2: error: unknown preprocessing directive `#incldue`"),
        ("#include <a.h>\n@", "a.c:1:10: error: cannot find `a.h`"),
        ("#error it's bad", "a.c:1:1: error: #error it's bad"),
        ("#define f(a) #b", "a.c:1:14: error: in macro `f`, `#` must be followed"),
        ("#define f(a) a\nf(1, 2)", "a.c:2:1: error: macro `f` takes 1 argument, not 2"),
        ("#define f(a) a\nf(1", "a.c:2:1: error: the call of macro `f` has no closing"),
        ("#define f(a) a##/\nf(/)", "a.c:2:1: error: pasting `/` and `/`"),
        ("#define X 1\n#define X  1\n#define X 2", "a.c:3:9: warning: macro `X` is redefined"),
        ("#pragma acc loop", "a.c:1:1: warning: `#pragma acc loop` is ignored"),
        ("#include \"a.c\"", "a.c:1:10: error: this goes past the limit of 200 nested `#include`"),
    ];
    for (source, expected) in rows {
        let short = run(source).short();
        assert!(short.starts_with(expected) && short.lines().count() == 1, "{source:?} gave {short}");
    }
}

#[test]
fn growth_is_refused() {
    let nest = |open: &str, depth| format!("{}1{}", open.repeat(depth), ")".repeat(depth));
    let sources = [
        format!("#define f(x) x x x x x x x x x x\n{}", nest("f(", 12)),
        format!("#define f(x) x\n{}", nest("f(", 300)),
        format!("#if {}\n#endif", nest("(", 300)),
    ];
    for source in sources {
        assert_eq!(run(source).diagnostics.iter().map(|d| d.kind).collect::<Vec<_>>(), [kinds::PREPROCESSOR_LIMIT]);
    }
}

#[test]
fn headers_are_searched_in_order() {
    let options = Options {
        include_directories: vec!["first".into()],
        system_directories: vec!["system".into()],
        forced_includes: vec!["forced.h".into()],
        macros: vec![MacroOption::Define("NAME=<x.h>".into()), MacroOption::Undefine("linux".into())],
        ..Options::default()
    };
    let main = b"#include NAME\n#include \"x.h\"\n#include \"../my src/x.h\"\n#include <g.h>\n#include <g.h>\nlinux";
    let outcome = run_with(
        &options,
        &[
            ("my src/é.c", main),
            ("my src/x.h", b"#pragma once\nbeside"),
            ("first/x.h", b"first\n#include_next <x.h>"),
            ("system/x.h", b"system\n#define R 1\n#define R 2"),
            ("first/g.h", b"#ifndef G\n#define G\nonce\n#else\nagain\n#endif"),
            ("forced.h", b"forced"),
        ],
    );
    assert_eq!((outcome.text.as_str(), outcome.short().as_str()), ("forced first system beside once again linux", ""));
    let included: Vec<_> = outcome.included.iter().map(|file| (file.path.to_str().unwrap(), file.is_system)).collect();
    assert_eq!(included[..4], [("my src/é.c", false), ("forced.h", false), ("first/x.h", false), ("system/x.h", true)]);
}

#[test]
fn strict_standards_have_trigraphs_and_fewer_keywords() {
    let options = Options { standard: Standard::from_flag("c89").unwrap(), ..Options::default() };
    let outcome = run_with(&options, &[("a.c", b"inline __inline ??( __STDC_VERSION__")]);
    assert_eq!(outcome.text, "inline inline [ __STDC_VERSION__");
    assert!(matches!(outcome.tokens[0].kind, TokenKind::Identifier(_)));
    assert_eq!(outcome.tokens[1].kind, TokenKind::Keyword(Keyword::Inline));
}

#[test]
fn the_way_a_file_was_saved_makes_no_difference() {
    let clean = run("#define X \\\n 1 /* e */\n\tX @\n");
    let saved = run(b"\xEF\xBB\xBF#define X \\\r\n 1 /* \xE9 */\r\n\tX @");
    assert_eq!((&saved.text, saved.short()), (&clean.text, clean.short()));
}

#[test]
fn locations_lead_back_to_spans() {
    let Outcome { tokens, sources, .. } = run("#define inner 1\n#define outer (inner)\n#line 70\n  outer");
    let location = sources.location(tokens[1].span).unwrap();
    assert_eq!((sources.path(location.file), location.line, location.column), ("a.c", 70, 3));
    assert_eq!(sources.snippet(sources.span_at("a.c", 70, 3).unwrap()), b"outer");
}

#[test]
fn warning_flags_apply() {
    for (flags, expected) in [
        ("", "warning"),
        ("-w", ""),
        ("-Wno-cpp", ""),
        ("-Werror", "error"),
        ("-Werror=cpp", "error"),
        ("-Wno-error=cpp -Werror", "warning"),
    ] {
        let mut options = Options::default();
        flags.split_whitespace().for_each(|flag| options.warnings.apply(flag));
        let short = run_with(&options, &[("a.c", b"#warning x")]).short();
        assert_eq!(short.split(": ").nth(1).unwrap_or(""), expected, "with {flags}");
    }
}

#[test]
fn reports_show_the_macro() {
    let Outcome { diagnostics, sources, .. } = run(b"\x0C/* \xE9 */\n#define BAD(x) x @\n/* \xE9 */ BAD(1)");
    let report = render(&diagnostics, &sources, Format::Report { colour: false });
    assert!(report.starts_with("a.c:3:9: error: stray `@` in the program [stray-character]\n"), "{report}");
    assert!(report.contains("2 │ #define BAD(x) x @") && report.contains("in expansion of macro `BAD`"), "{report}");
    assert!(!report.contains('\x1B'));
    let json: serde_json::Value = serde_json::from_str(&render(&diagnostics, &sources, Format::Json)).unwrap();
    assert_eq!((&json["span"]["end_column"], &json["related"][0]["span"]["line"]), (&15.into(), &2.into()));
}

#[test]
fn printed_text_reads_back_as_the_same_tokens_on_the_same_lines() {
    let source =
        "#include <stdint.h>\n#define m -\n#define id(x) x\n-m id(a)id(b) id(1).\n\nx _Pragma(\"omp flush\") y";
    let mut files = MemoryFiles::default();
    files.insert("a.c", source);
    let options = Options { openmp: true, ..Options::default() };
    let (sources, diagnostics) = (&mut SourceMap::default(), &mut Diagnostics::default());
    let printed =
        preprocess_to_text(Path::new("a.c"), &options, &files, TextStyle::WithLineMarkers, sources, diagnostics);
    let (first, second) = (run(source), run(printed.text));
    let lines = |outcome: &Outcome| -> Vec<u32> {
        outcome.tokens.iter().map(|token| outcome.sources.location(token.span).unwrap().line).collect()
    };
    assert_eq!((&first.text, lines(&first)), (&second.text, lines(&second)));
}

#[test]
fn no_sequence_of_fragments_panics() {
    let fragments: Vec<&str> = "\n|\n|\n#define |\n#define f(x,...) |\n#if |\n#else|\n#endif|\n#pragma omp |\n#line |\
        \n#include |f|f(|x|(|)|)|,|#|##| |\\|\"|'|/*|*/|//|1|__VA_OPT__(|__VA_ARGS__|_Pragma(|\"omp f(\"|defined|\
        __has_include(|__LINE__|é|\\u00|%:|?|."
        .split('|')
        .collect();
    let mut state = 1_u64;
    let mut next = || {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        fragments[(state >> 33) as usize % fragments.len()]
    };
    for _ in 0..500 {
        let source: String = (0..40).map(|_| next()).collect();
        let Outcome { diagnostics, sources, .. } = run(&source);
        assert!(diagnostics.iter().all(|diagnostic| sources.location(diagnostic.span).is_some()), "for {source:?}");
        assert_eq!(render(&diagnostics, &sources, Format::Report { colour: true }).is_empty(), diagnostics.is_empty());
    }
}
