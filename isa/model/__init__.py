"""What a machine is: its instructions, the records of their execution, ordering rules and costs."""
