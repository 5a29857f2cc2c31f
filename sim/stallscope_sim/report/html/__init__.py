"""Reports as one HTML file each, which fetches nothing and can be read without its script.

Start at `run_page`, `sweep_page` or `changes_page`, which list a page's sections; most have a module of their own.
`document` is the frame around them. All markup is made by `markup.tag`, which escapes every string.
`tables.js` and `timeline.js` only rearrange what a page holds, and never make markup from text.
"""

from .run_page import RunReport
from .sweep_page import sweep_html

__all__ = ["RunReport", "sweep_html"]
