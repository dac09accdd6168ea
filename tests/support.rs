//! Runs the program and looks at what it did.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

/// The root of the checkout.
pub fn checkout() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).unwrap().to_owned()
}

/// A temporary folder to run in. Its path has a space and an accent, as people's do.
pub struct Sandbox {
    _root: tempfile::TempDir,
    here: PathBuf,
}

impl Sandbox {
    /// An empty folder.
    pub fn empty() -> Self {
        let root = tempfile::Builder::new().prefix("démo scene ").tempdir().unwrap();
        Self { here: root.path().to_owned(), _root: root }
    }

    /// A folder that holds the files of `tests/carts` with these names.
    pub fn with_carts(names: &[&str]) -> Self {
        let sandbox = Self::empty();
        for name in names {
            sandbox.write(name, fs::read(checkout().join("tests/carts").join(name)).unwrap());
        }
        sandbox
    }

    /// The inside of a new project, whose intro is `demo` and is searched with an effort of 0.
    pub fn project() -> Self {
        let mut sandbox = Self::empty();
        sandbox.run("new demo").succeeds();
        sandbox.enter("demo");
        sandbox.replace("Cargo.toml", "budget = 256", "budget = 256\neffort = 0");
        sandbox
    }

    /// A copy of a folder of the checkout.
    pub fn copy_of(folder: &str) -> Self {
        let sandbox = Self::empty();
        copy_folder(&checkout().join(folder), &sandbox.here);
        sandbox
    }

    /// Adds lines to the end of a file.
    pub fn append(&self, name: &str, lines: &str) {
        self.write(name, format!("{}\n{lines}\n", self.text(name)));
    }

    pub fn enter(&mut self, folder: &str) {
        self.here.push(folder);
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.here.join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), bytes).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn text(&self, name: &str) -> String {
        String::from_utf8(self.read(name)).unwrap()
    }

    /// Edits a file, which must hold `from`.
    pub fn replace(&self, name: &str, from: &str, to: &str) {
        let text = self.text(name);
        assert!(text.contains(from), "{name} lacks {from}");
        self.write(name, text.replace(from, to));
    }

    /// A program that will run in this folder, untouched by the settings of whoever runs the tests.
    pub fn program(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.here);
        for variable in ["CARGO_TARGET_DIR", "CLICOLOR_FORCE", "NO_COLOR", "GITHUB_STEP_SUMMARY", "GITHUB_ACTIONS"] {
            command.env_remove(variable);
        }
        command
    }

    /// `cargo uw8` with the words of `line` as its arguments.
    pub fn command(&self, line: &str) -> Command {
        let mut command = self.program(env!("CARGO_BIN_EXE_cargo-uw8"));
        command.arg("uw8").args(line.split_whitespace());
        command
    }

    pub fn run(&self, line: &str) -> Run {
        Run::of(&mut self.command(line))
    }
}

fn copy_folder(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        let copy = to.join(entry.file_name());
        if entry.path().is_dir() {
            copy_folder(&entry.path(), &copy);
        } else {
            fs::write(copy, fs::read(entry.path()).unwrap()).unwrap();
        }
    }
}

/// A finished command.
#[derive(Debug)]
pub struct Run {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Run {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self { code: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }
}

impl Run {
    pub fn of(command: &mut Command) -> Self {
        command.output().unwrap().into()
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{}{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn succeeds(self) -> Self {
        self.exits(0)
    }

    /// Asserts that one of the two outputs holds `text`.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(
            self.stdout.contains(text) || self.stderr.contains(text),
            "no `{text}` in:\n{}{}",
            self.stdout,
            self.stderr
        );
        self
    }

    /// Asserts that nothing was said on standard error.
    #[track_caller]
    pub fn without_warnings(self) -> Self {
        assert_eq!(self.stderr, "");
        self
    }

    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.stdout).unwrap()
    }
}
