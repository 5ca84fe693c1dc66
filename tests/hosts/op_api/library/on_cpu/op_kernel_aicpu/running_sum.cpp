// An operator for the AI CPU. davsim never compiles this.
