//! No file or folder may import itself through others, so that each can be read after those that it
//! uses. Cargo checks this between crates, and this test within each.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use regex::Regex;

/// A path from the crate's root, such as `["search", "lattice"]`.
type ModulePath = Vec<String>;

#[derive(Default)]
struct Module {
    /// What its `pub use` declarations name. Those only pass names on, and are no imports.
    exports: Vec<ModulePath>,
    imports: Vec<ModulePath>,
}

/// The source of each module under `directory`, which is the module `path`.
fn read_sources(directory: &Path, path: &[String], sources: &mut BTreeMap<ModulePath, String>) {
    for entry in fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path()) {
        let name = entry.file_stem().unwrap().to_str().unwrap().to_owned();
        let is_parent = ["lib", "main", "mod"].contains(&name.as_str());
        let own = if is_parent { path.to_vec() } else { [path, &[name]].concat() };
        if entry.is_dir() {
            read_sources(&entry, &own, sources);
        } else if entry.extension().is_some_and(|extension| extension == "rs") {
            sources.entry(own).or_default().push_str(&fs::read_to_string(entry).unwrap());
        }
    }
}

/// The paths in a tree such as `a::{b, c::d}`.
fn expand(tree: &str) -> Vec<String> {
    let Some((prefix, rest)) = tree.split_once('{') else { return vec![tree.to_owned()] };
    let mut depth = 0;
    let branches = rest[..rest.rfind('}').unwrap()].split(|c| {
        depth += i32::from(c == '{') - i32::from(c == '}');
        c == ',' && depth == 0
    });
    branches
        .flat_map(expand)
        .filter(|it| !it.is_empty())
        .map(|it| format!("{prefix}{it}"))
        .collect()
}

fn parse(own: &[String], source: &str) -> Module {
    let code = source.split("#[cfg(test)]\nmod tests {").next().unwrap();
    let code = Regex::new("//.*").unwrap().replace_all(code, "");
    let paths =
        Regex::new(r"(pub(?:\(\w+\))? )?\buse ([^;<]+);|\b((?:crate|super)(?:::\w+)+)").unwrap();
    let mut module = Module::default();
    for found in paths.captures_iter(&code) {
        let tree = found.get(2).or(found.get(3)).unwrap().as_str().replace(" as ", "::");
        for text in expand(&tree.replace(char::is_whitespace, "")) {
            let mut path = own.to_vec();
            for name in text.split("::") {
                match name {
                    "crate" => path.clear(),
                    "super" => drop(path.pop()),
                    "self" => {}
                    _ => path.push(name.to_owned()),
                }
            }
            if found.get(1).is_some() { &mut module.exports } else { &mut module.imports }
                .push(path);
        }
    }
    module
}

/// The module that defines the item at `path`.
fn definer<'a>(modules: &'a BTreeMap<ModulePath, Module>, path: &[String]) -> &'a ModulePath {
    let prefixes = (0..=path.len()).rev().map(|length| &path[..length]);
    let (own, module) = prefixes.filter_map(|it| modules.get_key_value(it)).next().unwrap();
    let export = module.exports.iter().find(|it| it.last() == path.get(own.len()) && *it != path);
    export.map_or(own, |export| definer(modules, export))
}

/// Each module's name, and the names of those that it imports.
type Graph = BTreeMap<String, BTreeSet<String>>;

/// The files, and then the folders, that are on a circle of imports.
fn in_circles(sources: &BTreeMap<ModulePath, String>) -> Vec<String> {
    let modules: BTreeMap<_, _> =
        sources.iter().map(|(path, source)| (path.clone(), parse(path, source))).collect();
    let (mut files, mut siblings) = (Graph::new(), Graph::new());
    for (own, module) in &modules {
        for other in module.imports.iter().map(|it| definer(&modules, it)).filter(|it| *it != own) {
            files.entry(own.join("::")).or_default().insert(other.join("::"));
            // An import from `a::b::c` to `a::d::e` is also one from `a::b` to its sibling `a::d`.
            if let Some(depth) = own.iter().zip(other).position(|(one, other)| one != other) {
                let [own, other] = [own, other].map(|path| path[..=depth].join("::"));
                siblings.entry(own).or_default().insert(other);
            }
        }
    }
    [files, siblings].into_iter().flat_map(only_circles).collect()
}

fn only_circles(mut graph: Graph) -> Vec<String> {
    // Take away modules that import nothing, or that nothing imports, until none is left.
    loop {
        let before = graph.clone();
        graph.retain(|name, imports| {
            imports.retain(|import| before.contains_key(import));
            !imports.is_empty() && before.values().any(|others| others.contains(name))
        });
        if graph == before {
            return graph.iter().map(|(name, imports)| format!("{name} -> {imports:?}")).collect();
        }
    }
}

#[test]
fn no_crate_has_a_circle_of_imports() {
    let mut circles = BTreeMap::new();
    for entry in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("../crates")).unwrap() {
        let (directory, mut sources) = (entry.unwrap().path(), BTreeMap::new());
        read_sources(&directory.join("src"), &[], &mut sources);
        circles.insert(directory.file_name().unwrap().to_owned(), in_circles(&sources));
    }
    circles.retain(|_, modules| !modules.is_empty());
    assert!(circles.is_empty(), "{circles:#?}");
}

#[test]
fn a_circle_is_found_through_a_re_export_and_between_folders() {
    let with = |first: &str| {
        let files = [
            ("", "pub use a::A;\npub use b::inner::B;"),
            ("a", first),
            ("b", ""),
            ("b inner", "use crate::{\n    A,\n    c::{C, D},\n};"),
            ("c", ""),
        ];
        let path = |name: &str| name.split_whitespace().map(String::from).collect();
        in_circles(&files.map(|(name, source)| (path(name), source.to_owned())).into())
    };
    assert_eq!(with("fn f(_: super::B) {}").len(), 4);
    assert_eq!(with("use crate::c::C;\n// crate::B").len(), 0);
    // No file is on a circle here, but `a` and the folder `b` are.
    assert_eq!(with("use crate::b::Other;").len(), 2);
}
