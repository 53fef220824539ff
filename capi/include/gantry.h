/* gantry: compile, call and reload C with OpenMP and OpenACC inside a running program.
 *
 * This is no sandbox. The code that you load runs in your process, with all its rights.
 *
 * Ownership. Whatever you get through a non-const pointer to a gantry type is yours, and has a `_free` function, which
 * accepts NULL. They can be freed in any order: a function keeps its module loaded, and a module its engine. The library
 * copies every string and array that it is given. Names and types are UTF-8. Nothing may be freed while a call that
 * was given it is in progress, whether by another thread or by a callback.
 *
 * Errors. A function that can fail returns a status. If its `report` is not NULL, `*report` is set whether it fails or
 * not: to a report that you must free, or to NULL if there is nothing to tell.
 *
 * Threads. Any thread may use an engine, a module or a function, and several may at once. */
#ifndef GANTRY_H
#define GANTRY_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct gantry_options gantry_options;
typedef struct gantry_engine gantry_engine;
typedef struct gantry_module gantry_module;
typedef struct gantry_function gantry_function;
typedef struct gantry_watcher gantry_watcher;
typedef struct gantry_job gantry_job;

/* Later versions may add values to the enums, and members to the end of the structs that the library allocates. */
typedef enum gantry_status {
    GANTRY_OK,
    GANTRY_COMPILE_ERROR,  /* The sources do not compile or link. */
    GANTRY_NOT_FOUND,      /* The module has no such name, or no longer has. */
    GANTRY_MISMATCH,       /* The type is not the one that was asked for, or no longer is. */
    GANTRY_FAULT,          /* The code went wrong while it ran. The engine can still be used. */
    GANTRY_INTERNAL_ERROR, /* The system has refused something, or gantry has a bug. */
    GANTRY_NULL_ARGUMENT   /* A pointer that is needed is NULL. */
} gantry_status;

typedef struct gantry_diagnostic {
    int is_error;
    const char *name; /* Stable: "undefined-reference", or for a fault "null-pointer", "deadline" and so on. */
    const char *message;
    const char *file; /* Empty, with a line of 0, if there is no place. */
    unsigned line, column;
    const char *rendered; /* For people, with the source lines or the functions in progress. */
} gantry_diagnostic;

/* A C function in progress, and where it had got to. */
typedef struct gantry_frame {
    const char *function, *file;
    unsigned line, column;
} gantry_frame;

/* Each list ends with NULL. */
typedef struct gantry_report {
    const char *message;                         /* The whole error as text. Empty after a success. */
    const gantry_diagnostic *const *diagnostics; /* Errors and warnings, or the one fault. */
    const char *const *recompiled;               /* The functions that a reload gave new machine code. */
    const char *const *reset;                    /* The variables that lost their values, as when their type changed. */
    const gantry_frame *const *frames;           /* After a fault, the functions in progress, innermost first. */
} gantry_report;

void gantry_report_free(gantry_report *report);

/* ---- Engines ---- */

typedef enum gantry_device { GANTRY_DEVICE_AUTO, GANTRY_DEVICE_CUDA, GANTRY_DEVICE_SIM, GANTRY_DEVICE_HOST } gantry_device;

gantry_options *gantry_options_new(void);
void gantry_options_free(gantry_options *options);
void gantry_options_define(gantry_options *options, const char *name, const char *value);
void gantry_options_include_directory(gantry_options *options, const char *directory);
/* A header in memory, which every module can include. */
void gantry_options_header(gantry_options *options, const char *name, const char *text);
/* One of the host's functions or variables. The code must declare it itself. */
void gantry_options_symbol(gantry_options *options, const char *name, const void *address);
/* The number in -O. The default is 0. */
void gantry_options_optimization_level(gantry_options *options, unsigned level);
/* "-Wall", "-Werror" and so on. */
void gantry_options_warning_flag(gantry_options *options, const char *flag);
void gantry_options_device(gantry_options *options, gantry_device device);
/* The default size of a team. 0 is one thread for each processor. */
void gantry_options_threads(gantry_options *options, size_t threads);
/* Every call that takes longer ends with a fault. 0 or less means no deadline, which is the default. */
void gantry_options_deadline(gantry_options *options, double seconds);
/* With 0, loops are a little faster, and neither a deadline nor a fault on another thread can end one. */
void gantry_options_interruptible(gantry_options *options, int interruptible);
/* Obey OMP_NUM_THREADS, GANTRY_DEVICE and their kin. */
void gantry_options_read_environment(gantry_options *options);
/* Receives the runtime's notes and warnings, on any thread. The text lasts until it returns. */
void gantry_options_on_message(gantry_options *options, void (*receive)(void *data, const char *text), void *data);
/* Runs teams on the host's job system of `threads` threads. `spawn` is called on any thread, and should queue the job.
 * Pass each job to gantry_job_run once, which also frees it. If jobs are slow to start, teams are smaller. */
void gantry_options_executor(gantry_options *options, size_t threads, void (*spawn)(void *data, gantry_job *job), void *data);
void gantry_job_run(gantry_job *job);

/* NULL options are the defaults. The options stay yours. */
gantry_engine *gantry_engine_new(const gantry_options *options);
void gantry_engine_free(gantry_engine *engine);

/* ---- Modules ---- */

typedef struct gantry_source {
    const char *name; /* A path, or what messages and #include call the text. */
    const char *text; /* NULL for a file on the disk. */
    int is_header;    /* The text is to be included, and not compiled by itself. */
} gantry_source;

/* Compiles and links the sources, and runs their constructors. `*module` is NULL after a failure. */
gantry_status gantry_load(const gantry_engine *engine, const gantry_source *sources, size_t count, gantry_module **module,
                          gantry_report **report);
/* Replaces the sources with the same names, adds the others, reads all files again, and replaces the code. `count` may be
 * 0. Functions stay valid, variables keep their values, and after a compile error the old code stays. After a fault in a
 * constructor the new code stays, the report has its lists, and the next reload runs that constructor again. */
gantry_status gantry_reload(const gantry_module *module, const gantry_source *sources, size_t count, gantry_report **report);
void gantry_module_free(gantry_module *module);

/* Follows the module's files and all that they include. */
gantry_status gantry_watch(const gantry_module *module, gantry_watcher **watcher, gantry_report **report);
/* Whether a file has changed since the last call. It does not wait. One thread at a time may use a watcher. */
int gantry_watcher_has_changed(gantry_watcher *watcher);
/* The same, but waits up to this long for a change. INFINITY is allowed. */
int gantry_watcher_wait(gantry_watcher *watcher, double seconds);
void gantry_watcher_free(gantry_watcher *watcher);

/* ---- Functions, variables and types ----
 *
 * A `type` is written as it would be at the end of the file that defines the name: "float (struct Body *, int)". The
 * look-up fails unless the name has that type. If a reload changes it, or a struct that it leads to, calls fail. */

gantry_status gantry_find_function(const gantry_module *module, const char *name, const char *type,
                                   gantry_function **function, gantry_report **report);
/* `arguments` holds the address of each argument, and may be NULL if there are none.
 * `result` may be NULL if the function returns void. */
gantry_status gantry_call(const gantry_function *function, void *result, const void *const *arguments, gantry_report **report);
/* Replaces the engine's deadline. 0 or less means none. No other thread may use the function meanwhile. */
void gantry_function_set_deadline(gantry_function *function, double seconds);
void gantry_function_free(gantry_function *function);

/* The address is valid while the module is loaded. Look it up again when a reload lists the variable as reset.
 * A const variable is in read-only memory. A static local is called "function.name". */
gantry_status gantry_find_global(const gantry_module *module, const char *name, const char *type, void **address,
                                 gantry_report **report);

typedef struct gantry_field {
    const char *name, *type;
    size_t offset, size;
    unsigned first_bit, bits; /* Both 0 unless it is a bit-field. */
} gantry_field;

typedef struct gantry_layout {
    size_t size, alignment;
    const gantry_field *const *fields; /* Ends with NULL. */
} gantry_layout;

/* `name` is "struct Tag" or a typedef name. */
gantry_status gantry_find_layout(const gantry_module *module, const char *name, gantry_layout **layout, gantry_report **report);
void gantry_layout_free(gantry_layout *layout);

#ifdef __cplusplus
}
#endif
#endif
