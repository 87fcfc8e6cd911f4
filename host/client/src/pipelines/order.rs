//! What each step of a pipeline needs, and an order in which the steps can be submitted.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use serde_json::Value;
use taskbag_sandbox::OptionKind;

use super::definition::step_output;
use crate::error::{Error, Result};
use crate::types::plugin::Resolved;
use crate::types::request::Request;
use crate::usage_error;

/// A step whose plugin has been found. Its request still refers to other steps by name.
pub(crate) struct Step {
    pub name: String,
    pub plugin: Resolved,
    pub request: Request,
    pub results: Option<PathBuf>,
    /// The names of the steps that it depends on.
    pub needs: BTreeSet<String>,
}

impl Step {
    pub fn new(name: String, plugin: Resolved, request: Request, results: Option<PathBuf>) -> Result<Self> {
        let mut needs: BTreeSet<_> = request.after.iter().chain(&request.items_from).map(|it| it.0.clone()).collect();
        for option in &plugin.manifest()?.options {
            if let (OptionKind::Input | OptionKind::InputFolder, Some(Value::String(value))) =
                (option.kind, request.options.get(&option.name))
            {
                needs.extend(step_output(value)?.map(|(step, _)| step.to_owned()));
            }
        }
        Ok(Self { name, plugin, request, results, needs })
    }

    /// Puts each step after those that it needs, and otherwise keeps the order. Fails unless that is possible.
    pub fn in_order(mut steps: Vec<Self>) -> Result<Vec<Self>> {
        let mut names = BTreeSet::new();
        if let Some(step) = steps.iter().find(|step| !names.insert(step.name.clone())) {
            usage_error!("two steps are named {}: rename one", step.name);
        }
        for step in &steps {
            if let Some(unknown) = step.needs.difference(&names).next() {
                let known = Vec::from_iter(names.iter().map(String::as_str)).join(", ");
                usage_error!("the step {} needs {unknown:?}, which is no step: there are {known}", step.name);
            }
        }
        let (mut ordered, mut placed) = (Vec::new(), BTreeSet::new());
        while !steps.is_empty() {
            let ready = steps.iter().position(|step| step.needs.is_subset(&placed));
            let step = steps.remove(ready.ok_or_else(|| cycle_among(&steps))?);
            placed.insert(step.name.clone());
            ordered.push(step);
        }
        Ok(ordered)
    }
}

/// Each of `steps` needs another of them, so following those needs must lead into a cycle.
fn cycle_among(steps: &[Step]) -> Error {
    let needs: BTreeMap<_, _> = steps.iter().map(|step| (step.name.as_str(), &step.needs)).collect();
    let next = |name: &&str| needs[name].iter().map(String::as_str).find(|need| needs.contains_key(need));
    let mut path = Vec::new();
    for name in std::iter::successors(Some(steps[0].name.as_str()), next) {
        let first_visit = path.iter().position(|visited| *visited == name);
        path.push(name);
        if let Some(start) = first_visit {
            path.drain(..start);
            break;
        }
    }
    Error::Usage(format!("the steps form a cycle, so none of them can start: {}", path.join(" needs ")))
}
