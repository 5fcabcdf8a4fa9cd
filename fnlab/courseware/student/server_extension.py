"""The Jupyter server extension, which overrides the handlers of nbgrader's buttons."""

from importlib import import_module, util

from jupyter_server.serverapp import ServerApp
from jupyter_server.utils import url_path_join

from fnlab.courseware.student import handlers


def _load_jupyter_server_extension(server: ServerApp) -> None:
    routes = list(handlers.ROUTES)
    # A student's bundle does not include fnlab.grading.
    if util.find_spec("fnlab.grading") and util.find_spec("fnlab.grading.formgrader"):
        routes += import_module("fnlab.grading.formgrader").ROUTES
    routes = [(url_path_join(server.base_url, path), handler) for path, handler in routes]
    server.web_app.add_handlers(".*$", routes)
    # Tornado uses the first matching rule, so the rule just added must precede nbgrader's.
    rules = server.web_app.default_router.rules
    rules.insert(0, rules.pop(-2))


def _jupyter_server_extension_points() -> list[dict[str, str]]:
    return [{"module": __name__}]
