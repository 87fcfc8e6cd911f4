//! Runs Cargo for the guests' target from inside a build or a test of the host.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, io};

const TARGET: &str = "wasm32-wasip2";

/// Starts of the names of variables that set up the host's build. Rust flags among them would displace those of
/// `plugins/.cargo/config.toml`, and Clippy's wrapper would have every guest built twice.
const HOST_SETTINGS: &[&str] = &[
    "CARGO_BUILD_BUILD_DIR",
    "CARGO_BUILD_RUST",
    "CARGO_ENCODED_RUSTFLAGS",
    "CARGO_INCREMENTAL",
    "CARGO_PROFILE_",
    "CLIPPY_",
    "RUSTC_WORKSPACE_WRAPPER",
    "RUSTC_WRAPPER",
    "RUSTFLAGS",
];

/// Builds libraries in release mode, with the settings of the `plugins` folder, and gives the components made.
///
/// All profiles share one folder below `host_target_dir`. It is not the host's own, which the calling Cargo has locked.
pub fn build_components(plugins: &Path, host_target_dir: &Path, arguments: &[&str]) -> io::Result<Vec<PathBuf>> {
    require_target()?;
    let target_dir = host_target_dir.join("guests");
    let mut cargo = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    cargo.current_dir(plugins).args(["build", "--release", "--lib", "--target", TARGET]).args(arguments);
    cargo.arg("--message-format=json-render-diagnostics").arg("--target-dir").arg(&target_dir);
    for (name, _) in env::vars_os() {
        if HOST_SETTINGS.iter().any(|start| name.to_string_lossy().starts_with(start)) {
            cargo.env_remove(name);
        }
    }
    let output = cargo.stderr(Stdio::inherit()).output()?;
    if !output.status.success() {
        return Err(io::Error::other("the guests did not compile: Cargo's errors are above"));
    }
    // Cargo's report says what this build made, while the folder also holds what other builds left there.
    let made = target_dir.join(TARGET).join("release");
    let report = String::from_utf8_lossy(&output.stdout);
    let paths = report.split('"').filter(|text| text.ends_with(".wasm")).map(Path::new);
    // A dependency may be a dynamic library too, and is no plugin.
    let paths = paths.filter(|path| !path.parent().is_some_and(|folder| folder.ends_with("deps")));
    Ok(paths.filter_map(Path::file_name).map(|name| made.join(name)).collect())
}

fn require_target() -> io::Result<()> {
    let mut rustc = Command::new(env::var_os("RUSTC").unwrap_or_else(|| "rustc".into()));
    let output = rustc.args(["--print", "target-libdir", "--target", TARGET]).output()?;
    if Path::new(String::from_utf8_lossy(&output.stdout).trim()).is_dir() {
        return Ok(());
    }
    Err(io::Error::other(format!("plugins need Rust's {TARGET} target: run `rustup target add {TARGET}`")))
}
