//! How many cores other programs leave to this one, on Linux.

pub struct CpuLoad(Option<Ticks>);

impl CpuLoad {
    pub fn start() -> Self {
        Self(Ticks::now())
    }

    /// The mean since the last call.
    pub fn spare_cores(&mut self) -> Option<usize> {
        let before = std::mem::replace(&mut self.0, Ticks::now());
        self.0?.spare_cores_since(before?)
    }
}

/// Processor time since the machine started, summed over its cores.
#[derive(Clone, Copy)]
struct Ticks {
    cores: usize,
    all: u64,
    /// The time used by all other processes.
    others: u64,
}

impl Ticks {
    fn now() -> Option<Self> {
        let read = |path| std::fs::read_to_string(path).ok();
        Self::parse(&read("/proc/stat")?, &read("/proc/self/stat")?)
    }

    /// The fields are those of proc_stat(5) and proc_pid_stat(5).
    fn parse(machine: &str, process: &str) -> Option<Self> {
        let mut lines = machine.lines().filter(|line| line.starts_with("cpu"));
        let [user, nice, system, idle, iowait, irq, softirq, steal] = numbers(lines.next()?, 1)?;
        // The program's name, in brackets, may hold anything.
        let [own_user, own_system] = numbers(process.rsplit_once(')')?.1, 11)?;
        let busy = user + nice + system + irq + softirq;
        let others = busy.saturating_sub(own_user + own_system);
        Some(Self { cores: lines.count(), all: busy + idle + iowait + steal, others })
    }

    fn spare_cores_since(self, before: Self) -> Option<usize> {
        let all = self.all.checked_sub(before.all).filter(|all| *all > 0)?;
        let taken = self.others.saturating_sub(before.others) as f64 / all as f64;
        Some((self.cores as f64 * (1.0 - taken)).round() as usize)
    }
}

fn numbers<const N: usize>(line: &str, skipped: usize) -> Option<[u64; N]> {
    let parsed = line.split_whitespace().skip(skipped).take(N).map(|word| word.parse().ok());
    parsed.collect::<Option<Vec<_>>>()?.try_into().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Of a machine with four cores.
    fn ticks(busy: u64, idle: u64, own: u64) -> Ticks {
        let machine = format!("cpu  {busy} 0 0 {idle} 0 0 0 0 0 0\ncpu0 1\ncpu1 1\ncpu2 1\ncpu3 1\nintr 5\n");
        Ticks::parse(&machine, &format!("7 (a) b) R 1 7 7 0 -1 0 90 0 0 0 {own} 0 0 0 20 0")).unwrap()
    }

    #[test]
    fn only_other_programs_take_cores_away() {
        let spare =
            |busy: u64, own: u64| ticks(1000 + busy, 1800 - busy, 50 + own).spare_cores_since(ticks(1000, 1000, 50));
        assert_eq!([spare(0, 0), spare(800, 800), spare(220, 0), spare(800, 230)], [4, 4, 3, 1].map(Some));
        assert_eq!(ticks(1, 1, 0).spare_cores_since(ticks(1, 1, 0)), None);
    }

    #[test]
    fn this_machine_can_be_read() {
        assert!(Ticks::now().is_some_and(|ticks| ticks.cores > 0 && ticks.others <= ticks.all));
    }
}
