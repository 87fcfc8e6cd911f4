//! A plugin with an import, which `hoarder` fills.

use taskbag_sdk::prelude::*;

mod bindings {
    wit_bindgen::generate!({ path: "../hoard.wit", world: "borrower" });
}

/// Takes memory both itself and through a linked component.
#[derive(Options)]
struct Borrower {
    /// How much each of the two takes.
    mebibytes: u32,
}

impl Plugin for Borrower {
    type Step = ();

    const IMPORTS: &'static [(&'static str, &'static str)] = &[("hoard", "hoarder")];

    fn start(&self, task: &Task<()>) -> Result<()> {
        let own = std::hint::black_box(vec![1_u8; (self.mebibytes as usize) << 20]);
        task.emit(bindings::test::hoard::hoard::take(self.mebibytes) + own.len() as u32)
    }
}

export!(Borrower);
