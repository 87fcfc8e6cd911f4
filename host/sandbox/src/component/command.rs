//! Recognising a WASI command, and the manifest that the host gives every one.

use taskbag_protocol::command_options::{ARGS, GLOB, IN, OUT};
use wasmparser::{Parser, Payload};

use super::manifest::{Manifest, OptionKind, OptionSpec};
use super::signature::{CORE_MODULE_HEADER, damaged};
use crate::{Error, Result};

/// The module from which a preview 1 command imports its functions.
pub(crate) const PREVIEW1_MODULE: &str = "wasi_snapshot_preview1";
/// What a preview 1 command exports.
pub(crate) const PREVIEW1_ENTRY: &str = "_start";

/// Whether `wasm` is a core module that can be run as a command. Fails if it imports more than WASI preview 1.
pub(crate) fn is_preview1_command(wasm: &[u8]) -> Result<bool> {
    if !wasm.starts_with(CORE_MODULE_HEADER) {
        return Ok(false);
    }
    let mut has_entry = false;
    for section in Parser::new(0).parse_all(wasm) {
        match section.map_err(damaged)? {
            Payload::ImportSection(imports) => {
                for import in imports.into_imports() {
                    let import = import.map_err(damaged)?;
                    if import.module != PREVIEW1_MODULE {
                        return Err(Error::Incompatible(format!(
                            "the module imports {:?} from {:?}, which is no part of WASI preview 1: build it for the \
                             target wasip1 or wasip2, without threads",
                            import.name, import.module
                        )));
                    }
                }
            }
            Payload::ExportSection(exports) => {
                for export in exports {
                    has_entry |= export.map_err(damaged)?.name == PREVIEW1_ENTRY;
                }
            }
            _ => {}
        }
    }
    Ok(has_entry)
}

pub(crate) fn command_manifest() -> Manifest {
    let option = |name: &str, kind, help: &str| OptionSpec {
        name: name.into(),
        help: help.into(),
        kind,
        required: kind != OptionKind::Text,
        multiple: name == ARGS,
        ..OptionSpec::default()
    };
    let options = vec![
        option(IN, OptionKind::InputFolder, "The program runs once for each file in this folder and below it."),
        option(OUT, OptionKind::OutputFolder, "Each output goes here, under the path that its input has."),
        option(GLOB, OptionKind::Text, "Take only the files that match, such as `*.csv` or `2024/**/*.csv`."),
        option(
            ARGS,
            OptionKind::Text,
            "The program's arguments, which a command line gives after `--`. `{in}` stands for the input's path, in \
             place of standard input, and `{out}` for the output's, in place of standard output.",
        ),
    ];
    let about = "A WASI command, which runs once for each file of a folder.".into();
    Manifest { format: 1, name: "program".into(), about, options, ..Manifest::default() }
}
