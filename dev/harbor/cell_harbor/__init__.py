"""cell as an agent of Harbor, the harness of Terminal-Bench: `harbor run -a cell_harbor:Cell`."""

from cell_harbor.agent import Cell

__all__ = ["Cell"]
