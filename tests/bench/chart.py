# SPDX-License-Identifier: Apache-2.0
"""Draws the CPU time and memory of the event workloads as SVG."""

from html import escape

from .results import Results
from .workload import EVENTS

# There is no background, so each colour is a middle tone that shows on white and on near-black.
_TEXT, _OURS, _PEER, _SERVER = "#747d88", "#2f81f7", "#d9772b", "#8b949e"

_CONTENDERS = ["millrace", "connector", "connector-text", "connector-small", "engine", "floor"]
_WIDTH, _ROW, _BAR = 880, 24, 15
_CPU_LEFT, _CPU_WIDTH = 255, 290
_MEMORY_LEFT, _MEMORY_WIDTH = 665, 165


def _text(x: float, y: float, words: str, attributes: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}"{attributes}>{escape(words)}</text>'


def _heading(x: float, y: float, words: str) -> str:
    return _text(x, y, words, ' font-weight="bold"')


def _bar(x: float, y: float, width: float, colour: str) -> str:
    """`y` is the baseline of the text beside it."""
    opacity = ' fill-opacity="0.55"' if colour == _SERVER else ""
    size = f'width="{width:.1f}" height="{_BAR}"'
    return f'<rect x="{x:.1f}" y="{y - _BAR + 2.5}" {size} fill="{colour}"{opacity}/>'


def _legend(y: float) -> list[str]:
    return [
        _heading(_CPU_LEFT, y, "CPU per record, µs"),
        _bar(_CPU_LEFT + 160, y, 7, _OURS),
        _bar(_CPU_LEFT + 167, y, 7, _PEER),
        _text(_CPU_LEFT + 180, y, "mover +"),
        _bar(_CPU_LEFT + 248, y, 14, _SERVER),
        _text(_CPU_LEFT + 268, y, "ClickHouse"),
        _heading(_MEMORY_LEFT, y, "Mover's peak memory, MiB"),
    ]


def draw(results: Results) -> str:
    def figures(work: str, contender: str) -> tuple[float, float, float]:
        """The engine has no mover, so no memory of its own."""
        cpu, server, memory = (
            results.median((work, contender), figure) or 0 for figure in ("cpu", "server", "memory")
        )
        return cpu / 1000, server / 1000, memory if cpu else 0

    groups = {
        work.title: {
            name: figures(work.name, name)
            for name in _CONTENDERS
            if results.runs((work.name, name))
        }
        for work in EVENTS
        if work.name in results.topics
    }
    every = [row for group in groups.values() for row in group.values()]
    cpu_scale = _CPU_WIDTH / max([1e-9, *(cpu + server for cpu, server, _ in every)])
    memory_scale = _MEMORY_WIDTH / max([1e-9, *(memory for _, _, memory in every)])

    y = 18
    parts = _legend(y)
    for title, group in groups.items():
        y += _ROW + 6
        parts.append(_heading(4, y, title))
        for name, (cpu, server, memory) in group.items():
            y += _ROW
            colour = _OURS if name == "millrace" else _PEER
            label = " + ".join(f"{value:.1f}" for value in (cpu, server) if value)
            parts += [
                _text(_CPU_LEFT - 10, y, results.titles[name], ' text-anchor="end"'),
                _bar(_CPU_LEFT, y, cpu * cpu_scale, colour),
                _bar(_CPU_LEFT + cpu * cpu_scale, y, server * cpu_scale, _SERVER),
                _text(_CPU_LEFT + (cpu + server) * cpu_scale + 6, y, label),
            ]
            width = memory * memory_scale
            amount = f"{memory:,.0f}" if memory else "inside ClickHouse"
            parts += [
                _bar(_MEMORY_LEFT, y, width, colour),
                _text(_MEMORY_LEFT + width + 6, y, amount),
            ]
    height = y + 12
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{_WIDTH}" height="{height}"'
            f' viewBox="0 0 {_WIDTH} {height}" role="img" fill="{_TEXT}"'
            ' font-family="Helvetica, Arial, sans-serif" font-size="14">',
            "<title>CPU time per record and peak memory. Shorter is better.</title>",
            *parts,
            "</svg>\n",
        ]
    )
