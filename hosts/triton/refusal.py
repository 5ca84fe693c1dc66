"""Makes a Triton that davsim cannot use say so at its first launch."""

from typing import Any, NoReturn

from triton.runtime.jit import JITFunction

from davsim.base.errors import Error
from davsim.hosts.python.session import Session


def install(session: Session, error: Error) -> None:
    def refuse(*_: Any, **__: Any) -> NoReturn:
        session.fail(error)
        raise error

    JITFunction.run = refuse
