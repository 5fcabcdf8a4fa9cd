"""Graph signal processing for machine learning: the package behind the fnlab course.

Rows are samples and columns are nodes throughout. Figures, sliders and exercise checks are
imported on request: ``from fnlab import plots, widgets, checks``.
"""

import lazy_loader

# The public names are listed in __init__.pyi. Each is imported when it is first used.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
