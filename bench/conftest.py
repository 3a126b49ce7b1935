import pytest

_LINES = []


@pytest.fixture
def report(request):
    """Adds a line to the summary, for figures that are not plain times."""
    return lambda text: _LINES.append(f"{request.node.name:58} {text}")


def pytest_terminal_summary(terminalreporter):
    for line in _LINES:
        terminalreporter.write_line(line)
