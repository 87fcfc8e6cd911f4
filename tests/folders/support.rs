//! Building the programs in `tests/programs`, and writing and reading whole folders.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use crate::support::{Pool, in_repository};

pub type Files = BTreeMap<String, Vec<u8>>;

pub static TOOL: LazyLock<PathBuf> = LazyLock::new(|| build("tool", "tool.wasm", "--target=wasm32-wasip2"));
pub static NATIVE_TOOL: LazyLock<PathBuf> = LazyLock::new(|| build("tool", "tool", ""));
pub static PREVIEW1: LazyLock<PathBuf> = LazyLock::new(|| {
    let options = "--target=wasm32-wasip2 --crate-type=cdylib -Clink-arg=--skip-wit-component";
    build("preview1", "preview1.wasm", options)
});

pub fn build(source: &str, name: &str, options: &str) -> PathBuf {
    let output = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    let mut rustc = Command::new("rustc");
    rustc.args(["--edition=2024", "-O", "-Cstrip=debuginfo", "-o"]).arg(&output).args(options.split_whitespace());
    assert!(rustc.arg(in_repository(&format!("tests/programs/{source}.rs"))).status().unwrap().success());
    output
}

pub fn files<const N: usize>(files: [(&str, &str); N]) -> Files {
    files.into_iter().map(|(path, text)| (path.into(), text.into())).collect()
}

/// Letters that do not repeat from one blob to the next.
pub fn letters(size: usize) -> Vec<u8> {
    let period: Vec<u8> = (0..1009).map(|index| b'c' + (index % 23) as u8).collect();
    let mut letters = period.repeat(size / period.len() + 1);
    letters.truncate(size);
    letters
}

impl Pool {
    pub fn write_folder(&self, folder: &str, files: &Files) {
        for (path, content) in files {
            let path = self.path(folder).join(path);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, content).unwrap();
        }
    }

    #[track_caller]
    pub fn read_folder(&self, folder: &str) -> Files {
        let root = self.path(folder);
        let (mut files, mut folders) = (Files::new(), vec![root.clone()]);
        while let Some(folder) = folders.pop() {
            for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
                if path.is_dir() {
                    folders.push(path);
                } else {
                    files.insert(path.strip_prefix(&root).unwrap().to_str().unwrap().into(), fs::read(&path).unwrap());
                }
            }
        }
        files
    }
}
