# Written by cotenant. In an environment outside the checkout, an editable install points Python at the
# shared tree, which holds other writers' uncommitted code. This points it at the private tree instead.
import os
import sys

SHARED = os.environ.get("COTENANT_SHARED_TREE", "")
PRIVATE = os.environ.get("COTENANT_PRIVATE_TREE", "")


def inside(path, root):
    return (path + os.sep).startswith(root + os.sep)


def moved(path):
    """Returns the private counterpart of a path to the project's own code, and any other path as it is."""
    if not SHARED or not os.path.isabs(path) or inside(path, PRIVATE):
        return path
    real = os.path.realpath(path)
    installed = "site-packages" in real or inside(real, os.path.realpath(sys.prefix)) and not inside(SHARED, sys.prefix)
    if installed or not inside(real, SHARED):
        return path
    return PRIVATE + real[len(SHARED):]


class Redirect(object):
    """Moves what an editable install's own finder finds, as that does not go by sys.path."""

    def __init__(self, finder):
        self.finder = finder

    def __getattr__(self, name):
        return getattr(self.finder, name)

    def find_spec(self, name, path=None, target=None):
        from importlib.util import spec_from_file_location

        spec = self.finder.find_spec(name, path, target)
        if spec is None or not spec.origin or moved(spec.origin) == spec.origin:
            return spec
        origin = moved(spec.origin)
        return spec_from_file_location(name, origin) if os.path.exists(origin) else None


here = os.path.dirname(os.path.abspath(__file__))
sys.path[:] = [moved(entry) for entry in sys.path if entry != here]
sys.meta_path[:] = [
    Redirect(finder) if "editable" in getattr(finder, "__module__", "") else finder
    for finder in sys.meta_path
]

# The environment may have a sitecustomize of its own, which this one has hidden.
this = sys.modules.pop("sitecustomize")
try:
    import sitecustomize  # noqa: F401
except ImportError:
    sys.modules["sitecustomize"] = this
