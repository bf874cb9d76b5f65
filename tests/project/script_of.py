"""Prints, as one shell script, the examples that a page leaves to another test: TEST PAGE."""

import sys

from examples import examples_run_by
from reader import stop_at_any_failure

if __name__ == "__main__":
    for example in examples_run_by(*sys.argv[1:]):
        print(stop_at_any_failure(example.preparation + example.text))
