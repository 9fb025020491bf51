"""The `spvdiff` command, and `python -m spvdiff`."""

import gc
import os


def main() -> None:
    # Python's modules and SPIR-V's are very many small objects that all stay alive, so looking for
    # garbage is wasted time, even while importing.
    gc.set_threshold(1_000_000, 1, 1)
    # Importing numpy would start a busy thread on each core, and a search has no use for them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from spvdiff.cli.main import run

    run()


if __name__ == "__main__":
    main()
