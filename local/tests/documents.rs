//! JSON and YAML as people write them.

use cfn_local::Document;
use serde_json::json;

fn read(text: &str, name: &str) -> Result<Document, String> {
    Document::from_reader(text.as_bytes(), name).map_err(|error| error.to_string())
}

#[test]
fn yaml_keeps_every_digit_and_expands_short_tags() {
    let text = "Date: 2010-09-09\nCode: 007\nVersion: 1.10\nCount: 8\nOn: yes\nQuoted: 'no'\nForced: !!str 5\nList: &a [~, !Ref Name]\nAgain: *a\nJoined: !Join [',', [a]]\n";
    let expected = json!({
        "Date": "2010-09-09", "Code": "007", "Version": "1.10", "Count": 8, "On": true, "Quoted": "no", "Forced": "5",
        "List": [null, { "Ref": "Name" }], "Again": [null, { "Ref": "Name" }], "Joined": { "Fn::Join": [",", ["a"]] },
    });
    let document = read(text, "a.yaml").unwrap();
    assert_eq!((document.value(), document.line("/Joined/Fn::Join/9")), (&expected, Some(10)));
}

#[test]
fn json_from_windows_has_lines_and_any_escape() {
    let document = read("\u{feff}{\r\n\t\"A\": 1,\r\n\t\"B\": \"\\/\"\r\n}", "a.json").unwrap();
    assert_eq!((document.value(), document.line("/B")), (&json!({ "A": 1, "B": "/" }), Some(3)));
    assert_eq!(read(r#"{"A": "\ud83e\udd80"}"#, "a.json").unwrap().value(), &json!({ "A": "🦀" }));
}

#[test]
fn faults_name_the_file_and_the_line() {
    let bomb: String = (1..40).map(|n| format!("a{n}: &a{n} [*a{0}, *a{0}]\n", n - 1)).collect();
    let cases = [
        ("{\n\"A\": 1,\n}", "a.json", "a.json: not valid JSON: trailing comma at line 3"),
        ("A: 1\n B: 2", "a.yaml", "at line 2"),
        ("A: 1\n---\nB: 2", "a.yaml", "second YAML document"),
        (&"- ".repeat(200), "a.yaml", "limit of 100 levels"),
        (&format!("a0: &a0 {}\n{bomb}", "x".repeat(1000)), "a.yaml", "aliases expand past the limit"),
    ];
    for (text, name, expected) in cases {
        let error = read(text, name).unwrap_err();
        assert!(error.contains(expected), "{error}");
    }
    let repeated = read("A: 1\nA: 2", "a.yaml").unwrap().into_value("a.yaml").unwrap_err();
    assert_eq!(repeated.to_string(), "a.yaml: the key /A is repeated at line 2");
}
