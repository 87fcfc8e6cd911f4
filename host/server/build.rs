//! Lists the console's files for embedding, together with the map library, which npm fetches.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

/// The lock file pins the library's version and checksum.
const NPM_FILES: [&str; 3] = ["package.json", "package-lock.json", ".npmrc"];

fn main() -> io::Result<()> {
    let out_dir = PathBuf::from(env::var_os("OUT_DIR").ok_or_else(|| io::Error::other("Cargo set no OUT_DIR"))?);
    println!("cargo::rerun-if-changed=console");
    println!("cargo::rerun-if-changed=map-library");
    let mut files = Vec::new();
    list_files(&env::current_dir()?.join("console"), "/console", &mut files)?;
    match map_library(&out_dir) {
        Ok(module) => files.push(("/console/vendor/ol.js".into(), module)),
        Err(why) => println!(
            "cargo::warning=the console will show maps only as pictures, because npm could not fetch OpenLayers \
             ({why}). To add it later, touch host/server/map-library/package.json and build again."
        ),
    }
    files.sort();
    let rows: String = files.iter().map(|(url, file)| format!("({url:?}, include_str!({file:?})),\n")).collect();
    fs::write(out_dir.join("console_files.rs"), format!("&[\n{rows}]\n"))
}

fn list_files(folder: &Path, folder_url: &str, files: &mut Vec<(String, PathBuf)>) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let (url, path) = (format!("{folder_url}/{}", entry.file_name().display()), entry.path());
        if path.is_dir() {
            list_files(&path, &url, files)?;
        } else if path.extension().is_some_and(|extension| ["css", "js", "svg"].iter().any(|it| extension == *it)) {
            files.push((url, path));
        }
    }
    Ok(())
}

/// Writes the library as a module that starts with its licence, and returns that file.
fn map_library(out_dir: &Path) -> io::Result<PathBuf> {
    let (package, module) = (install_map_library(out_dir)?, out_dir.join("ol.js"));
    let licence = fs::read_to_string(package.join("LICENSE.md"))?;
    let script = fs::read_to_string(package.join("dist/ol.js"))?;
    fs::write(&module, format!("/*\n{licence}*/\n{script}\nexport default ol;\n"))?;
    Ok(module)
}

/// Returns the package's folder. npm runs only when the lock file has changed.
fn install_map_library(out_dir: &Path) -> io::Result<PathBuf> {
    let (lock, installed_lock) = (fs::read("map-library/package-lock.json")?, out_dir.join("installed-lock.json"));
    if fs::read(&installed_lock).ok().as_ref() != Some(&lock) {
        for name in NPM_FILES {
            fs::copy(Path::new("map-library").join(name), out_dir.join(name))?;
        }
        let output =
            Command::new(if cfg!(windows) { "npm.cmd" } else { "npm" }).arg("ci").current_dir(out_dir).output()?;
        if !output.status.success() {
            return Err(io::Error::other(
                String::from_utf8_lossy(&output.stderr).lines().next().unwrap_or("it failed"),
            ));
        }
        fs::write(installed_lock, lock)?;
    }
    Ok(out_dir.join("node_modules/ol"))
}
