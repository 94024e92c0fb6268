#!/usr/bin/env python3
"""usage: plot.py POINTS.npy TRIANGLES.npy PICTURE.png"""
import sys

import matplotlib.pyplot as plt
import numpy as np

x, y, truth, found = np.load(sys.argv[1]).T
triangles = np.load(sys.argv[2]).astype(int)
figure, axes = plt.subplots(1, 2, figsize=(8, 3.7), layout="constrained")
for panel, values, title in zip(axes, (truth, found), ("true", "recovered from the rim")):
    colors = panel.tripcolor(x, y, triangles, values, cmap="RdBu_r", vmin=-1, vmax=1, edgecolors="gray", linewidth=0.2)
    panel.set(title=title, aspect="equal")
    panel.set_axis_off()
figure.colorbar(colors, ax=axes, label="log conductivity")
figure.savefig(sys.argv[3], dpi=90)
