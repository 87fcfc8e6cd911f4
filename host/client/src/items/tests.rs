use super::*;

fn items(bytes: &[u8], id_field: Option<&str>) -> Result<Vec<(String, String)>> {
    let reader = Box::new(std::io::Cursor::new(bytes.to_vec()));
    let source = ItemSource { name: "items".into(), reader, format: None, id_field: id_field.map(Into::into) };
    let mut items = Vec::new();
    read(source, |item| {
        items.push((item.id.to_string(), String::from_utf8(item.payload.into())?));
        Ok(())
    })?;
    Ok(items)
}

fn fault(bytes: &[u8], id_field: Option<&str>) -> String {
    format!("{:#}", items(bytes, id_field).unwrap_err())
}

#[test]
fn a_table_reads_the_same_however_it_was_saved() {
    let clean = items("id,town\n007,\"Zürich, ZH\"\n8,Bern\n".as_bytes(), Some("id")).unwrap();
    assert_eq!(clean[0], (r#""007""#.into(), r#"{"id":"007","town":"Zürich, ZH"}"#.into()));
    let tabs = "\u{feff}id\ttown\r\n007\tZürich, ZH\r\n8\tBern";
    let utf16: Vec<u8> = tabs.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for saved in [
        tabs.as_bytes(),
        &utf16,
        b"id;town;\r007;Z\xfcrich, ZH;\r;;\r8;Bern;\r",
        "sep=;\n\"id\";\"town\"\n\n007;Zürich, ZH\n8;\"Bern\"\n\n".as_bytes(),
    ] {
        assert_eq!(items(saved, Some("id")).unwrap(), clean, "{}", saved.escape_ascii());
    }
}

#[test]
fn equal_lines_are_separate_tasks_with_lasting_ids() {
    let twice = items(b"{\"n\":1}\r\n\r\n{\"n\":1}", None).unwrap();
    assert_eq!(twice[1].0, format!("{}-2\"", twice[0].0.trim_end_matches('"')));
    assert_eq!(items(b"{\"n\":1}\n", None).unwrap()[0], twice[0]);
}

#[test]
fn a_long_number_stays_as_written() {
    let id = "12345678901234567890123";
    assert_eq!(items(format!("{{\"k\":{id}}}").as_bytes(), Some("k")).unwrap()[0].0, id);
}

#[test]
fn faults_name_their_line() {
    assert!(fault(b"{\"a\":1}\r\n\r\n{\"a\":}", None).starts_with("line 3, column 6"));
    assert!(fault(b"a,b\n1,2\n1,2,3\n", None).starts_with("line 3 has 3 fields"));
    assert!(fault(b"a,b\n1,2\n1,\"2\n3,4\n", None).contains("line 3 is never closed"));
    assert!(fault(b"a,a\n1,2\n", None).contains("two columns"));
    assert!(fault(b"a,b\n1,2\n", Some("id")).starts_with("line 2: there is no field \"id\""));
}
