//! PostgreSQL's password file, `~/.pgpass`, whose lines are `HOST:PORT:DATABASE:USER:PASSWORD`.

/// The password in the first line whose other fields are `wanted` or `*`.
pub(super) fn find_password(file: &str, wanted: [&str; 4]) -> Option<String> {
    let lines = file.trim_start_matches('\u{feff}').lines().filter(|line| !line.starts_with('#'));
    let mut entries = lines.map(fields).filter(|fields| fields.len() > wanted.len());
    let entry = entries.find(|fields| fields.iter().zip(wanted).all(|(field, wanted)| field == "*" || field == wanted));
    entry?.into_iter().nth(wanted.len())
}

/// A backslash makes the next character part of its field.
fn fields(line: &str) -> Vec<String> {
    let (mut fields, mut field, mut characters) = (Vec::new(), String::new(), line.chars());
    while let Some(character) = characters.next() {
        match character {
            ':' => fields.push(std::mem::take(&mut field)),
            '\\' => field.push(characters.next().unwrap_or('\\')),
            _ => field.push(character),
        }
    }
    fields.push(field);
    fields
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_matching_line_gives_the_password() {
        let file = "\u{feff}db:5432:pool:ann:a\\:b\\\\\r\n#*:*:*:*:comment\r\n*:*:*\r\n*:*:*:ann:other\r\n";
        assert_eq!(find_password(file, ["db", "5432", "pool", "ann"]).unwrap(), r"a:b\");
        assert_eq!(find_password(file, ["db", "6432", "pool", "ann"]).unwrap(), "other");
        assert_eq!(find_password(file, ["db", "5432", "pool", "bob"]), None);
    }
}
