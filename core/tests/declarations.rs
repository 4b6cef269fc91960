//! The bindings build their notes from the core's table. What is written by hand, for editors and
//! for the manual, must say the same as that table and as the list of providers.

use std::path::Path;

use fiscalhook::internal::{FieldSpec, FieldType, NOTE_FIELDS, PROVIDERS};

const PYTHON: &str = "bindings/python/python/fiscalhook/_native.pyi";
const NODE: &str = "bindings/node/types/event.d.ts";
const PHP: &str = "bindings/php/stubs/Note.php";

/// The text of one of the repository's files, from `start` up to the next `end`.
fn section(file: &str, start: &str, end: &str) -> String {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(file);
    let text = std::fs::read_to_string(path).unwrap();
    let (_, rest) = text.split_once(start).unwrap_or_else(|| panic!("{file} has no {start}"));
    rest.split(end).next().unwrap().to_owned()
}

/// A field's type in Python, TypeScript and PHP.
fn types(field: &FieldSpec) -> [&'static str; 3] {
    match field.r#type {
        FieldType::Text => ["str", "string", "string"],
        FieldType::Integer => ["int", "number", "int"],
        FieldType::Time => ["datetime", "Date", "\\DateTimeImmutable"],
        FieldType::Money => ["Decimal", "string", "string"],
        FieldType::List => ["list[Any]", "readonly Json[]", "array"],
    }
}

#[track_caller]
fn assert_declares(class: &str, marker: &str, line: fn(&FieldSpec) -> String) {
    let declared = class.lines().map(str::trim).filter(|line| line.contains(marker));
    assert_eq!(Vec::from_iter(declared), Vec::from_iter(NOTE_FIELDS.iter().map(line)));
}

#[test]
fn the_python_stub_declares_each_note_field() {
    assert_declares(&section(PYTHON, "class Note:", "\n\n"), "| None: ...", |field| {
        format!("def {}(self) -> {} | None: ...", field.name(), types(field)[0])
    });
}

#[test]
fn the_typescript_declaration_has_each_note_field() {
    assert_declares(&section(NODE, "class Note {", "\n}"), "readonly ", |field| {
        format!("readonly {}: {} | null;", field.camel_name, types(field)[1])
    });
}

#[test]
fn the_php_stub_declares_each_note_field() {
    assert_declares(&section(PHP, "class Note ", "\n}"), "public readonly ", |field| {
        format!("public readonly ?{} ${};", types(field)[2], field.camel_name)
    });
}

#[test]
fn the_manual_names_each_note_field() {
    let table = section("docs/events.md", "\n## Note\n", "\n## ");
    for field in NOTE_FIELDS {
        assert!(table.contains(&format!("`{}`", field.name())), "{}", field.name());
    }
}

#[test]
fn the_declared_providers_are_the_cores() {
    let python = section(PYTHON, "_Provider: TypeAlias = Literal[", "]");
    let node = section(NODE, "export type Provider =", ";");
    for list in [python, node] {
        let declared = Vec::from_iter(list.split(['"', '\'']).skip(1).step_by(2));
        assert_eq!(declared, Vec::from_iter(PROVIDERS.iter().map(|provider| provider.as_str())));
    }
}
