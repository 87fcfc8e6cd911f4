//! Inspecting, composing and caching components.

use std::collections::BTreeMap;
use std::fs;

use bytes::Bytes;
use serde_json::json;
use taskbag_protocol::Digest;
use taskbag_sandbox::{Config, Error, OptionKind, Precompiled, ProgramKey, Sandbox, check_compatible};

use crate::harness::{MIB, TestTask, assert_says, config, load, sandbox, sandbox_caching_in, wasm};

/// The component as if it had been built against another interface, whose name is as long.
fn renamed(wasm: &[u8], old: &str, new: &str) -> Bytes {
    let mut changed = wasm.to_vec();
    for (place, _) in wasm.windows(old.len()).enumerate().filter(|(_, window)| *window == old.as_bytes()) {
        changed[place..][..old.len()].copy_from_slice(new.as_bytes());
    }
    changed.into()
}

async fn refusal(wasm: impl Into<Bytes>) -> Error {
    sandbox().inspect(wasm).await.unwrap_err()
}

#[tokio::test]
async fn a_plugin_tells_its_options_and_imports() {
    let inspection = sandbox().inspect(wasm("importer")).await.unwrap();
    let manifest = inspection.manifest.unwrap();
    assert_eq!((manifest.name.as_str(), manifest.options[0].kind), ("importer", OptionKind::Integer));
    assert_eq!(manifest.imports["allocate"], "allocator");
    assert_eq!(inspection.imports, ["test:allocate/allocate@1.0.0"]);

    let part = sandbox().inspect(wasm("allocator")).await.unwrap();
    assert_eq!((part.manifest, part.exports), (None, inspection.imports));
}

#[tokio::test]
async fn what_is_no_whole_component_is_refused_with_advice() {
    let cut_short = wasm("allocator").slice(..5_000);
    for (file, fault) in [(&b"\0asm\x01\0\0\0"[..], "core"), (b"", "not WebAssembly"), (&cut_short, "damaged")] {
        assert_says(&refusal(file.to_vec()).await.to_string(), &[fault, "taskbag plugin build"]);
    }
}

#[tokio::test]
async fn an_unknown_import_is_refused_with_what_is_offered() {
    for (new, wanted) in
        [("taskbag:tusk/blobs", "taskbag:tusk/blobs@1.0.0"), ("taskbag:task/globs", "task/globs@1.0.0")]
    {
        let error = refusal(renamed(&wasm("importer"), "taskbag:task/blobs", new)).await;
        assert_says(&error.to_string(), &["unknown import", wanted, "offers taskbag:task@1.0.0"]);
    }
}

#[tokio::test]
async fn a_too_new_interface_is_left_to_a_newer_host() {
    let newer = renamed(&wasm("faulty"), "taskbag:task/report@1.0.0", "taskbag:task/report@1.7.0");
    for error in [refusal(newer.clone()).await, load(&sandbox(), newer, &[]).await.err().unwrap()] {
        assert!(matches!(error, Error::NeedsNewerHost { .. }));
        assert_says(&error.to_string(), &["needs taskbag:task/report@1.7.0", "offers taskbag:task@1.0.0", "upgrade"]);
    }
}

#[test]
fn components_that_do_not_fit_are_refused_without_compiling() {
    let fit = |plugin, with: &[(&str, Bytes)]| {
        check_compatible(&wasm(plugin), &with.iter().map(|(name, wasm)| (name.to_string(), wasm.clone())).collect())
    };
    fit("importer", &[("allocate", wasm("allocator"))]).unwrap();
    for (plugin, with, words) in [
        ("importer", vec![], "--with allocate=PLUGIN"),
        ("importer", vec![("alocate", wasm("allocator"))], "no import named `alocate`"),
        ("importer", vec![("allocate", wasm("faulty"))], "imports test:allocate/allocate@1.0.0"),
        (
            "importer",
            vec![("allocate", renamed(&wasm("allocator"), "allocate@1", "allocate@2"))],
            "exports test:allocate/allocate@2",
        ),
        ("importer", vec![("allocate", renamed(&wasm("allocator"), "take", "grab"))], "do not fit together"),
        ("allocator", vec![], "cannot run tasks"),
    ] {
        assert_says(&fit(plugin, &with).unwrap_err().to_string(), &[words]);
    }
}

#[tokio::test]
async fn linked_components_share_one_memory_limit() {
    let program = load(&sandbox(), wasm("importer"), &[("allocate", wasm("allocator"))]).await.unwrap();
    let each_takes = |mebibytes| {
        let task = TestTask::new(json!({"mebibytes": mebibytes})).with(|task| task.limits.memory_bytes = 32 * MIB);
        task.run_in(program.clone())
    };
    assert_eq!(each_takes(10).await.result(), 20 * MIB);
    assert_says(each_takes(20).await.permanent_failure(), &["ran out of memory"]);
}

#[tokio::test]
async fn compiled_code_is_reused_until_it_is_damaged() {
    let (folder, plugin, part) = (tempfile::tempdir().unwrap(), wasm("importer"), wasm("allocator"));
    let key = ProgramKey { plugin: Digest::of(&plugin), with: [("allocate".into(), Digest::of(&part))].into() };
    let load_cached = async || sandbox_caching_in(folder.path()).load(&key, async |_| Err("the store is away")).await;
    load(&sandbox_caching_in(folder.path()), plugin, &[("allocate", part)]).await.unwrap();
    let cached = load_cached().await.unwrap();
    assert_eq!(TestTask::new(json!({"mebibytes": 1})).run_in(cached).await.result(), 2 * MIB);

    let entry = fs::read_dir(folder.path()).unwrap().next().unwrap().unwrap().path();
    let mut code = fs::read(&entry).unwrap();
    code[10_000] ^= 1;
    fs::write(entry, code).unwrap();
    assert!(matches!(load_cached().await, Err(Error::Fetch(_))));
}

#[tokio::test]
async fn precompiled_code_runs_without_its_components_or_a_cache() {
    let (folder, components) = (tempfile::tempdir().unwrap(), [wasm("importer"), wasm("allocator")]);
    let digests = components.each_ref().map(|wasm| Digest::of(wasm));
    let key = ProgramKey { plugin: digests[0], with: [("allocate".into(), digests[1])].into() };
    let fetch = async |digest| components.iter().find(|wasm| Digest::of(wasm) == digest).cloned().ok_or("unknown");
    let bytes = sandbox().precompile(std::slice::from_ref(&key), fetch).await.unwrap();

    let precompiled = Precompiled::parse(bytes.leak()).unwrap();
    let fresh = Sandbox::new(Config { cache_dir: Some(folder.path().into()), precompiled, ..config() });
    for wasm in components {
        assert_eq!(fresh.inspect(wasm.clone()).await.unwrap(), sandbox().inspect(wasm).await.unwrap());
    }
    let program = fresh.load(&key, async |_| Err("the store is away")).await.unwrap();
    assert_eq!(TestTask::new(json!({"mebibytes": 1})).run_in(program).await.result(), 2 * MIB);
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0, "whatever is compiled is cached");
}

#[tokio::test]
async fn the_cache_holds_a_manifest_with_the_fields_that_this_build_does_not_know() {
    let folder = tempfile::tempdir().unwrap();
    let plugin = renamed(&wasm("importer"), "capabilities", "new_features");
    let first = sandbox_caching_in(folder.path()).inspect(plugin.clone()).await.unwrap();
    let entry = fs::read_dir(folder.path()).unwrap().next().unwrap().unwrap().path();
    assert_says(&String::from_utf8_lossy(&fs::read(entry).unwrap()), &["new_features"]);
    assert_eq!(sandbox_caching_in(folder.path()).inspect(plugin).await.unwrap(), first);
}

#[tokio::test]
async fn bytes_that_differ_from_their_digest_are_not_compiled() {
    let key = ProgramKey { plugin: Digest::of(b"what was pushed"), with: BTreeMap::new() };
    let loaded = sandbox().load(&key, async |_| Ok::<_, String>(wasm("faulty"))).await;
    assert_says(&loaded.err().unwrap().to_string(), &["damaged", "push the plugin again"]);
}
