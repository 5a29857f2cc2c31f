"""Reports as one HTML file each, with no script and nothing to fetch.

Start at `run_page` or `sweep_page`, which list a page's sections; most sections have a module of their own.
`document` is the frame around them. All markup is made by `markup.tag`, which escapes every string.
"""

from .run_page import RunReport
from .sweep_page import sweep_html

__all__ = ["RunReport", "sweep_html"]
