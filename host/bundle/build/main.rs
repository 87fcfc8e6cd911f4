//! Compiles the bundled plugins, and writes the tables that embed them, the SDK's sources and the samples.

mod guest_cargo;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use sha2::{Digest, Sha256};

const PREBUILT: &str = "TASKBAG_PREBUILT_PLUGINS";
const PRECOMPILED: &str = "TASKBAG_PRECOMPILED";
const SOURCE_FOLDERS: [&str; 5] = ["sdk/rust", "sdk/clipper", "sdk/python/src/taskbag_sdk", "sdk/templates", "wit"];
/// Folders that tools write among the sources.
const BUILD_FOLDERS: [&str; 4] = ["target", "__pycache__", ".mypy_cache", ".ruff_cache"];

/// Files to embed, by the name that each is embedded under.
type Table = BTreeMap<String, PathBuf>;

fn main() {
    if let Err(error) = bundle() {
        eprintln!("error: {error}");
        std::process::exit(1);
    }
}

fn bundle() -> io::Result<()> {
    let root = ancestor(Path::new(env!("CARGO_MANIFEST_DIR")), 2)?;
    let out_dir = PathBuf::from(env::var_os("OUT_DIR").ok_or_else(|| io::Error::other("Cargo set no OUT_DIR"))?);
    println!("cargo::rerun-if-env-changed={PREBUILT}");
    let components = match env::var_os(PREBUILT).filter(|folder| !folder.is_empty()) {
        Some(folder) => prebuilt(&root.join(folder))?,
        // OUT_DIR is TARGET_DIR/PROFILE/build/PACKAGE/out.
        None => compile(&root.join("plugins"), ancestor(&out_dir, 4)?)?,
    };
    write_table(&out_dir.join("components.rs"), &by_package_name(components), |name, file| {
        // The copy stays as it was hashed, whatever later builds do to the original.
        let (bytes, copy) = (fs::read(file)?, out_dir.join(format!("{name}.wasm")));
        fs::write(&copy, &bytes)?;
        let sha256: [u8; 32] = Sha256::digest(bytes).into();
        Ok(format!("Component {{ name: {name:?}, bytes: include_bytes!({copy:?}), sha256: {sha256:?} }}"))
    })?;
    fs::write(out_dir.join("precompiled.rs"), precompiled(root))?;
    let embed = |name: &str, file: &Path| Ok(format!("({name:?}, include_bytes!({file:?}))"));
    write_table(&out_dir.join("sources.rs"), &sources(root)?, embed)?;
    let samples = root.join("samples");
    write_table(&out_dir.join("samples.rs"), &by_path_from(&samples, watched_files(&samples)?)?, embed)
}

/// The expression that embeds the precompiled code, if there is any.
fn precompiled(root: &Path) -> String {
    println!("cargo::rerun-if-env-changed={PRECOMPILED}");
    let file = env::var_os(PRECOMPILED).filter(|file| !file.is_empty());
    file.map_or("None".into(), |file| format!("Some(include_bytes!({:?}))", root.join(file)))
}

fn prebuilt(folder: &Path) -> io::Result<Vec<PathBuf>> {
    watch(folder);
    let unreadable = |error| io::Error::other(format!("{PREBUILT} names {}: {error}", folder.display()));
    let mut files = entries(folder).map_err(unreadable)?;
    files.retain(|file| file.extension().is_some_and(|extension| extension == "wasm"));
    Ok(files)
}

fn compile(plugins: &Path, host_target_dir: &Path) -> io::Result<Vec<PathBuf>> {
    watched_files(plugins)?;
    // An installation gets the versions that were tested. In development the lock file follows the manifests.
    let is_release = env::var("PROFILE").is_ok_and(|profile| profile == "release");
    guest_cargo::build_components(plugins, host_target_dir, if is_release { &["--locked"] } else { &[] })
}

/// Cargo spells a package's hyphens as underscores in the name of its library.
fn by_package_name(components: Vec<PathBuf>) -> Table {
    let name = |file: &Path| file.file_stem().unwrap_or_default().to_string_lossy().replace('_', "-");
    components.into_iter().map(|file| (name(&file), file)).collect()
}

fn sources(root: &Path) -> io::Result<Table> {
    let mut files = watched_files(&root.join("sdk"))?;
    files.extend(watched_files(&root.join("wit"))?);
    let is_source = |file: &PathBuf| SOURCE_FOLDERS.iter().any(|folder| file.starts_with(root.join(folder)));
    files.retain(|file| is_source(file) && !file.ends_with("Cargo.lock"));
    by_path_from(root, files)
}

/// The paths have `/` between their names on every system.
fn by_path_from(folder: &Path, files: Vec<PathBuf>) -> io::Result<Table> {
    let mut table = Table::new();
    for file in files {
        let path = file.strip_prefix(folder).map_err(io::Error::other)?;
        let parts: Vec<_> = path.iter().map(|part| part.to_string_lossy()).collect();
        table.insert(parts.join("/"), file);
    }
    Ok(table)
}

/// Lists the sources below `folder`, and has Cargo rerun this script when one changes. Watching the folder itself
/// would take in its `target` folder too.
fn watched_files(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for path in entries(folder)? {
        if !path.is_dir() {
            watch(&path);
            files.push(path);
        } else if !BUILD_FOLDERS.iter().any(|name| path.ends_with(name)) {
            files.extend(watched_files(&path)?);
        }
    }
    Ok(files)
}

fn entries(folder: &Path) -> io::Result<Vec<PathBuf>> {
    fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect()
}

fn watch(path: &Path) {
    println!("cargo::rerun-if-changed={}", path.display());
}

fn ancestor(path: &Path, levels: usize) -> io::Result<&Path> {
    let too_shallow = || io::Error::other(format!("{} is not {levels} folders deep", path.display()));
    path.ancestors().nth(levels).ok_or_else(too_shallow)
}

fn write_table(destination: &Path, table: &Table, row: impl Fn(&str, &Path) -> io::Result<String>) -> io::Result<()> {
    let rows = table.iter().map(|(name, file)| row(name, file)).collect::<io::Result<Vec<_>>>()?;
    fs::write(destination, format!("&[\n{}\n]\n", rows.join(",\n")))
}
