//! File tests for passes.
//!
//! `tests/filetests/PASS/CASE.nir` is a shader whose first lines say what to do with it:
//!
//! ```text
//! // pass: nir_opt_peephole_select=limit:8    (any number; the folder's name if there is none)
//! // set: tgsi.lower_fabs=true                (any number)
//! // unchanged                                (the passes must make no progress)
//! // changes results                          (the interpreter must not compare before and after)
//! ```
//!
//! A file with two shaders is a producer and its consumer. Input and output must validate and,
//! where the interpreter can run them, compute the same. Unless the case is `unchanged`, the output
//! or the refusal must match `CASE.snap`. To bless it, run with `INSTA_UPDATE=always` and read the
//! difference. `FILETEST=text` runs only the cases whose path holds that text.
