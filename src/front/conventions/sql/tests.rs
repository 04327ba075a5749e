use proptest::{collection::vec, prelude::*, sample::select};

use super::*;

fn name_of(statement: &str) -> String {
    let mut buffer = "stale".to_owned();
    name(statement, &mut buffer);
    buffer
}

#[test]
fn a_statement_is_named_by_its_verb_and_first_table() {
    for (statement, expected) in [
        ("select * from articles where id = $1", "SELECT articles"),
        ("\n\nSELECT a\nFROM\n  users u JOIN b\n", "SELECT users"),
        ("INSERT OR IGNORE INTO tags(a) VALUES (?)", "INSERT tags"),
        ("UPDATE OR REPLACE t SET a = 1", "UPDATE t"),
        ("update only shop.orders set a = 1", "UPDATE shop.orders"),
        ("DELETE FROM \"My Schema\".\"a b\"", "DELETE My Schema.a b"),
        ("REPLACE INTO `db`.`t` VALUES (1)", "REPLACE db.t"),
        ("SELECT 1 FROM [order items]", "SELECT order items"),
        ("SELECT extract(year FROM at) FROM events", "SELECT events"),
        ("SELECT (SELECT 1 FROM tags) FROM posts", "SELECT posts"),
        ("SELECT EXISTS (SELECT 1 FROM users)", "SELECT users"),
        ("SELECT * FROM (SELECT a FROM inner_t) x", "SELECT inner_t"),
        ("(SELECT a FROM b) UNION (SELECT a FROM c)", "SELECT b"),
        ("SELECT a IS DISTINCT FROM b FROM t", "SELECT t"),
        ("SELECT a #> '{x}', b[1], ARRAY['x'] FROM t", "SELECT t"),
        ("-- name: find\n/* hint */ SELECT a FROM é", "SELECT é"),
        (
            "WITH n AS (SELECT a FROM posts) SELECT * FROM n",
            "SELECT posts",
        ),
        (
            "WITH a AS (SELECT 1 FROM t), b(x) AS (SELECT 1 FROM a) SELECT 1 FROM b",
            "SELECT t",
        ),
        (
            "WITH n AS (SELECT 1) UPDATE users SET a = 1",
            "UPDATE users",
        ),
        ("WITH n AS (SELECT 1) SELECT * FROM n", "SELECT n"),
        (
            "WITH RECURSIVE n(i) AS (SELECT 1 UNION SELECT i FROM n) SELECT * FROM n",
            "SELECT n",
        ),
        ("SELECT * FROM (VALUES (1)) x", "SELECT"),
        ("SELECT 1; SELECT a FROM b", "SELECT"),
        (
            "SELECT (SELECT 1), TRIM(BOTH 'x' FROM \"secret\")",
            "SELECT",
        ),
        ("begin", "BEGIN"),
        ("PRAGMA key = 'secret'", "PRAGMA"),
        ("create user a password 'secret'", "CREATE"),
        ("WITH", "WITH"),
        ("", "(query)"),
        ("'text'", "(query)"),
    ] {
        assert_eq!(name_of(statement), expected, "{statement}");
    }
}

#[test]
fn only_a_name_that_can_hold_literals_is_a_statement() {
    for name in [
        "select a from b where c = 7",
        "SELECT /*+ hint */ 'a'",
        "/* app */ SELECT 'a'",
        "-- name\nSELECT 'a'",
        "SELECT\r\n'a'",
        "CREATE USER a PASSWORD 'a'",
        "CALL f(7)",
    ] {
        assert!(is_statement(name), "{name}");
    }
    for name in [
        "SELECT users",
        "DELETE /a/{*rest}",
        "delete user (admin)",
        "",
    ] {
        assert!(!is_statement(name), "{name}");
    }
}

/// Each is one literal or comment in at least one dialect.
const HIDING_PLACES: [&str; 17] = [
    "'FROM secret'",
    "'it''s FROM secret'",
    r"'it\'s FROM secret'",
    r"E'\\\' FROM secret'",
    r"'C:\', ' FROM secret '",
    "\"FROM secret\"",
    r#""a\" FROM secret""#,
    "x'FROM secret'",
    "$$ ' FROM secret $$",
    "$a$ $$ FROM secret $b$ FROM secret $a$",
    "-- it's FROM secret\n",
    "--1, '\nFROM secret'",
    "# FROM secret\n",
    "# '\nFROM secret'",
    "/* ' FROM secret */",
    "/* /* */ FROM secret */",
    "a IS DISTINCT FROM \"secret\"",
];

proptest! {
    #![proptest_config(crate::seeded::config(512))]

    #[test]
    fn no_literal_or_comment_reaches_a_name(parts in vec(select(&HIDING_PLACES[..]), 1..4)) {
        let parts = parts.join(" , ");
        for (statement, whole) in [
            (format!("SELECT {parts} FROM t"), "SELECT t"),
            (format!("SELECT 1 FROM t WHERE {parts}"), "SELECT t"),
            (format!("WITH a AS (SELECT {parts} FROM t) SELECT 1 FROM a"), "SELECT t"),
        ] {
            let name = name_of(&statement);
            prop_assert!([whole, "SELECT", "WITH"].contains(&&*name), "{name} of {statement}");
        }
    }

    #[test]
    fn any_text_has_a_short_name(text in r#"(SELECT|WITH|FROM|AS|[ a1é'"`$#;().\[\]\\/*\n-]){0,300}"#) {
        prop_assert!((1..=200).contains(&name_of(&text).len()));
    }
}
