"""Fits a Talus model to data that is spread over a Dask cluster, by summing the gradients of its shards.

    python3 fit_with_dask.py [ADDRESS]      with no scheduler's address, it starts a local cluster
"""
import sys
from pathlib import Path
from typing import Any

import numpy as np
from distributed import Client, LocalCluster
from numpy.typing import NDArray
from scipy.optimize import minimize

import talus

Vector = NDArray[np.float64]
SHARDS = 8


def make_shard(seed: int, model: talus.Module) -> tuple[Vector, Vector]:
    random = np.random.default_rng(seed)
    times = random.uniform(0, 10, 5000)
    return times, model.curve([2.0, 0.3, 3.0, 0.5], times) + random.normal(0, 0.05, times.size)


def shard_gradient(shard: tuple[Vector, Vector], model: talus.Module, p: Vector) -> tuple[float, Any]:
    error: talus.Function = model.squaredError
    return error.value_and_gradient(p, *shard)


def fit(client: Client) -> Any:
    # The module travels as machine code, so the workers need the `talus` package but no compiler.
    model = client.scatter(talus.load(Path(__file__).with_name("Decay.talus")), broadcast=True)
    shards = client.map(make_shard, range(SHARDS), model=model)

    def total(p: Vector) -> tuple[float, Vector]:
        values, gradients = zip(*client.gather(client.map(shard_gradient, shards, model=model, p=p.copy())))
        return sum(values), np.sum(gradients, axis=0)

    return minimize(total, [1.5, 0.5, 2.8, 0.3], jac=True, method="L-BFGS-B").x


def main() -> None:
    cluster = sys.argv[1] if len(sys.argv) > 1 else LocalCluster(n_workers=2, host="127.0.0.1", dashboard_address=None)
    with Client(cluster) as client:
        for name, value in zip(("amplitude", "decay", "frequency", "phase"), fit(client)):
            print(f"{name} {value:.1f}")
    if isinstance(cluster, LocalCluster):
        cluster.close()


if __name__ == "__main__":
    main()
