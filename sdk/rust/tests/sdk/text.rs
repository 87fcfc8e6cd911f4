use taskbag_sdk::{prelude::*, testing::Job};

/// Gives each line with its place.
#[derive(Options)]
struct Lines {
    text: Input,
    split_bytes: u64,
}

impl Plugin for Lines {
    type Step = ();

    fn start(&self, task: &Task<()>) -> Result<()> {
        let mut lines = Vec::new();
        for split in self.text.splits_of(self.split_bytes)? {
            for (index, line) in split.read()?.lines().enumerate() {
                lines.push(format!("{}: {line}", split.place(index)?));
            }
        }
        task.emit(lines)
    }
}

fn lines(content: &[u8], split_bytes: usize) -> Result<Value> {
    Ok(Job::<Lines>::new().input("text", "a.txt", content).option("split-bytes", split_bytes).run()?.result)
}

#[test]
fn lines_are_the_same_in_every_form_and_wherever_the_cuts_fall() {
    // In UTF-16 the last two letters hold the bytes of LF and CR.
    let wanted = json!(["a.txt, line 1: één", "a.txt, line 2: ", "a.txt, line 3: 🦀\u{a0a}\u{d0d}"]);
    for end in ["\n", "\r\n", "\r"] {
        let text = format!("één{end}{end}🦀\u{a0a}\u{d0d}");
        let marked = format!("\u{feff}{text}{end}");
        let utf16 = |bytes: fn(u16) -> [u8; 2]| marked.encode_utf16().flat_map(bytes).collect::<Vec<_>>();
        for content in [text.into(), marked.clone().into(), utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)] {
            for split_bytes in 0..=content.len() {
                assert_eq!(lines(&content, split_bytes).unwrap(), wanted, "{content:?} in parts of {split_bytes}");
            }
        }
    }
    assert_eq!(lines(b"", 1).unwrap(), json!([]));
}

#[test]
fn another_encoding_is_refused_with_its_line() {
    let error = lines(b"one\ntwo\ncaf\xe9\n", 2).unwrap_err();
    assert_eq!(error.to_string(), "a.txt, line 3: this is not UTF-8 text: save the file as UTF-8");
}
