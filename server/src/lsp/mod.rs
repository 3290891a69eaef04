//! The language server.

pub(crate) fn serve() {}
