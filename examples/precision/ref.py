import davsim

golden = davsim.Graph()
golden.output(golden.op("ReduceSum", golden.input("x", (512, 128), "f16"), axis=0))
