//! Runs plugins as WebAssembly components, within limits.
