"""A client for the HTTP API of `taskbag serve`.

>>> with local() as client:
...     list(client.map(lambda n: n * n, range(1000)))

>>> client = Client("http://127.0.0.1:8080", token="…")
>>> client.run("overlay", base="districts.gml", overlay="lakes.gml", out="result.gml")["result"]
"""

from ._client import Client
from ._errors import CannotSend, JobFailed, Refused, TaskbagError, TaskFailed, Unreachable
from ._forecast import Forecast, Prediction
from ._inspection import Comparison, LogLine, Task
from ._job import Job
from ._local import local
from ._pipeline import Pipeline
from ._requests import Step
from ._types import Json, LeasedRow, Row, Schedule, Settings, Status, StepStatus

__all__ = [
    "CannotSend",
    "Client",
    "Comparison",
    "Forecast",
    "Job",
    "JobFailed",
    "Json",
    "LeasedRow",
    "LogLine",
    "Pipeline",
    "Prediction",
    "Refused",
    "Row",
    "Schedule",
    "Settings",
    "Status",
    "Step",
    "StepStatus",
    "Task",
    "TaskFailed",
    "TaskbagError",
    "Unreachable",
    "local",
]
