//! `gantry manual` and `gantry completions`. Both are made from the definitions that give `--help`.

use clap::CommandFactory;
use clap_mangen::Man;
use clap_mangen::roff::{Roff, roman};

use super::{Command, Failure, output};

pub(super) fn page() -> Result<(), Failure> {
    let mut gantry = Command::command();
    gantry.build();
    let mut page = Vec::new();
    let man = Man::new(gantry.clone());
    for section in [Man::render_title, Man::render_name_section, Man::render_synopsis_section] {
        section(&man, &mut page).expect("writing to memory cannot fail");
    }
    page.extend(help_section("DESCRIPTION", &mut gantry).bytes());
    for command in gantry.get_subcommands_mut().filter(|command| command.get_name() != "help") {
        page.extend(help_section(&format!("GANTRY {}", command.get_name().to_uppercase()), command).bytes());
    }
    output::print(page)
}

/// The help keeps its own columns, because those of the flags in gcc's style are not clap's to lay out.
fn help_section(title: &str, command: &mut clap::Command) -> String {
    let mut section = Roff::new();
    section.control("SH", [title]).control("nf", []);
    for line in command.render_help().to_string().lines() {
        section.text([roman(line)]);
    }
    section.control("fi", []).to_roff()
}

pub(super) fn completions(shell: clap_complete::Shell) -> Result<(), Failure> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Command::command(), "gantry", &mut script);
    output::print(script)
}
