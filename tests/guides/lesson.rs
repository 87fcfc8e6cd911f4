//! Runs the commands of a guide as its reader would.

use std::collections::BTreeMap;
use std::env;
use std::path::Path;
use std::process::Command;

use crate::support::Pool;

/// What a guide has its reader do, and what it says that they will see.
#[derive(Default)]
pub struct Lesson {
    script: String,
    files: BTreeMap<String, String>,
    /// In order. An ellipsis stands for anything.
    sights: String,
}

impl Lesson {
    /// Reads the fenced blocks. The `console` one sets up what these tests have already.
    pub fn read(markdown: &str) -> Self {
        let mut lesson = Self::default();
        for block in markdown.split("```").skip(1).step_by(2) {
            let (heading, body) = block.split_once('\n').unwrap();
            match heading.split_once(' ').unwrap_or((heading, "")) {
                ("console", "") => {}
                ("sh", "") => body.lines().for_each(|line| lesson.command(line)),
                ("text", "") => lesson.sights += body,
                ("rust" | "python", file) => lesson.write(file, body.into()),
                ("diff", file) => {
                    let side = |sign| body.lines().filter_map(|line| line.strip_prefix(sign)).collect::<Vec<_>>();
                    lesson.write(file, lesson.files[file].replace(&side('-').join("\n"), &side('+').join("\n")));
                }
                _ => panic!("no reader would know what to do with a block of {heading:?}"),
            }
        }
        lesson
    }

    /// Runs the script, checks what it printed, and returns that.
    pub fn follow(&self, pool: &Pool) -> String {
        let printed = shell(pool, &self.script);
        self.sights.split(['…', '\n']).fold(printed.as_str(), |rest, sight| {
            rest.split_once(sight).unwrap_or_else(|| panic!("{sight:?} is missing or out of order in:\n{printed}")).1
        });
        printed
    }

    fn command(&mut self, line: &str) {
        self.script += &match line.strip_suffix("# fails") {
            Some(command) => format!("if {command}; then exit 1; fi\n"),
            None => format!("{line}\n"),
        };
    }

    fn write(&mut self, file: &str, content: String) {
        self.script += &format!("cat > {file} <<'END'\n{content}END\n");
        self.files.insert(file.into(), content);
    }
}

/// Runs a shell script as the pool's user, and returns all that it printed.
pub fn shell(pool: &Pool, script: &str) -> String {
    let taskbag = pool.command("");
    let binaries = Path::new(taskbag.get_program()).parent().unwrap();
    let mut shell = Command::new("sh");
    shell.args(["-ec", &format!("exec 2>&1\n{script}")]).current_dir(pool.path(""));
    shell.envs(taskbag.get_envs().filter_map(|(name, value)| Some((name, value?))));
    shell.env("PATH", format!("{}:{}", binaries.display(), env::var("PATH").unwrap()));
    // Not the guests' folder: there this `render.wasm` would replace the bundled one, which Cargo would not notice.
    shell.env("CARGO_TARGET_DIR", Path::new(env!("CARGO_TARGET_TMPDIR")).join("tutorial"));
    let output = shell.output().unwrap();
    let printed = String::from_utf8_lossy(&output.stdout).into_owned();
    assert!(output.status.success(), "the script stopped:\n{printed}");
    printed
}
