"""The part of the IR pass that follows unset bits, from where they arise to where they are used."""
