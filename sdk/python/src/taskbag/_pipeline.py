"""Following one run of a pipeline."""

from ._errors import JobFailed
from ._http import Transport, path_segment
from ._job import Job
from ._types import Json, Status, StepStatus


class Pipeline:
    """One run of a pipeline. Workers finish it, whatever becomes of this client."""

    def __init__(self, transport: Transport, record: Json) -> None:
        self.name: str = record["name"]
        self.steps: dict[str, StepStatus] = {step["name"]: step for step in record["steps"]}
        """As they were when the client got this object. Each comes after those that it needs."""
        self._transport = transport

    def __repr__(self) -> str:
        return f"<Pipeline {self.name}>"

    def job(self, step: str) -> Job:
        """The job of a step, from which its outputs are saved."""
        if step not in self.steps:
            raise ValueError(f"{self.name} has no step {step!r}: it has {', '.join(self.steps)}")
        if (id := self.steps[step]["job"]) is None:
            raise ValueError(f"the step {step!r} has no job, because this was a dry run")
        return Job(self._transport, id)

    def wait(self) -> dict[str, Status]:
        """Returns the last status of each step, or raises `JobFailed` for the first that fails or has a failed item."""
        statuses = {}
        for step in self.steps:
            statuses[step] = self.job(step).wait()
            if statuses[step]["tasks"]["failed"]:
                raise JobFailed(statuses[step])
        return statuses

    def remove(self) -> None:
        """Deletes the pipeline's name. Its jobs stay."""
        self._transport.call("DELETE", f"pipelines/{path_segment(self.name)}")
