"""A compiler from the device functions of Apache TVM to CCE C. `compiler.py` has its passes in order."""
