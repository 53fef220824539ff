//! The unit's files, and its line program.

use gantry_ir::Span;
use gimli::write::{AttributeValue, LineProgram, LineString, UnitEntryId};

use super::{ENCODING, Writer, address};
use crate::unit::SymbolIndex;

impl Writer<'_> {
    pub(super) fn lines(&mut self, code: Option<SymbolIndex>) {
        let shown = |path: &str| {
            Some(self.table.mapped(path).replace('\0', "")).filter(|it| !it.is_empty()).unwrap_or(".".to_owned())
        };
        let (directory, paths): (_, Vec<_>) =
            (shown(&self.table.directory), self.unit.lines.files.iter().map(|it| shown(it)).collect());
        let (root, name) = (self.dwarf.unit.root(), paths.first().map_or("unnamed", String::as_str));
        self.set_text(root, gimli::DW_AT_name, name);
        self.set_text(root, gimli::DW_AT_comp_dir, &directory);
        let text = |text: &str| LineString::String(text.into());
        let mut program = LineProgram::new(ENCODING, Default::default(), text(&directory), None, text(name), None);
        self.files = paths.iter().map(|path| program.add_file(text(path), program.default_directory(), None)).collect();
        if let Some(code) = code {
            self.rows(&mut program, code);
        }
        self.dwarf.unit.line_program = program;
    }

    fn rows(&self, program: &mut LineProgram, code: SymbolIndex) {
        for function in
            self.unit.lines.functions.iter().filter(|it| it.rows.first().is_some_and(|it| it.span.line != 0))
        {
            program.begin_sequence(Some(address(code, function.offset)));
            let mut previous = Span::default();
            for (number, row) in function.rows.iter().enumerate() {
                let Some(&file) = self.files.get(row.span.file as usize) else { continue };
                let out = program.row();
                (out.address_offset, out.file) = (row.offset.into(), file);
                (out.line, out.column) = (row.span.line.into(), row.span.column.into());
                // The code that stores the parameters has the function's own span, so it is all in the first row.
                out.prologue_end = number == 1;
                out.is_statement = out.prologue_end || (previous.file, previous.line) != (row.span.file, row.span.line);
                program.generate_row();
                previous = row.span;
            }
            program.end_sequence(function.size);
        }
    }

    pub(super) fn set_position(&mut self, entry: UnitEntryId, span: Span) {
        if let Some(&file) = self.files.get(span.file as usize).filter(|_| span.line != 0) {
            self.set(entry, gimli::DW_AT_decl_file, AttributeValue::FileIndex(Some(file)));
            self.set(entry, gimli::DW_AT_decl_line, AttributeValue::Udata(span.line.into()));
        }
    }
}
