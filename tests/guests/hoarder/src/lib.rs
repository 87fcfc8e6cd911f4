//! Fills the import of `borrower`.

wit_bindgen::generate!({ path: "../hoard.wit", world: "hoarder" });

struct Hoarder;

impl exports::test::hoard::hoard::Guest for Hoarder {
    fn take(mebibytes: u32) -> u32 {
        std::hint::black_box(vec![1_u8; (mebibytes as usize) << 20].leak()).len() as u32
    }
}

export!(Hoarder);
