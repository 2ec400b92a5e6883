"""A reader written in C can crash on a damaged file, so it runs in a process of its own."""

import os
import pickle
import subprocess
import sys
from collections.abc import Callable
from typing import IO, Concatenate, ParamSpec, TypeVar

from mlhet.core.errors import InputError

Arguments = ParamSpec("Arguments")
Answer = TypeVar("Answer")


def isolated(
    function: Callable[Concatenate[IO[bytes], Arguments], Answer],
    stream: IO[bytes],
    *args: Arguments.args,
    **kwargs: Arguments.kwargs,
) -> Answer:
    """`function(stream, ...)`. A crash raises an exception here, for `damage_reported` to word.

    The pickles are made by these two functions, and never come from the file.
    """
    call = pickle.dumps((function, args, kwargs)).hex()
    descriptor = stream.fileno()
    position = os.lseek(descriptor, 0, os.SEEK_CUR)
    os.lseek(descriptor, 0, os.SEEK_SET)
    try:
        child = subprocess.run(
            [sys.executable, "-P", "-c", f"from {__name__} import _serve; _serve()", call],
            stdin=descriptor,
            capture_output=True,
            check=True,
            env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)},
        )
    finally:
        os.lseek(descriptor, position, os.SEEK_SET)  # put back the position, which the child has moved
    answer = pickle.loads(child.stdout)
    if isinstance(answer, Exception):
        raise answer
    return answer


def _serve() -> None:
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # a library may print
    function, args, kwargs = pickle.loads(bytes.fromhex(sys.argv[1]))
    try:
        answer = function(sys.stdin.buffer, *args, **kwargs)
    except (InputError, MemoryError) as error:
        answer = error
    with answers:
        pickle.dump(answer, answers)
