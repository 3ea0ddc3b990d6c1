//! The language, through the public API.
