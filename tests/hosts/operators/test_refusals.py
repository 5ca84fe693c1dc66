from davsim.hosts.projects.definition import TYPES, Definition, Tensor

F16, F32, I8 = TYPES["FLOAT16"], TYPES["FLOAT"], TYPES["INT8"]


def test_an_operator_of_many_tensors_names_only_what_has_to_change():
    inputs = [Tensor(f"x{index}", types=[F16, F32]) for index in range(10)]
    types = {("input", "x0"): F32, ("input", "x1"): F32, ("input", "x2"): I8}
    lines = str(Definition("Wide", inputs, []).refusal(types, {})).splitlines()
    assert lines[1:] == ["  x2=f32", "  x0=f16 x1=f16 x2=f16"]
