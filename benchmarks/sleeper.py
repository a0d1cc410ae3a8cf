"""An env that sleeps instead of computing, so that two cores can stand in for many."""

import time
from typing import Any

import gymnasium


class Sleep(gymnasium.Wrapper[Any, Any, Any, Any]):
    """Each step takes `mean` seconds on average, and is log-normal with `sigma`."""

    def __init__(self, env: Any, mean: float, sigma: float = 0.0) -> None:
        super().__init__(env)
        self.mean, self.sigma = mean, sigma

    def step(self, action: Any) -> Any:
        time.sleep(self.mean * self.np_random.lognormal(-(self.sigma**2) / 2, self.sigma))
        return self.env.step(action)
