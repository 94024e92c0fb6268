"""What the Python tests share."""
from pathlib import Path

import talus

SHAPES_SOURCE = Path(__file__).parents[2] / "host/Inputs/Shapes.talus"
shapes = talus.load(SHAPES_SOURCE)
