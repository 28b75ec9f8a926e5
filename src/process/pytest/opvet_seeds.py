"""Seeds random, NumPy and PyTorch as each is imported.

A seed only stands in for the entropy that a process starts with. A suite that seeds a generator itself overrides it,
so whatever fails under a seed can also fail without opvet.
"""

from __future__ import annotations

import importlib.util
import random
import sys
from typing import Any

ENTROPY = random.SystemRandom()


class Generator:
    """One module's global generator."""

    def __init__(self, module: Any, seed: int) -> None:
        self.module = module
        self.set_seed = module.default_generator.manual_seed if module.__name__ == "torch" else module.seed
        self.setter_name = "manual_seed" if module.__name__ == "torch" else "seed"
        self.setter = getattr(module, self.setter_name)
        self.seeded_by_suite = False
        self.drawn_before = False
        self.start(seed)
        setattr(module, self.setter_name, self.watched_setter)

    def start(self, seed: int) -> None:
        self.set_seed(seed)
        self.first_state = self.state()

    def state(self) -> Any:
        if self.module is random:
            return random.getstate()
        if self.module.__name__ == "torch":
            return self.module.get_rng_state().tolist()
        _, key, *rest = self.module.get_state()
        return key.tolist(), rest

    def watched_setter(self, *args: Any, **kwargs: Any) -> Any:
        if not any(value is not None for value in (*args, *kwargs.values())):
            return self.setter()
        self.drawn_before = self.drawn()
        self.seeded_by_suite = True
        return self.setter(*args, **kwargs)

    def drawn(self) -> bool:
        """Whether anything was drawn under opvet's seed."""
        return self.drawn_before if self.seeded_by_suite else bool(self.state() != self.first_state)


class Seeds:
    """Does nothing without a seed. It is also the import hook."""

    def __init__(self, seed: int | None) -> None:
        self.seed = seed
        self.generators: list[Generator] = []
        self.awaited = {"random", "numpy.random", "torch"}
        self.watching = True
        self.entropy = random.Random(f"entropy {seed}")
        self.gave_entropy = False
        self.sets_randomly = False
        self.random_state = random.getstate()
        if seed is not None:
            sys.meta_path.insert(0, self)
            for name in sorted(self.awaited & sys.modules.keys()):
                self.adopt(sys.modules[name])

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        if name not in self.awaited:
            return None
        self.awaited.remove(name)
        spec: Any = importlib.util.find_spec(name)
        self.awaited.add(name)
        if spec is not None and spec.loader is not None:
            execute = spec.loader.exec_module

            def execute_and_adopt(module: Any) -> None:
                execute(module)
                if module.__name__ in self.awaited:
                    self.adopt(module)

            spec.loader.exec_module = execute_and_adopt
        return spec

    def adopt(self, module: Any) -> None:
        assert self.seed is not None
        self.awaited.remove(module.__name__)
        self.generators.append(Generator(module, self.seed))
        if module.__name__ == "numpy.random":
            module.bit_generator.randbits = self.give_entropy  # What default_rng() starts from.
        if not self.watching:
            self.stop_watching()

    def give_entropy(self, bits: int) -> int:
        self.gave_entropy = True
        return self.entropy.getrandbits(bits)

    def adopt_randomly(self, option: Any) -> None:
        """Chooses the seed of pytest-randomly too, unless the command does."""
        self.sets_randomly = self.seed is not None and getattr(option, "randomly_seed", None) == "default"
        if self.sets_randomly:
            option.randomly_seed = self.seed

    def stop_watching(self) -> None:
        """For when the imports are over: tests see the real functions."""
        if self.watching:
            self.random_state = random.getstate()
        self.watching = False
        for generator in self.generators:
            if getattr(generator.module, generator.setter_name) == generator.watched_setter:
                setattr(generator.module, generator.setter_name, generator.setter)

    def drawn(self) -> bool:
        return self.gave_entropy or any(generator.drawn() for generator in self.generators)

    def renew(self, seed: int | None, option: Any) -> None:
        """Makes a fork like a process that started with this seed, or with any."""
        random.setstate(self.random_state)  # Python reseeds it at every fork.
        if seed == self.seed:
            return
        self.seed = ENTROPY.getrandbits(31) if seed is None else seed
        self.entropy.seed(f"entropy {self.seed}")
        if self.sets_randomly:
            option.randomly_seed = self.seed
        for generator in self.generators:
            if not generator.seeded_by_suite:
                generator.set_seed(self.seed)
