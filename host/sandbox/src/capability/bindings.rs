//! The Rust types and traits that are generated from the WIT files.

wasmtime::component::bindgen!({
    path: ["../../wit/task", "../../wit/ranks", "../../wit/net", "../../wit/folders", "../../wit/ranges"],
    inline: "package taskbag:host;
        world task-plugin {
            include taskbag:ranks/rank-plugin@1.0.0;
            import taskbag:net/rate-limit@1.0.0;
            import taskbag:folders/folders@1.0.0;
            import taskbag:ranges/ranges@1.0.0;
        }",
    world: "taskbag:host/task-plugin",
    imports: {
        "taskbag:task/blobs.[method]reader.read": async | trappable,
        "taskbag:task/blobs.[method]writer.write": async | trappable,
        "taskbag:task/blobs.[method]writer.append": async | trappable,
        "taskbag:task/blobs.[static]writer.finish": async | trappable,
        "taskbag:task/files.open-input": async | trappable,
        "taskbag:folders/folders.list-files": async | trappable,
        "taskbag:ranges/ranges.read-ranges": async | trappable,
        "taskbag:task/task.emit": async | trappable,
        "taskbag:task/task.spawn": async | trappable,
        "taskbag:task/task.join": async | trappable,
        "taskbag:task/task.next-results": async | trappable,
        "taskbag:task/task.checkpoint": async | trappable,
        "taskbag:ranks/ranks.spawn": async | trappable,
        "taskbag:ranks/ranks.send": async | trappable,
        "taskbag:ranks/ranks.receive": async | trappable,
        "taskbag:ranks/ranks.offer": async | trappable,
        "taskbag:ranks/ranks.take": async | trappable,
        default: trappable,
    },
    with: {
        "taskbag:task/blobs.reader": crate::capability::handle::OpenReader,
        "taskbag:task/blobs.writer": crate::capability::handle::OpenWriter,
        "taskbag:task/task.task-options": crate::capability::handle::OpenOptions,
    },
    exports: { default: async },
});
