"""A record as HTML, PDF or Markdown.

`document.py` numbers the sections and their `items.py`. The templates write all markup, and call on `tables.py`,
`heat_maps.py`, `trees.py` and `charts/` for what must be measured or drawn. `renderer.py` fills the templates.
"""

from .environment import check_theme, generator
from .pdf import check_pdf_support
from .renderer import Renderer, part_in_frame

__all__ = ["Renderer", "check_pdf_support", "check_theme", "generator", "part_in_frame"]
