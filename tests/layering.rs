use crate::support::in_repository;

/// The host's lock file lists everything that any crate under `host/` can link.
#[test]
fn the_host_links_no_geometry() {
    let packages_in = |lock_file: &str| {
        let lock = std::fs::read_to_string(in_repository(lock_file)).unwrap();
        ["geo", "rstar", "i_overlay"].map(|name| lock.contains(&format!("name = \"{name}\"")))
    };
    assert_eq!(packages_in("Cargo.lock"), [false; 3]);
    assert_eq!(packages_in("plugins/Cargo.lock"), [true; 3]);
}
