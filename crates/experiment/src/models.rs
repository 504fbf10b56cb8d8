//! The commands that train each model, and that translate with each system.

use std::collections::HashMap;
use std::path::Path;
use std::process::Command;

use hiero_text::{Error, Result};

use crate::config::{Config, having};
use crate::corpora::Corpora;
use crate::system::{Direction, Neural, System};
use crate::workspace::{Call, Product, Workspace};

fn with_text_flags(call: Call, config: &Config) -> Call {
    call.all(config.pretokenized.then_some("--pretokenized"))
        .all(config.lowercase.then_some("--lowercase"))
}

/// Without its files. All spare the dev set, so that a hybrid can be added without training again.
fn statistical_call(config: &Config) -> Call {
    with_text_flags(Call::new("train --spare-dev"), config).all(config.smt.arguments())
}

/// Without its files.
fn neural_call(config: &Config, model: Neural) -> Call {
    with_text_flags(Call::new("nmt train"), config)
        .flag("hub", &config.hub)
        .all(model.flags().iter().copied())
        .all(config.flags(model).arguments())
}

/// Has the commands themselves check the config's flags, and open the Transformers that it names.
pub(crate) fn check(config: &Config, program: &Path) -> Result<()> {
    let try_out = |what: &str, call: Call| {
        let output =
            Command::new(program).args(call.arguments).stdin(std::process::Stdio::null()).output();
        let output = output.map_err(|cause| Error::io(program.display(), cause))?;
        let said = String::from_utf8_lossy(&output.stderr);
        let lines = said.lines().take_while(|line| !line.starts_with(['U', 'F']));
        let said = lines.flat_map(str::split_whitespace).collect::<Vec<_>>().join(" ");
        let error =
            || Error::file(&config.name, format!("{what}: {}", said.trim_start_matches("error: ")));
        output.status.success().then_some(()).ok_or_else(error)
    };
    let files = ["src", "tgt", "dev-src", "dev-ref", "out"].map(|flag| format!("--{flag}=x"));
    try_out("[smt]", statistical_call(config).all(files).all(["--check"]))?;
    for model in config.neural_models() {
        let Some(directory) = config.trained.get(&model) else {
            let call = neural_call(config, model).all(model.parent().map(|_| "--init=x"));
            try_out(
                model.name(),
                call.all(["--pair=a:x,b:x", "--dev=a:x,b:x", "--out=x", "--check"]),
            )?;
            continue;
        };
        for language in config.languages() {
            let call = Call::new("nmt translate").flag("model", directory.display());
            try_out(model.name(), call.flag("to", language))?;
        }
    }
    Ok(())
}

/// Makes each model when it is first needed.
pub(crate) struct Models<'a> {
    config: &'a Config,
    corpora: &'a Corpora,
    workspace: &'a Workspace<'a>,
    /// Each with the checksum of its weights, which on a GPU differ from run to run.
    neural: HashMap<Neural, (Product, u32)>,
    /// What has been used, by name.
    pub used: Vec<(String, Product)>,
}

impl<'a> Models<'a> {
    pub fn new(config: &'a Config, corpora: &'a Corpora, workspace: &'a Workspace) -> Self {
        Self { config, corpora, workspace, neural: HashMap::new(), used: Vec::new() }
    }

    fn make(&mut self, name: String, call: Call) -> Result<Product> {
        let product = self.workspace.model(&name, call)?;
        self.used.push((name, product.clone()));
        Ok(product)
    }

    fn with_dev(&self, call: Call, direction: &Direction) -> Result<Call> {
        let [source, reference] =
            self.corpora.sides(&self.config.dev, direction, self.workspace)?;
        Ok(call.flag("dev-src", source).flag("dev-ref", reference))
    }

    fn statistical(&mut self, direction: &Direction) -> Result<Product> {
        let [source, target] = self.corpora.sides(&self.config.train, direction, self.workspace)?;
        let call = statistical_call(self.config).flag("src", source).flag("tgt", target);
        self.make(format!("smt-{direction}"), self.with_dev(call, direction)?)
    }

    fn pivot(&mut self, direction: &Direction) -> Result<Product> {
        let [first, second] = direction.through(&self.config.hub);
        let call = Call::new("combine")
            .flag("model", self.statistical(&first)?)
            .flag("then", self.statistical(&second)?);
        self.make(format!("smt-pivot-{direction}"), call)
    }

    fn hybrid(&mut self, direction: &Direction) -> Result<Product> {
        let system = if self.config.has_text(direction) {
            self.statistical(direction)?
        } else {
            self.pivot(direction)?
        };
        let call =
            self.with_neural(Call::new("combine").flag("model", system), "nmt", Neural::Nmt)?;
        let call =
            self.with_dev(call.flag("from", &direction.from).flag("to", &direction.to), direction)?;
        self.make(format!("hybrid-{direction}"), call)
    }

    fn with_neural(&mut self, call: Call, flag: &str, model: Neural) -> Result<Call> {
        let (product, checksum) = self.neural(model)?;
        let mut call = call.flag(flag, product);
        call.checksums.push(checksum);
        Ok(call)
    }

    pub fn neural(&mut self, model: Neural) -> Result<(Product, u32)> {
        if let Some(known) = self.neural.get(&model) {
            return Ok(known.clone());
        }
        let product = match self.config.trained.get(&model) {
            None => self.train(model)?,
            Some(path) => {
                let absolute =
                    path.canonicalize().map_err(|cause| Error::io(path.display(), cause))?;
                Product(absolute.display().to_string())
            }
        };
        let path = self.workspace.path(&product.0).join("weights.safetensors");
        let weights = std::fs::read(&path).map_err(|cause| Error::io(path.display(), cause))?;
        self.used.push((model.name().to_owned(), product.clone()));
        Ok(self.neural.entry(model).or_insert((product, crc32fast::hash(&weights))).clone())
    }

    /// Only the pairs with training text are validated on, so the other directions stay zero-shot.
    fn train(&mut self, model: Neural) -> Result<Product> {
        let (config, corpora, workspace) = (self.config, self.corpora, self.workspace);
        let mut call = neural_call(config, model);
        if let Some(parent) = model.parent() {
            call = self.with_neural(call, "init", parent)?;
        }
        for pair in config.pairs() {
            for (flag, sets) in [("pair", &config.train), ("dev", &config.dev)] {
                let [from, to] = corpora.sides(sets, &pair, workspace)?;
                call = call.flag(flag, format!("{}:{from},{}:{to}", pair.from, pair.to));
            }
        }
        let languages = config.languages();
        let mut probes =
            config.dev.iter().map(|set| set.iter().filter(|side| languages.contains(&side.0)));
        for (language, path) in probes.find(|sides| sides.clone().count() > 2).into_iter().flatten()
        {
            call = call.flag(
                "text",
                format!("{language}:{}", corpora.joined(&[path], language, workspace)?),
            );
        }
        workspace.transformer(model.name(), call)
    }

    /// `system`'s translation of the test set: as JSON if it has derivations, and else as text.
    pub fn translation(&mut self, system: System, direction: &Direction) -> Result<Product> {
        let decode = |model| Call::new("decode --format=json").flag("model", model);
        let call = match system {
            System::Smt => decode(self.statistical(direction)?).all(["--no-rerank"]),
            System::Reranked => decode(self.statistical(direction)?),
            System::SmtPivot => decode(self.pivot(direction)?),
            System::Hybrid => decode(self.hybrid(direction)?),
            System::Direct(model) | System::Pivot(model) => {
                let call = Call::new("nmt translate").flag("to", &direction.to);
                let pivot = (system == System::Pivot(model))
                    .then(|| format!("--pivot={}", self.config.hub));
                self.with_neural(call.all(pivot), "model", model)?
            }
        };
        let test = &self.config.test[having(&self.config.test, direction)[0]];
        let source =
            self.corpora.joined(&[&test[&direction.from]], &direction.from, self.workspace)?;
        self.workspace.output(&format!("{direction}-{system}"), call.all([source.0]))
    }
}
