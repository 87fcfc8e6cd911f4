//! Logs, warnings and progress.

use wasmtime::Result;

use crate::guest::Guest;
use crate::link::taskbag::task::report::Host;

impl Host for Guest {
    fn log(&mut self, line: String) -> Result<()> {
        // What was printed earlier comes first.
        self.assignment.log_printed();
        let line = self.assignment.secrets.blank_out(line);
        self.run().map(|run| run.log(line))
    }

    fn warn(&mut self, message: String) -> Result<()> {
        let message = self.assignment.secrets.blank_out(message);
        self.run().map(|run| run.warn(message))
    }

    fn progress(&mut self, fraction: f64) -> Result<()> {
        self.run().map(|run| run.progress(fraction))
    }
}
