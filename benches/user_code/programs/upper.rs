//! Copies a file in capitals: upper [INPUT OUTPUT].

use std::fs::File;
use std::io::{self, Read, Write};

fn main() -> io::Result<()> {
    match &std::env::args().collect::<Vec<_>>()[..] {
        [_, input, output] => copy(File::open(input)?, File::create(output)?),
        _ => copy(io::stdin(), io::stdout()),
    }
}

fn copy(mut from: impl Read, mut to: impl Write) -> io::Result<()> {
    let mut buffer = vec![0; 1 << 16];
    loop {
        let count = from.read(&mut buffer)?;
        if count == 0 {
            return to.flush();
        }
        buffer[..count].make_ascii_uppercase();
        to.write_all(&buffer[..count])?;
    }
}
