"""fiscalhook/edge on its runtimes. `make test` has workerd, and `make test-edge` Deno and Bun."""

import pytest

pytest.register_assert_rewrite("edge.suite")
