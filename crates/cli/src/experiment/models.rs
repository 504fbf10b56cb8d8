//! The commands that train each model, and that translate with each system.

use std::collections::HashMap;

use hiero_io::{Error, Result};

use super::calls::{neural_call, statistical_call};
use super::config::{Config, having};
use super::corpora::Corpora;
use super::system::{Direction, Neural, System};
use super::workspace::{Call, Product, Trained, Workspace};

/// Makes each model when it is first needed.
pub(super) struct Models<'a> {
    config: &'a Config,
    corpora: &'a Corpora,
    workspace: &'a Workspace<'a>,
    known: HashMap<String, Trained>,
    /// What has been used, by name.
    pub used: Vec<(String, Product)>,
}

impl<'a> Models<'a> {
    pub fn new(config: &'a Config, corpora: &'a Corpora, workspace: &'a Workspace) -> Self {
        Self { config, corpora, workspace, known: HashMap::new(), used: Vec::new() }
    }

    fn make(
        &mut self,
        name: String,
        make: impl FnOnce(&mut Self, &str) -> Result<Trained>,
    ) -> Result<Trained> {
        if let Some(known) = self.known.get(&name) {
            return Ok(known.clone());
        }
        let model = make(self, &name)?;
        self.used.push((name.clone(), model.product.clone()));
        Ok(self.known.entry(name).or_insert(model).clone())
    }

    fn with_dev(&self, call: Call, direction: &Direction) -> Result<Call> {
        let [source, reference] =
            self.corpora.sides(&self.config.dev, direction, self.workspace)?;
        Ok(call.flag("dev-src", source).flag("dev-ref", reference))
    }

    fn statistical(&mut self, direction: &Direction) -> Result<Trained> {
        self.make(format!("smt-{direction}"), |all, name| {
            let [source, target] =
                all.corpora.sides(&all.config.train, direction, all.workspace)?;
            let call = statistical_call(all.config).flag("src", source).flag("tgt", target);
            all.workspace.model(name, all.with_dev(call, direction)?)
        })
    }

    fn pivot(&mut self, direction: &Direction) -> Result<Trained> {
        self.make(format!("smt-pivot-{direction}"), |all, name| {
            let [first, second] = direction.through(&all.config.hub);
            let call = Call::new("combine").model("model", &all.statistical(&first)?);
            all.workspace.model(name, call.model("then", &all.statistical(&second)?))
        })
    }

    fn hybrid(&mut self, direction: &Direction) -> Result<Trained> {
        self.make(format!("hybrid-{direction}"), |all, name| {
            let system = if all.config.has_text(direction) {
                all.statistical(direction)?
            } else {
                all.pivot(direction)?
            };
            let call = Call::new("combine")
                .model("model", &system)
                .model("nmt", &all.neural(Neural::Nmt)?);
            let call = call.flag("from", &direction.from).flag("to", &direction.to);
            all.workspace.model(name, all.with_dev(call, direction)?)
        })
    }

    pub fn neural(&mut self, model: Neural) -> Result<Trained> {
        self.make(model.name().to_owned(), |all, _| {
            let Some(path) = all.config.trained.get(&model) else { return all.train(model) };
            let absolute = path.canonicalize().map_err(|cause| Error::io(path.display(), cause))?;
            all.workspace.trained(Product(absolute.display().to_string()), Call::default())
        })
    }

    /// Only the pairs with training text are validated on, so the other directions stay zero-shot.
    fn train(&mut self, model: Neural) -> Result<Trained> {
        let (config, corpora, workspace) = (self.config, self.corpora, self.workspace);
        let mut call = neural_call(config, model);
        if let Some(parent) = model.parent() {
            call = call.model("init", &self.neural(parent)?);
        }
        for pair in config.pairs() {
            for (flag, sets) in [("pair", &config.train), ("dev", &config.dev)] {
                let [from, to] = corpora.sides(sets, &pair, workspace)?;
                call = call.flag(flag, format!("{}:{from},{}:{to}", pair.from, pair.to));
            }
        }
        let languages = config.languages();
        let mut probes = config.dev.iter().map(|set| {
            set.keys().filter(|language| languages.contains(language)).map(move |it| (set, it))
        });
        for (set, language) in probes.find(|sides| sides.clone().count() > 2).into_iter().flatten()
        {
            call = call.flag(
                "text",
                format!("{language}:{}", corpora.joined(&[set], language, workspace)?),
            );
        }
        workspace.transformer(model.name(), call)
    }

    /// `system`'s translation of the test set: as JSON if it has derivations, and else as text.
    pub fn translation(&mut self, system: System, direction: &Direction) -> Result<Product> {
        let decode = |model| Call::new("decode --format=json").model("model", &model);
        let call = match system {
            System::Smt => decode(self.statistical(direction)?).all(["--no-rerank"]),
            System::Reranked => decode(self.statistical(direction)?),
            System::SmtPivot => decode(self.pivot(direction)?),
            System::Hybrid => decode(self.hybrid(direction)?),
            System::Direct(model) | System::Pivot(model) => {
                let call = Call::new("nmt translate").flag("to", &direction.to);
                let pivot = (system == System::Pivot(model))
                    .then(|| format!("--pivot={}", self.config.hub));
                call.all(pivot).model("model", &self.neural(model)?)
            }
        };
        let test = &self.config.test[having(&self.config.test, direction)[0]];
        let source = self.corpora.joined(&[test], &direction.from, self.workspace)?;
        self.workspace.output(&format!("{direction}-{system}"), call.all([source.0]))
    }
}
