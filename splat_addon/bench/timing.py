"""How every figure is timed."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import median
from time import perf_counter

from ..render import Camera
from ..render.shot import Shot

DEGREES_PER_FRAME = 0.1


@dataclass(frozen=True)
class Method:
    frames: int = 60
    runs: int = 5

    def cameras(self, shot: Shot) -> list[Camera]:
        return [shot.camera(DEGREES_PER_FRAME * (frame + 1)) for frame in range(self.frames)]

    def milliseconds[T](
        self, work: Callable[[T], object], frames: Sequence[T], wait: Callable[[], object]
    ) -> float:
        """For one frame: the median over the runs after a first, each ended by `wait`."""
        seconds = []
        for _ in range(self.runs + 1):
            start = perf_counter()
            for frame in frames:
                work(frame)
            wait()
            seconds.append(perf_counter() - start)
        return 1000 * median(seconds[1:]) / len(frames)
