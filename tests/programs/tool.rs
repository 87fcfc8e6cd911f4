//! An ordinary program, which knows nothing of Taskbag. Its first argument says what it does.

use std::io::{self, Read, Seek, SeekFrom, Write};
use std::{env, fs, process};

fn main() -> io::Result<()> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        [] => shout(io::stdin(), io::stdout()),
        ["read", input] => shout(fs::File::open(input)?, io::stdout()),
        ["copy", input, output] => shout(fs::File::open(input)?, fs::File::create(output)?),
        ["slowly"] => {
            std::thread::sleep(std::time::Duration::from_millis(100));
            shout(io::stdin(), io::stdout())
        }
        ["edit", output] => edit(output),
        ["look"] => {
            for folder in ["/", "/in", "/out", "/tmp", "/in/.."] {
                let names = fs::read_dir(folder).map(|entries| entries.flatten().map(|entry| entry.file_name()));
                println!("{folder} {:?}", names.ok().map(Vec::from_iter));
            }
            println!("{} variables", env::vars().count());
            Ok(())
        }
        ["write", path] => fs::write(path, "written"),
        ["echo", ref words @ ..] => writeln!(io::stdout(), "{words:?}"),
        ["abort"] => process::abort(),
        ["panic"] => panic!("on purpose"),
        ["spin"] => loop {
            std::hint::spin_loop();
        },
        _ => process::exit(2),
    }
}

/// Copies in capitals. At a piece that starts with `bad`, it fails after writing it.
fn shout(mut from: impl Read, mut to: impl Write) -> io::Result<()> {
    let mut buffer = vec![0; 1 << 16];
    loop {
        let count = from.read(&mut buffer)?;
        if count == 0 {
            return to.flush();
        }
        to.write_all(&buffer[..count].to_ascii_uppercase())?;
        if buffer.starts_with(b"bad") {
            eprintln!("this is no good");
            process::exit(1);
        }
    }
}

/// Seeks, appends, truncates, renames and deletes.
fn edit(output: &str) -> io::Result<()> {
    let folder = format!("{output}.d");
    fs::create_dir_all(format!("{folder}/gone"))?;
    let mut file = fs::File::options().create_new(true).read(true).write(true).open(format!("{folder}/gone/draft"))?;
    file.write_all(b"0123456789")?;
    file.set_len(8)?;
    file.seek(SeekFrom::Start(20_000))?;
    file.write_all(b"end")?;
    file.rewind()?;
    io::copy(&mut file.take(4), &mut fs::File::create(format!("{folder}/head"))?)?;
    fs::rename(format!("{folder}/gone/draft"), output)?;
    fs::write(format!("{folder}/gone/litter"), "litter")?;
    fs::remove_dir_all(format!("{folder}/gone"))?;
    fs::File::options().append(true).open(output)?.write_all(b"!")
}
