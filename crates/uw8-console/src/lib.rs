//! A deterministic headless MicroW8.
