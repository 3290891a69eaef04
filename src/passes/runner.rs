//! Running passes one after another: `NIR_PASS`.

use std::fmt;

use rustc_hash::FxHashSet;

use super::admit::{require_stage_order, require_whole};
use super::failure::{Failure, errors};
use super::keep::keeping_values;
use super::{Action, Invocation, Outcome, admit, outside};
use nir_ir::cancel::Cancel;
use nir_ir::{Body, Intrinsic, Origin, Problem, Release, Shader};
use nir_settings::Settings;

type Observer<'a> = &'a mut dyn FnMut(&str, Option<&Shader>);

/// Runs passes on valid shaders. It stops between passes when cancelled, and in debug builds
/// validates after each.
pub struct Runner<'a> {
    pub settings: &'a Settings,
    cancel: Cancel,
    observer: Option<Observer<'a>>,
}

impl fmt::Debug for Runner<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Runner").field("settings", self.settings).finish_non_exhaustive()
    }
}

impl<'a> Runner<'a> {
    /// Once `cancel` is set, running a pass fails.
    pub fn new(settings: &'a Settings, cancel: &Cancel) -> Self {
        Self { settings, cancel: cancel.clone(), observer: None }
    }

    /// Tells `observer` each pass's name, with the shader if the pass changed it.
    pub fn observed(self, observer: Observer<'a>) -> Self {
        Self { observer: Some(observer), ..self }
    }

    /// Runs a pass that a user named, and tells whether it made progress.
    pub fn invoke(
        &mut self,
        invocation: &Invocation,
        shader: &mut Shader,
    ) -> Result<bool, Failure> {
        let (name, context) = (invocation.pass.name, invocation.context(self.settings));
        let run = match invocation.pass.action {
            Action::Shader(run) => run,
            Action::WholeShader(run) => require_whole(shader, name).map(|()| run)?,
            Action::Link(_) => {
                let message =
                    format!("{name} links two stages, so it needs a producer and a consumer");
                return Err(vec![Problem::error("needs-two-stages", Origin::NONE, message)].into());
            }
        };
        admit(shader)?;
        self.try_step(name, shader, |shader| {
            keeping_values(name, shader, |shader| {
                with_own_indices(shader, |shader| run(shader, &context))
            })
        })
    }

    /// Runs a linking pass on the pair, and any other pass on each.
    pub fn invoke_linked(
        &mut self,
        invocation: &Invocation,
        producer: &mut Shader,
        consumer: &mut Shader,
    ) -> Result<bool, Failure> {
        let Action::Link(run) = invocation.pass.action else {
            return Ok(self.invoke(invocation, producer)? | self.invoke(invocation, consumer)?);
        };
        let (name, context) = (invocation.pass.name, invocation.context(self.settings));
        admit(producer)?;
        admit(consumer)?;
        let progress = self.try_step(name, producer, |producer| {
            require_stage_order(producer, consumer)?;
            Ok(run(producer, consumer, &context))
        })?;
        self.step(name, consumer, |_| progress)
    }

    /// Runs one step of a pipeline.
    pub fn step(
        &mut self,
        name: &str,
        shader: &mut Shader,
        pass: impl FnOnce(&mut Shader) -> bool,
    ) -> Result<bool, Failure> {
        self.try_step(name, shader, |shader| Ok(pass(shader)))
    }

    /// Runs a step that may refuse the shader.
    pub(crate) fn try_step(
        &mut self,
        name: &str,
        shader: &mut Shader,
        pass: impl FnOnce(&mut Shader) -> Outcome,
    ) -> Result<bool, Failure> {
        self.cancel.check()?;
        let was_valid = cfg!(debug_assertions) && errors(shader).is_empty();
        let progress = pass(shader)?;
        if progress && shader.provenance.is_excerpt {
            outside::require_sized_result(name, shader)?;
        }
        if was_valid && progress {
            let errors = errors(shader);
            assert!(errors.is_empty(), "validation failed after {name}: {errors:#?}");
        }
        if let Some(observer) = &mut self.observer {
            observer(name, progress.then_some(shader));
        }
        Ok(progress)
    }
}

/// Runs `pass`, and gives the intrinsics that it made the indices that the dump's release has added.
fn with_own_indices(shader: &mut Shader, pass: impl FnOnce(&mut Shader) -> Outcome) -> Outcome {
    let intrinsics = |body: &Body| -> FxHashSet<_> {
        body.instrs().filter_map(|id| Some((id, body[id].intrinsic_op()?))).collect()
    };
    let mut old = shader.bodies().map(intrinsics).collect::<Vec<_>>().into_iter();
    let release = shader.provenance.syntax().min(*shader.provenance.possible().start());
    let release = release.max(Release::REFERENCE);
    let progress = pass(shader)?;
    shader.transform(|body| {
        for &(id, _) in intrinsics(body).difference(&old.next().unwrap_or_default()) {
            // One that lacks an older index is a copy of a shortened line, whose values are not known.
            let is_complete = |own: &&mut Intrinsic| {
                own.op.info().indices.iter().all(|&key| own.indices.get(key).is_some())
            };
            let Some(intrinsic) = body[id].as_intrinsic_mut().filter(is_complete) else { continue };
            let dated = intrinsic.in_release(release);
            if dated.indices.iter().len() > intrinsic.indices.iter().len() {
                *intrinsic = dated;
            }
        }
        false
    });
    Ok(progress)
}
