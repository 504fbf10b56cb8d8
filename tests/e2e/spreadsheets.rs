//! Parallel text as spreadsheets save it, in the commands that train.

use crate::bitext::CALLS;
use crate::sandbox::Sandbox;

#[test]
fn a_table_with_a_header_quotes_and_more_columns_gives_what_two_files_give() {
    let sandbox = Sandbox::new();
    let pairs = sandbox.lines("few.de").into_iter().zip(sandbox.lines("few.en"));
    let rows = pairs.zip(1..).map(|((de, en), id)| format!("{id}§\"{en}\"§\"{de}\"\r\n"));
    let table = format!("\u{feff}\"id\"§\"en\"§\"de\"\r\n{}", rows.collect::<String>());
    for call in CALLS {
        sandbox.ok(&format!("{call} --src few.de --tgt few.en --out two"));
        for (separator, columns) in [("\t", "3,2"), (",", "de,en"), (";", "3,2")] {
            sandbox.write("table", table.replace('§', separator));
            sandbox.ok(&format!("{call} --bitext table --columns {columns} --out one"));
            assert!(sandbox.files("one") == sandbox.files("two"), "{call}: {separator:?}");
        }
        let run = sandbox.run(&format!("{call} --bitext table --out one"));
        run.fails(&["table: ", "3 columns", "semicolon", "2 \"en\"", "--columns"])
            .before_long_work();
        ["one", "two"].into_iter().for_each(|name| sandbox.remove(name));
    }
}

#[test]
fn columns_need_a_table_and_two_different_names() {
    let sandbox = Sandbox::empty();
    sandbox.run("align --src a --tgt b --columns 1,2 --out out").exits(2);
    for columns in ["1", "0,1", "2,2", "1,2,3", "1,"] {
        sandbox.run(&format!("align --bitext a --columns {columns} --out out")).exits(2);
    }
}
