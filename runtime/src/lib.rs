//! Teams, schedules, the data environment and devices for code that gantry compiled.
