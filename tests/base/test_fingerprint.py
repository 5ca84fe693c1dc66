from davsim.base.fingerprint import fingerprint


def defined_in(module, body="x + 1"):
    return eval(f"lambda x: {body}", {"__name__": module})


def test_equal_code_shares_its_compiled_form():
    assert fingerprint(defined_in("here")) == fingerprint(defined_in("here"))
    assert fingerprint(defined_in("here")) != fingerprint(defined_in("here", "x + 2"))


def test_code_that_moved_is_compiled_again():
    """What an earlier release cached names the module that it was in, which may be gone."""
    assert fingerprint(defined_in("here")) != fingerprint(defined_in("there"))
