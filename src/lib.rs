//! A lightweight compiler for C with OpenMP and OpenACC directives.
