//! Feeds the macro random and mutated programs.
