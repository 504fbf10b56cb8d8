//! Parses the file arguments of `hiero score` into hypotheses and references.
//!
//! In `hiero score --ref A B`, B could be the hypotheses or a second reference, and a wrong guess
//! would still give a plausible score. To refuse that, the parser must see each `--ref` separately.
//! clap's derived parsers merge them, so this one is written by hand.

use std::path::PathBuf;

use clap::error::ErrorKind;
use clap::{Arg, ArgAction, ArgMatches, Command, Error, value_parser};

const HYPOTHESES: &str = "hypotheses";
const REFERENCES: &str = "references";

pub(super) struct Files {
    pub hypotheses: PathBuf,
    pub references: Vec<PathBuf>,
}

impl clap::Args for Files {
    fn augment_args(command: Command) -> Command {
        let hypotheses = Arg::new(HYPOTHESES)
            .value_name("HYP")
            .value_parser(value_parser!(PathBuf))
            .help("The translations, one per line [default: standard input]");
        let references = Arg::new(REFERENCES)
            .long("ref")
            .value_name("FILE")
            .value_parser(value_parser!(PathBuf))
            .required(true)
            .num_args(1..)
            .action(ArgAction::Append)
            .help("Reference translations; list several, or repeat the flag");
        command.arg(hypotheses).arg(references)
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl clap::FromArgMatches for Files {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, Error> {
        let lists = matches.get_occurrences::<PathBuf>(REFERENCES).into_iter().flatten();
        let lists: Vec<Vec<_>> = lists.map(|list| list.cloned().collect()).collect();
        let hypotheses = matches.get_one::<PathBuf>(HYPOTHESES).cloned();
        let ambiguous = lists.iter().rfind(|list| list.len() > 1).and_then(|list| list.last());
        if let (None, Some(ambiguous)) = (&hypotheses, ambiguous) {
            let message = format!(
                "`{}` could be the translations or another reference; name the translations \
                 first, as in `hiero score HYP --ref FILE...`, with `-` for standard input",
                ambiguous.display()
            );
            return Err(Error::raw(ErrorKind::MissingRequiredArgument, message));
        }
        Ok(Self { hypotheses: hypotheses.unwrap_or("-".into()), references: lists.concat() })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), Error> {
        *self = Self::from_arg_matches(matches)?;
        Ok(())
    }
}
