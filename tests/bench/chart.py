"""Draws the time that each contender takes for the sample note."""

import statistics

from matplotlib import rcParams
from matplotlib.figure import Figure

LANGUAGES = {"python": "Python", "node": "Node", "php": "PHP"}


def draw(races, path):
    rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "fiscalhook"})
    figure = Figure(figsize=(7, 4.6), layout="constrained")
    panels = figure.subplots(3, sharex=True, height_ratios=[5, 5, 3])
    for panel, (race, language) in zip(panels, LANGUAGES.items(), strict=True):
        times = {name: statistics.median(it) * 1e6 for name, it in races[f"{race} 760"].items()}
        names = sorted(times, key=times.get, reverse=True)
        colours = ["#0b7a5a" if name.startswith("fiscalhook") else "#a8adb3" for name in names]
        bars = panel.barh(names, [times[name] for name in names], color=colours)
        panel.bar_label(bars, fmt="%.1f", padding=3)
        panel.set_title(language, loc="left", fontweight="bold", fontsize=10)
        panel.spines[["top", "right"]].set_visible(False)
    panels[-1].set_xlabel("µs to verify a note of 760 bytes and read four fields")
    figure.savefig(path, metadata={"Date": None, "Creator": None})
