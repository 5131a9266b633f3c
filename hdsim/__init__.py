"""Fast, exactly repeatable Monte Carlo studies in high-dimensional statistics."""

import lazy_loader

__version__ = "0.2.1"

# The public names are listed in __init__.pyi and load on first use, which keeps start-up light.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
