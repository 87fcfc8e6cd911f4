use csv_rows::Table;
use taskbag_sdk::{prelude::*, testing::Job};

#[derive(Options)]
struct Names {
    table: Input,
}

impl Plugin for Names {
    type Step = ();

    fn start(&self, task: &Task<()>) -> Result<()> {
        let table = Table::open(&self.table)?;
        let column = table.column("name", "--column")?;
        table.body().iter().try_for_each(|rows| rows.for_each(|row| task.emit(row[column])))
    }
}

fn names(text: &str) -> Result<Value> {
    Ok(Job::<Names>::new().input("table", "t.csv", text).run()?.rows.into_iter().flatten().collect())
}

#[test]
fn every_layout_gives_the_same_rows() {
    for text in [
        "id,name\n1,\"a, b\"\n2,é\n",
        "\u{feff}id;NAME\r\n1;a, b\r\n;\r\n2;é;",
        "My list\t\n\nid\t name \n1\ta, b\n\n2\t\"é\"\n",
        "name\n\"a, b\"\né",
        "id, name\n1, \"a, b\"\n2, \"é\" ",
        "tags,name\nx|y,\"a, b\"\nx|z,é",
        "```csv\nid,name\n1,\"a, b\"\n2,é\n```\n",
        "```\nname\n\"a, b\"\né\n```",
        "name,note\n\"a, b\"\né\n",
        ",name\n0,\"a, b\"\n1,é",
    ] {
        assert_eq!(names(text).unwrap(), json!(["a, b", "é"]), "{text:?}");
    }
}

#[test]
fn a_fault_is_named_with_its_line() {
    for (text, message) in [
        (" \n", "t.csv has no rows"),
        ("id,title\n1,a", r#"t.csv has no column "name": give `--column` one of ["id", "title"]"#),
        ("name,Name\n1,a", "t.csv has two columns"),
        ("id,name\n\n1,a,b", "t.csv, line 3: this row has 3 fields"),
        ("id,name,age\n1,a,7\n2,b", "t.csv, line 3: the file ends inside this row"),
        ("id,name\n1,a\n2,b\n```\nThat is all.\n", "t.csv, line 4: this line is a Markdown fence"),
        ("id,name\n1,a\n2,b\n3,\"c\nd\"", "t.csv, line 4: a quote is left open"),
    ] {
        let error = names(text).unwrap_err().to_string();
        assert!(error.starts_with(message), "{error}");
    }
}
