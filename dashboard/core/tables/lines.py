"""A file's lines, within the limits of size."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path

from dashboard.core.refusal import Refusal

MAX_LINE = 100_000
MAX_FILE_BYTES = 2_000_000_000
SAVE_AS = 'Save it as "CSV UTF-8".'

# Told how many more characters have been read.
Progress = Callable[[int], object]


def read_lines(
    path: Path, progress: Progress | None = None, max_bytes: int = MAX_FILE_BYTES
) -> Iterator[str]:
    too_large = Refusal(f"The file is larger than {max_bytes // 1_000_000:,} MB. Split it.")
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            if os.fstat(file.fileno()).st_size > max_bytes:
                raise too_large
            number = size = 0
            while line := file.readline(MAX_LINE + 1):
                number += 1
                size += len(line)
                if size > max_bytes:  # A pipe has no size to check beforehand.
                    raise too_large
                if len(line) > MAX_LINE:
                    raise Refusal(f"Line {number} is longer than {MAX_LINE:,} characters.")
                if progress:
                    progress(len(line))
                yield line
    except UnicodeDecodeError:
        raise Refusal(f"The file is not UTF-8 text. {SAVE_AS}") from None
    except OSError as error:
        raise Refusal(f"Cannot read {path}: {error.strerror}.") from None
