"""The pytest plugin, which pytest loads by itself once opvet is installed."""

pytest_plugins = ["opvet.pytest_plugin.cases", "opvet.pytest_plugin.machine", "opvet.pytest_plugin.reports"]
