//! What the fuzz targets share. `docs/limits.md` says how to run them.
#![forbid(unsafe_code)]

use std::path::Path;
use std::thread;

use gantry_frontend::diagnostic::{Diagnostics, Format, WarningOptions, render};
use gantry_frontend::options::Options;
use gantry_frontend::source::{MemoryFiles, SourceMap};

/// What the `gantry` command compiles on. The limits on nesting are chosen to fit in it.
const STACK_SIZE: usize = 1 << 30;

/// Just enough of the C library for the test programs, which are the seeds, to get past the checker.
const LIBRARY: &str = "#pragma once
#include <stddef.h>
#define assert(condition) ((condition) ? (void)0 : abort())
int printf(const char *, ...), strcmp(const char *, const char *);
void *malloc(size_t), *calloc(size_t, size_t), free(void *), abort(void), exit(int);
double sqrt(double), fabs(double);
";
const LIBRARY_HEADERS: [&str; 6] = ["assert.h", "math.h", "stdio.h", "stdlib.h", "string.h", "unistd.h"];

/// One C file, with all that the frontend needs to read it. Nothing comes from the disk.
pub struct Input {
    pub path: &'static Path,
    pub options: Options,
    pub files: MemoryFiles,
    pub sources: SourceMap,
    pub diagnostics: Diagnostics,
}

impl Input {
    pub fn new(text: &[u8]) -> Input {
        let path = Path::new("input.c");
        let mut files = MemoryFiles::default();
        files.insert(path, text);
        files.insert("library/library.h", LIBRARY);
        for name in LIBRARY_HEADERS {
            files.insert(Path::new("library").join(name), "#include <library.h>\n");
        }
        let mut warnings = WarningOptions::default();
        warnings.apply("-Wall");
        let diagnostics = Diagnostics::new(warnings.clone());
        let system_directories = vec!["library".into()];
        let options = Options { openmp: true, openacc: true, system_directories, warnings, ..Options::default() };
        Input { path, options, files, sources: SourceMap::default(), diagnostics }
    }

    /// Showing a message slices the source by its spans, so it finds the spans that are wrong.
    pub fn render_diagnostics(mut self) {
        let diagnostics = self.diagnostics.finish(&self.sources);
        render(&diagnostics, &self.sources, Format::Short);
        // The full form is slow, and any mistake is the first in some input.
        render(&diagnostics[..diagnostics.len().min(2)], &self.sources, Format::Report { colour: false });
    }
}

pub fn on_large_stack(work: impl FnOnce() + Send) {
    thread::scope(|scope| {
        thread::Builder::new().stack_size(STACK_SIZE).spawn_scoped(scope, work).expect("a thread can be started");
    });
}
