from support.manual import code

import fiscalhook


def run_snippet(number, **names):
    """Runs one of the blocks of docs/python.md, and gives the names that it left."""
    names["fiscalhook"] = fiscalhook
    exec(code("docs/python.md", "python", number), names)
    return names
