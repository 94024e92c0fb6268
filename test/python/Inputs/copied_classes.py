import subprocess
import sys
from pathlib import Path

import cloudpickle

import talus

model = talus.load(Path(__file__).with_name("Members.talus"))
Vec3, Side = model.Vec3, model.Side
Shape = talus.compile("public enum Shape { case plane, sphere(c: Double = 2) }").Shape
task = cloudpickle.dumps(lambda: (Vec3(0, 0).length, Vec3.unit.x, Side.left.sign, Shape.sphere().c, Shape.plane))
done = subprocess.run([sys.executable, "-c", "import pickle, sys; print(*pickle.load(sys.stdin.buffer)())"],
                      input=task, stdout=subprocess.PIPE, check=True)
assert done.stdout == b"7.0 1.0 -1.0 2.0 Shape.plane\n", done.stdout
