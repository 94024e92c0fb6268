#!/usr/bin/env python3
"""usage: plot.py PANELS.npy PICTURE.png"""
import sys

import matplotlib.pyplot as plt
import numpy as np

plt.rcParams["image.interpolation"] = "nearest"
target, mask, picture = np.load(sys.argv[1])
figure, axes = plt.subplots(1, 3, figsize=(9, 3.3), layout="constrained")
axes[0].imshow(target, cmap="inferno", vmin=0)
axes[1].imshow(mask, cmap="twilight", vmin=-np.pi, vmax=np.pi)
axes[2].imshow(picture, cmap="inferno", vmin=0, vmax=target.max())
for panel, title in zip(axes, ("wanted", "phase mask", "light behind the lens")):
    panel.set_title(title)
    panel.set_axis_off()
figure.savefig(sys.argv[2], dpi=80)
