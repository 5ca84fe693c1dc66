"""One module per command, named after it and imported only when it is called or listed.

A module defines a typer function called `command`, whose docstring is its help:

    def command(trace: Annotated[Path, typer.Argument(help="...")], json_file: options.Json = None) -> None:
        '''Find hazards in a stored trace.'''
        from davsim.sim.check import check  # Heavy imports go here, since `davsim --help` imports every command.
        ...
        output.say(text)
        output.write_json(json_file, {...})
        output.finish(ok)

It raises `davsim.Error` for whatever stops it. `CONTEXT_SETTINGS`, if the module has one, is passed on to typer.
"""
