"""What `Client.predict` returns."""

from typing import TypedDict


class Prediction(TypedDict):
    """The time and cost on one number of slots. Nine runs in ten take from `low_seconds` to `high_seconds`."""

    workers: int
    seconds: float
    low_seconds: float
    high_seconds: float
    efficiency: float
    slot_seconds: float
    storage_dollars: float
    dollars: float


class Forecast(TypedDict):
    """The main fields of what `taskbag predict --json` prints."""

    predictions: list[Prediction]
    fastest_workers: int
    efficient_workers: int
    deadline_workers: int | None
    sample_seconds: float
    is_complete: bool
    notes: list[str]
