//! Counts the lines of standard input.

fn main() {
    println!("{}", std::io::stdin().lines().count());
}
