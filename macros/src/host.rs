//! Tells whether rustc or an editor runs the macro.

use std::sync::LazyLock;

#[cfg(test)]
thread_local! {
    /// Lets a test stand in for an editor.
    pub static PRETENDS: std::cell::Cell<bool> = const { std::cell::Cell::new(false) };
}

/// Whether this is rust-analyzer's server. `cfg(rust_analyzer)` would tell only the crates of the user's workspace.
pub fn is_editor() -> bool {
    static IS_EDITOR: LazyLock<bool> = LazyLock::new(|| {
        let program = std::env::current_exe().unwrap_or_default();
        program.file_name().is_some_and(|name| name.to_string_lossy().starts_with("rust-analyzer"))
    });
    #[cfg(test)]
    if PRETENDS.get() {
        return true;
    }
    *IS_EDITOR
}
