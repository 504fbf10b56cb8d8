//! The manual's commands, run as a reader would paste them into a shell.

use std::fs;

use crate::binaries::{binary, repository};
use crate::sandbox::Sandbox;

/// Runs the `sh` blocks of a `page` in order, in one shell, and gives what they print.
fn follow(page: &str) -> String {
    let text = fs::read_to_string(repository().join(page)).unwrap();
    let blocks = text.split("```").filter_map(|block| block.strip_prefix("sh\n"));
    let lines = blocks.flat_map(str::lines).filter(|line| !line.starts_with("cargo install"));
    let script: Vec<&str> = lines.collect();
    assert!(script.len() > 3, "{page} has no commands");
    let sandbox = Sandbox::empty();
    sandbox.write_lines("script", &script);
    let programs = binary().with_file_name("");
    let call = format!("PATH=\"{}:$PATH\" bash -euo pipefail script", programs.display());
    sandbox.shell(&call).succeeds().stdout
}

#[test]
fn the_readme() {
    assert!(follow("README.md").contains("BLEU"));
}

#[test]
fn the_tutorial() {
    let printed = follow("docs/tutorial.md");
    assert!(
        printed.contains("Paul must read the book.") && printed.contains("phrases"),
        "{printed}"
    );
}

#[test]
fn the_page_for_users_of_other_toolkits() {
    assert!(follow("docs/migrating.md").contains("BLEU"));
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let pages = fs::read_dir(repository().join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let pages = pages.filter(|path| path.extension().is_some_and(|suffix| suffix == "md"));
    for page in pages.chain([repository().join("README.md")]) {
        let text = fs::read_to_string(&page).unwrap();
        let links = text.split("](").skip(1).map(|rest| rest.split(')').next().unwrap());
        for link in links.filter(|link| !link.contains("://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let is_it = |line: &str| {
                let title = line.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
                line.starts_with('#') && title.replace(['\'', ',', '`'], "") == anchor
            };
            let has_heading = || fs::read_to_string(&target).unwrap().lines().any(is_it);
            assert!(target.exists() && (anchor.is_empty() || has_heading()), "{page:?}: {link}");
        }
    }
}
